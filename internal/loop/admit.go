package loop

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/git/worktree"
	"github.com/tenon/tenon/internal/loop/board"
	"github.com/tenon/tenon/price"
)

var errBudgetSpent = errors.New("ran out")

// admit checks main, starts those of the picked lanes that may start, and says which of the landing ones may land.
// The obstacle is what keeps the others waiting.
func (s *steps) admit(ctx context.Context, step board.Admit) (admitted board.Admitted, obstacle error) {
	writes := s.ledger.writeCount()
	merges := len(look(s.ledger, (*board.Board).Merges))
	tip, obstacle := s.checkMain(ctx)
	if errors.Is(obstacle, board.ErrRedMain) && s.started.Merge == event.MergeLocal {
		tip, obstacle = s.mendMain(ctx, tip, obstacle)
	}
	if obstacle == nil && len(step.Picked) > 0 {
		obstacle = s.checkMainsCI(ctx, tip)
	}
	for _, id := range step.Landing {
		if s.ledger.lane(id).MayPass(obstacle) {
			admitted.MayLand = append(admitted.MayLand, id)
		}
	}
	if (obstacle == nil || errors.Is(obstacle, board.ErrMainsCI)) && s.purse.isEmpty() {
		obstacle = fmt.Errorf("the loop's budget of %s %w", price.Format(s.budget().usd), errBudgetSpent)
	}
	s.startLanes(ctx, step.Picked, tip, merges, obstacle)
	admitted.Changed = s.ledger.writeCount() != writes
	return admitted, obstacle
}

// startLanes starts the picked lanes one by one, as each may change which others can start. The tip of main holds that many merges.
func (s *steps) startLanes(ctx context.Context, picked []string, tip string, merges int, obstacle error) {
	for ctx.Err() == nil {
		var found bool
		lane := look(s.ledger, func(b *board.Board) (lane board.Lane) {
			lane, found = b.Pick(picked, merges, obstacle)
			return lane
		})
		if !found || s.startLane(ctx, lane, tip) != nil {
			return
		}
		if s.ledger.lane(lane.ID).Status == event.LaneMerged {
			merges++ // its commit was in the tip already
		}
	}
}

// startLane stores that a lane has started, has turned out to be on main already, or cannot start. An error is the journal's.
func (s *steps) startLane(ctx context.Context, lane board.Lane, tip string) error {
	var started *event.LaneStarted
	var adoption []event.Body
	commit, err := s.landedAs(ctx, lane, tip)
	if err == nil && commit == "" {
		adoption, err = s.adopt(ctx, lane, tip)
	}
	if err == nil && commit == "" && adoption == nil {
		started, err = s.nameRun(ctx, lane, tip)
	}
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err != nil:
		return s.ledger.record(lane.Blocked(event.CauseWorkspace, err))
	case commit != "":
		return s.ledger.record(s.pushMerged(ctx, lane, commit))
	case adoption != nil:
		return s.ledger.record(adoption...)
	}
	return s.ledger.decide(func(b *board.Board) []event.Body { return b.Start(started) })
}

// nameRun chooses the run and the base of a lane that is about to start. One whose run is stored goes on with that.
func (s *steps) nameRun(ctx context.Context, lane board.Lane, tip string) (*event.LaneStarted, error) {
	started := &event.LaneStarted{Lane: lane.ID, LaneRun: lane.Run, Base: lane.Base}
	stored, err := s.runtime.Store.Has(lane.Run)
	if err != nil || stored {
		return started, err
	}
	if err := errors.Join(s.checkBranch(ctx, lane), s.fetchCommitsOf(ctx, lane)); err != nil {
		return nil, err
	}
	if started.LaneRun == "" {
		if started.LaneRun, err = s.runtime.Store.NewID(); err != nil {
			return nil, err
		}
		started.Work = s.editedWork(ctx, lane)
	}
	if started.Base, err = s.baseOf(ctx, lane, tip); err != nil || started.Base == tip {
		return started, err
	}
	return started, s.branches.share(ctx, started.Base)
}

// fetchCommitsOf gets the commits that the board names for a lane, which other machines may have made.
func (s *steps) fetchCommitsOf(ctx context.Context, lane board.Lane) error {
	commits := []string{lane.Base, lane.Commit}
	if lane.Handover != nil {
		commits = append(commits, lane.Handover.Work.To)
	}
	if lane.Merging != nil {
		commits = append(commits, lane.Merging.Commit)
	}
	for _, need := range s.readyNeeds(lane) {
		commits = append(commits, need.Commit)
	}
	return s.branches.fetch(ctx, commits...)
}

// editedWork returns the work that a lane has handed over, if a person has changed it in the worktree while the lane waited.
// The work of a round is the pull request's, and may rightly differ from the worktree.
func (s *steps) editedWork(ctx context.Context, lane board.Lane) *event.Patch {
	tree := s.branches.worktreeOf(lane.LastRun())
	if lane.Handover == nil || lane.Handover.Subject != "" || tree == nil || tree.Base != lane.Handover.Work.From {
		return nil
	}
	work, err := worktree.Save(ctx, *tree)
	if err != nil {
		return nil // the worktree is gone, and what was handed over stands
	}
	edits, _ := s.repo.Changed(ctx, event.Patch{From: lane.Handover.Work.To, To: work.To})
	if len(edits) == 0 || s.branches.keep(ctx, lane.LastRun(), work.To) != nil {
		return nil
	}
	return &work
}

// checkBranch says why a new run may not replace the lane's branch: that has something which the lane did not put there.
func (s *steps) checkBranch(ctx context.Context, lane board.Lane) error {
	tip, err := s.branches.tip(ctx, lane.Branch())
	isLanesOwn := tip == lane.Base || lane.Handover != nil && tip == lane.Handover.Tip
	if err != nil || tip == "" || isLanesOwn {
		return err
	}
	return fmt.Errorf(`the branch %[1]s is there already, from earlier work. Go on with that work, or move it aside with "git branch -m %[1]s NEW"`, lane.Branch())
}

// baseOf returns the commit that a lane starts from: main's tip, or the branches that it needs and that are not merged.
func (s *steps) baseOf(ctx context.Context, lane board.Lane, tip string) (base string, err error) {
	if lane.JudgedOnly() {
		return lane.Handover.Work.From, nil
	}
	for _, need := range s.readyNeeds(lane) {
		if base == "" {
			base = need.Commit
			continue
		}
		if base, err = s.repo.Join(ctx, base, need.Commit, fmt.Sprintf("Merge %s for %s", need.Branch(), lane.ID)); err != nil {
			return "", fmt.Errorf("the branches that it needs could not be joined: %w", err)
		}
	}
	return cmp.Or(base, tip), nil
}

func (s *steps) readyNeeds(of board.Lane) []board.Lane {
	return look(s.ledger, func(b *board.Board) []board.Lane { return b.ReadyNeeds(of) })
}
