package loop

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/loop/backlog"
	"github.com/tenon/tenon/internal/loop/board"
	"github.com/tenon/tenon/internal/loop/forge"
)

// readIssues makes a task of each open issue with the label. A need for an issue that is not among them counts as met.
func (s *steps) readIssues(ctx context.Context, label string) (tasks []event.Task, err error) {
	issues, err := s.forge.Issues(ctx, label)
	if err != nil || len(issues) == 0 {
		return nil, errors.Join(err, fmt.Errorf("no open issue of %s with the label %q was found", s.forge.Repo(), label))
	}
	open := map[string]bool{}
	for _, issue := range issues {
		task, failure := backlog.FromIssue(issue.Number, issue.Title, issue.Body)
		tasks = append(tasks, task)
		open[task.ID] = true
		err = errors.Join(err, failure)
	}
	for i := range tasks {
		tasks[i].Needs = slices.DeleteFunc(tasks[i].Needs, func(id string) bool { return strings.HasPrefix(id, "issue-") && !open[id] })
	}
	if err != nil {
		return nil, err
	}
	return tasks, backlog.Check(tasks)
}

// publish pushes a lane's branch and opens its pull request, which is stacked if it needs one other that is not merged.
func (s *steps) publish(ctx context.Context, lane board.Lane, receipt event.Receipt) (pull forge.Pull, err error) {
	if lane.Pull != nil {
		if pull, err = s.forge.Pull(ctx, lane.Pull.Number); err != nil || pull.Merged {
			return pull, err
		}
	}
	if err := s.pushBranch(ctx, lane); err != nil {
		return pull, err
	}
	want := forge.NewPull{
		Head: lane.Branch(), HeadSHA: lane.Commit, Base: s.started.Main,
		Title: lane.Subject(s.options.Settings.Loop.CommitSubject), Body: pullBody(lane, receipt),
	}
	if needs := s.readyNeeds(lane); len(needs) == 1 {
		want.Base = needs[0].Branch()
	}
	if pull, err = s.forge.EnsurePull(ctx, want); err != nil {
		return pull, err
	}
	if err := s.ledger.record(&event.LanePublished{Lane: lane.ID, Number: pull.Number, URL: pull.URL}); err != nil {
		return pull, err
	}
	return pull, s.forge.EnsureComment(ctx, pull.Number, "review", reviewComment(receipt.Review))
}

// mergePull tries a lane on main before its first push, while it can still go back to an author, and again before the merge.
func (s *steps) mergePull(ctx context.Context, lane board.Lane, receipt event.Receipt) (event.Body, error) {
	var intent *event.LaneMerging
	if lane.Pull == nil {
		var instead event.Body
		var err error
		if intent, instead, err = s.tryOnMain(ctx, lane, receipt); instead != nil || err != nil {
			return instead, err
		}
	}
	pull, err := s.publish(ctx, lane, receipt)
	if err != nil {
		return nil, err
	}
	if !pull.Merged {
		var instead event.Body
		state, trouble, err := s.awaitCI(ctx, lane.Commit)
		if err == nil && state != forge.Green {
			instead = lane.Blocked(event.CauseCI, errors.New(trouble))
		} else if err == nil {
			pull.MergeSHA, instead, err = s.mergeOnForge(ctx, s.ledger.lane(lane.ID), receipt, intent)
		}
		if instead != nil || err != nil {
			return instead, err
		}
	}
	return lane.Merged(pull.MergeSHA), s.forge.DeleteBranch(ctx, lane.Branch())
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
	commit, err = s.forge.Merge(ctx, lane.Pull.Number, lane.Commit, "")
	if refusal, ok := errors.AsType[*forge.Refusal](err); ok {
		return "", lane.Blocked(event.CauseMerge, refusal), nil
	}
	if err != nil {
		return "", nil, err
	}
	return commit, nil, s.trustIfSame(ctx, lane, commit, intent.Commit)
}

// trustIfSame spares main a check when GitHub's rebase has the very files that were proven here.
func (s *steps) trustIfSame(ctx context.Context, lane board.Lane, theirs, proven string) error {
	s.checkingMain.Lock()
	defer s.checkingMain.Unlock()
	_, _ = s.mainTip(ctx) // without it there is nothing to compare, and main is checked later
	if differing, err := s.repo.Changed(ctx, event.Patch{From: proven, To: theirs}); err == nil && len(differing) == 0 {
		return s.ledger.record(lane.Green(theirs)...)
	}
	return nil
}
