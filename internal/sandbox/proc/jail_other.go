//go:build !linux

package proc

// Jail confines the reaper, which only Linux has.
type Jail struct{}
