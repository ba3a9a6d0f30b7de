package reaper

import (
	"strconv"
	"syscall"
)

const (
	sysFsOpen   = 430
	sysFsConfig = 431
	sysFsMount  = 432

	closeOnExec   = 1
	configFlag    = 0
	configString  = 1
	configCreates = 6
)

// The folders that an Overlay step needs in the folder that its Data names.
const (
	UpperFolder = "upper"
	WorkFolder  = "work"
	// ParentFolder is needed only if the Source is a file.
	ParentFolder = "parent"
	// PatchFolder may be missing. Its files are shown in place of the Source's.
	PatchFolder = "patches"
)

// newOverlay returns a detached overlay of a folder or of one file, or -1.
func newOverlay(source, writes string) (int, error) {
	tree, err := overlayFolder(source, writes)
	if errnoOf(err) == syscall.ENOTDIR {
		return overlayFile(source, writes)
	}
	return tree, err
}

// overlayFile takes one file out of an overlay of its folder. That overlay is attached for a moment, since kernels before
// 6.15 clone no part of a detached mount. No command ever sees the rest of it.
func overlayFile(file, writes string) (int, error) {
	slash := len(file) - 1
	for file[slash] != '/' {
		slash--
	}
	parent, err := overlayFolder(file[:slash+1], writes)
	if err != nil {
		return -1, err
	}
	place := writes + "/" + ParentFolder
	if err := (Step{Path: place}).attach(parent); err != nil {
		return -1, err
	}
	tree, err := cloneTree(place + file[slash:])
	if err != nil {
		return -1, err
	}
	return tree, syscall.Unmount(place, syscall.MNT_DETACH)
}

// overlayFolder returns a detached overlay, or -1. Its layers are named by descriptor, since the kernel splits a path at
// commas and colons and takes only a short one.
func overlayFolder(lower, writes string) (int, error) {
	// A reaper that died has left this mark, with which the kernel refuses the same layers again.
	mark := writes + "/" + WorkFolder + "/work/incompat/volatile"
	if syscall.Unlink(mark+"/dirty") == nil {
		_ = syscall.Rmdir(mark) // the mount reports what is left
	}
	context, _, errno := syscall.RawSyscall(sysFsOpen, uintptr(cString("overlay")), closeOnExec, 0)
	if errno != 0 {
		return -1, errno
	}
	defer syscall.Close(int(context))
	lowers := []string{"lowerdir", lower}
	if patches := writes + "/" + PatchFolder; syscall.Access(patches, 0) == nil {
		lowers = []string{"lowerdir", patches, lower}
	}
	for _, layer := range [][]string{lowers, {"upperdir", writes + "/" + UpperFolder}, {"workdir", writes + "/" + WorkFolder}} {
		var names string
		for _, folder := range layer[1:] {
			fd, err := syscall.Open(folder, openPathOnly|syscall.O_DIRECTORY|syscall.O_CLOEXEC, 0)
			if err != nil {
				return -1, err
			}
			defer syscall.Close(fd)
			names += ":/proc/self/fd/" + strconv.Itoa(fd)
		}
		if err := failure(syscall.RawSyscall6(sysFsConfig, context, configString, uintptr(cString(layer[0])), uintptr(cString(names[1:])), 0, 0)); err != nil {
			return -1, err
		}
	}
	// Without "volatile", taking the overlay down would wait until the whole disk had been written out.
	for _, flag := range []string{"userxattr", "volatile"} {
		if err := failure(syscall.RawSyscall6(sysFsConfig, context, configFlag, uintptr(cString(flag)), 0, 0, 0)); err != nil {
			return -1, err
		}
	}
	if err := failure(syscall.RawSyscall6(sysFsConfig, context, configCreates, 0, 0, 0, 0)); err != nil {
		return -1, err
	}
	tree, _, errno := syscall.RawSyscall(sysFsMount, context, closeOnExec, 0)
	if errno != 0 {
		return -1, errno
	}
	return int(tree), nil
}
