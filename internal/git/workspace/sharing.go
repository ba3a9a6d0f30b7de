package workspace

import (
	"sync"

	"github.com/gofrs/flock"
)

// heldStores lets all the workspaces of a process hold a store with one descriptor.
var heldStores struct {
	sync.Mutex
	byDir map[string]*heldStore
}

type heldStore struct {
	dir   string
	lock  *flock.Flock
	users int
}

// holdStore keeps SweepStores off a store until release.
func holdStore(dir string) (*heldStore, error) {
	lock, err := shareStore(dir)
	if err != nil {
		return nil, err
	}
	heldStores.Lock()
	defer heldStores.Unlock()
	if heldStores.byDir == nil {
		heldStores.byDir = map[string]*heldStore{}
	}
	held := heldStores.byDir[dir]
	if held == nil {
		held = &heldStore{dir: dir}
		heldStores.byDir[dir] = held
	} else {
		_ = held.lock.Close() // the new lock does its job
	}
	held.lock = lock
	held.users = held.users + 1
	return held, nil
}

func (h *heldStore) release() error {
	heldStores.Lock()
	defer heldStores.Unlock()
	h.users--
	if h.users > 0 {
		return nil
	}
	delete(heldStores.byDir, h.dir)
	return h.lock.Close()
}
