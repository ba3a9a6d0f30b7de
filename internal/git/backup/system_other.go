//go:build !linux && !darwin

package backup

import "io/fs"

func clone(_, _ string) bool { return false }

// openFiles knows of none. Windows itself refuses to move a file that a process has open.
func openFiles() map[string]string { return nil }

type owner struct{ User, Group int }

func ownerOf(fs.FileInfo) owner { return owner{} }

func (owner) give(string) {}
