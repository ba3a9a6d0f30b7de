package proof

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"time"

	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/git/scratch"
	"github.com/tenon/tenon/internal/sandbox"
)

// execute runs a job in a fresh sandbox, on a copy that holds the job's tree and its dependencies.
func (t *trial) execute(ctx context.Context, j job) (result runner.Result, err error) {
	run := func(lease *scratch.Copy, box *sandbox.Box) (err error) {
		result, err = t.runAndExplain(ctx, lease, box, j)
		return err
	}
	packageNeeds, err := t.packageNeedsOf(ctx, j)
	if err == nil {
		err = t.inBox(ctx, j, run)
	}
	// A run that lacked packages is repeated once, with an install of its own. Crossed tests often fail to load for want of the
	// other side's code, so for them only a package that is named counts.
	mayLack := j.without == nil && (!j.isCrossed || len(result.Obstacles()) > 0)
	if err == nil && mayLack && t.packageSource.markLacking(packageNeeds, result) {
		err = t.inBox(ctx, j, run)
	}
	if failure, installFailed := errors.AsType[*installError](err); installFailed {
		return runner.Result{ExitCode: 1, NotSetUp: failure.why, Output: failure.output}, nil
	}
	t.maskResult(&result)
	return result, err
}

// runAndExplain runs a job and fills in its obstacles. If it failed and met none, a note says what the sandbox denied it.
func (t *trial) runAndExplain(ctx context.Context, lease *scratch.Copy, box *sandbox.Box, j job) (runner.Result, error) {
	result, err := t.runCheck(ctx, lease, box, j)
	if err != nil {
		return result, err
	}
	e := &explainer{box: box, lease: lease, leftOut: t.packageSource.stock.LeftOut}
	e.explain(&result)
	if result.ExitCode != 0 && !result.TimedOut && len(result.Obstacles()) == 0 {
		if denial := cmp.Or(box.Explain(result.Output, result.ExitCode), e.withheldForFailure(j.check.Command, result)); denial != "" {
			t.notes.add(denial)
		}
	}
	return result, nil
}

func (t *trial) packageNeedsOf(ctx context.Context, j job) ([]packageNeed, error) {
	projects, err := t.projectsOf(ctx, j.tree)
	return t.packageSource.packageNeeds(projects, j.check), err
}

// maskResult hides the secrets in a result before it is written to disk. The names of tests are masked only in the finished
// proof, since retries select tests by name.
func (p *Prover) maskResult(r *runner.Result) {
	mask := p.opts.Mask
	r.Output = mask(r.Output)
	r.NotSetUp = mask(r.NotSetUp)
	for i, t := range r.Tests {
		if t.Output != "" {
			r.Tests[i].Output = mask(t.Output)
			r.Tests[i].Obstacle = mask(t.Obstacle)
		}
	}
	for i, b := range r.Broken {
		r.Broken[i].Output = mask(b.Output)
		r.Broken[i].Obstacle = mask(b.Obstacle)
	}
	for i, c := range r.Complaints {
		r.Complaints[i].Text = mask(c.Text)
	}
}

// affected asks a check's runner, in a copy of the tree, which units the changed files can affect.
func (t *trial) affected(ctx context.Context, tree string, check runner.Check, changed []string) (units []string, ok bool, err error) {
	question := fmt.Sprintf("%q", []any{tree, check, changed})
	type answer struct {
		units []string
		ok    bool
	}
	if known, isKnown := t.answers.Load(question); isKnown {
		return slices.Clone(known.(answer).units), known.(answer).ok, nil
	}
	err = t.inBox(ctx, job{tree: tree, check: check}, func(lease *scratch.Copy, box *sandbox.Box) error {
		units, ok = ecosystem.Affected(ctx, t.runnerJob(lease, box, check), changed)
		return ctx.Err()
	})
	if _, installFailed := errors.AsType[*installError](err); installFailed {
		return nil, false, nil // running the check meets the same failure, and reports it
	}
	if err == nil {
		t.answers.Store(question, answer{slices.Clone(units), ok})
	}
	return units, ok, err
}

// runSlots limits how many checks all the baselines and proofs of a process run at once. With more, each would be slower and
// could run into its time limit.
var runSlots = make(chan struct{}, max(2, runtime.GOMAXPROCS(0)))

// inBox calls do with a copy of the job's tree and a sandbox on it, and gives both up afterwards.
func (t *trial) inBox(ctx context.Context, j job, do func(*scratch.Copy, *sandbox.Box) error) error {
	lease, box, leave, err := t.enterBox(ctx, j)
	if err != nil {
		return err
	}
	return errors.Join(do(lease, box), leave())
}

