//go:build unix

package proc

func newLauncher() launcher { return &groupLauncher{} }
