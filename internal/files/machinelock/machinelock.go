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
	"time"

	"github.com/gofrs/flock"
)

const retryInterval = 50 * time.Millisecond

// ErrTaken means that someone else has the lock.
var ErrTaken = errors.New("the lock is taken")

// Wait takes the lock of a name, and waits for it as long as ctx lasts.
func Wait(ctx context.Context, name string) (release func(), err error) {
	path, err := makeFile(name)
	if err != nil {
		return nil, err
	}
	lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
	if _, err := lock.TryLockContext(ctx, retryInterval); err != nil {
		return nil, err
	}
	return func() { lock.Close() }, nil
}

// OnFolder takes a folder's lock for some purpose, or returns ErrTaken. It outwaits a killed owner's last moments.
func OnFolder(ctx context.Context, purpose, folder string) (release func(), err error) {
	patience, cancel := context.WithTimeout(ctx, 10*retryInterval)
	defer cancel()
	sum := sha256.Sum256([]byte(folder))
	release, err = Wait(patience, fmt.Sprintf("%s-%x", purpose, sum[:8]))
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, ErrTaken
	}
	return release, err
}

func makeFile(name string) (path string, err error) {
	folder := "/tmp" // TMPDIR differs between users and shells
	if runtime.GOOS == "windows" {
		folder = os.TempDir()
	}
	path = filepath.Join(folder, "tenon-"+name+".lock")
	if f, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_RDONLY, 0o644); err == nil {
		_ = f.Chmod(0o644) // whatever the umask, others must be able to open it
		f.Close()
	} else if !errors.Is(err, fs.ErrExist) {
		return "", fmt.Errorf("make the lock %s: %w", path, err)
	}
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return "", fmt.Errorf("the lock %s is not a plain file; remove it", path)
	}
	return path, nil
}
