//go:build unix

package actor

import (
	"io"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

func lockPath(dir string) string { return join(dir, "lock") }

// lockFolder takes the lock in the actor's folder by which Find identifies this process.
func lockFolder(dir string) (io.Closer, error) {
	f, err := os.OpenFile(lockPath(dir), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	return f, os.NewSyscallError("lock the actor's folder", syscall.FcntlFlock(f.Fd(), syscall.F_SETLK, &syscall.Flock_t{Type: syscall.F_WRLCK}))
}

// Find returns the id of the process that serves dir, or 0 if none does. In a sandbox the actor does
// not know that id itself, but the kernel names a lock's holder in the terms of whoever asks.
func Find(dir string) int {
	f, err := os.Open(lockPath(dir))
	if err != nil {
		return 0
	}
	defer f.Close()
	lock := syscall.Flock_t{Type: syscall.F_RDLCK}
	if syscall.FcntlFlock(f.Fd(), syscall.F_GETLK, &lock) != nil || lock.Type == syscall.F_UNLCK {
		return 0
	}
	return max(int(lock.Pid), 0)
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only for bad arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// allocateInMemory allocates an array outside Go's heap, so that freeing it gives the memory back at once.
func allocateInMemory(size int64) (array, error) {
	a, err := unix.Mmap(-1, 0, int(size), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	return a, os.NewSyscallError("mmap", err)
}

func free(a array) error { return unix.Munmap(a) }

func detachedProcAttr() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
