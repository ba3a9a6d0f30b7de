package run

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/engine/blueprint"
	"github.com/tenon/tenon/internal/git/worktree"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/proof"
	"github.com/tenon/tenon/internal/tool"
)

// Lane makes a new run one of a loop's, or a planner's job.
type Lane struct {
	// Run is the id to use.
	Run   string
	Rules event.LaneRules
	// Branch and Base are those of its worktree.
	Branch, Base string
	// Work, if set, is brought into the worktree and counts as the run's own change.
	Work *event.Patch
}

// Purse is a budget that runs share. Its methods are called from their goroutines.
type Purse interface {
	// Reserve waits until the amount is free or nothing more will come free, and returns what the run may spend.
	// An open request, a CLI's or a fan-out's, takes whatever it is given, so it is given only a share.
	Reserve(ctx context.Context, run string, usd float64, open bool) float64
	// Settle ends the run's reservation, and says what it has spent in all.
	Settle(run string, spent float64)
}

// Check says why a blueprint cannot run with these options. It stores nothing.
func Check(ctx context.Context, host Host, b *blueprint.Blueprint, options Options) error {
	_, err := (&Run{Host: host, Options: options}).setup(ctx, b)
	return err
}

// Spent is what counts against the budget of a stored run.
func Spent(s *store.Store, id string) (float64, error) {
	events, err := s.Events(id)
	if err != nil || len(events) == 0 {
		return 0, err
	}
	state, err := engine.Replay(events, ecosystem.IsCode)
	if err != nil {
		return 0, err
	}
	return state.Spent(), nil
}

// next is the engine's next effect, within what a shared budget allows. A reservation lasts while anything is under way.
func (r *Run) next(ctx context.Context) (engine.Effect, error) {
	if r.Purse == nil {
		return r.state.Next(), nil
	}
	if len(r.state.UnderWay()) > 0 {
		return r.state.NextWithin(r.reservedUpTo - r.state.Spent()), nil
	}
	effect := r.state.Next()
	switch effect.(type) {
	case engine.CallModel, engine.RunAgent:
		return effect, nil
	}
	r.reservedUpTo = r.state.Spent()
	r.Purse.Settle(r.journal.run, r.reservedUpTo)
	usd, open := r.state.Exposure(effect)
	if usd == 0 {
		return effect, nil
	}
	err := r.wait(func() { usd = r.Purse.Reserve(ctx, r.journal.run, usd, open) })
	r.reservedUpTo += usd
	if ctx.Err() != nil {
		return effect, err
	}
	return r.state.NextWithin(usd), err
}

// adopt makes a change that is there already the run's own: a lane's earlier work, or for a critic the user's.
func (r *Run) adopt(ctx context.Context, task Task) error {
	switch {
	case task.Lane != nil && task.Lane.Work != nil:
		if err := r.recordSnapshot(r.checkpoint(ctx)()); err != nil {
			return err
		}
		err := worktree.Apply(ctx, *r.worktree, *task.Lane.Work)
		if _, conflicts := errors.AsType[*worktree.ConflictError](err); err != nil && !conflicts {
			return err
		}
	case onlyJudges(task.Blueprint):
		if err := r.recordBase(ctx); err != nil {
			return err
		}
	default:
		return nil
	}
	if err := r.recordSnapshot(r.checkpoint(ctx)()); err != nil {
		return err
	}
	if task.Lane == nil && len(r.journal.tally.Receipt().Files) == 0 {
		return fmt.Errorf("blueprint %s only judges, and the working tree has no change from the default branch to judge", task.Blueprint.Name)
	}
	return nil
}

// onlyJudges reports whether a blueprint reviews, and has no stage that could change the workspace.
func onlyJudges(b *blueprint.Blueprint) bool {
	return b.RequireChanges && grants(b, func(name string) bool { return name == tool.Verdict }) &&
		!slices.ContainsFunc(b.Stages, func(s *blueprint.Stage) bool { return !s.Fresh })
}

func (r *Run) recordBase(ctx context.Context) error {
	if !r.workspace.IsRepo {
		return fmt.Errorf("%s is not in a git repository, so there is no old code to compare with", r.workspace.Dir)
	}
	commit, _, err := r.workspace.DefaultBase(ctx)
	if err != nil {
		return err
	}
	tree, err := r.workspace.Import(ctx, commit)
	if err != nil {
		return err
	}
	return r.record(&event.Checkpoint{Tree: tree, Covers: r.journal.seq})
}

// claim asks the loop for those of the files that a command would write: lock files and generated ones.
func (r *Run) claim(ctx context.Context, c engine.Claim) error {
	var trees []fs.FS
	for _, tree := range []string{r.journal.tally.Receipt().BaseTree, r.state.Tree()} {
		files, err := r.workspace.TreeFS(ctx, tree)
		if err != nil {
			return r.orHalt(err)
		}
		trees = append(trees, files)
	}
	wanted := slices.DeleteFunc(c.Paths, func(file string) bool {
		return !isLockFile(file) && !isGenerated(trees, path.Join(r.workspace.Prefix(), file))
	})
	claimed := &event.PathsClaimed{Tree: r.state.Tree(), Granted: []string{}}
	if r.Claim != nil && len(wanted) > 0 {
		claimed.Granted = r.Claim(wanted)
	} else if r.state.Setup.Role != "" {
		claimed.Granted = wanted // the job's planner asks in its turn
	}
	return r.record(claimed)
}

func isLockFile(file string) bool {
	name := path.Base(file)
	return slices.Contains([]string{".lock", ".lockb", ".lockfile"}, path.Ext(name)) ||
		slices.Contains(strings.Fields("go.mod go.sum go.work.sum package-lock.json npm-shrinkwrap.json pnpm-lock.yaml packages.lock.json Package.resolved"), name)
}

// isGenerated goes by the file's first form, so that writing the mark into an ordinary file gains nothing.
func isGenerated(trees []fs.FS, file string) bool {
	const head = 1024
	for _, tree := range trees {
		if content, err := fs.ReadFile(tree, file); err == nil {
			start := bytes.ToLower(content[:min(len(content), head)])
			return bytes.Contains(start, []byte("@generated")) || bytes.Contains(start, []byte("generated")) && bytes.Contains(start, []byte("do not edit"))
		}
	}
	return false
}

func (r *Run) checkRed(ctx context.Context, c engine.CheckRed) error {
	request := proof.Request{Base: r.journal.tally.Receipt().BaseTree, Tree: c.Tree, Scope: event.Full}
	var p *event.Proof
	var failure error
	if err := r.outside(func() { p, failure = r.prover.Prove(ctx, request) }); err != nil {
		return err
	}
	if failure != nil {
		return r.orHalt(fmt.Errorf("the checks could not be run: %w", failure))
	}
	red := &event.RedChecked{Tree: c.Tree, Failing: []string{}}
	for _, f := range p.Findings {
		switch failing := slices.Contains([]event.FindingKind{event.Regression, event.NewTestFails, event.BuildFailed, event.StillFailing, event.PreExisting}, f.Kind); {
		case failing && f.Test != "":
			red.Failing = append(red.Failing, f.Test)
		case failing:
			red.Unbuilt = true
		}
	}
	return r.record(red)
}
