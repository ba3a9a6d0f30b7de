package proc

import (
	"os"

	"golang.org/x/sys/unix"
)

// widen makes a pipe hold maxPipeSize, and reports whether the system allowed that.
func widen(pipe *os.File) bool {
	conn, err := pipe.SyscallConn()
	if err != nil {
		return false
	}
	widened := false
	_ = conn.Control(func(fd uintptr) { // it fails only for a pipe that is closed
		_, err := unix.FcntlInt(fd, unix.F_SETPIPE_SZ, maxPipeSize)
		widened = err == nil
	})
	return widened
}
