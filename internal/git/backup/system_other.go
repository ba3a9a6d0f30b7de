//go:build !linux && !darwin

package backup

import "io/fs"

func clone(_, _ string) bool { return false }

type owner struct{ User, Group int }

func ownerOf(fs.FileInfo) owner { return owner{} }

func (owner) give(string) {}
