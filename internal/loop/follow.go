package loop

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/files/pause"
	"github.com/tenon/tenon/internal/loop/board"
	"github.com/tenon/tenon/internal/loop/forge"
)

// follower stays with one lane's pull request. It keeps nothing that a crash must not lose: all else is in the journal or on GitHub.
type follower struct {
	*steps
	id      string
	receipt event.Receipt
	// intent is the change as it was last proven on main, or nil.
	intent *event.LaneMerging
	ci     ciWatch
	// hasAnswered is set once the comments of the last round have their answers, and hasQueued once the merge queue has taken the change.
	hasAnswered, hasQueued bool
}

// sight is what one look at a pull request comes to: an event that ends the lane's step, or else what the lane waits for.
// With neither, something has changed and the next look is due at once.
type sight struct {
	outcome  event.Body
	waitsFor string
}

func ends(outcome event.Body, err error) (sight, error) { return sight{outcome: outcome}, err }

func waits(format string, args ...any) (sight, error) {
	return sight{waitsFor: fmt.Sprintf(format, args...)}, nil
}

// follow returns once the pull request is merged or closed, needs an author, or needs a person.
func (s *steps) follow(ctx context.Context, lane board.Lane, receipt event.Receipt, intent *event.LaneMerging) (event.Body, error) {
	f := &follower{steps: s, id: lane.ID, receipt: receipt, intent: intent}
	for wait := firstPoll; ; wait = min(2*wait, longestPoll) {
		seen, err := f.look(ctx)
		if errors.Is(err, forge.ErrUnavailable) && ctx.Err() == nil {
			seen, err = waits("GitHub, which is unavailable")
		}
		if err != nil || seen.outcome != nil {
			return seen.outcome, err
		}
		if seen.waitsFor == "" {
			continue
		}
		if seen.waitsFor != f.lane().WaitsFor {
			wait = firstPoll
			if err := s.ledger.record(&event.LaneWaiting{Lane: f.id, Reason: seen.waitsFor}); err != nil {
				return nil, err
			}
		}
		if err := errors.Join(pause.For(ctx, wait), s.ledger.checkNotStopping()); err != nil {
			return nil, err
		}
	}
}

func (f *follower) lane() board.Lane { return f.ledger.lane(f.id) }

func (f *follower) look(ctx context.Context) (sight, error) {
	lane := f.lane()
	pull, err := f.forge.Pull(ctx, lane.Pull.Number)
	switch {
	case err != nil:
		return sight{}, err
	case pull.Merged:
		return ends(f.merged(ctx, lane, pull.MergeSHA))
	case pull.State == "closed":
		return ends(lane.Closed(), nil)
	case lane.Unpushed():
		return ends(f.pushRound(ctx, lane, f.receipt))
	case pull.HeadSHA != lane.Head:
		return f.catchUp(ctx, lane)
	case !f.hasAnswered:
		err := f.answerRound(ctx, lane)
		f.hasAnswered = err == nil
		return sight{}, err
	}
	return f.judge(ctx, lane, pull)
}

// merged ends a lane. Only a branch that tenon both opened and merged is deleted.
func (f *follower) merged(ctx context.Context, lane board.Lane, commit string) (event.Body, error) {
	if lane.Unpushed() {
		ended := lane.Merged(commit)
		ended.Reason = "its last round came too late, and is on the branch " + lane.Branch()
		return ended, f.forge.EnsureComment(ctx, lane.Pull.Number, "late", "This was merged while tenon was at work on it, so that work is not part of it.")
	}
	if !f.merges(lane) {
		return lane.Merged(commit), nil
	}
	return lane.Merged(commit), f.forge.DeleteBranch(ctx, lane.PullBranch())
}

func (f *follower) merges(lane board.Lane) bool {
	return f.started.Merge == event.MergePRAuto && !lane.Pull.Foreign
}

