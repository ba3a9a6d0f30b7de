// Package machinelock gives locks that bind every user and every TENON_HOME of a machine. The system frees one however
// its holder ends.
package machinelock

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"github.com/gofrs/flock"
)

const retryInterval = 50 * time.Millisecond

// ErrTaken means that someone else has the lock.
var ErrTaken = errors.New("the lock is taken")

// Wait takes the lock of a name, and waits for it as long as ctx lasts. Its file stays, as other programs may lock it too.
func Wait(ctx context.Context, name string) (release func(), err error) {
	lock, err := wait(ctx, name)
	if err != nil {
		return nil, err
	}
	return func() { lock.Close() }, nil
}

// OnFolder takes a folder's lock for some purpose, or returns ErrTaken. It outwaits a killed owner's last moments.
// Its file is removed on release, or every folder that was ever worked in would leave one.
func OnFolder(ctx context.Context, purpose, folder string) (release func(), err error) {
	patience, cancel := context.WithTimeout(ctx, 10*retryInterval)
	defer cancel()
	sum := sha256.Sum256([]byte(folder))
	lock, err := wait(patience, fmt.Sprintf("%s-%x", purpose, sum[:8]))
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, ErrTaken
	}
	if err != nil {
		return nil, err
	}
	return sync.OnceFunc(func() { removeAndUnlock(lock) }), nil
}

// removeAndUnlock leaves a file that another user made.
func removeAndUnlock(lock *flock.Flock) {
	if runtime.GOOS == "windows" {
		lock.Close() // Windows removes no file that is open, so none that someone has locked since
	}
	_ = os.Remove(lock.Path())
	lock.Close()
}

// wait starts again if the lock's last holder removes the file meanwhile.
func wait(ctx context.Context, name string) (*flock.Flock, error) {
	for {
		path, err := makeFile(name)
		if err != nil {
			return nil, err
		}
		lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
		_, err = lock.TryLockContext(ctx, retryInterval)
		if err == nil && HasItsName(lock) {
			return lock, nil
		}
		lock.Close()
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
}

// HasItsName reports whether a locked file is still at its path. Its last holder may have removed it while the lock was awaited.
func HasItsName(lock *flock.Flock) bool {
	locked, err := lock.Stat()
	if err != nil {
		return false
	}
	named, err := os.Stat(lock.Path())
	return err == nil && os.SameFile(locked, named)
}

func lockFolder() string {
	if runtime.GOOS == "windows" {
		return os.TempDir()
	}
	return "/tmp" // TMPDIR differs between users and shells
}

func makeFile(name string) (path string, err error) {
	path = filepath.Join(lockFolder(), "tenon-"+name+".lock")
	if f, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_RDONLY, 0o644); err == nil {
		_ = f.Chmod(0o644) // whatever the umask, others must be able to open it
		f.Close()
	} else if !errors.Is(err, fs.ErrExist) {
		return "", fmt.Errorf("make the lock %s: %w", path, err)
	}
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return "", fmt.Errorf("the lock %s is not a plain file; remove it", path)
	}
	return path, nil
}
