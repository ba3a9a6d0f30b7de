package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/gofrs/flock"
)

// A process relies on objects long before an event names them, and verify has no events at all. So each open store lists
// the loose objects that it has written or found, its pins, and PruneStore keeps those. A process keeps its lists in a
// folder of its own below pinsFolder, where a lock shows that it is alive.
//
// A batch shares the lock on writingFile from its first look at an object until its pins are on disk. PruneStore takes
// that lock for itself, so it never removes an object between the two.
const (
	pinsFolder  = "pins"
	aliveFile   = "alive"
	writingFile = "writing"
)

// pins is the list of one open store.
type pins struct {
	mu        sync.Mutex
	ids       map[objectID]bool
	unwritten []byte
	// path is empty until the first pin is written.
	path string
}

func (s *store) writingLock() *flock.Flock { return flock.New(filepath.Join(s.dir, writingFile)) }

// pin keeps a loose object from PruneStore, from the end of the batch until the store is closed.
func (s *store) pin(id objectID) {
	p := &s.pins
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ids[id] {
		return
	}
	if p.ids == nil {
		p.ids = map[objectID]bool{}
	}
	p.ids[id] = true
	// The newline comes first, so that what a failed write left does not run into the next id.
	p.unwritten = append(p.unwritten, "\n"+s.hex(id)...)
}

// writePins adds the new pins to the store's list. The caller shares the writing lock.
func (s *store) writePins() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	p := &s.pins
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.unwritten) == 0 || s.inUse == nil {
		return nil
	}
	f, err := p.openList(s.inUse)
	if err != nil {
		return err
	}
	_, err = f.Write(p.unwritten)
	if err = errors.Join(err, f.Close()); err == nil {
		p.unwritten = nil
	}
	return err
}

func (p *pins) openList(lock *storeLock) (*os.File, error) {
	if p.path != "" {
		return os.OpenFile(p.path, os.O_WRONLY|os.O_APPEND, 0)
	}
	dir, err := lock.ownPinsFolder()
	if err != nil {
		return nil, err
	}
	f, err := os.CreateTemp(dir, "list")
	if err == nil {
		p.path = f.Name()
	}
	return f, err
}

// drop removes all the pins.
func (p *pins) drop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.path != "" {
		_ = os.Remove(p.path) // else it goes with its folder
	}
	p.ids = nil
	p.unwritten = nil
	p.path = ""
}

// ownPinsFolder returns this process's folder of lists, and makes it the first time.
func (h *storeLock) ownPinsFolder() (string, error) {
	storeLocks.Lock()
	defer storeLocks.Unlock()
	if h.alive != nil {
		return filepath.Dir(h.alive.Path()), nil
	}
	top := filepath.Join(h.dir, pinsFolder)
	if err := os.MkdirAll(top, 0o700); err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(top, "")
	if err != nil {
		return "", err
	}
	alive := flock.New(filepath.Join(dir, aliveFile))
	if err := alive.Lock(); err != nil {
		return "", err
	}
	h.alive = alive
	return dir, nil
}

// removeOwnPinsFolder is for the last of a process's users of the store.
func (h *storeLock) removeOwnPinsFolder() {
	if h.alive != nil {
		_ = h.alive.Close()
		_ = os.RemoveAll(filepath.Dir(h.alive.Path())) // else the next process removes it
	}
}

// livePinsFolders returns the folders of the processes that are alive, and removes the others. The caller has the writing
// lock to itself.
func (s *store) livePinsFolders() (live []string, err error) {
	top := filepath.Join(s.dir, pinsFolder)
	found, err := os.ReadDir(top)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, d := range found {
		dir := filepath.Join(top, d.Name())
		alive := flock.New(filepath.Join(dir, aliveFile))
		ended, _ := alive.TryLock() // in doubt it is alive
		_ = alive.Close()
		if ended {
			_ = os.RemoveAll(dir) // a failure costs only disk space
		} else {
			live = append(live, dir)
		}
	}
	return live, err
}

// removeEndedPins removes the lists of processes that have ended, unless a batch is under way.
func (s *store) removeEndedPins() {
	writing := s.writingLock()
	defer writing.Close()
	if free, _ := writing.TryLock(); free {
		_, _ = s.livePinsFolders() // a failure costs only disk space
	}
}

// readPins returns the ids in the lists of these folders. A list that goes meanwhile was that of a store which was closed.
func readPins(folders []string) (ids []string, err error) {
	for _, dir := range folders {
		lists, err := os.ReadDir(dir)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, list := range lists {
			if list.Name() == aliveFile {
				continue
			}
			data, err := os.ReadFile(filepath.Join(dir, list.Name()))
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return nil, err
			}
			ids = append(ids, strings.Fields(string(data))...)
		}
	}
	return ids, nil
}

// AddObjects calls add with the folder of Objects, while PruneStore removes nothing from it. What add writes is kept
// only if a run's events name it.
func (w *Workspace) AddObjects(add func(objects string) error) error {
	return w.recorder.store.write(func(*batch) error { return add(w.Objects()) })
}
