package loop

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/files/pause"
	"github.com/tenon/tenon/internal/git/subject"
	"github.com/tenon/tenon/internal/git/worktree"
	"github.com/tenon/tenon/internal/loop/board"
)

// This file begins a round of work on a pull request, and pushes what comes of it.

// ownersRound is the subject of a round that an answer in the inbox has begun.
const ownersRound = "Do as the owner asks"

// beginRound completes a handover whose Why and Subject are set. Its work is the lane's change, unless it has another.
func (s *steps) beginRound(ctx context.Context, lane board.Lane, round *event.LaneHandedOver) (event.Body, error) {
	parked := lane.OutOfRounds(s.options.Settings.Loop.FollowRounds, round.Subject)
	if parked != nil && round.Why == event.Feedback {
		return parked, nil
	}
	round.Lane = lane.ID
	if round.Work == (event.Patch{}) {
		round.Work = lane.Patch()
	}
	tip, err := s.branches.tip(ctx, lane.Branch())
	if err != nil {
		return nil, err
	}
	// The new run replaces the lane's branch and worktree, so those must hold nothing of a person's.
	tree := s.branches.worktreeOf(lane.LastRun())
	if s.started.Portable || tip == lane.OwnCommit && (tree == nil || worktree.IsAt(ctx, *tree, tip)) {
		round.Tip = tip
	}
	return round, s.branches.keep(ctx, lane.ID, round.Work.To)
}

// mergeBaseIn begins the round that brings a pull request up to date. It needs an author only if there are conflicts.
func (s *steps) mergeBaseIn(ctx context.Context, lane board.Lane) (event.Body, error) {
	tip, err := s.mainTip(ctx)
	if err != nil {
		return nil, err
	}
	if has, err := s.repo.Has(ctx, lane.Head, tip); has || err != nil {
		return nil, errors.Join(err, pause.For(ctx, firstPoll)) // GitHub has yet to notice
	}
	rebased, err := s.repo.Rebase(ctx, lane.Patch(), tip)
	if conflict, ok := errors.AsType[*worktree.ConflictError](err); ok {
		return s.carryOut(ctx, lane, lane.Misfit(s.started.Main, conflict.Error(), conflictAdvice))
	}
	if err != nil {
		return nil, err
	}
	return s.beginRound(ctx, lane, &event.LaneHandedOver{Why: event.Refreshed, Subject: board.MergeSubject(s.started.Main), Work: event.Patch{From: tip, To: rebased}})
}

// pushRound puts a lane's approved work on top of its pull request. It returns nil once that is done, or what becomes of the lane instead.
func (s *steps) pushRound(ctx context.Context, lane board.Lane, receipt event.Receipt) (event.Body, error) {
	head, err := s.repo.Fetch(ctx, s.options.Settings.Loop.Remote, lane.PullBranch())
	if err != nil {
		return nil, err
	}
	commit, err := s.commitToPush(ctx, lane)
	if err != nil {
		return nil, err
	}
	isThere, err := s.repo.Has(ctx, head, commit)
	switch {
	case err != nil:
		return nil, err
	case !isThere && head != lane.Head:
		return s.joinOthers(ctx, lane, commit, head)
	case !isThere:
		if err := s.push(ctx, worktree.Push{Ref: "refs/heads/" + lane.PullBranch(), Commit: commit}); err != nil {
			return nil, err
		}
	}
	if err := s.forge.EnsureComment(ctx, lane.Pull.Number, "review", reviewComment(receipt.Review)); err != nil {
		return nil, err
	}
	return nil, s.ledger.record(&event.LanePushed{Lane: lane.ID, Commit: commit})
}

// commitToPush makes that commit once, so that a push which a crash has hidden is recognised.
func (s *steps) commitToPush(ctx context.Context, lane board.Lane) (string, error) {
	if intent := lane.Pushing; intent != nil && intent.Of == lane.Commit {
		return intent.Commit, s.branches.fetch(ctx, intent.Commit)
	}
	message, err := s.roundMessage(ctx, lane)
	if err != nil {
		return "", err
	}
	commit, err := s.repo.Continue(ctx, lane.Head, lane.Patch(), message)
	if err != nil {
		return "", err
	}
	if err := s.branches.keep(ctx, lane.ID, commit); err != nil {
		return "", err
	}
	return commit, s.ledger.record(&event.LanePushing{Lane: lane.ID, Of: lane.Commit, Commit: commit})
}

// roundMessage is in the repository's style, since CI may lint it. A merge commit's subject is one that linters pass over.
func (s *steps) roundMessage(ctx context.Context, lane board.Lane) (string, error) {
	title := ownersRound
	if lane.Round != nil {
		title = lane.Round.Subject
	}
	if !strings.HasPrefix(title, "Merge ") {
		files, err := s.ownFilesAmong(ctx, lane, event.Patch{From: lane.Head, To: lane.Commit})
		if err != nil {
			return "", err
		}
		title = s.repo.SubjectStyle(ctx, lane.Base).Write(subject.Change{Title: title, Type: "fix", Files: files})
	}
	return fmt.Sprintf("%s\n\nTenon-Run: %s\n", title, lane.Run), nil
}

// joinOthers deals with commits that were pushed during a round. If they fit its work, both go to a new proof and review.
// Otherwise theirs stand, and the round is worked again.
func (s *steps) joinOthers(ctx context.Context, lane board.Lane, ours, theirs string) (event.Body, error) {
	wasAddedTo, err := s.repo.Has(ctx, theirs, lane.Head)
	if err != nil {
		return nil, err
	}
	joined, clash := s.repo.Join(ctx, ours, theirs, "Join the work of others")
	if clash != nil || !wasAddedTo {
		adopted, err := s.adoptHead(ctx, lane, theirs)
		if err != nil {
			return nil, err
		}
		return nil, s.ledger.record(adopted)
	}
	work, err := s.changeOf(ctx, joined)
	if err != nil {
		return nil, err
	}
	return s.beginRound(ctx, lane, &event.LaneHandedOver{Why: event.Refreshed, Subject: "Keep the commits of others", Work: work, Head: theirs})
}

// adoptHead returns the event that makes a pull request's head the lane's change.
func (s *steps) adoptHead(ctx context.Context, lane board.Lane, head string) (*event.LaneAdopted, error) {
	change, err := s.changeOf(ctx, head)
	if err != nil {
		return nil, err
	}
	return &event.LaneAdopted{Lane: lane.ID, Base: change.From, Commit: head}, s.branches.keep(ctx, lane.ID, head)
}

// changeOf returns what a commit has that main lacks.
func (s *steps) changeOf(ctx context.Context, commit string) (event.Patch, error) {
	tip, err := s.mainTip(ctx)
	if err != nil {
		return event.Patch{}, err
	}
	base, err := s.repo.MergeBase(ctx, tip, commit)
	return event.Patch{From: base, To: commit}, err
}
