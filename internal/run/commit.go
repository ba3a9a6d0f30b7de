package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/run/ownership"
)

const longestSubject = 72

// commit puts the proven tree on the worktree's branch. If a hook changes a file, the engine finds a tree that lacks its evidence.
func (r *Run) commit(ctx context.Context) error {
	if moved, err := r.freezeFiles(ctx); moved || err != nil {
		r.haltOn(err)
		return nil
	}
	r.checkpoints.writer = ownership.Process // a git hook may change files
	message := CommitMessage(r.receipt(), cmp.Or(r.state.Started.Lane, &event.LaneRules{}))
	author := r.workplaces.author
	var commit string
	var failure error
	if err := r.await(func() { commit, failure = r.site.Commit(ctx, author, message) }); err != nil {
		return err
	}
	switch moved, err := r.freezeFiles(ctx); {
	case err != nil:
		r.haltOn(err)
	case moved:
		return r.notice("A git hook changed files, so they are checked again.")
	case failure != nil:
		reason := fmt.Sprintf("nothing was committed, and the work is kept in %s: %v", r.site.Worktree.Path, failure)
		r.halt(haltError{event.Failed, event.CauseCommit, r.mask(reason)})
	default:
		return r.record(&event.Committed{Commit: commit, Tree: r.state.Tree()})
	}
	return nil
}

// CommitMessage is that of the commit which holds a run's change.
func CommitMessage(r event.Receipt, lane *event.LaneRules) string {
	subject := cmp.Or(lane.Subject, subjectOf(r.Task))
	body := slices.DeleteFunc(strings.Split(r.Summary, "\n"), isCreditOrTrailer)
	return fmt.Sprintf("%s\n\n%s\n\nTenon-Run: %s\nTenon-Proof: %s\n%s\n", subject, strings.Join(body, "\n"), r.Run, r.Proof.Verdict, lane.Trailer)
}

// subjectOf is the first line of a task, cut to fit.
func subjectOf(task string) string {
	line, _, _ := strings.Cut(strings.TrimLeft(task, "# \t"), "\n")
	subject := []rune(strings.TrimSpace(line))
	if len(subject) > longestSubject {
		return string(subject[:longestSubject-3]) + "..."
	}
	return string(subject)
}

// isCreditOrTrailer matches the credit that a coding CLI gives itself, and a line that would pass for a trailer of tenon's.
func isCreditOrTrailer(line string) bool {
	line = strings.ToLower(strings.TrimLeft(line, "🤖 "))
	return strings.HasPrefix(line, "co-authored-by:") || strings.HasPrefix(line, "generated with [") || strings.HasPrefix(line, "tenon-")
}
