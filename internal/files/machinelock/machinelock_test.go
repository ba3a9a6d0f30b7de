package machinelock

import (
	"crypto/rand"
	"errors"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
)

func TestAFoldersLockHasOneHolderAndLeavesNoFile(t *testing.T) {
	purpose := "test" + rand.Text()
	var holders, turns atomic.Int32
	var all sync.WaitGroup
	for range 8 {
		all.Go(func() {
			for range 300 {
				release, err := OnFolder(t.Context(), purpose, "/project")
				if errors.Is(err, ErrTaken) {
					continue
				}
				if err != nil {
					t.Error(err)
					return
				}
				if holders.Add(1) > 1 {
					t.Error("the lock has two holders")
				}
				if len(filesOf(purpose)) != 1 {
					t.Error("the lock is held, and has no file")
				}
				turns.Add(1)
				holders.Add(-1)
				release()
				release()
			}
		})
	}
	all.Wait()
	if left := filesOf(purpose); len(left) > 0 || turns.Load() == 0 {
		t.Errorf("%d turns left %v", turns.Load(), left)
	}
}

func filesOf(purpose string) []string {
	found, _ := filepath.Glob(filepath.Join(lockFolder(), "tenon-"+purpose+"-*"))
	return found
}
