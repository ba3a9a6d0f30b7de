package reaper

import (
	"syscall"
	"unsafe"
)

// What package syscall, which is frozen, does not name.
const (
	sysCloseRange           = 436
	closeRangeOnExec        = 4
	sysLandlockAddRule      = 445
	sysLandlockRestrictSelf = 446
	landlockRulePathBeneath = 1
	prSetNoNewPrivs         = 38
	capabilityVersion3      = 0x20080522
	openPathOnly            = 0x200000
)

// confine carries out the steps and reports how that went. After a failure it exits, so no command runs half confined.
//
// Capabilities and Landlock bind one thread. That is enough, because Go keeps
// package initialisation on the main thread, which thus starts every command;
// and a process that is not dumpable cannot be entered through its other threads.
func confine(steps []Step, fds []int) {
	// A descriptor that tenon itself inherited would lead past every mount. All kernels with a sandbox have this call.
	_, _, _ = syscall.RawSyscall(sysCloseRange, Socket, 1<<31-1, closeRangeOnExec)
	ruleset := -1
	if len(fds) > 0 {
		ruleset = fds[0]
		defer syscall.Close(ruleset)
	}
	check := func(i int, err error) {
		errno := errnoOf(err)
		absent := errno == syscall.ENOENT || errno == syscall.EAFNOSUPPORT || errno == syscall.EADDRNOTAVAIL
		if err != nil && (!absent || !steps[i].Optional) {
			report(Socket, Message{Kind: Failed, ID: uint32(i), Value: uint32(errno)})
			syscall.Exit(0)
		}
	}
	trees := make([]int, len(steps))
	for i, s := range steps {
		var err error
		switch s.Op {
		case Bind:
			trees[i], err = cloneTree(s.Source)
		case Overlay:
			trees[i], err = newOverlay(s.Source, s.Data)
		}
		check(i, err)
	}
	for i, s := range steps {
		check(i, s.perform(trees[i], ruleset))
	}
	report(Socket, Message{Kind: Confined})
}

func (s Step) perform(tree, ruleset int) error {
	switch s.Op {
	case Bind, Overlay:
		return s.attach(tree)
	case Mount:
		return s.mount()
	case Seal:
		return setAttributes(atWorkingDir, s.Path, uintptr(s.Flags), mountReadOnly)
	case Symlink:
		return syscall.Symlink(s.Source, s.Path)
	case RaiseLoopback:
		return raiseLoopback()
	case Listen4:
		return listen(syscall.AF_INET, &syscall.SockaddrInet4{Port: int(s.Flags), Addr: [4]byte{127, 0, 0, 1}})
	case Listen6:
		return listen(syscall.AF_INET6, &syscall.SockaddrInet6{Port: int(s.Flags), Addr: [16]byte{15: 1}})
	case Permit:
		return permit(ruleset, s.Path, s.Flags)
	case KeepOnly:
		return keepOnly(s.Flags)
	case Filter:
		return installFilter(uintptr(s.Flags), s.Data)
	case Enforce:
		return failure(syscall.RawSyscall(sysLandlockRestrictSelf, uintptr(ruleset), 0, 0))
	}
	return syscall.EINVAL
}

// failure turns the results of a raw system call into an error.
func failure(_, _ uintptr, errno syscall.Errno) error {
	if errno != 0 {
		return errno
	}
	return nil
}

func raiseLoopback() error {
	fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_DGRAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer syscall.Close(fd)
	request := struct {
		name  [syscall.IFNAMSIZ]byte
		flags uint16
		_     [22]byte
	}{name: [syscall.IFNAMSIZ]byte{'l', 'o'}, flags: syscall.IFF_UP}
	return failure(syscall.RawSyscall(syscall.SYS_IOCTL, uintptr(fd), syscall.SIOCSIFFLAGS, uintptr(unsafe.Pointer(&request))))
}

func listen(family int, address syscall.Sockaddr) error {
	fd, err := syscall.Socket(family, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer syscall.Close(fd)
	if err := syscall.Bind(fd, address); err != nil {
		return err
	}
	if err := syscall.Listen(fd, 1024); err != nil {
		return err
	}
	return syscall.Sendmsg(Socket, Message{Kind: Listening}.Encode(), syscall.UnixRights(fd), nil, syscall.MSG_NOSIGNAL)
}

func permit(ruleset int, path string, rights uint64) error {
	fd, err := syscall.Open(path, openPathOnly|syscall.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer syscall.Close(fd)
	rule := struct {
		rights uint64
		parent int32
	}{rights, int32(fd)}
	return failure(syscall.RawSyscall6(sysLandlockAddRule, uintptr(ruleset), landlockRulePathBeneath, uintptr(unsafe.Pointer(&rule)), 0, 0, 0))
}

func keepOnly(mask uint64) error {
	for capability := range uintptr(64) {
		if mask&(1<<capability) != 0 {
			continue
		}
		// This takes a privilege that may be missing. With no new privileges, the bounding set is only a second lock.
		if err := prctl(syscall.PR_CAPBSET_DROP, capability); err != nil {
			break
		}
	}
	header := struct{ version, pid uint32 }{version: capabilityVersion3}
	var sets [2]struct{ effective, permitted, inheritable uint32 }
	if err := failure(syscall.RawSyscall(syscall.SYS_CAPGET, uintptr(unsafe.Pointer(&header)), uintptr(unsafe.Pointer(&sets)), 0)); err != nil {
		return err
	}
	for i := range sets {
		kept := sets[i].permitted & uint32(mask>>(32*i))
		sets[i].effective = kept
		sets[i].permitted = kept
		sets[i].inheritable = 0
	}
	if err := failure(syscall.RawSyscall(syscall.SYS_CAPSET, uintptr(unsafe.Pointer(&header)), uintptr(unsafe.Pointer(&sets)), 0)); err != nil {
		return err
	}
	if err := prctl(syscall.PR_SET_DUMPABLE, 0); err != nil {
		return err
	}
	return prctl(prSetNoNewPrivs, 1)
}

func prctl(option, value uintptr) error {
	return failure(syscall.RawSyscall6(syscall.SYS_PRCTL, option, value, 0, 0, 0, 0))
}
