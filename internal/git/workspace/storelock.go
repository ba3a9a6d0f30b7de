package workspace

import (
	"sync"

	"github.com/gofrs/flock"
)

// storeLocks lets all the workspaces of a process lock a store with one descriptor.
var storeLocks struct {
	sync.Mutex
	byDir map[string]*storeLock
}

type storeLock struct {
	dir   string
	lock  *flock.Flock
	users int
	// alive is the lock in this process's folder of pins, or nil if it has none.
	alive *flock.Flock
}

// lockStore keeps SweepStores from removing a store until the lock is released.
func lockStore(dir string) (*storeLock, error) {
	lock, err := lockShared(dir)
	if err != nil {
		return nil, err
	}
	storeLocks.Lock()
	defer storeLocks.Unlock()
	if storeLocks.byDir == nil {
		storeLocks.byDir = map[string]*storeLock{}
	}
	shared := storeLocks.byDir[dir]
	if shared == nil {
		shared = &storeLock{dir: dir}
		storeLocks.byDir[dir] = shared
	} else {
		_ = shared.lock.Close() // the lock that was just taken replaces it
	}
	shared.lock = lock
	shared.users++
	return shared, nil
}

func (h *storeLock) release() error {
	storeLocks.Lock()
	defer storeLocks.Unlock()
	h.users--
	if h.users > 0 {
		return nil
	}
	delete(storeLocks.byDir, h.dir)
	h.removeOwnPinsFolder()
	return h.lock.Close()
}