// catchUp takes in the commits that others have pushed.
func (f *follower) catchUp(ctx context.Context, lane board.Lane) (sight, error) {
	head, err := f.repo.Fetch(ctx, f.options.Settings.Loop.Remote, lane.PullBranch())
	switch {
	case err != nil:
		return sight{}, err
	case head == lane.Head:
		return waits("GitHub to notice the last push")
	}
	f.intent = nil
	adopted, err := f.adoptHead(ctx, lane, head)
	if err != nil {
		return sight{}, err
	}
	return sight{}, f.ledger.record(adopted)
}

// judge decides on a pull request that holds the lane's work.
func (f *follower) judge(ctx context.Context, lane board.Lane, pull forge.Pull) (sight, error) {
	feedback, err := f.forge.Feedback(ctx, pull.Number)
	if err != nil {
		return sight{}, err
	}
	ci, err := f.forge.CI(ctx, lane.Head)
	if err != nil {
		return sight{}, err
	}
	failures, excuse, err := f.blame(ctx, ci)
	if err != nil {
		return sight{}, err
	}
	comments := slices.DeleteFunc(feedback.Comments, func(c forge.Comment) bool { return lane.HasHeard(c.ID) })
	switch {
	case len(failures) > 0 && len(comments) == 0 && lane.HasTriedCI():
		return ends(lane.Blocked(event.CauseCI, fmt.Errorf("CI failed: %s. Its author has seen that, and changed nothing", strings.Join(ci.Failed, ", "))), nil)
	case len(failures)+len(comments) > 0:
		return ends(f.beginRound(ctx, lane, feedbackRound(lane, comments, failures)))
	case pull.Conflicts || pull.Behind:
		return f.bringUpToDate(ctx, lane)
	case excuse != "":
		f.ci = ciWatch{}
		return waits("%s", excuse)
	case len(feedback.ChangesRequestedBy) > 0:
		return waits("%s, who asked for changes, to review it again", strings.Join(feedback.ChangesRequestedBy, " and "))
	case !f.merges(lane):
		return waits("comments, or a person to merge it")
	}
	return f.mergeWhenGreen(ctx, lane, pull, ci)
}

// blame returns the failed jobs that are the author's to mend. If there are none and yet CI has failed, the excuse says what to wait for.
func (f *follower) blame(ctx context.Context, ci forge.CI) (failures []failure, excuse string, err error) {
	if ci.State != forge.Red && ci.State != forge.Outage {
		return nil, "", nil
	}
	_, onMain, err := f.mainsCI(ctx)
	if err != nil {
		return nil, "", err
	}
	for _, job := range ci.Jobs {
		if onMain.State == forge.Red && slices.Contains(onMain.Failed, job.Name) {
			excuse = fmt.Sprintf("%s to be mended, where %s fails too", f.started.Main, job.Name)
			continue
		}
		log, err := f.forge.JobLog(ctx, job, logBytes/len(ci.Jobs))
		if err != nil {
			return nil, "", err
		}
		looksFlaky := ci.State == forge.Outage || forge.LooksFlaky(log)
		switch {
		case looksFlaky && job.CanRerun && !job.WasRerun:
			return nil, job.Name + ", which looked flaky, to run again", f.forge.Rerun(ctx, job)
		case ci.State == forge.Red:
			failures = append(failures, failure{job.Name, log})
		}
	}
	return failures, excuse, nil
}

