package loop

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

const lockInterval = 50 * time.Millisecond

// machineLock is the same file for every user and every TENON_HOME. The system frees it however its holder ends.
func machineLock(name string) (*flock.Flock, error) {
	folder := "/tmp" // TMPDIR differs between users and shells
	if runtime.GOOS == "windows" {
		folder = os.TempDir()
	}
	path := filepath.Join(folder, "tenon-"+name+".lock")
	if f, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_RDONLY, 0o644); err == nil {
		_ = f.Chmod(0o644) // whatever the umask, others must be able to open it
		f.Close()
	} else if !errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("make the lock %s: %w", path, err)
	}
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
		return nil, fmt.Errorf("the lock %s is not a plain file; remove it", path)
	}
	return flock.New(path, flock.SetFlag(os.O_RDONLY)), nil
}

// lockNamed takes a task's named locks, which bind the whole machine. It takes them in one order, so that no two lanes wait for each other.
func lockNamed(ctx context.Context, names []string) (release func(), err error) {
	var taken []*flock.Flock
	release = func() {
		for _, lock := range taken {
			lock.Close()
		}
	}
	ordered := strings.Fields(strings.ToLower(strings.Join(names, " ")))
	slices.Sort(ordered)
	for _, name := range slices.Compact(ordered) {
		lock, err := machineLock("named-" + name)
		if err == nil {
			taken = append(taken, lock)
			_, err = lock.TryLockContext(ctx, lockInterval)
		}
		if err != nil {
			release()
			return nil, err
		}
	}
	return release, nil
}

// ErrBusy means that the repository has a loop already.
var ErrBusy = errors.New("another loop is at work in this repository; see it with tenon board, and wait for it or stop it")

// lockRepository admits one loop to a repository. It outwaits a killed owner's last moments.
func lockRepository(ctx context.Context, commonDir string) (release func(), err error) {
	sum := sha256.Sum256([]byte(commonDir))
	lock, err := machineLock(fmt.Sprintf("loop-%x", sum[:8]))
	if err != nil {
		return nil, err
	}
	patience, cancel := context.WithTimeout(ctx, 10*lockInterval)
	defer cancel()
	if _, err := lock.TryLockContext(patience, lockInterval); errors.Is(err, context.DeadlineExceeded) {
		return nil, ErrBusy
	} else if err != nil {
		return nil, err
	}
	return func() { lock.Close() }, nil
}
