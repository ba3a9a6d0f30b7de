package proof

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/git/scratch"
	"github.com/tenon/tenon/internal/sandbox"
)

// execute runs a job in a fresh sandbox, on a copy that holds the job's tree and its dependencies.
func (t *trial) execute(ctx context.Context, j job) (result runner.Result, err error) {
	run := func(lease *scratch.Copy, box *sandbox.Box) error {
		if result, err = t.runCheck(ctx, lease, box, j); err != nil {
			return err
		}
		(&explainer{box: box, lease: lease, leftOut: t.supply.stock.LeftOut}).explain(&result)
		if result.ExitCode != 0 && !result.TimedOut && len(result.Obstacles()) == 0 {
			if denial := box.Explain(result.Output, result.ExitCode); denial != "" {
				t.notes.add(denial)
			}
		}
		return nil
	}
	demands, err := t.demandsOf(ctx, j)
	if err == nil {
		err = t.inBox(ctx, j, run)
	}
	if err == nil && j.without == nil && t.supply.learn(demands, result) {
		err = t.inBox(ctx, j, run)
	}
	if failure, isProjects := errors.AsType[*installError](err); isProjects {
		return runner.Result{ExitCode: 1, NotSetUp: failure.why, Output: failure.output}, nil
	}
	t.maskResult(&result)
	return result, err
}

func (t *trial) demandsOf(ctx context.Context, j job) ([]demand, error) {
	projects, err := t.projectsOf(ctx, j.tree)
	return t.supply.demands(projects, j.check), err
}

// maskResult keeps secrets off the disk. Names stay until the proof is made, since retries select by them.
func (p *Prover) maskResult(r *runner.Result) {
	mask := p.opts.Mask
	r.Output, r.NotSetUp = mask(r.Output), mask(r.NotSetUp)
	for i, t := range r.Tests {
		if t.Output != "" {
			r.Tests[i].Output, r.Tests[i].Obstacle = mask(t.Output), mask(t.Obstacle)
		}
	}
	for i, b := range r.Broken {
		r.Broken[i].Output, r.Broken[i].Obstacle = mask(b.Output), mask(b.Obstacle)
	}
	for i, c := range r.Complaints {
		r.Complaints[i].Text = mask(c.Text)
	}
}

func (t *trial) affected(ctx context.Context, tree string, check runner.Check, changed []string) (units []string, ok bool, err error) {
	err = t.inBox(ctx, job{tree: tree, check: check}, func(lease *scratch.Copy, box *sandbox.Box) error {
		units, ok = ecosystem.Affected(ctx, t.runnerJob(lease, box, check), changed)
		return ctx.Err()
	})
	if _, isProjects := errors.AsType[*installError](err); isProjects {
		return nil, false, nil // the run itself reports it
	}
	return units, ok, err
}

// cores are shared by all the baselines and proofs of a process. More at once would each be slower, and run into their time limits.
var cores = make(chan struct{}, max(2, runtime.GOMAXPROCS(0)))

func (t *trial) inBox(ctx context.Context, j job, do func(*scratch.Copy, *sandbox.Box) error) (err error) {
	select {
	case cores <- struct{}{}:
		defer func() { <-cores }()
	case <-ctx.Done():
		return ctx.Err()
	}
	lease, provided, err := t.lease(ctx, j, scratch.Order{Purpose: "proof"})
	if err != nil {
		return err
	}
	defer lease.Release()
	box, err := t.openBox(lease, provided)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, box.Close()) }()
	return do(lease, box)
}

// lease completes an order with the job's tree and its dependencies.
func (t *trial) lease(ctx context.Context, j job, order scratch.Order) (*scratch.Copy, provision, error) {
	demands, err := t.demandsOf(ctx, j)
	if err != nil {
		return nil, provision{}, err
	}
	provided, err := t.provide(ctx, j.tree, demands)
	if err != nil {
		return nil, provided, err
	}
	order.Tree = j.tree
	order.Dir = j.check.Dir
	order.Stock = t.supply.stock
	order.Layers = provided.layers
	order.Without = slices.Concat(provided.without, j.without)
	lease, err := t.copies.Lease(ctx, order)
	if err == nil {
		t.notes.add(lease.Notes...)
	}
	return lease, provided, err
}

// areaOf is where commands work on a copy, with what was installed for it.
func (p *Prover) areaOf(lease *scratch.Copy, provided provision) sandbox.Area {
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

func (p *Prover) openBox(lease *scratch.Copy, provided provision) (*sandbox.Box, error) {
	box, err := p.opts.Sandbox.Open(p.areaOf(lease, provided))
	if err != nil {
		return nil, fmt.Errorf("open a sandbox: %w", err)
	}
	return box, nil
}

func (p *Prover) runnerJob(lease *scratch.Copy, box *sandbox.Box, check runner.Check) runner.Job {
	return runner.Job{Check: check, Shell: box.Shell, Root: lease.Area.Root, Files: lease.Files, Timeout: p.opts.Settings.CheckTimeout}
}

// runCheck gives the runner a folder of its own, apart from the temp folder that tests may clear.
func (p *Prover) runCheck(ctx context.Context, lease *scratch.Copy, box *sandbox.Box, j job) (runner.Result, error) {
	run := p.runnerJob(lease, box, j.check)
	run.Select = j.selection
	run.Scratch = box.ResultsDir
	run.Timeout = cmp.Or(j.patience, run.Timeout)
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
	return lock(ctx, filepath.Join(p.kept.dir, turnFile), waiting)
}

// background runs work that gives way to more urgent work, and starts over after it.
type background struct {
	// urgent is read-locked by each piece of urgent work.
	urgent sync.RWMutex
	mu     sync.Mutex
	stop   context.CancelFunc
}

func (b *background) do(ctx context.Context, work func(context.Context)) {
	for interrupted := true; interrupted && ctx.Err() == nil; {
		attempt, stop := context.WithCancel(ctx)
		b.urgent.Lock()
		b.mu.Lock()
		b.stop = stop
		b.mu.Unlock()
		b.urgent.Unlock()
		work(attempt)
		interrupted = attempt.Err() != nil
		stop()
	}
}

// pause interrupts the work until resume is called.
func (b *background) pause() (resume func()) {
	b.urgent.RLock()
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.stop != nil {
		b.stop()
	}
	return b.urgent.RUnlock
}
