package actor

import (
	"io"
	"syscall"
	"time"
)

// lockFolder does nothing on Windows, where actors are neither paused nor measured.
func lockFolder(string) (io.Closer, error) { return io.NopCloser(nil), nil }

func cpuTime() time.Duration {
	var created, exited, kernel, user syscall.Filetime
	self, _ := syscall.GetCurrentProcess()
	_ = syscall.GetProcessTimes(self, &created, &exited, &kernel, &user) // it fails only for a bad handle
	ticks := func(t syscall.Filetime) int64 { return int64(t.HighDateTime)<<32 | int64(t.LowDateTime) }
	return time.Duration(ticks(kernel)+ticks(user)) * 100 * time.Nanosecond
}

func allocateInMemory(size int64) (array, error) { return make(array, size), nil }

// free leaves the array to the garbage collector.
func free(array) error { return nil }

func detachedProcAttr() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}
