package reaper

import (
	"syscall"
	"unsafe"
)

// The mount API of Linux 5.12.
const (
	sysOpenTree     = 428
	sysMoveMount    = 429
	sysMountSetattr = 442

	atWorkingDir       = -100
	atEmptyPath        = 0x1000
	atRecursive        = 0x8000
	openTreeClone      = 1
	moveMountEmptyPath = 4
	mountReadOnly      = 1
)

// cString returns s with a NUL after it, for a system call. Paths that the parent found on disk contain no NUL of their
// own.
func cString(s string) unsafe.Pointer { return unsafe.Pointer(&append([]byte(s), 0)[0]) }

// cloneTree returns a detached copy of the mounts at path, or -1.
func cloneTree(path string) (int, error) {
	from := atWorkingDir
	fd, _, errno := syscall.RawSyscall(sysOpenTree, uintptr(from), uintptr(cString(path)), openTreeClone|atRecursive|syscall.O_CLOEXEC)
	if errno != 0 {
		return -1, errno
	}
	return int(fd), nil
}

// setAttributes sets a mount's attributes. It also makes the mount private, as one that the host adds below it later
// would arrive writable.
func setAttributes(from int, path string, flags uintptr, set uint64) error {
	attributes := struct{ set, clear, propagation, userNamespace uint64 }{set: set, propagation: syscall.MS_PRIVATE}
	return failure(syscall.RawSyscall6(sysMountSetattr, uintptr(from), uintptr(cString(path)), flags,
		uintptr(unsafe.Pointer(&attributes)), unsafe.Sizeof(attributes), 0))
}

func (s Step) attach(tree int) error {
	if tree < 0 {
		return syscall.ENOENT
	}
	defer syscall.Close(tree)
	if err := setAttributes(tree, "", atEmptyPath|atRecursive, s.Flags); err != nil {
		return err
	}
	var source syscall.Stat_t
	if err := syscall.Fstat(tree, &source); err != nil {
		return err
	}
	if !s.Optional {
		makeMountPoint(s.Path, source.Mode&syscall.S_IFMT == syscall.S_IFDIR)
	}
	to := atWorkingDir
	return failure(syscall.RawSyscall6(sysMoveMount, uintptr(tree), uintptr(cString("")), uintptr(to), uintptr(cString(s.Path)), moveMountEmptyPath, 0))
}

func (s Step) mount() error {
	if !s.Optional {
		makeMountPoint(s.Path, true)
	}
	return syscall.Mount(s.Source, s.Path, s.Source, uintptr(s.Flags), s.Data)
}

// makeMountPoint makes an empty file or folder at path if nothing is there. It leaves its failures for the mount to
// report.
func makeMountPoint(path string, isDir bool) {
	if errnoOf(syscall.Access(path, 0)) != syscall.ENOENT {
		return
	}
	for i := 1; i < len(path); i++ {
		if path[i] == '/' {
			_ = syscall.Mkdir(path[:i], 0o755)
		}
	}
	if isDir {
		_ = syscall.Mkdir(path, 0o755)
	} else {
		_ = syscall.Mknod(path, syscall.S_IFREG|0o644, 0)
	}
}
