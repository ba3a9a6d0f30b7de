//go:build unix && !linux

package proc

func newLauncher() launcher { return &groupLauncher{} }
