package bench

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/tenon/tenon/internal/lab/bench/actor"
)

const (
	folderPrefix   = "actors-"
	folderLockFile = "actors.lock"
)

// actorFolder is the folder that holds one benchmark's actors. The sweeper removes it if the driver is killed,
// and if both are, as by a power cut, the next benchmark does.
type actorFolder struct {
	dir     string
	lock    *flock.Flock
	sweeper *actor.Sweeper
}

func openActorFolder(stateDir string) (*actorFolder, error) {
	removeAbandoned(stateDir)
	sweeper, err := actor.StartSweeper()
	if err != nil {
		return nil, fmt.Errorf("start the process that removes the actors' files: %w", err)
	}
	y := &actorFolder{sweeper: sweeper}
	if err = os.MkdirAll(stateDir, 0o700); err == nil {
		y.dir, err = os.MkdirTemp(stateDir, folderPrefix)
	}
	if err == nil {
		sweeper.Add(y.dir)
		y.lock = flock.New(filepath.Join(y.dir, folderLockFile))
		err = y.lock.Lock()
	}
	if err != nil {
		sweeper.Close()
		return nil, fmt.Errorf("%w; set TENON_HOME to a folder that you can write", err)
	}
	return y, nil
}

func (y *actorFolder) close() error {
	defer y.sweeper.Close()
	return errors.Join(y.lock.Unlock(), os.RemoveAll(y.dir))
}

func removeAbandoned(stateDir string) {
	entries, _ := os.ReadDir(stateDir)
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), folderPrefix) {
			continue
		}
		lock := flock.New(filepath.Join(stateDir, entry.Name(), folderLockFile))
		// A young lock file may be about to be locked.
		if info, err := os.Stat(lock.Path()); err != nil || time.Since(info.ModTime()) < time.Minute {
			continue
		}
		if free, _ := lock.TryLock(); free {
			_ = lock.Unlock()
			os.RemoveAll(filepath.Dir(lock.Path())) // the next benchmark tries again
		}
	}
}
