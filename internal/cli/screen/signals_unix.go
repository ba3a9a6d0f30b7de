//go:build unix

package screen

import (
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
)

// watchSignals puts the terminal back before the process is suspended, or killed by a signal. The first signal
// to stop is left to the caller, which ends the work in order. It goes on for the life of the process, since Go does
// not give Ctrl-Z its usual effect back once it has been caught.
func (t *Terminal) watchSignals() {
	signals := make(chan os.Signal, 4)
	for _, s := range []os.Signal{syscall.SIGTSTP, syscall.SIGCONT, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT} {
		if !signal.Ignored(s) {
			signal.Notify(signals, s)
		}
	}
	go func() {
		isStopping := false
		for s := range signals {
			switch {
			case s == syscall.SIGTSTP:
				t.suspend()
			case s == syscall.SIGCONT:
				t.retakeKeyboard()
			case s == syscall.SIGHUP: // a terminal that closes may send it twice
				isStopping = true
			case s == syscall.SIGQUIT || isStopping:
				t.dieOf(s.(syscall.Signal))
			default:
				isStopping = true
			}
		}
	}()
}

func (t *Terminal) suspend() {
	// The job that began the session has no shell to bring it back, and the system would not suspend it.
	if session, err := unix.Getsid(0); err == nil && session == ownGroup() {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.releaseKeyboard()
	// The signal may take effect after Kill returns. Until then, the lock keeps the keyboard from being taken again.
	continued := make(chan os.Signal, 1)
	signal.Notify(continued, syscall.SIGCONT)
	defer signal.Stop(continued)
	if unix.Kill(os.Getpid(), syscall.SIGSTOP) == nil {
		<-continued
	}
}

// retakeKeyboard has the terminal's settings made again, as a shell puts its own in place while a job is suspended.
func (t *Terminal) retakeKeyboard() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.keyboard != nil {
		t.keyboard.isTaken = false
		t.takeKeyboard()
	}
}

// dieOf keeps the lock, so that nothing is drawn again. If a write that is stuck holds that, a further signal ends the process.
func (t *Terminal) dieOf(s syscall.Signal) {
	signal.Reset(s)
	t.mu.Lock()
	t.releaseKeyboard()
	_ = unix.Kill(os.Getpid(), s) // a process may always signal itself
}
