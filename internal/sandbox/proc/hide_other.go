//go:build !linux

package proc

// HideOwnEnvironment hides the named variables from other processes on Linux. Elsewhere it does nothing.
func HideOwnEnvironment([]string, ...string) {}
