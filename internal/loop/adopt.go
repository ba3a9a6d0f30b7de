package loop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/git/worktree"
	"github.com/tenon/tenon/internal/loop/board"
	"github.com/tenon/tenon/internal/loop/forge"
	"github.com/tenon/tenon/internal/run"
	"github.com/tenon/tenon/internal/site"
)

// This file brings into a loop the changes that exist already: that of a single run, and those of pull requests.

// taskOfRun returns the one task of a loop that lands a run.
func (s *steps) taskOfRun(ctx context.Context, id string) (event.Task, error) {
	r, err := s.runtime.Store.Receipt(id)
	whole, isAttempt := event.WholeOf(id)
	switch {
	case err != nil:
	case isAttempt:
		err = fmt.Errorf("%s is an attempt, and has had no review; land %s instead", id, whole)
	case r.Loop != "":
		err = fmt.Errorf("run %s is a lane of %s, which lands it; see tenon board %[2]s", id, r.Loop)
	case r.Status != event.Succeeded:
		err = fmt.Errorf("run %s is %s, and only one that has succeeded is landed; tenon show %[1]s says how to go on", id, r.Status)
	case r.Undone && r.ProofOutdated(): // an undo that was taken back leaves the proof standing
		err = fmt.Errorf("run %s has been undone, so it has no change to land", id)
	case len(r.Files) == 0 || r.Proof == nil:
		err = fmt.Errorf("run %s has no change to land", id)
	case r.ProofOutdated():
		err = fmt.Errorf(`the files of run %s have changed since its proof; have them proved again with tenon msg %[1]s "..."`, id)
	case len(r.Mixed) > 0:
		err = fmt.Errorf("someone else's edits cannot be parted from those of run %s in %s, so commit it by hand", id, strings.Join(r.Mixed, ", "))
	}
	isMerged := false
	if err == nil {
		isMerged, err = s.isMergedAlready(ctx, r)
	}
	title, spec, _ := strings.Cut(strings.TrimLeft(r.Task, "# \t"), "\n")
	return event.Task{ID: id, Title: strings.TrimSpace(title), Spec: strings.TrimSpace(spec), Paths: []string{"."}, Kind: event.AnyTask, Issue: r.Issue, Done: isMerged}, err
}

// taskOfPull returns the one task of a loop that follows a pull request, and makes that one's base the loop's main.
func (s *steps) taskOfPull(ctx context.Context, reference string) (task event.Task, err error) {
	if strings.Trim(reference, "0123456789") == "" {
		reference = "#" + reference
	}
	if s.started.Pull, err = referenceIn(reference, s.forge); err != nil {
		return task, err
	}
	pull, err := s.forge.Pull(ctx, s.started.Pull)
	switch {
	case err != nil:
	case pull.State == "closed":
		err = fmt.Errorf("%s is merged or closed, so there is nothing to follow", pull.URL)
	case pull.FromFork:
		err = fmt.Errorf("%s comes from a fork, and tenon pushes only to this repository's own branches", pull.URL)
	case s.started.Merge == event.MergePRAuto && !pull.OpenedByTenon:
		err = fmt.Errorf("tenon did not open %s, and so will not merge it; leave out --merge pr-auto", pull.URL)
	}
	s.started.Main = pull.Base
	s.started.Source = pull.URL
	return event.Task{ID: fmt.Sprint("pr-", pull.Number), Title: pull.Title, Spec: pull.Body, Paths: []string{"."}, Kind: event.AnyTask}, err
}

// adopt returns the events that take a lane to its landing with no new work, or none if it needs an author.
func (s *steps) adopt(ctx context.Context, lane board.Lane, tip string) ([]event.Body, error) {
	isUntouched := len(lane.Runs) == 0 && lane.Pull == nil && lane.Handover == nil
	switch {
	case lane.Adopted && lane.Answer != "":
		note := "The owner says, of the work that is in your files:\n" + lane.Answer
		return asEvents(s.beginRound(ctx, lane, &event.LaneHandedOver{Why: event.Feedback, Subject: ownersRound, Note: note}))
	case lane.Adopted:
		return []event.Body{&event.LaneApproved{Lane: lane.ID, Commit: lane.Commit}}, nil
	case isUntouched && lane.ID == s.started.LandsRun:
		return asEvents(s.adoptRun(ctx, lane, tip))
	case isUntouched && s.opensPulls():
		return s.adoptPull(ctx, lane, tip)
	}
	return nil, nil
}

func asEvents(body event.Body, err error) ([]event.Body, error) {
	return []event.Body{body}, err
}

// adoptPull finds the pull request that a task has already, as after a restart on a machine that has kept no state.
func (s *steps) adoptPull(ctx context.Context, lane board.Lane, tip string) ([]event.Body, error) {
	pull, found, err := s.pullOf(ctx, lane)
	switch {
	case err != nil || !found:
		return nil, err
	case pull.State == "closed" && s.started.Watches && lane.Issue != 0:
		return []event.Body{lane.Closed()}, nil
	case pull.State == "closed":
		return nil, nil
	}
	head, err := s.repo.Fetch(ctx, s.options.Settings.Loop.Remote, pull.Head)
	if err != nil {
		return nil, err
	}
	history, err := s.repo.History(ctx, tip+".."+head, board.TaskTrailer)
	if err != nil {
		return nil, err
	}
	isOfTask := pull.OpenedByTenon && history.Standing[board.Fingerprint(lane.Task)] != ""
	if !isOfTask && pull.Number != s.started.Pull {
		return nil, fmt.Errorf("%s is open on the branch %s, for other work or an older text of this task. Merge or close it first", pull.URL, pull.Head)
	}
	adopted, err := s.adoptHead(ctx, lane, head)
	if err != nil {
		return nil, err
	}
	adopted.Branch = lane.Branch() + "-" + s.id()
	return []event.Body{adopted, publishedAs(lane, pull)}, nil
}

