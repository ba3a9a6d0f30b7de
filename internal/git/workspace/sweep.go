package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/tenon/tenon/internal/files/machinelock"
)

// A process that uses a store shares the lock on a file beside it, and SweepStores needs that lock for itself.
const lockSuffix = ".lock"

// goneSuffix marks a store that is being removed.
const goneSuffix = ".gone"

// lockShared takes a shared lock on a store, waiting for any sweep of it to end, and notes the time of this use.
func lockShared(dir string) (*flock.Flock, error) {
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return nil, err
	}
	for {
		lock := flock.New(dir + lockSuffix)
		if err := lock.RLock(); err != nil {
			return nil, err
		}
		if machinelock.HasItsName(lock) {
			_ = os.Chtimes(lock.Path(), time.Time{}, time.Now()) // at worst the store seems older than it is
			return lock, nil
		}
		if err := lock.Close(); err != nil {
			return nil, err
		}
	}
}

// SweepStores removes each store that no process has open and that mayRemove accepts, and returns their number and size.
// mayRemove is given the name from Workspace.Store. It is called while nobody can start to use the store.
func SweepStores(stateDir string, dryRun bool, mayRemove func(store string, lastUsed time.Time) (bool, error)) (stores int, freedBytes int64, err error) {
	top := filepath.Join(stateDir, storesFolder)
	found, err := os.ReadDir(top)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, 0, nil
	}
	for _, d := range found {
		if !dryRun && filepath.Ext(d.Name()) == goneSuffix {
			err = errors.Join(err, os.RemoveAll(filepath.Join(top, d.Name())))
		}
	}
	names, listErr := Stores(stateDir)
	err = errors.Join(err, listErr)
	for _, name := range names {
		size, swept, sweepErr := sweepStore(filepath.Join(top, name), dryRun, mayRemove)
		if sweepErr != nil {
			err = errors.Join(err, fmt.Errorf("remove the snapshot store %s: %w", name, sweepErr))
		} else if swept {
			stores++
			freedBytes += size
		}
	}
	return stores, freedBytes, err
}

func sweepStore(dir string, dryRun bool, mayRemove func(string, time.Time) (bool, error)) (size int64, swept bool, err error) {
	lock := flock.New(dir + lockSuffix)
	defer lock.Close()
	if free, err := lock.TryLock(); err != nil || !free || !machinelock.HasItsName(lock) {
		return 0, false, err
	}
	info, err := lock.Stat()
	if err != nil {
		return 0, false, err
	}
	if ok, err := mayRemove(filepath.Base(dir), info.ModTime()); err != nil || !ok {
		return 0, false, err
	}
	size = DiskUse(dir)
	if dryRun {
		return size, true, nil
	}
	// The rename keeps anyone from ever opening a store that is half removed.
	if err := os.Rename(dir, dir+goneSuffix); err != nil {
		return 0, false, err
	}
	_ = os.Remove(lock.Path()) // Windows keeps a file that is open
	return size, true, os.RemoveAll(dir + goneSuffix)
}

// rootSuffix marks the file, beside a folder's stamp caches, that holds the folder's path.
const rootSuffix = "-root"

// stampMarks lists the marks of all the folders that have a stamp cache.
func (s *store) stampMarks() []string {
	marks, _ := fs.Glob(os.DirFS(s.dir), stampsVersion+"*"+rootSuffix) // the pattern is well formed
	return marks
}

// orphanedStamps lists the files of those marks' stamp caches whose folder is gone, as a run's worktree soon is.
func (s *store) orphanedStamps(marks []string) (files []string) {
	for _, mark := range marks {
		if _, err := os.Lstat(string(readIfRegular(filepath.Join(s.dir, mark)))); !errors.Is(err, fs.ErrNotExist) {
			continue
		}
		// The mark sorts last, so it outlives the caches.
		names, _ := fs.Glob(os.DirFS(s.dir), strings.TrimSuffix(mark, rootSuffix)+"*")
		for _, name := range names {
			files = append(files, filepath.Join(s.dir, name))
		}
	}
	return files
}

// OnlyGitDirs is LostGitDirs for a caller that may change nothing. It maps each path from root to its copy. Where root is
// empty, because it is not known, all count as lost.
func OnlyGitDirs(ctx context.Context, root, from string) map[string]string {
	lost := map[string]string{}
	entries, _ := os.ReadDir(from) // without the folder there are no copies
	for _, e := range entries {
		saved := filepath.Join(from, e.Name())
		path, err := url.PathUnescape(e.Name())
		isWholeCopy := err == nil && !strings.HasSuffix(path, partialSuffix) && filepath.IsLocal(path)
		if isWholeCopy && (root == "" || !keepsHistory(ctx, onDisk(root, path), saved)) {
			lost[path] = saved
		}
	}
	return lost
}

// DiskUse adds up the sizes of the files at and below a path that can be reached.
func DiskUse(path string) (bytes int64) {
	if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() {
		return info.Size()
	}
	found, _ := os.ReadDir(path)
	for _, d := range found {
		if d.IsDir() {
			bytes += DiskUse(filepath.Join(path, d.Name()))
		} else if info, err := d.Info(); err == nil {
			bytes += info.Size()
		}
	}
	return bytes
}
