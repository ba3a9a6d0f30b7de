package run

import (
	"cmp"
	"os"

	"github.com/tenon/tenon/internal/files/disk"
	"github.com/tenon/tenon/internal/git/worktree"
)

// Room returns disk.ErrFull if the state folder, the temp folder or one of the others can take nothing more.
// What goes wrong meanwhile says nothing of the work, so it is not stored: the run is interrupted, and does it again.
func (h Host) Room(others ...string) error {
	return disk.Room(append(others, h.Store.Dir, os.TempDir())...)
}

func (r *Run) room() error {
	if r.worktree == nil {
		return r.Room()
	}
	return r.Room(worktree.CommonDirOf(*r.worktree))
}

// roomAfterFailedCall keeps a run that will be taken up by itself from paying a model to try again and again.
func (r *Run) roomAfterFailedCall() error {
	if !r.Parks && r.state.Started.Lane == nil {
		return nil
	}
	if full := r.room(); full != nil {
		return cmp.Or(r.flush(), full)
	}
	return nil
}
