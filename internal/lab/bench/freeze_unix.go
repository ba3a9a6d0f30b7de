//go:build unix

package bench

import (
	"errors"
	"fmt"
	"syscall"
	"time"

	"github.com/tenon/tenon/internal/lab/bench/actor"
)

const stopTimeout = 10 * time.Second

// freeze returns once the actor that serves dir has stopped.
func freeze(dir string) error {
	pid, err := signal(dir, syscall.SIGSTOP)
	if err != nil {
		return err
	}
	deadline := time.Now().Add(stopTimeout)
	for mayBeRunning(pid) {
		if time.Now().After(deadline) {
			return errors.Join(errors.New("the actor did not stop"), thaw(dir))
		}
		time.Sleep(50 * time.Microsecond)
	}
	return nil
}

func thaw(dir string) error {
	_, err := signal(dir, syscall.SIGCONT)
	return err
}

// signal sends a signal to the actor that serves dir. It finds the process anew each time, so
// that an id that has been reused cannot mislead it.
func signal(dir string, signal syscall.Signal) (pid int, err error) {
	pid = actor.Find(dir)
	if pid == 0 {
		return 0, actor.ErrGone
	}
	if err := syscall.Kill(pid, signal); err != nil {
		return 0, fmt.Errorf("%w: %w", actor.ErrGone, err)
	}
	return pid, nil
}
