//go:build unix

package cli

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// detachedProcAttr frees a process from the terminal, so that closing it or pressing Ctrl-C there does not end it.
func detachedProcAttr() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// discardTypeAhead drops lines typed before a question was shown, so that none of them approves it.
func discardTypeAhead(terminal *os.File) {
	fd := int(terminal.Fd())
	buf := make([]byte, 4096)
	for {
		ready := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}
		if n, err := unix.Poll(ready, 0); err != nil || n == 0 || ready[0].Revents != unix.POLLIN {
			return
		}
		if n, err := unix.Read(fd, buf); err != nil || n == 0 {
			return
		}
	}
}
