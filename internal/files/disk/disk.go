// Package disk tells a full disk from other causes of a failure.
//
// Git and a project's tests report one in words of their own, or not at all, so the only sure way is to try a write.
package disk

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime"
	"sync/atomic"
	"syscall"
	"time"
)

// ErrFull means that work must wait until someone frees some space.
var ErrFull = errors.New("the disk is full")

// probeSize is how much a check tries to write. It is more than a failed write usually gives back as it is cleared up.
const probeSize = 1 << 20

// staysFullFor is how long a disk counts as full once it was found so. A failure may be reported after space has come back.
const staysFullFor = 5 * time.Second

type fullReport struct {
	err error
	at  time.Time
}

var lastFull atomic.Pointer[fullReport]

// CheckSpace returns ErrFull if one of the folders has no space, inodes or quota left, or if some folder had none a moment ago.
// Any other obstacle is not its concern.
func CheckSpace(dirs ...string) error {
	for _, dir := range dirs {
		if dir != "" && IsFull(tryWriting(dir)) {
			lastFull.Store(&fullReport{fmt.Errorf("%w: there is no room in %s; free some space", ErrFull, dir), time.Now()})
			break
		}
	}
	if last := lastFull.Load(); last != nil && time.Since(last.at) < staysFullFor {
		return last.err
	}
	return nil
}

// Obstacle returns why nothing can be written in a folder at this moment, or nil. For a full disk it is ErrFull.
func Obstacle(dir string) error {
	err := tryWriting(dir)
	if IsFull(err) {
		return fmt.Errorf("%w: there is no room in %s; free some space", ErrFull, dir)
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("nothing can be written in %s: %w", dir, cause.Err)
	}
	return err
}

func tryWriting(dir string) error {
	f, err := os.CreateTemp(dir, "tenon-room-")
	if err != nil {
		return err
	}
	// Where an open file can be removed, not even a kill leaves it behind.
	if os.Remove(f.Name()) != nil {
		defer os.Remove(f.Name())
	}
	_, err = io.CopyN(f, &noise{}, probeSize)
	return errors.Join(err, f.Close())
}

// IsFull reports whether a write failed for want of space, inodes or quota.
func IsFull(err error) bool {
	if runtime.GOOS == "windows" {
		const handleDiskFull, diskFull syscall.Errno = 39, 112
		return errors.Is(err, handleDiskFull) || errors.Is(err, diskFull)
	}
	return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT)
}
