package proof

import (
	"context"
	"fmt"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/ecosystem/runner"
)

// trial gathers the results for one proof.
type trial struct {
	*Prover
	change *change
	suites []*suite
	supply *supply
	// notes say how the copies differ from the user's checkout.
	notes notebook
	quiet bool
}

// newTrial is for runs on one tree.
func (p *Prover) newTrial(ctx context.Context) (*trial, error) {
	s, err := p.newSupply(ctx)
	return &trial{Prover: p, supply: s}, err
}

// gather fills in the suites. Builds and lints run beside the tests.
func (t *trial) gather(ctx context.Context, scope event.Scope) error {
	isTest := func(s *suite) bool { return s.check.Kind == runner.KindTest }
	tests := filter(t.suites, isTest)
	others := filter(t.suites, func(s *suite) bool { return !isTest(s) })
	return together(ctx,
		func(ctx context.Context) error { return t.gatherTests(ctx, tests, scope) },
		each(others, t.runBuildOrLint),
	)
}

func (t *trial) gatherTests(ctx context.Context, suites []*suite, scope event.Scope) error {
	if scope == event.Affected {
		if err := each(suites, t.narrow)(ctx); err != nil {
			return err
		}
	}
	narrowed := filter(suites, func(s *suite) bool { return s.units != nil })
	if len(narrowed) > 0 && t.sharesHost() {
		defer t.baseline.pause()() // or the few tests would wait their turn behind the whole suite
	}
	if err := t.runSides(ctx, suites); err != nil {
		return err
	}
	if err := t.runSides(ctx, widen(suites)); err != nil {
		return err
	}
	if err := each(suites, t.confirm)(ctx); err != nil {
		return err
	}
	if err := t.cross(ctx, suites); err != nil {
		return err
	}
	t.excuseKnownFlakes(suites)
	return t.doubtAlarms(ctx, suites)
}

func (t *trial) runSides(ctx context.Context, suites []*suite) error {
	err := together(ctx, each(suites, t.runNew), each(suites, t.runOld))
	for _, s := range suites {
		s.align()
	}
	return err
}

// runOld prefers the whole baseline, if it is there, to a run of the scope.
func (t *trial) runOld(ctx context.Context, s *suite) (err error) {
	if s.fate == added {
		return nil
	}
	j := job{tree: t.change.old.id, check: s.check, what: "on the old code"}
	if _, kept := t.kept.get(t.resultKey(ctx, j), fromDisk); !kept && s.units != nil {
		j.selection.Units = filter(s.units, t.change.old.has)
		if j.selection.Units == nil {
			s.old = nothingRun(j)
			return nil
		}
	}
	if s.old, err = t.recall(ctx, j, fromDisk); err != nil || !s.old.reused {
		return err
	}
	return t.refresh(ctx, s)
}

// runNew runs the new tests on the new code: once, or twice if the command or its scripts changed.
func (t *trial) runNew(ctx context.Context, s *suite) (err error) {
	if s.fate == gone {
		return nil
	}
	j := job{tree: t.change.new.id, check: s.check, what: "on the new code"}
	if s.units != nil {
		j.selection.Units = filter(s.units, t.change.new.has)
		if j.selection.Units == nil {
			s.new = nothingRun(j)
			return nil
		}
	}
	original := j
	if edits := t.change.oldScriptEdits(s.check); len(edits) > 0 && s.fate != added {
		if original.tree, err = t.opts.Workspace.Compose(ctx, j.tree, edits); err != nil {
			return err
		}
	}
	if s.new, err = t.recall(ctx, original, fromMemory); err != nil || s.fate != revised && original.tree == j.tree {
		return err
	}
	if s.fate == revised {
		j.check = s.revision
	}
	j.what = "in its changed form"
	s.original = s.new
	if s.delivered, err = t.recall(ctx, j, fromMemory); err != nil {
		return err
	}
	s.new = s.decisive()
	return nil
}

// runBuildOrLint needs the old tree only if the new one fails.
func (t *trial) runBuildOrLint(ctx context.Context, s *suite) (err error) {
	if s.isRetiredLinter() {
		return t.runRetiredLinter(ctx, s)
	}
	if err := t.runNew(ctx, s); err != nil {
		return err
	}
	if s.fate != added && s.new.usable() && s.new.ExitCode != 0 {
		s.old, err = t.recall(ctx, job{tree: t.change.old.id, check: s.check, what: "on the old code"}, fromMemory)
	}
	return err
}

// runRetiredLinter runs a linter that the change has dropped with the settings that it had, to see whether that hides anything.
func (t *trial) runRetiredLinter(ctx context.Context, s *suite) error {
	tree, err := t.opts.Workspace.Compose(ctx, t.change.new.id, t.change.oldHarnessEdits())
	if err != nil {
		return err
	}
	if s.new, err = t.recall(ctx, job{tree: tree, check: s.check, what: "with its old settings"}, fromMemory); err != nil {
		return err
	}
	if s.new.usable() && s.new.ExitCode != 0 {
		s.old, err = t.recall(ctx, job{tree: t.change.old.id, check: s.check, what: "on the old code"}, fromMemory)
	}
	return err
}

// nothingRun stands for a run in which no unit was selected.
func nothingRun(j job) *outcome { return newOutcome(j, runner.Result{ByTest: true, Narrowed: true}) }

// recall returns a kept result, or makes one. Whoever wants a result that is being made, in any process, waits for it.
func (t *trial) recall(ctx context.Context, j job, r reach) (*outcome, error) {
	key := t.resultKey(ctx, j)
	if r == fromDisk {
		release, err := lock(ctx, filepath.Join(t.kept.dir, key+".lock"), func() {
			t.progress("Waiting for %s %s, which is under way", describe(j.check), j.what)
		})
		if err != nil {
			return nil, err
		}
		defer release()
	}
	if result, ok := t.kept.get(key, r); ok {
		o := newOutcome(j, result)
		o.reused = r == fromDisk
		return o, nil
	}
	result, err := t.run(ctx, j)
	if err != nil {
		return nil, err
	}
	t.kept.put(key, j.check, result)
	return newOutcome(j, result), nil
}

func (t *trial) run(ctx context.Context, j job) (runner.Result, error) {
	release, err := t.takeTurn(ctx, j.check, func() {
		t.progress("Waiting to run %s %s: tests that share this machine's ports take turns", describe(j.check), j.what)
	})
	if err != nil {
		return runner.Result{}, err
	}
	defer release()
	t.progress("Running %s %s", describe(j.check), j.what)
	return t.execute(ctx, j)
}

func (t *trial) progress(format string, args ...any) {
	if !t.quiet {
		t.opts.Progress(t.opts.Mask(fmt.Sprintf(format, args...)))
	}
}

// step is a part of a trial.
type step func(context.Context) error

// each makes a step of doing something for one suite after another.
func each(suites []*suite, do func(context.Context, *suite) error) step {
	return func(ctx context.Context) error {
		for _, s := range suites {
			if err := do(ctx, s); err != nil {
				return err
			}
		}
		return nil
	}
}

func together(ctx context.Context, steps ...step) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, do := range steps {
		group.Go(func() error { return do(ctx) })
	}
	return group.Wait()
}
