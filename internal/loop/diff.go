package loop

import (
	"context"
	"io"
	"slices"
	"time"

	"github.com/tenon/tenon/internal/git/worktree"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/loop/board"
	"github.com/tenon/tenon/internal/run/stored"
)

// LaneDiff writes a lane's whole change as a patch, or as a line for each file, and returns the files.
func LaneDiff(ctx context.Context, s *store.Store, b *board.Board, lane board.Lane, stat bool, w io.Writer) (files []string, err error) {
	// An adopted change is a commit that no run of the loop has made.
	if lane.Adopted {
		repo, err := worktree.OpenRepository(ctx, b.Started.Dir, s.RunDir(b.ID))
		if err != nil {
			return nil, err
		}
		if files, err = repo.Changed(ctx, lane.Patch()); err != nil {
			return nil, err
		}
		return files, repo.WritePatch(ctx, lane.Patch(), stat, w)
	}
	// Each run begins with the work of those before it, so the newest that got as far as a file has it all.
	for _, id := range slices.Backward(lane.Runs) {
		if storedReceipts(s)(id).Tree != "" {
			files, _, err = stored.Diff(ctx, s, id, stat, w)
			return files, err
		}
	}
	if lane.Landed() && lane.Run != "" {
		_, err = s.Receipt(lane.Run) // it says that the run has been removed
	}
	return nil, err
}

// LandedLanes returns the lanes that are merged or ready, each after those whose work it may build on.
func LandedLanes(s *store.Store, b *board.Board) []board.Lane {
	lanes := slices.DeleteFunc(b.Lanes(), func(l board.Lane) bool { return !l.Landed() })
	started := map[string]time.Time{}
	for _, l := range lanes {
		started[l.ID] = storedReceipts(s)(l.LastRun()).Started
	}
	slices.SortStableFunc(lanes, func(a, b board.Lane) int { return started[a.ID].Compare(started[b.ID]) })
	return lanes
}