// enterBox waits for a slot, and takes a copy of the job's tree and a sandbox on it. The caller gives all up with leave.
func (t *trial) enterBox(ctx context.Context, j job) (lease *scratch.Copy, box *sandbox.Box, leave func() error, err error) {
	select {
	case runSlots <- struct{}{}:
	case <-ctx.Done():
		return nil, nil, nil, ctx.Err()
	}
	markPlaced(ctx)
	lease, provided, err := t.lease(ctx, j, scratch.Order{Purpose: "proof"})
	if err != nil {
		<-runSlots
		return nil, nil, nil, err
	}
	release := func() {
		lease.Release()
		<-runSlots
	}
	t.provideCompiled(j, &provided)
	if box, err = t.openBox(lease, provided); err != nil {
		release()
		return nil, nil, nil, err
	}
	return lease, box, func() error {
		defer release()
		return box.Close()
	}, nil
}

// lease takes a copy of the job's tree, with its dependencies. The order says only what the copy is for.
func (t *trial) lease(ctx context.Context, j job, order scratch.Order) (*scratch.Copy, installed, error) {
	packageNeeds, err := t.packageNeedsOf(ctx, j)
	if err != nil {
		return nil, installed{}, err
	}
	provided, err := t.installAll(ctx, j.tree, packageNeeds)
	if err != nil {
		return nil, provided, err
	}
	order.Tree = j.tree
	order.Dir = j.check.Dir
	order.Stock = t.packageSource.stock
	order.Layers = provided.layers
	order.Without = slices.Concat(provided.without, j.without)
	lease, err := t.copies.Lease(ctx, order)
	if err == nil {
		t.notes.add(lease.Notes...)
	}
	return lease, provided, err
}

// areaOf describes a copy to the sandbox, together with what was installed for it.
func (p *Prover) areaOf(lease *scratch.Copy, provided installed) sandbox.Area {
	for _, use := range provided.uses {
		use(lease.Env)
	}
	area := lease.Area
	area.Env = lease.Env.Changes()
	area.Secret = p.opts.Secret
	area.Readable = slices.Concat(area.Readable, provided.readable)
	area.Writable = provided.writable
	return area
}

func (p *Prover) openBox(lease *scratch.Copy, provided installed) (*sandbox.Box, error) {
	box, err := p.opts.Sandbox.Open(p.areaOf(lease, provided))
	if err != nil {
		return nil, fmt.Errorf("open a sandbox: %w", err)
	}
	return box, nil
}

func (p *Prover) runnerJob(lease *scratch.Copy, box *sandbox.Box, check runner.Check) runner.Job {
	return runner.Job{
		Check: check, Shell: box.Shell, Root: lease.Area.Root, Files: lease.Files, Compiled: p.compiledFolder(check), Timeout: p.opts.Settings.CheckTimeout,
	}
}

// runCheck runs a job's check. The runner keeps its results apart from the temp folder, which tests may clear.
func (p *Prover) runCheck(ctx context.Context, lease *scratch.Copy, box *sandbox.Box, j job) (runner.Result, error) {
	run := p.runnerJob(lease, box, j.check)
	run.Select = j.selection
	run.Probed = j.isProbed
	run.AddsCompiled = j.isOldTree
	run.Scratch = box.ResultsDir
	run.Timeout = cmp.Or(j.timeLimit, run.Timeout)
	started := time.Now()
	result, err := ecosystem.Run(ctx, run)
	result.Took = time.Since(started)
	return result, err
}

// sharesHost reports whether two runs could meet at a port or a service, and so must take turns.
func (p *Prover) sharesHost() bool {
	s := p.opts.Settings.Sandbox
	kind := p.opts.Sandbox.Kind()
	privateNetwork := (kind == "namespaces" || kind == "bubblewrap") && s.Network != "on"
	return !privateNetwork || len(s.AllowPorts) > 0 || len(s.AllowSockets) > 0
}

// takeTurn waits until no other test run that shares the host is under way, in any process with this state folder.
func (p *Prover) takeTurn(ctx context.Context, check runner.Check, waiting func()) (release func(), err error) {
	if check.Kind != runner.KindTest || !p.sharesHost() {
		return func() {}, nil
	}
	return lock(ctx, filepath.Join(p.cache.dir, turnFile), waiting)
}
