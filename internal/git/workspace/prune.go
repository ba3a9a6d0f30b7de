package workspace

import (
	"context"
	"crypto"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/tenon/tenon/internal/files/machinelock"
)

// ErrStoreInUse means that a live process keeps PruneStore from some or all of what it would remove.
var ErrStoreInUse = errors.New("the snapshot store is in use")

// batchPatience is how long PruneStore waits for a moment at which no snapshot is being stored.
const batchPatience = 10 * time.Second

// Stores lists the names of the stores in a state folder.
func Stores(stateDir string) (names []string, err error) {
	found, err := os.ReadDir(filepath.Join(stateDir, storesFolder))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, d := range found {
		if d.IsDir() && isHex(d.Name()) {
			names = append(names, d.Name())
		}
	}
	return names, err
}

// PruneStore removes the objects that neither a root nor a live process can reach, and returns their size, also with an
// error. roots is called while nobody can add to the store. It may return ids that the store does not have.
//
// Live processes read packs by the indexes that they have in memory, so beside one only loose objects go. Every large
// file is a loose object.
func PruneStore(ctx context.Context, stateDir, name string, dryRun bool, roots func() ([]string, error)) (freedBytes int64, err error) {
	p := pruner{dryRun: dryRun, reachable: map[objectID]bool{}}
	if err := p.prune(ctx, filepath.Join(stateDir, storesFolder, name), roots); err != nil {
		return p.freed, fmt.Errorf("prune the snapshot store %s: %w", name, err)
	}
	return p.freed, nil
}

type pruner struct {
	store  *store
	dryRun bool
	// alone is set if no other process has the store open, and none can open it.
	alone     bool
	reachable map[objectID]bool
	freed     int64
}

func (p *pruner) prune(ctx context.Context, dir string, roots func() ([]string, error)) (err error) {
	lock := flock.New(dir + lockSuffix)
	defer lock.Close()
	if p.alone, err = lock.TryLock(); err == nil && !p.alone {
		err = lock.RLock()
	}
	if err != nil || !machinelock.HasItsName(lock) {
		return err
	}
	config, err := os.ReadFile(filepath.Join(dir, "config"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil // it has just been removed, or is not yet made
	}
	if err != nil {
		return err
	}
	p.store = &store{dir: dir, format: crypto.SHA1, inUse: &storeLock{dir: dir, lock: lock}}
	if strings.Contains(string(config), sha256Setting) {
		p.store.format = crypto.SHA256
	}
	if err := p.pruneLoose(ctx, roots); err != nil {
		return err
	}
	for _, file := range p.store.orphanedStamps(p.store.stampMarks()) {
		err = errors.Join(err, p.remove(file))
	}
	return errors.Join(err, p.prunePacks(ctx))
}

// pruneLoose finds what is reachable, and removes the other loose objects.
func (p *pruner) pruneLoose(ctx context.Context, roots func() ([]string, error)) error {
	var pinned []string
	if !p.alone {
		writing := p.store.writingLock()
		defer writing.Close()
		var err error
		if pinned, err = p.pinnedOnceLocked(ctx, writing); err != nil {
			return err
		}
	}
	// The roots are read after the pins, because a run stores its last events before it drops its pins.
	named, err := roots()
	if err != nil {
		return err
	}
	p.store.findNewPacks()
	for _, text := range append(pinned, named...) {
		if err := p.markRoot(ctx, text); err != nil {
			return err
		}
	}
	return p.removeLoose()
}

// pinnedOnceLocked takes the writing lock, and returns the pins of the live processes.
func (p *pruner) pinnedOnceLocked(ctx context.Context, writing *flock.Flock) ([]string, error) {
	waiting, cancel := context.WithTimeout(ctx, batchPatience)
	defer cancel()
	if _, err := writing.TryLockContext(waiting, 2*time.Millisecond); err != nil {
		if errors.Is(err, context.DeadlineExceeded) {
			return nil, ErrStoreInUse
		}
		return nil, err
	}
	folders, err := p.store.livePinsFolders()
	if err != nil {
		return nil, err
	}
	if len(folders) == 0 {
		return nil, ErrStoreInUse // by a process that does not say what it needs, as an older tenon does not
	}
	return readPins(folders)
}

func (p *pruner) markRoot(ctx context.Context, text string) error {
	s := p.store
	if len(text) != 2*s.format.Size() {
		return nil
	}
	ids, err := s.parseIDs(text)
	if err != nil || p.reachable[ids[0]] {
		return err
	}
	if has, err := s.surelyHas(ids[0]); !has {
		return err
	}
	o, err := s.openObject(ids[0])
	if err != nil {
		return err
	}
	o.close()
	if o.kind == kindTree {
		return p.markTree(ctx, ids[0])
	}
	p.reachable[ids[0]] = true
	return nil
}

// markTree passes over a tree that the store has lost, and fails on one that it cannot read.
func (p *pruner) markTree(ctx context.Context, id objectID) error {
	if p.reachable[id] {
		return nil
	}
	p.reachable[id] = true
	if has, err := p.store.surelyHas(id); !has {
		return err
	}
	entries, err := p.store.readTree(id)
	if err != nil {
		return err
	}
	for _, e := range entries {
		if e.mode != modeFolder {
			p.reachable[e.id] = true
		} else if err := p.markTree(ctx, e.id); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// surelyHas is has for a caller that may not take a failure to look for the object's absence.
func (s *store) surelyHas(id objectID) (bool, error) {
	if s.hasPacked(id) {
		return true, nil
	}
	info, err := os.Stat(s.loosePath(id))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil && info.Size() > 0, err
}

func (p *pruner) removeLoose() (err error) {
	if err := p.store.checkPackIndexes(); err != nil {
		return err
	}
	objects := filepath.Join(p.store.dir, "objects")
	names, _ := fs.Glob(os.DirFS(objects), "??/*") // the pattern is well formed
	for _, name := range names {
		ids, notAnID := p.store.parseIDs(strings.Replace(name, "/", "", 1))
		if notAnID == nil && !p.reachable[ids[0]] {
			err = errors.Join(err, p.remove(filepath.Join(objects, name)))
		}
	}
	return err
}

// checkPackIndexes fails if the store has an index that it could not read, whose trees may be all that leads to an object.
func (s *store) checkPackIndexes() error {
	found, err := os.ReadDir(s.packDir())
	indexes := 0
	for _, d := range found {
		if info, _ := d.Info(); filepath.Ext(d.Name()) == ".idx" && (info == nil || info.Size() > 0) {
			indexes++
		}
	}
	if err == nil && indexes != len(s.knownPacks()) {
		return fmt.Errorf("an index in %s cannot be read", s.packDir())
	}
	return err
}

// remove removes a file or a folder if it is there, and counts its size.
func (p *pruner) remove(path string) error {
	size := DiskUse(path)
	if !p.dryRun {
		if err := os.RemoveAll(path); err != nil {
			return err
		}
	}
	p.freed += size
	return nil
}
