package loop

import (
	"context"
	"errors"
	"fmt"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/git/subject"
	"github.com/tenon/tenon/internal/loop/board"
	"github.com/tenon/tenon/internal/loop/forge"
)

// publish pushes a lane's branch and opens its pull request, which is stacked if it needs one other that is not merged.
func (s *steps) publish(ctx context.Context, lane board.Lane, receipt event.Receipt) error {
	if err := s.pushBranch(ctx, lane); err != nil {
		return err
	}
	title, body, err := s.pullText(ctx, lane, receipt)
	if err != nil {
		return err
	}
	want := forge.NewPull{Head: lane.Branch(), HeadSHA: lane.Commit, Base: s.started.Main, Title: title, Body: body}
	if needs := s.readyNeeds(lane); len(needs) == 1 {
		want.Base = needs[0].PullBranch()
	}
	pull, err := s.forge.EnsurePull(ctx, want)
	if err != nil {
		return err
	}
	if receipt.Review != nil {
		if err := s.forge.EnsureComment(ctx, pull.Number, "review", reviewComment(receipt.Review)); err != nil {
			return err
		}
	}
	published := publishedAs(lane, pull)
	published.Commit = lane.Commit
	return s.ledger.record(published)
}

func publishedAs(lane board.Lane, pull forge.Pull) *event.LanePublished {
	return &event.LanePublished{Lane: lane.ID, Number: pull.Number, URL: pull.URL, Branch: pull.Head, Foreign: !pull.OpenedByTenon}
}

// landByPull opens the lane's pull request, or brings it up to date, and follows it if the loop does. A change that is to be
// merged is first tried on main, while it can still go back to an author unseen.
func (s *steps) landByPull(ctx context.Context, lane board.Lane, receipt event.Receipt) (instead event.Body, err error) {
	var intent *event.LaneMerging
	if lane.Pull == nil && s.started.Merge == event.MergePRAuto {
		if intent, instead, err = s.tryOnMain(ctx, lane, receipt); instead != nil || err != nil {
			return instead, err
		}
	}
	if lane.Pull == nil {
		if err := s.publish(ctx, lane, receipt); err != nil {
			return nil, err
		}
	}
	if s.follows() {
		return s.follow(ctx, lane, receipt, intent)
	}
	if lane = s.ledger.lane(lane.ID); lane.Unpushed() {
		if instead, err = s.pushRound(ctx, lane, receipt); instead != nil || err != nil {
			return instead, err
		}
	}
	return s.ledger.lane(lane.ID).Ready(), nil
}

// squashMessage is that of the commit which the pull request was opened with, as the later ones only mend that.
func (s *steps) squashMessage(ctx context.Context, lane board.Lane) (string, error) {
	if lane.Pull.Commit != "" {
		return s.repo.Message(ctx, lane.Pull.Commit)
	}
	files, err := s.repo.Changed(ctx, lane.Patch())
	if err != nil {
		return "", err
	}
	line := lane.Subject(s.options.Settings.Loop.CommitSubject)
	if line == "" {
		line = s.repo.SubjectStyle(ctx, lane.Base).Write(subject.Change{Title: lane.Title, Files: files})
	}
	return fmt.Sprintf("%s\n\n%s: %s\n", line, board.TaskTrailer, board.Fingerprint(lane.Task)), nil
}

// mergeOnForge has GitHub merge a pull request, once the change is proven on main as that is now.
// It returns the commit on main, or what becomes of the lane instead.
func (s *steps) mergeOnForge(ctx context.Context, lane board.Lane, receipt event.Receipt, intent *event.LaneMerging) (commit string, instead event.Body, err error) {
	s.movingMain.Lock()
	defer s.movingMain.Unlock()
	for races := 0; ; races++ {
		tip, err := s.checkMain(ctx)
		if err != nil {
			return "", nil, err
		}
		if intent != nil && intent.Onto == tip {
			break
		}
		if races == maxRaces {
			return "", nil, s.errMainKeptMoving()
		}
		if intent, instead, err = s.tryOnMain(ctx, lane, receipt); instead != nil || err != nil {
			return "", instead, err
		}
	}
	if err := errors.Join(s.branches.share(ctx, intent.Commit), s.ledger.checkNotStopping()); err != nil {
		return "", nil, err
	}
	if err := s.ledger.record(intent); err != nil {
		return "", nil, err
	}
	message, err := s.squashMessage(ctx, lane)
	if err != nil {
		return "", nil, err
	}
	commit, err = s.forge.Merge(ctx, lane.Pull.Number, lane.Head, message)
	if refusal, ok := errors.AsType[*forge.Refusal](err); ok && !refusal.NeedsRebase {
		return "", lane.Blocked(event.CauseMerge, refusal), nil
	}
	if err != nil {
		return "", nil, err
	}
	return commit, nil, s.trustIfSame(ctx, lane, commit, intent.Commit)
}

// trustIfSame spares main a check when GitHub's merge has the very files that were proven here.
func (s *steps) trustIfSame(ctx context.Context, lane board.Lane, theirs, proven string) error {
	s.checkingMain.Lock()
	defer s.checkingMain.Unlock()
	_, _ = s.mainTip(ctx) // without it there is nothing to compare, and main is checked later
	if differing, err := s.repo.Changed(ctx, event.Patch{From: proven, To: theirs}); err == nil && len(differing) == 0 {
		return s.ledger.record(lane.Green(theirs)...)
	}
	return nil
}
