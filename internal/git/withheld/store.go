package withheld

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/klauspost/compress/zlib"

	"github.com/tenon/tenon/internal/git"
)

const (
	notice = "This file is hidden from commands.\n"
	// tipsFile lists the tips whose objects a store has. It is written last, so a store without it is unfinished.
	tipsFile     = "tips"
	lockInterval = 10 * time.Millisecond
)

// openStore returns a folder with every object but the hidden ones, and the lock that keeps it from being removed.
// A store belongs to one set of hidden objects, and only grows.
func (r repository) openStore(ctx context.Context, hidden, tips []string) (objects string, _ io.Closer, err error) {
	if err := os.MkdirAll(r.folder, 0o700); err != nil {
		return "", nil, err
	}
	dir, err := filepath.Abs(filepath.Join(r.folder, digest(hidden)))
	if err != nil {
		return "", nil, err
	}
	inUse := flock.New(dir + ".lock")
	if _, err := inUse.TryRLockContext(ctx, lockInterval); err != nil {
		return "", nil, err
	}
	now := time.Now()
	if err := errors.Join(os.Chtimes(inUse.Path(), now, now), r.update(ctx, dir, hidden, tips)); err != nil {
		return "", nil, errors.Join(err, inUse.Close())
	}
	return filepath.Join(dir, "objects"), inUse, nil
}

// update adds what the store lacks.
func (r repository) update(ctx context.Context, dir string, hidden, tips []string) error {
	updating := flock.New(filepath.Join(r.folder, "updating"))
	if _, err := updating.TryLockContext(ctx, lockInterval); err != nil {
		return err
	}
	defer updating.Close()
	objects := filepath.Join(dir, "objects")
	earlier, err := os.ReadFile(filepath.Join(dir, tipsFile))
	if err != nil {
		r.removeUnusedStores()
		if err := writeNotices(objects, hidden); err != nil {
			return err
		}
	}
	revisions, _ := newSince(tips, strings.Fields(string(earlier)))
	missing, err := r.missingFrom(ctx, objects, revisions)
	if err != nil {
		return err
	}
	if missing != "" {
		// Git writes a pack in its own folder of objects and then moves it, so that must be the store's.
		g := r.git.WithEnv("GIT_OBJECT_DIRECTORY="+objects, "GIT_ALTERNATE_OBJECT_DIRECTORIES="+git.QuotePath(r.objects))
		if _, err := g.WithInput(missing).Run(ctx, "pack-objects", "--quiet", "--window=0", "--delta-base-offset", filepath.Join(objects, "pack", "pack")); err != nil {
			return err
		}
	}
	return replaceFile(filepath.Join(dir, tipsFile), []byte(strings.Join(tips, "\n")))
}

// missingFrom lists, one a line, the objects of the revisions and of the index that a store lacks. It has the hidden
// ones already, as notices.
func (r repository) missingFrom(ctx context.Context, objects, revisions string) (string, error) {
	wanted, err := r.git.WithInput(revisions).Output(ctx,
		"rev-list", "--objects", "--no-object-names", "--missing=allow-any", "--ignore-missing", "--single-worktree", "--indexed-objects", "--stdin")
	if err != nil || wanted == "" {
		return "", err
	}
	answers, err := r.git.WithEnv("GIT_OBJECT_DIRECTORY="+objects).WithInput(wanted).Output(ctx, "cat-file", "--buffer", "--batch-check=%(objectname)")
	var missing strings.Builder
	for line := range strings.Lines(answers) {
		if id, isMissing := strings.CutSuffix(line, " missing\n"); isMissing {
			missing.WriteString(id + "\n")
		}
	}
	return missing.String(), err
}

// writeNotices begins a store, with a loose object that holds the notice under each hidden id.
func writeNotices(objects string, hidden []string) error {
	var object bytes.Buffer
	compressor := zlib.NewWriter(&object)
	fmt.Fprintf(compressor, "blob %d\x00%s", len(notice), notice)
	if err := errors.Join(compressor.Close(), os.MkdirAll(filepath.Join(objects, "pack"), 0o755)); err != nil {
		return err
	}
	for _, id := range hidden {
		folder := filepath.Join(objects, id[:2])
		if err := errors.Join(os.MkdirAll(folder, 0o755), os.WriteFile(filepath.Join(folder, id[2:]), object.Bytes(), 0o644)); err != nil {
			return err
		}
	}
	return nil
}

// removeUnusedStores removes those for other sets of hidden objects, as each holds nearly all of the history.
func (r repository) removeUnusedStores() {
	entries, _ := os.ReadDir(r.folder)
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		dir := filepath.Join(r.folder, entry.Name())
		lock := flock.New(dir + ".lock")
		if free, _ := lock.TryLock(); free {
			_ = os.Remove(filepath.Join(dir, tipsFile)) // first, so that a store that is half removed is not believed
			_ = os.RemoveAll(dir)                       // gc tries again
		}
		lock.Close()
	}
}
