package proof

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/proof/strength"
)

// trial gathers the results for one proof.
type trial struct {
	*Prover
	change        *change
	suites        []*suite
	packageSource *packageSource
	plan          *strength.Plan
	// probedTree is the new tree with the plan's probes, or empty.
	probedTree string
	// isConfined is set if no changed code can run unless a probe fires.
	isConfined bool
	// answers keeps what runners said that some files affect.
	answers sync.Map
	// notes say how the copies differ from the user's checkout.
	notes noteSet
	// tasks are all that were started. Only the goroutine of gather starts any.
	tasks []*task
	quiet bool
}

// newTrial returns a trial for runs on a single tree, with no change to judge.
func (p *Prover) newTrial(ctx context.Context) (*trial, error) {
	s, err := p.newPackageSource(ctx)
	return &trial{Prover: p, packageSource: s}, err
}

// lintsAtOnce bounds the builds and lints that run side by side, since each takes a copy.
const lintsAtOnce = 2

// gather fills in the suites. The runs that later ones have to wait for are started first, and the others fill the cores that are left.
func (t *trial) gather(ctx context.Context, scope event.Scope) error {
	defer t.stopTasks()
	isTest := func(s *suite) bool { return s.check.Kind == runner.KindTest }
	tests := filter(t.suites, isTest)
	if scope == event.Affected {
		if err := each(tests, t.narrow)(ctx); err != nil {
			return err
		}
	}
	if t.sharesHost() && slices.ContainsFunc(tests, func(s *suite) bool { return s.units != nil }) {
		// Without the pause, the few tests would wait their turn behind the baseline's whole suite.
		resume := t.baseline.pause()
		defer resume()
	}
	if err := each(tests, t.planSparing)(ctx); err != nil {
		return err
	}
	awaitSides := t.startSides(ctx, tests)
	if err := each(tests, t.startOldTests)(ctx); err != nil {
		return err
	}
	others := t.start(ctx, eachAtOnce(filter(t.suites, func(s *suite) bool { return !isTest(s) }), lintsAtOnce, t.runBuildOrLint))
	for _, s := range filter(tests, func(s *suite) bool { return s.sparing != nil && t.hasIdleCore(s.check) }) {
		s.oldAhead = t.startAhead(ctx, t.oldJob(s), fromDisk)
	}
	if err := awaitSides(); err != nil {
		return err
	}
	if err := t.finishTests(ctx, tests); err != nil {
		return err
	}
	return others.wait()
}

// finishTests makes the runs that depend on each tree's own results: retries, then the crossed runs, and last more retries.
func (t *trial) finishTests(ctx context.Context, suites []*suite) error {
	if err := each(suites, t.checkNeighbours)(ctx); err != nil {
		return err
	}
	if err := t.startSides(ctx, widen(suites))(); err != nil {
		return err
	}
	if err := each(suites, t.runUnspared)(ctx); err != nil {
		return err
	}
	if err := t.compareSides(ctx, suites); err != nil {
		return err
	}
	if _, err := t.completeOld(ctx, nil); err != nil {
		return err
	}
	return t.retryDoubtful(ctx, suites)
}

// compareSides retries what the two trees disagree on, and crosses them.
func (t *trial) compareSides(ctx context.Context, suites []*suite) error {
	if err := each(suites, t.confirm)(ctx); err != nil {
		return err
	}
	if err := t.cross(ctx, suites); err != nil {
		return err
	}
	t.markKnownFlakes(suites)
	return nil
}

// startSides starts each tree's own tests, but for an old tree that may be spared some. It returns a function that waits for them.
func (t *trial) startSides(ctx context.Context, suites []*suite) (wait func() error) {
	newSide := t.start(ctx, each(suites, t.runNew))
	oldSide := t.start(ctx, each(filter(suites, func(s *suite) bool { return s.sparing == nil }), t.runOld))
	return func() error {
		if err := newSide.wait(); err != nil {
			return err
		}
		if err := oldSide.wait(); err != nil {
			return err
		}
		for _, s := range suites {
			s.align()
		}
		return nil
	}
}

// hasIdleCore reports whether a second run of a check costs the first no time, since the runner keeps to one process.
func (t *trial) hasIdleCore(check runner.Check) bool {
	return !ecosystem.RunnerOf(check).Isolates && t.cores > 1 && !t.sharesHost()
}

func (t *trial) oldJob(s *suite) job {
	return job{tree: t.change.old.id, check: s.check, isOldTree: true, what: "on the old code"}
}

// hasBaseline reports whether the results of the whole old tree are stored.
func (t *trial) hasBaseline(ctx context.Context, s *suite) bool {
	return t.storedBaseline(ctx, s) != nil
}

// storedBaseline returns those results as they were stored, or nil.
func (t *trial) storedBaseline(ctx context.Context, s *suite) *outcome {
	j := t.oldJob(s)
	if result, isStored := t.cache.get(t.resultKey(ctx, j), fromDisk); isStored {
		return newOutcome(j, result)
	}
	return nil
}

// runOld gets the old tree's own results. If the whole baseline is stored, it takes that and does not run the scope.
func (t *trial) runOld(ctx context.Context, s *suite) error {
	switch {
	case s.state == added:
		return nil
	case s.units != nil && !t.hasBaseline(ctx, s):
		return t.runOldPart(ctx, s, runner.Selection{Units: filter(s.units, t.change.old.has)})
	}
	return t.runOldJob(ctx, s, t.oldJob(s))
}

