package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/git/worktree"
	"github.com/tenon/tenon/internal/proof"
)

const (
	// baselineDelay spares a run that ends at once, having changed nothing, the cost of a test run.
	baselineDelay = 2 * time.Second
	// largeLockFile is the size from which a generated lock file's diff is named and not shown.
	largeLockFile = 16_000
	subjectLength = 72
	// maxMoves bounds how often in a row the evidence is gathered again because something else changed a file.
	maxMoves = 3
)

// beginBaseline has the old tree tested while the model works: soon, or at once if it has changed a file.
func (r *Run) beginBaseline(ctx context.Context) {
	if r.baseline == nil && r.state.Tree() != "" {
		base := r.journal.tally.Receipt().BaseTree
		r.background.Add(1)
		r.baselineNews = make(chan string)
		r.baseline = time.AfterFunc(baselineDelay, func() {
			defer r.background.Done()
			r.prover.Baseline(ctx, base, func(sentence string) {
				select {
				case r.baselineNews <- sentence:
				case <-ctx.Done():
				}
			})
		})
	}
	if r.baseline != nil && r.steps > 0 && r.baseline.Stop() {
		r.baseline.Reset(0)
	}
}

// endBaseline waits for it to stop, which it does once the run's context has ended.
func (r *Run) endBaseline() {
	if r.baseline != nil && r.baseline.Stop() {
		r.background.Done()
	}
	r.background.Wait()
}

// quiesce ends the model's processes and records the files, so that nothing of the run's changes
// them afterwards. It reports whether they differ from the tree that the engine was deciding on.
func (r *Run) quiesce(ctx context.Context) (moved bool, err error) {
	before := r.state.Tree()
	r.dismissReviewer()
	if !r.workspace.Present() {
		return false, nil
	}
	err = errors.Join(r.resetAuthor(), r.lastSnapshot(ctx))
	if r.state.Tree() == before {
		return false, err
	}
	r.moves++
	if r.moves > maxMoves {
		return false, errors.New("the files keep changing after the model's commands have ended; stop whatever writes to them, or have git ignore them")
	}
	return true, err
}

func (r *Run) prove(ctx context.Context, p engine.Prove) error {
	if moved, err := r.quiesce(ctx); moved || err != nil {
		return r.orHalt(err)
	}
	request := proof.Request{Base: r.journal.tally.Receipt().BaseTree, Tree: r.state.Tree(), Scope: p.Scope, Workflow: p.Workflow, Task: r.asked}
	if err := r.record(&event.ProofStarted{Tree: request.Tree, Scope: p.Scope, Claim: p.Claim}); err != nil {
		return err
	}
	var result *event.Proof
	var failure error
	if err := r.outside(func() { result, failure = r.prover.Prove(ctx, request) }); err != nil {
		return err
	}
	if err := r.room(); err != nil {
		return err
	}
	if failure != nil {
		return r.orHalt(fmt.Errorf("the checks could not be run: %w", failure))
	}
	if p.Scope == event.Full {
		result.Scope = event.Full
	}
	return r.record(&event.ProofFinished{Proof: *result})
}

func (r *Run) brief(ctx context.Context, b engine.Brief) error {
	r.dismissReviewer()
	receipt := r.journal.tally.Receipt()
	patch, err := r.workspace.Patch(ctx, receipt.BaseTree, receipt.Tree, nil)
	if err != nil {
		return r.orHalt(err)
	}
	return r.record(r.state.Briefed(b, r.guard.Mask(r.forReview(patch))))
}

// forReview puts a sentence in the place of each hidden file's diff, and of each large diff of a generated lock file.
func (r *Run) forReview(patch string) string {
	const header = "\ndiff --git "
	files := strings.Split("\n"+patch, header)
	hidden := r.secretFiles()
	for i, file := range files {
		title, _, _ := strings.Cut(file, "\n")
		name := path.Base(strings.TrimSuffix(title, `"`))
		generated := path.Ext(name) == ".lock" || slices.Contains([]string{"package-lock.json", "pnpm-lock.yaml", "go.sum"}, name)
		switch {
		case slices.ContainsFunc(hidden, func(secret string) bool { return filepath.Base(secret) == name }):
			files[i] = title + "\n[Not shown: an env file of this name holds secrets. Git ignored it before the change, and should go on doing so.]"
		case generated && len(file) > largeLockFile:
			files[i] = fmt.Sprintf("%s\n[The %d bytes of this lock file's diff are not shown. Read the file if it matters.]", title, len(file))
		}
	}
	return strings.TrimPrefix(strings.Join(files, header), "\n")
}

// commit puts the proven tree on the worktree's branch. If a hook changes a file, the engine finds a tree that lacks its evidence.
func (r *Run) commit(ctx context.Context) error {
	if moved, err := r.quiesce(ctx); moved || err != nil {
		return r.orHalt(err)
	}
	var commit string
	var failure error
	r.still = false
	message := commitMessage(r.journal.tally.Receipt(), cmp.Or(r.state.Started.Lane, &event.LaneRules{}))
	if err := r.outside(func() {
		if commit, failure = worktree.Commit(ctx, *r.worktree, message, r.author.sandbox.Shell); failure == nil {
			failure = r.sendCommit(ctx, commit)
		}
	}); err != nil {
		return err
	}
	switch moved, err := r.quiesce(ctx); {
	case err != nil:
		return r.orHalt(err)
	case moved:
		return r.notice("A git hook changed files, so they are checked again.")
	case failure == nil:
		return r.record(&event.Committed{Commit: commit, Tree: r.state.Tree()})
	}
	r.halt(haltError{event.Failed, event.CauseCommit, r.guard.Mask(fmt.Sprintf("nothing was committed, and the work is kept in %s: %v", r.worktree.Path, failure))})
	return nil
}

// commitMessage leaves out the credit that a coding CLI gives itself.
func commitMessage(r event.Receipt, lane *event.LaneRules) string {
	line, _, _ := strings.Cut(strings.TrimLeft(r.Task, "# \t"), "\n")
	subject := []rune(strings.TrimSpace(line))
	if len(subject) > subjectLength {
		subject = append(subject[:subjectLength-3], []rune("...")...)
	}
	body := slices.DeleteFunc(strings.Split(r.Summary, "\n"), func(line string) bool {
		line = strings.ToLower(strings.TrimLeft(line, "🤖 "))
		return strings.HasPrefix(line, "co-authored-by:") || strings.HasPrefix(line, "generated with [") || strings.HasPrefix(line, "tenon-")
	})
	return fmt.Sprintf("%s\n\n%s\n\nTenon-Run: %s\nTenon-Proof: %s\n%s\n", cmp.Or(lane.Subject, string(subject)), strings.Join(body, "\n"), r.Run, r.Proof.Verdict, lane.Trailer)
}
