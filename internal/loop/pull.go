package loop

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/git/worktree"
	"github.com/tenon/tenon/internal/loop/backlog"
	"github.com/tenon/tenon/internal/loop/forge"
)

const (
	firstPoll, longestPoll = time.Second, 30 * time.Second
	// silentCI is how long a commit may have no check at all.
	silentCI = 5 * time.Minute
)

// readIssues takes the need for an issue that is not among them to be met.
func (l *Loop) readIssues(ctx context.Context, label string) (tasks []event.Task, err error) {
	issues, err := l.forge.Issues(ctx, label)
	if err != nil || len(issues) == 0 {
		return nil, errors.Join(err, fmt.Errorf("no open issue of %s with the label %q was found", l.forge.Repo(), label))
	}
	open := map[string]bool{}
	for _, issue := range issues {
		task, failure := backlog.FromIssue(issue.Number, issue.Title, issue.Body)
		task.Checks = nil // whoever can write an issue could otherwise choose how it is judged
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
func (l *Loop) publish(ctx context.Context, lane lane, receipt event.Receipt) (pull forge.Pull, err error) {
	if lane.pull != nil {
		if pull, err = l.forge.Pull(ctx, lane.pull.Number); err != nil || pull.Merged {
			return pull, err
		}
	}
	if err := l.push(ctx, worktree.Push{Ref: "refs/heads/" + lane.branch(), Commit: lane.commit}); err != nil {
		return pull, err
	}
	want := forge.NewPull{
		Head: lane.branch(), HeadSHA: lane.commit, Base: l.board.Started.Main,
		Title: subject(l.Run.Settings.Loop.CommitSubject, lane), Body: pullBody(lane, receipt),
	}
	if needs := l.readyNeeds(lane); len(needs) == 1 {
		want.Base = needs[0].branch()
	}
	if pull, err = l.forge.EnsurePull(ctx, want); err != nil {
		return pull, err
	}
	if err := l.record(&event.LanePublished{Lane: lane.ID, Number: pull.Number, URL: pull.URL}); err != nil {
		return pull, err
	}
	return pull, l.forge.EnsureComment(ctx, pull.Number, "review", reviewComment(receipt.Review))
}

// pullBody is the receipt. All that a model or a file said is quoted.
func pullBody(lane lane, r event.Receipt) string {
	p, cost := r.Proof, "unknown"
	if r.CostUSD != nil {
		cost = fmt.Sprintf("$%.2f", *r.CostUSD)
	}
	counts := func(c event.Counts) string {
		return fmt.Sprintf("%d passed, %d failed, %d skipped", c.Passed, c.Failed, c.Skipped)
	}
	parts := []string{
		forge.Quote(strings.TrimSpace(lane.ID + ": " + lane.Title + "\n\n" + r.Summary)),
		fmt.Sprintf("| Receipt | Run %s |\n|---|---|\n| Proof | **%s** |\n| Tests before | %s |\n| Tests after | %s |\n| Review | %s, round %d |\n| Files | %d |\n| Cost | %s, in %d turns |",
			r.Run, p.Standing(), counts(p.Before), counts(p.After), r.Review.Verdict, r.Review.Round, len(r.Files), cost, r.Turns),
	}
	if len(p.Proving) > 0 {
		parts = append(parts, "These tests fail without the change, and pass with it:\n"+forge.Quote(strings.Join(p.Proving[:min(len(p.Proving), 50)], "\n")))
	}
	for _, f := range p.Findings {
		if f.Accepted != nil {
			parts = append(parts, "Accepted by the "+f.Accepted.By+":\n"+forge.Quote(f.Message+"\n"+f.Accepted.Reason))
		}
	}
	if lane.salvaged {
		parts = append(parts, "Its author died, and the work was salvaged through the same proof and review.")
	}
	if lane.Issue != 0 {
		parts = append(parts, fmt.Sprint("Closes #", lane.Issue))
	}
	return strings.Join(parts, "\n\n")
}

func reviewComment(review *event.Review) string {
	lines := []string{review.Summary}
	for _, f := range review.Findings {
		lines = append(lines, strings.Join(strings.Fields(fmt.Sprintf("%s %s: %s", f.Severity, f.File, f.Note)), " "))
	}
	return fmt.Sprintf("A fresh model's review, which stands in for no person's: **%s**\n%s", review.Verdict, forge.Quote(strings.Join(lines, "\n")))
}

// mergePull tries a lane on main before its first push, while it can still go back to an author, and again before the merge.
func (l *Loop) mergePull(ctx context.Context, lane lane, receipt event.Receipt) (event.Body, error) {
	var intent *event.LaneMerging
	if lane.pull == nil {
		var misfit event.Body
		var err error
		if intent, misfit, err = l.trial(ctx, lane, receipt); misfit != nil || err != nil {
			return misfit, err
		}
	}
	pull, err := l.publish(ctx, lane, receipt)
	if err != nil {
		return nil, err
	}
	if !pull.Merged {
		var held event.Body
		state, trouble, err := l.awaitCI(ctx, lane.commit)
		if err == nil && state != forge.Green {
			held = blocked(lane, event.CauseCI, errors.New(trouble))
		} else if err == nil {
			pull.MergeSHA, held, err = l.mergeOnForge(ctx, l.lane(lane.ID), receipt, intent)
		}
		if held != nil || err != nil {
			return held, err
		}
	}
	return merged(lane, pull.MergeSHA), l.forge.DeleteBranch(ctx, lane.branch())
}

func (l *Loop) mergeOnForge(ctx context.Context, lane lane, receipt event.Receipt, intent *event.LaneMerging) (commit string, held event.Body, err error) {
	l.merging.Lock()
	defer l.merging.Unlock()
	for races := 0; ; races++ {
		tip, err := l.checkMain(ctx)
		if err != nil {
			return "", nil, err
		}
		if intent != nil && intent.Onto == tip {
			break
		}
		if races == maxRaces {
			return "", nil, errors.New(l.board.Started.Main + " kept moving while the change was being proven on it")
		}
		if intent, held, err = l.trial(ctx, lane, receipt); held != nil || err != nil {
			return "", held, err
		}
	}
	if err := errors.Join(l.share(ctx, intent.Commit), l.unlessStopping()); err != nil {
		return "", nil, err
	}
	if err := l.record(intent); err != nil {
		return "", nil, err
	}
	commit, err = l.forge.Merge(ctx, lane.pull.Number, lane.commit)
	if refusal, ok := errors.AsType[*forge.Refusal](err); ok {
		return "", blocked(lane, event.CauseMerge, refusal), nil
	}
	if err != nil {
		return "", nil, err
	}
	return commit, nil, l.trustIfSame(ctx, lane, commit, intent.Commit)
}

// trustIfSame spares main a check when GitHub's rebase has the very files that were proven here.
func (l *Loop) trustIfSame(ctx context.Context, lane lane, theirs, proven string) error {
	l.judging.Lock()
	defer l.judging.Unlock()
	_, _ = l.mainTip(ctx, l.board.Started) // without it there is nothing to compare, and main is checked later
	if differing, err := l.repo.Changed(ctx, event.Patch{From: proven, To: theirs}); err == nil && len(differing) == 0 {
		return l.record(green(lane, theirs)...)
	}
	return nil
}

// awaitCI returns how CI ends on a commit and, unless that is green, says so in words. An outage is waited out like a slow check.
func (l *Loop) awaitCI(ctx context.Context, commit string) (state forge.State, trouble string, err error) {
	limit := l.Run.Settings.Loop.CITimeout
	for began, wait := time.Now(), firstPoll; ; wait = min(2*wait, longestPoll) {
		ci, err := l.forge.CI(ctx, commit)
		switch waited := time.Since(began); {
		case err != nil && (waited >= limit || !errors.Is(err, forge.ErrUnavailable)):
			return forge.None, "", err
		case err != nil:
		case ci.State == forge.Green:
			return ci.State, "", nil
		case ci.State == forge.Red:
			return ci.State, "CI failed: " + strings.Join(ci.Failed, ", "), nil
		case ci.State == forge.None && waited >= min(limit, silentCI):
			return ci.State, "no CI reported on it, which does not count as green", nil
		case waited >= limit:
			return ci.State, strings.TrimSuffix(fmt.Sprintf("CI gave no verdict within --ci-timeout %s: %s", limit, strings.Join(ci.Failed, ", ")), ": "), nil
		}
		if err := pause(ctx, wait); err != nil {
			return forge.None, "", err
		}
	}
}
