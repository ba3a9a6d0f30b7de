package scratch

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/tenon/tenon/internal/files/stamp"
	"github.com/tenon/tenon/internal/git/scratch/deps"
	"github.com/tenon/tenon/internal/git/workspace"
)

// A slot is a folder PURPOSE-N, beside a lock file that is never removed. Commands can write only the project, which
// lies below filesFolder.
const (
	filesFolder  = "at"
	lentFolder   = "lent"
	ledgerFile   = "ledger"
	clockFile    = "clock"
	lockSuffix   = ".lock"
	goneSuffix   = ".gone"
	purposeChars = "abcdefghijklmnopqrstuvwxyz"
)

// slot is a folder that keeps a copy from one lease to the next. Whoever has the value has its lock.
type slot struct {
	dir    string
	lock   *flock.Flock
	ledger ledger
}

func (s *slot) inFiles(name string) string {
	return filepath.Join(s.dir, filesFolder, filepath.FromSlash(name))
}

// lent returns a path in the folder that commands read beside the project, which is filled anew for each lease.
func (s *slot) lent(name string) string {
	return filepath.Join(s.dir, lentFolder, filepath.FromSlash(name))
}

func (s *slot) release() { _ = s.lock.Close() }

// takeSlot locks the free slot that is nearest to wanted, or a new one if all are taken.
func takeSlot(pool, purpose string, wanted *contents) (*slot, error) {
	if purpose == "" || strings.Trim(purpose, purposeChars) != "" {
		return nil, fmt.Errorf("the purpose %q is not a lower-case word", purpose)
	}
	pool, err := makeRealFolder(pool)
	if err != nil {
		return nil, err
	}
	s, err := nearestFree(filepath.Join(pool, purpose), wanted)
	if err != nil {
		return nil, err
	}
	now := time.Now()
	if err := errors.Join(os.MkdirAll(s.inFiles(""), 0o700), os.Chtimes(s.lock.Path(), now, now)); err != nil {
		s.release()
		return nil, err
	}
	return s, nil
}

// nearestFree locks the free slot that already has the most of wanted. It takes the purpose's own lock while it looks,
// or the slots that it locks in passing would look taken to another lease, which would then start an empty one.
func nearestFree(prefix string, wanted *contents) (best *slot, err error) {
	choosing := flock.New(choosingPath(prefix))
	if err := choosing.Lock(); err != nil {
		return nil, err
	}
	defer choosing.Close()
	bestScore := -1
	for n := 1; ; n++ {
		dir := fmt.Sprintf("%s-%d", prefix, n)
		if _, err := os.Lstat(dir + lockSuffix); err != nil && best != nil {
			return best, nil //nolint:nilerr // there are no more slots
		}
		s, err := trySlot(dir)
		if err != nil && best == nil {
			return nil, err
		}
		if s == nil {
			continue
		}
		score := s.ledger.countMatching(wanted)
		if score <= bestScore {
			s.release()
			continue
		}
		if best != nil {
			best.release()
		}
		best = s
		bestScore = score
		if best.ledger.tree == wanted.tree {
			return best, nil
		}
	}
}

func choosingPath(prefix string) string { return prefix + ".choosing" }

// trySlot locks a slot and reads its ledger. It returns nil if the slot is in use.
func trySlot(dir string) (*slot, error) {
	lock := flock.New(dir + lockSuffix)
	if locked, err := lock.TryLock(); !locked {
		return nil, err
	}
	return &slot{dir: dir, lock: lock, ledger: readLedger(filepath.Join(dir, ledgerFile))}, nil
}

// makeRealFolder makes a folder if need be, and returns its absolute path with links resolved, as programs that run
// below it will see it.
func makeRealFolder(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}

// awaitTick returns once the file system's clock has moved on, so that any later write has a later stamp than every
// earlier one. The clock of the coarsest file system ticks every two seconds.
func (s *slot) awaitTick() error {
	const timeout = stamp.CoarseTick + 100*time.Millisecond
	file := filepath.Join(s.dir, clockFile)
	var first stamp.Stamp
	for start := time.Now(); ; {
		if err := os.WriteFile(file, []byte{0}, 0o600); err != nil {
			return err
		}
		info, err := os.Stat(file)
		if err != nil {
			return err
		}
		switch now := stamp.Of(info); {
		case first == stamp.Stamp{}:
			first = now
		case now.Changed != first.Changed || time.Since(start) > timeout:
			return nil
		default:
			time.Sleep(500 * time.Microsecond)
		}
	}
}

// Sweep removes the copies that are free and were last leased more than unusedFor ago, and returns their size.
// That takes in the folders of objects that package withheld keeps among them, each beside a lock as a slot is.
func Sweep(stateDir string, unusedFor time.Duration, dryRun bool) (freedBytes int64, err error) {
	pools := filepath.Join(stateDir, poolsFolder)
	locks, _ := fs.Glob(os.DirFS(pools), "*/*"+lockSuffix)
	for _, lock := range locks {
		freed, sweepErr := sweepSlot(filepath.Join(pools, strings.TrimSuffix(lock, lockSuffix)), unusedFor, dryRun)
		freedBytes += freed
		err = errors.Join(err, sweepErr)
	}
	return freedBytes, err
}

func sweepSlot(dir string, unusedFor time.Duration, dryRun bool) (size int64, err error) {
	lock := flock.New(dir + lockSuffix)
	if locked, err := lock.TryLock(); !locked {
		return 0, err
	}
	defer lock.Close()
	if info, err := os.Stat(lock.Path()); err != nil || time.Since(info.ModTime()) < unusedFor {
		return 0, err
	}
	size = workspace.DiskUse(dir)
	if dryRun {
		return size, nil
	}
	// The rename keeps anyone from believing a folder that is half removed.
	if err := deps.RemoveAll(dir + goneSuffix); err != nil {
		return 0, err
	}
	if err := os.Rename(dir, dir+goneSuffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0, err
	}
	return size, deps.RemoveAll(dir + goneSuffix)
}
