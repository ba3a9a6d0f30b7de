package proof

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"github.com/tenon/tenon/internal/proof/ecosystem"
	"github.com/tenon/tenon/internal/proof/runner"
	"github.com/tenon/tenon/internal/sandbox"
)

// execute runs a job in a fresh sandbox, on a copy that holds exactly the job's tree.
func (p *Prover) execute(ctx context.Context, j job) (result runner.Result, err error) {
	err = p.inBox(ctx, j.tree, j.check, func(run runner.Job, box *sandbox.Box) error {
		run.Select = j.selection
		if result, err = ecosystem.Run(ctx, run); err != nil {
			return err
		}
		if result.ExitCode != 0 && !result.TimedOut {
			if denial := box.Explain(failureText(result), result.ExitCode); denial != "" {
				p.notes.add(denial)
			}
		}
		return nil
	})
	p.maskResult(&result)
	return result, err
}

func failureText(r runner.Result) string {
	texts := []string{r.NotSetUp, r.Output}
	for _, t := range r.Tests {
		if t.Status == runner.Failed && len(texts) < maxDetailsOfKind {
			texts = append(texts, t.Output)
		}
	}
	return strings.Join(texts, "\n")
}

// maskResult keeps secrets off the disk. Names stay until the proof is made, since retries select by them.
func (p *Prover) maskResult(r *runner.Result) {
	mask := p.opts.Mask
	r.Output, r.NotSetUp = mask(r.Output), mask(r.NotSetUp)
	for i, t := range r.Tests {
		if t.Output != "" {
			r.Tests[i].Output = mask(t.Output)
		}
	}
	for i, b := range r.Broken {
		r.Broken[i].Output = mask(b.Output)
	}
	for i, c := range r.Complaints {
		r.Complaints[i].Text = mask(c.Text)
	}
}

func (p *Prover) affected(ctx context.Context, tree string, check runner.Check, changed []string) (units []string, ok bool, err error) {
	err = p.inBox(ctx, tree, check, func(run runner.Job, _ *sandbox.Box) error {
		units, ok = ecosystem.Affected(ctx, run, changed)
		return ctx.Err()
	})
	return units, ok, err
}

// cores are shared by all the baselines and proofs of a process. More at once would each be slower, and run into their time limits.
var cores = make(chan struct{}, max(2, runtime.GOMAXPROCS(0)))

func (p *Prover) inBox(ctx context.Context, tree string, check runner.Check, do func(runner.Job, *sandbox.Box) error) (err error) {
	select {
	case cores <- struct{}{}:
		defer func() { <-cores }()
	case <-ctx.Done():
		return ctx.Err()
	}
	lease, err := p.opts.Copies.Lease(ctx, "proof", tree)
	if err != nil {
		return fmt.Errorf("copy the tree: %w", err)
	}
	defer lease.Release()
	p.notes.add(lease.Notes...)
	results, err := p.kept.tempDir()
	if err != nil {
		return err
	}
	defer os.RemoveAll(results)
	box, err := p.opts.Sandbox.Open(sandbox.Area{
		Root:     lease.Root,
		Origin:   p.opts.Workspace.Root,
		Writable: append([]string{results}, lease.Writable...),
		Readable: lease.Readable,
		Env:      lease.EnvIn(check.Dir),
		Secret:   p.opts.Secret,
	})
	if err != nil {
		return fmt.Errorf("open a sandbox: %w", err)
	}
	defer func() { err = errors.Join(err, box.Close()) }()
	return do(runner.Job{Check: check, Shell: box.Shell, Root: lease.Root, Scratch: results, Timeout: p.opts.Settings.CheckTimeout}, box)
}

// sharesHost reports whether two runs could meet at a port or a service, and so must take turns.
func (p *Prover) sharesHost() bool {
	s, kind := p.opts.Settings.Sandbox, p.opts.Sandbox.Kind()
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
