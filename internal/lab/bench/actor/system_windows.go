package actor

import (
	"io"
	"syscall"
	"time"
)

// announce has nothing to do where actors are neither paused nor measured.
func announce(string) (io.Closer, error) { return io.NopCloser(nil), nil }

func cpuTime() time.Duration {
	var created, exited, kernel, user syscall.Filetime
	self, _ := syscall.GetCurrentProcess()
	_ = syscall.GetProcessTimes(self, &created, &exited, &kernel, &user) // it fails only for a bad handle
	ticks := func(t syscall.Filetime) int64 { return int64(t.HighDateTime)<<32 | int64(t.LowDateTime) }
	return time.Duration(ticks(kernel)+ticks(user)) * 100 * time.Nanosecond
}

func anonymous(size int64) (array, error) { return make(array, size), nil }

// free leaves it to the garbage collector.
func free(array) error { return nil }

func ownSession() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}