// mergeWhenGreen merges a pull request that nobody has asked anything more of, once CI and the branch's rules allow it.
func (f *follower) mergeWhenGreen(ctx context.Context, lane board.Lane, pull forge.Pull, ci forge.CI) (sight, error) {
	settings := f.options.Settings.Loop
	trouble, isSettled := f.ci.observe(lane.Head, ci, settings, silentCI)
	needsNoCI := ci.State == forge.None && lane.Waived
	switch {
	case pull.Queued:
		return waits("the merge queue")
	case f.hasQueued:
		return ends(lane.Blocked(event.CauseMerge, errors.New("the merge queue has dropped it; its pull request says why")), nil)
	case !isSettled && !needsNoCI:
		return waits(board.WaitsForCI)
	case trouble != "" && !needsNoCI:
		return ends(lane.Blocked(event.CauseCI, errors.New(trouble)), nil)
	case pull.Draft:
		return waits("a person to mark it ready")
	case pull.Blocked:
		return waits("the approvals that %s requires", f.started.Main)
	}
	return f.merge(ctx, lane)
}

func (f *follower) merge(ctx context.Context, lane board.Lane) (sight, error) {
	if parked, err := f.checkOthersCommits(ctx, lane); parked != nil || err != nil {
		return ends(parked, err)
	}
	if parked, err := f.checkIssue(ctx, lane); parked != nil || err != nil {
		return ends(parked, err)
	}
	commit, instead, err := f.mergeOnForge(ctx, lane, f.receipt, f.intent)
	_, isBehind := errors.AsType[*forge.Refusal](err)
	switch {
	case isBehind:
		return f.bringUpToDate(ctx, lane)
	case errors.Is(err, forge.ErrQueued):
		f.hasQueued = true
		return waits("the merge queue")
	case instead != nil || err != nil:
		return ends(instead, err)
	}
	return ends(f.merged(ctx, lane, commit))
}

// bringUpToDate merges the base in, for one lane at a time if the lanes are to be merged.
func (f *follower) bringUpToDate(ctx context.Context, lane board.Lane) (sight, error) {
	next := look(f.ledger, func(b *board.Board) string { return b.NextToMerge(lane.ID) })
	if next != "" && f.merges(lane) {
		return waits("%s to merge first", next)
	}
	return ends(f.mergeBaseIn(ctx, lane))
}

// checkIssue parks a lane before it merges work that its issue no longer asks for.
func (f *follower) checkIssue(ctx context.Context, lane board.Lane) (event.Body, error) {
	if f.started.Label == "" || lane.Issue == 0 || lane.Waived {
		return nil, nil
	}
	// An issue that is closed while the list is being read shifts its pages, and another is then missed.
	const readings = 4
	for range readings {
		in, err := f.readIssues(ctx)
		isAsked := slices.ContainsFunc(in.tasks, func(t event.Task) bool { return board.Fingerprint(t) == board.Fingerprint(lane.Task) })
		if err != nil || isAsked {
			return nil, err
		}
	}
	return lane.Blocked(event.CauseMerge, errors.New(`its issue has been edited, closed or has lost its label; answer "merge it" to merge all the same`)), nil
}

// checkOthersCommits parks a lane before it merges a sensitive file that someone else may have pushed.
func (f *follower) checkOthersCommits(ctx context.Context, lane board.Lane) (event.Body, error) {
	if lane.Commit == lane.OwnCommit {
		return nil, nil
	}
	changed, err := f.repo.Changed(ctx, lane.Patch())
	return lane.ParkIfSensitive(f.options.Settings.Loop.SensitiveOf(changed)), err
}

// tellOfBlock says on GitHub that a lane waits for its owner, who may look nowhere else. The reason could name what is private, and is left out.
func (s *steps) tellOfBlock(ctx context.Context, lane board.Lane) {
	number := 0
	switch {
	case lane.Status != event.LaneBlocked:
	case lane.Pull != nil && s.follows():
		number = lane.Pull.Number
	case s.started.Watches && s.started.Label != "":
		number = lane.Issue
	}
	if number != 0 {
		text := fmt.Sprintf("tenon has stopped working on this, with the cause `%s`. `tenon inbox %s` says why, and how to go on.", lane.End.Cause, s.id())
		_ = s.forge.EnsureComment(ctx, number, fmt.Sprint("blocked-", len(lane.Runs)), text) // the inbox has it in any case
	}
}