// runOldPart gets the old tree's results for a selection. An empty one runs nothing.
func (t *trial) runOldPart(ctx context.Context, s *suite, selection runner.Selection) error {
	s.oldAhead.stop()
	s.oldAhead = nil
	j := t.oldJob(s)
	j.selection = selection
	if len(j.units()) == 0 {
		s.old = nothingRun(j)
		return nil
	}
	j.what += ", in part"
	return t.runOldJob(ctx, s, j)
}

func (t *trial) runOldJob(ctx context.Context, s *suite, j job) (err error) {
	if s.oldAhead != nil {
		s.old, err = s.oldAhead.wait()
		s.oldAhead = nil
	} else {
		s.old, err = t.cachedOrRun(ctx, j, fromDisk)
	}
	if err != nil || !s.old.reused {
		return err
	}
	return t.refresh(ctx, s)
}

// runNew runs the new tests on the new code: once, or twice if the command or its scripts changed.
func (t *trial) runNew(ctx context.Context, s *suite) (err error) {
	if s.state == gone {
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
	if edits := t.change.oldScriptEdits(s.check); len(edits) > 0 && s.state != added {
		if original.tree, err = t.opts.Workspace.Compose(ctx, j.tree, edits); err != nil {
			return err
		}
	}
	s.new, err = t.runWithProbes(ctx, s, original)
	hasTwoForms := s.state == revised || original.tree != j.tree
	if err != nil || !hasTwoForms {
		return err
	}
	if s.state == revised {
		j.check = s.revision
	}
	j.what = "in its changed form"
	s.original = s.new
	if s.delivered, err = t.cachedOrRun(ctx, j, fromMemory); err != nil {
		return err
	}
	s.new = s.decidingOutcome()
	return nil
}

// runBuildOrLint runs a build or a lint on the new tree, and on the old one only if that fails.
func (t *trial) runBuildOrLint(ctx context.Context, s *suite) (err error) {
	if s.isRetiredLinter() {
		return t.runRetiredLinter(ctx, s)
	}
	if err := t.runNew(ctx, s); err != nil {
		return err
	}
	if s.state != added && s.new.usable() && s.new.ExitCode != 0 {
		s.old, err = t.cachedOrRun(ctx, t.oldJob(s), fromMemory)
	}
	return err
}

// runRetiredLinter runs a linter that the change has dropped with the settings that it had, to see whether that hides anything.
func (t *trial) runRetiredLinter(ctx context.Context, s *suite) error {
	tree, err := t.opts.Workspace.Compose(ctx, t.change.new.id, t.change.oldHarnessEdits())
	if err != nil {
		return err
	}
	if s.new, err = t.cachedOrRun(ctx, job{tree: tree, check: s.check, what: "with its old settings"}, fromMemory); err != nil {
		return err
	}
	if s.new.usable() && s.new.ExitCode != 0 {
		s.old, err = t.cachedOrRun(ctx, t.oldJob(s), fromMemory)
	}
	return err
}

// nothingRun returns the outcome of a run in which no unit was selected.
func nothingRun(j job) *outcome { return newOutcome(j, runner.Result{ByTest: true, Narrowed: true}) }

// cachedOrRun returns a kept result, or makes one. Whoever wants a result that is being made, in any process, waits for it.
func (t *trial) cachedOrRun(ctx context.Context, j job, r cacheLevel) (*outcome, error) {
	key := t.resultKey(ctx, j)
	if r == fromDisk {
		release, err := lock(ctx, filepath.Join(t.cache.dir, key+".lock"), func() {
			markPlaced(ctx)
			t.progress("Waiting for %s %s, which is under way", describe(j.check), j.what)
		})
		if err != nil {
			return nil, err
		}
		defer release()
	}
	if result, ok := t.cache.get(key, r); ok {
		o := newOutcome(j, result)
		o.reused = r == fromDisk
		return o, nil
	}
	result, err := t.run(ctx, j)
	if err != nil {
		return nil, err
	}
	t.cache.put(key, j.check, result)
	return newOutcome(j, result), nil
}

// run runs a job, once it is that job's turn.
func (t *trial) run(ctx context.Context, j job) (runner.Result, error) {
	release, err := t.takeTurn(ctx, j.check, func() {
		markPlaced(ctx)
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

// eachAtOnce is like each, for up to limit suites at a time.
func eachAtOnce(suites []*suite, limit int, do func(context.Context, *suite) error) step {
	return func(ctx context.Context) error {
		group, ctx := errgroup.WithContext(ctx)
		group.SetLimit(limit)
		for _, s := range suites {
			group.Go(func() error { return do(ctx, s) })
		}
		return group.Wait()
	}
}

// together runs the steps side by side. The first error ends the others.
func together(ctx context.Context, steps ...step) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, do := range steps {
		group.Go(func() error { return do(ctx) })
	}
	return group.Wait()
}

// noteSet collects remarks from several goroutines, each once.
type noteSet struct {
	mu    sync.Mutex
	notes []string
}

func (n *noteSet) add(notes ...string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.notes = sortedSet(append(n.notes, notes...))
}

func (n *noteSet) all() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.notes)
}