func (s *steps) pullOf(ctx context.Context, lane board.Lane) (forge.Pull, bool, error) {
	if s.started.Pull == 0 || lane.ID != s.started.Tasks[0].ID {
		return s.forge.PullFor(ctx, lane.Branch())
	}
	pull, err := s.forge.Pull(ctx, s.started.Pull)
	return pull, true, err
}

// adoptRun commits a single run's own change on main, unless its worktree has such a commit. What was proven on other files is proven again.
func (s *steps) adoptRun(ctx context.Context, lane board.Lane, tip string) (event.Body, error) {
	receipt, err := s.runtime.Store.Receipt(lane.ID)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(s.checkNotPublished(ctx, lane), s.supersedeLanding(receipt)); err != nil {
		return nil, err
	}
	adopted := &event.LaneAdopted{Lane: lane.ID, LaneRun: lane.ID, Base: tip}
	if tree := receipt.Worktree; tree != nil && tree.Commit != "" {
		if isOnMain, _ := s.repo.Has(ctx, tip, tree.Base); isOnMain {
			adopted.Base = tree.Base
			adopted.Commit = tree.Commit
			return adopted, nil
		}
	}
	isAsProven := false
	if adopted.Commit, isAsProven, err = s.commitRun(ctx, lane, receipt, tip); err != nil {
		return nil, err
	}
	if !isAsProven {
		receipt.Dir = s.dir
		against, err := s.judge(ctx, s.options.Settings, receipt, event.Patch{From: tip, To: adopted.Commit})
		if err != nil {
			return nil, err
		}
		if len(against) > 0 {
			const trouble = "it passed on top of work that %s lacks, and does not pass without that. Commit that work, and land the run again:\n%s"
			return lane.Blocked(event.CauseProof, fmt.Errorf(trouble, s.started.Main, board.DescribeFindings(against, false))), nil
		}
	}
	return adopted, errors.Join(s.branches.keep(ctx, lane.ID, adopted.Commit), s.repo.NameCommit(ctx, lane.Branch(), adopted.Commit))
}

func (s *steps) checkNotPublished(ctx context.Context, lane board.Lane) error {
	if !s.opensPulls() {
		return nil
	}
	pull, found, err := s.forge.PullFor(ctx, lane.Branch())
	if found && pull.State == "open" {
		return fmt.Errorf("%s is open for this run already. To change that, comment there and give: tenon follow %d", pull.URL, pull.Number)
	}
	return err
}

// commitRun makes the commit in a worktree of its own, with the user's hooks. It reports whether both its ends are the trees of the run's proof.
func (s *steps) commitRun(ctx context.Context, lane board.Lane, r event.Receipt, onto string) (commit string, isAsProven bool, err error) {
	// A crash may have left the last one's worktree.
	if err := s.repo.Discard(ctx, s.runtime.Store.Dir, s.id(), worktree.BranchOf(s.id())); err != nil {
		return "", false, err
	}
	at, err := s.openSite(ctx, s.options.Settings, site.Place{Dir: s.dir, NewWorktree: &site.NewWorktree{Name: s.id(), Base: onto}})
	if err != nil {
		return "", false, err
	}
	defer func() { err = errors.Join(err, at.Discard(ctx)) }()
	if err := at.SetUp(ctx); err != nil {
		return "", false, err
	}
	before, err := at.Files.Snapshot(ctx)
	if err != nil {
		return "", false, err
	}
	left, err := at.Bring(ctx, r.BaseTree, r.Tree)
	if clash, is := errors.AsType[*site.ClashError](err); is {
		return "", false, fmt.Errorf("its change to %s builds on lines that %s lacks. Commit or push those, and land the run again", clash.Path, s.started.Main)
	}
	if err == nil && len(left) > 0 {
		err = fmt.Errorf("%s cannot be committed, as %s; commit the run's change by hand", left[0].Path, left[0].Why)
	}
	if err != nil {
		return "", false, err
	}
	author, err := at.OpenAuthor("")
	if err != nil {
		return "", false, err
	}
	defer author.Close()
	rules := look(s.ledger, func(b *board.Board) *event.LaneRules {
		return b.Rules(lane, false, s.options.Settings.Loop.CommitSubject)
	})
	commit, err = at.Commit(ctx, author, run.CommitMessage(r, rules))
	switch {
	case err != nil:
		err = fmt.Errorf("%w\nMend that with tenon msg %s \"...\", and land the run again", err, r.Run)
	case commit == "":
		err = fmt.Errorf("%s has the change of run %s already", s.started.Main, r.Run)
	}
	return commit, before == r.BaseTree && r.Proof.Scope == event.Full, cmp.Or(err, ctx.Err())
}
