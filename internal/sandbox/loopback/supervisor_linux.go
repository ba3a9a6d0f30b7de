package loopback

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

// Policy says what commands may reach beside their own listeners.
type Policy struct {
	// Ports are TCP ports of the loopback.
	Ports []int
	// AllowsPath says whether the Unix socket at a resolved path may be reached. If it is nil, that is left to Landlock.
	AllowsPath func(path string) bool
	// ChecksAbstract closes the abstract Unix sockets outside, which is otherwise left to Landlock.
	ChecksAbstract bool
}

// supervisor answers the calls of one sandbox, one at a time.
type supervisor struct {
	Policy
	// network names this process's network namespace.
	network string
	// hopLimit marks the packets of the sandbox's TCP sockets.
	hopLimit int
	// tcpFilter is nil where the kernel refuses it.
	tcpFilter program
	// own holds the inodes of the sandbox's sockets.
	own map[uint32]struct{}
}

func newSupervisor(p Policy) *supervisor {
	// Systems and programs use 64, 128 and 255, so the mark lies between the last two.
	s := &supervisor{Policy: p, hopLimit: 129 + rand.IntN(126), own: map[uint32]struct{}{}}
	s.network, _ = os.Readlink("/proc/self/ns/net") // a kernel without the file has one network
	if FiltersTCP() {
		s.tcpFilter = tcpFilter(p.Ports, s.hopLimit)
	}
	return s
}

// Supervise answers the calls that wait on notices, the descriptor that came of installing Filter, until stop is called.
// It then closes the descriptor, and such calls fail.
func Supervise(notices int, p Policy) (stop func()) {
	// With this the file joins Go's poller, so an idle sandbox takes no thread.
	_ = unix.SetNonblock(notices, true)
	file := os.NewFile(uintptr(notices), "seccomp")
	s := newSupervisor(p)
	go func() {
		defer file.Close()
		if conn, err := file.SyscallConn(); err == nil {
			_ = conn.Read(func(uintptr) bool { return s.answerWaiting(notices) }) // it ends with the deadline
		}
	}()
	return func() { _ = file.SetReadDeadline(time.Now()) }
}

// answerWaiting answers calls until none waits, and reports whether the filter's last process has ended.
func (s *supervisor) answerWaiting(notices int) (ended bool) {
	for {
		// Receiving blocks whatever the descriptor's mode, so it must be known not to.
		state := []unix.PollFd{{Fd: int32(notices), Events: unix.POLLIN}}
		_, err := unix.Poll(state, 0)
		// The kernel reports POLLERR when a signal interrupts its look at the calls.
		if errors.Is(err, unix.EINTR) || state[0].Revents == unix.POLLERR {
			continue
		}
		if state[0].Revents&unix.POLLIN == 0 {
			return state[0].Revents&unix.POLLHUP != 0
		}
		var c call
		if ioctl(notices, unix.SECCOMP_IOCTL_NOTIF_RECV, &c) == nil {
			s.answer(notices, &c)
		}
	}
}

func (s *supervisor) answer(notices int, c *call) {
	switch c.number {
	case unix.SYS_SOCKET:
		s.giveSocket(notices, c)
	case unix.SYS_BIND:
		_ = c.asCaller(func() error { return s.noteBound(c) }) // a socket that is not noted cannot be reached
		c.answer(notices, nil)
	default:
		err := c.asCaller(func() error { return s.check(c) })
		if errors.Is(err, unix.EACCES) && c.isUnreadable() {
			err = s.checkUnreadable(c)
		}
		c.answer(notices, err)
	}
}

// Probe says why this host does not allow what Supervise does. The process child must descend from this one.
func Probe(child int) error {
	if _, known := architectures[runtime.GOARCH]; !known {
		return errors.New("tenon has no seccomp filter for " + runtime.GOARCH)
	}
	m, err := (&call{thread: uint32(child)}).openMemory()
	if err != nil {
		return fmt.Errorf("read a command's memory, which kernel.yama.ptrace_scope may forbid: %w", err)
	}
	m.close()
	fd, err := newSupervisor(Policy{}).newSocket(unix.AF_INET, unix.SOCK_STREAM, 0)
	if err != nil {
		return fmt.Errorf("tie a socket to the loopback: %w", err)
	}
	return unix.Close(fd)
}
