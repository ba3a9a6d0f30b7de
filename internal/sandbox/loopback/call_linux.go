package loopback

import (
	"errors"
	"os"
	"runtime"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// call is a system call that waits for an answer, laid out as the kernel's seccomp_notif.
type call struct {
	id     uint64
	thread uint32
	_      uint32
	number int32
	_      uint32
	_      uint64
	args   [6]uint64
}

func ioctl[T any](fd int, request uintptr, argument *T) error {
	for {
		_, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(fd), request, uintptr(unsafe.Pointer(argument)))
		if errno == 0 {
			return nil
		}
		if errno != unix.EINTR {
			return errno
		}
	}
}

// answer fails the call with the error's number, or lets the kernel carry it out if there is no error.
func (c *call) answer(notices int, err error) {
	response := struct {
		id    uint64
		value int64
		errno int32
		flags uint32
	}{id: c.id, flags: unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE}
	if err != nil {
		errno := unix.EPERM
		errors.As(err, &errno)
		response.errno = -int32(errno)
		response.flags = 0
	}
	_ = ioctl(notices, unix.SECCOMP_IOCTL_NOTIF_SEND, &response) // it fails only if the caller has been killed
}

// answerWith makes a copy of fd the call's result.
func (c *call) answerWith(notices, fd int, closeOnExec bool) error {
	request := struct {
		id                               uint64
		flags, source, target, fileFlags uint32
	}{id: c.id, flags: unix.SECCOMP_ADDFD_FLAG_SEND, source: uint32(fd)}
	if closeOnExec {
		request.fileFlags = unix.O_CLOEXEC
	}
	// If a signal interrupts this request, the kernel counts the call as answered, and its result is descriptor 0.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var all, before unix.Sigset_t
	for i := range all.Val {
		all.Val[i] = ^all.Val[i]
	}
	if err := unix.PthreadSigmask(unix.SIG_SETMASK, &all, &before); err != nil {
		return err
	}
	defer func() { _ = unix.PthreadSigmask(unix.SIG_SETMASK, &before, nil) }()
	return ioctl(notices, unix.SECCOMP_IOCTL_NOTIF_ADDFD, &request)
}

// path returns that of an entry in the caller's folder of /proc.
func (c *call) path(entry string) string {
	return "/proc/" + strconv.Itoa(int(c.thread)) + "/" + entry
}

// socketPath names the socket that is the call's first argument.
func (c *call) socketPath() string { return c.path("fd/" + strconv.Itoa(int(int32(c.args[0])))) }

// protocol returns the kernel's name for that of the call's socket, such as "TCP", "UDPv6" or "UNIX-STREAM".
func (c *call) protocol() (string, error) {
	var name [32]byte
	n, err := unix.Getxattr(c.socketPath(), "system.sockprotoname", name[:])
	switch {
	case errors.Is(err, unix.ENOENT):
		return "", unix.EBADF
	case errors.Is(err, unix.EOPNOTSUPP), errors.Is(err, unix.ENODATA):
		return "", unix.ENOTSOCK
	case err != nil:
		return "", err
	}
	return strings.TrimRight(string(name[:n]), "\x00"), nil
}

// asCaller runs look, and if /proc refuses it, again with the caller's user and group. Root in a container needs that
// for a process that has changed its user, as it lacks the capability to trace.
func (c *call) asCaller(look func() error) error {
	err := look()
	var owner unix.Stat_t
	if !errors.Is(err, unix.EACCES) || os.Geteuid() != 0 || unix.Stat(c.path(""), &owner) != nil || owner.Uid == 0 {
		return err
	}
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	// These calls report no failure. Without the privilege, look is refused again.
	group, _ := unix.SetfsgidRetGid(int(owner.Gid))
	user, _ := unix.SetfsuidRetUid(int(owner.Uid))
	err = look()
	_ = unix.Setfsuid(user)
	_ = unix.Setfsgid(group)
	return err
}

// memory is the open memory of a process.
type memory int

func (c *call) openMemory() (memory, error) {
	fd, err := unix.Open(c.path("mem"), unix.O_RDONLY|unix.O_CLOEXEC, 0)
	return memory(fd), err
}

// isUnreadable reports whether the kernel closes the caller's memory to this process.
func (c *call) isUnreadable() bool {
	err := c.asCaller(func() error {
		m, err := c.openMemory()
		if err == nil {
			m.close()
		}
		return err
	})
	return errors.Is(err, unix.EACCES)
}

func (m memory) close() { unix.Close(int(m)) }

func (m memory) read(pointer uint64, size int) ([]byte, error) {
	// The top byte of a pointer may hold a tag, which the kernel ignores in a system call's arguments.
	const untagged = 1<<56 - 1
	data := make([]byte, size)
	if n, _ := unix.Pread(int(m), data, int64(pointer&untagged)); n != size {
		return nil, unix.EFAULT
	}
	return data, nil
}
