// Package proof decides whether a change does what it claims, by running the project's checks on fixed trees.
//
//	prover := proof.New(options)
//	go prover.Baseline(ctx, base) // optional: a head start while the change is being made
//	p, err := prover.Prove(ctx, proof.Request{Base: base, Tree: tree})
//
// A green suite shows little if the change also edited the suite. So besides each tree's own tests, a proof runs the
// old tests on the new code, which shows what the change stopped asking for, and the new tests on the old code, which
// shows what it added. docs/proof.md gives the verdicts and findings.
//
// The work has three parts. Choosing (checks.go, cross.go) and judging (judge.go and the files that extend judgment)
// are pure functions of two trees and of results. Between them, trial.go decides what to run and retry, execute.go
// runs it in a sandbox on a copy, and kept.go saves results for later proofs.
package proof

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/proof/ecosystem"
	"github.com/tenon/tenon/internal/proof/runner"
	"github.com/tenon/tenon/internal/sandbox"
	"github.com/tenon/tenon/internal/scratch"
	"github.com/tenon/tenon/internal/workspace"
)

// Options are what a Prover works with.
type Options struct {
	Workspace *workspace.Workspace
	Copies    *scratch.Pool
	Sandbox   *sandbox.Confiner
	// Settings must come from the old tree. Settings.Accept is the caller's to apply, with event.Proof.Accept.
	Settings config.Settings
	StateDir string
	// Mask hides secrets in whatever is taken from output or files. It may be nil.
	Mask func(string) string
	// Secret lists the .env files to hide from the checks. Nil means the workspace's own.
	Secret func() []string
	// Progress is told what a proof is running, from any goroutine. It may be nil.
	Progress func(step string)
}

// Request names the two trees of a proof.
type Request struct {
	Base, Tree string
	// Scope is Full if empty.
	Scope event.Scope
	// Workflow holds commands that a model wrote. They are used only if there is no other test command.
	Workflow []string
	// Task is what the user asked for. A test that it names may not go on failing.
	Task string
}

// Prover makes proofs for one workspace. It is safe for concurrent use. It does not repeat a run that it has made
// on the same tree, so use a new one to test a tree again.
type Prover struct {
	opts   Options
	policy policy
	kept   *keeper

	baseline background
	// finished holds full proofs by their trees. One that failed is not kept: its cause may lie outside the tree.
	finished sync.Map
	// notes say how the copies differ from the user's checkout.
	notes notebook
}

// New returns a Prover. It starts nothing.
func New(o Options) *Prover {
	if o.Mask == nil {
		o.Mask = func(text string) string { return text }
	}
	if o.Secret == nil {
		o.Secret = func() []string { return o.Workspace.IgnoredEnvFiles(context.Background()) }
	}
	if o.Progress == nil {
		o.Progress = func(string) {}
	}
	return &Prover{
		opts:   o,
		policy: newPolicy(o.Settings, o.Workspace.Root, o.Workspace.Prefix()),
		kept:   newKeeper(filepath.Join(o.StateDir, keptFolder)),
	}
}

// Baseline runs the old tree's tests and keeps the results. A Prove that needs them waits for them rather than run
// them twice. Whatever goes wrong here is met again, and reported, by that Prove.
func (p *Prover) Baseline(ctx context.Context, base string) {
	files, err := p.opts.Workspace.TreeFS(ctx, base)
	if err != nil {
		return
	}
	checks, origin := p.policy.checks(files, runner.KindTest, ecosystem.Detect(files))
	t := p.newTrial(ctx)
	t.quiet = true
	for _, check := range checks {
		if origin == declared || p.policy.owns(check) {
			p.baseline.do(ctx, func(ctx context.Context) {
				_, _ = t.recall(ctx, job{tree: base, check: check}, fromDisk)
			})
		}
	}
}

// Prove judges a tree against its base. An error means that tenon itself failed, or that ctx ended.
func (p *Prover) Prove(ctx context.Context, req Request) (*event.Proof, error) {
	started := time.Now()
	t := p.newTrial(ctx)
	key := fmt.Sprintf("%q", []any{req.Base, req.Tree, req.Workflow, req.Task, t.surroundings()})
	if done, ok := p.finished.Load(key); ok {
		return clone(done.(*event.Proof)), nil
	}
	c, err := p.compare(ctx, req.Base, req.Tree)
	if err != nil {
		return nil, err
	}
	c.task = req.Task
	suites := p.policy.choose(c, req.Workflow)
	for _, s := range suites {
		c.pinScripts(s.check)
	}
	t.change, t.suites = c, suites
	if err := t.gather(ctx, req.Scope); err != nil {
		return nil, fmt.Errorf("run the checks: %w", err)
	}
	proof, found := judge(c, suites)
	if proof.Findings, err = p.addDiffs(ctx, req, found); err != nil {
		return nil, err
	}
	proof.Notes = append(proof.Notes, p.notes.all()...)
	p.mask(proof)
	proof.Sandbox = p.opts.Sandbox.Kind()
	proof.Seconds = time.Since(started).Round(time.Millisecond).Seconds()
	if proof.Scope == event.Full && proof.Verdict != event.ProofFailed && proof.Verdict != event.Unverified {
		p.finished.Store(key, clone(proof))
	}
	return proof, nil
}

// clone protects a proof from callers, who mark its findings as accepted.
func clone(proof *event.Proof) *event.Proof {
	c := *proof
	c.Findings, c.Proving, c.Checks, c.Notes = slices.Clone(c.Findings), slices.Clone(c.Proving), slices.Clone(c.Checks), slices.Clone(c.Notes)
	return &c
}

func (p *Prover) compare(ctx context.Context, base, tree string) (*change, error) {
	before, err := p.opts.Workspace.TreeFS(ctx, base)
	if err != nil {
		return nil, fmt.Errorf("read the old tree: %w", err)
	}
	after, err := p.opts.Workspace.TreeFS(ctx, tree)
	if err != nil {
		return nil, fmt.Errorf("read the new tree: %w", err)
	}
	changes, err := p.opts.Workspace.RootChanges(ctx, base, tree)
	if err != nil {
		return nil, err
	}
	paths := make([]string, len(changes))
	for i, c := range changes {
		paths[i] = c.Path
	}
	return newChange(newTree(base, before), newTree(tree, after), paths), nil
}

func (p *Prover) addDiffs(ctx context.Context, req Request, found []finding) ([]event.Finding, error) {
	out := make([]event.Finding, len(found))
	diffs := map[string]string{}
	for i, f := range found {
		name := strings.Join(f.diffOf, "\x00")
		if _, known := diffs[name]; !known && name != "" {
			diff, err := p.opts.Workspace.Patch(ctx, req.Base, req.Tree, f.diffOf)
			if err != nil {
				return nil, err
			}
			diffs[name] = diff
		}
		out[i] = f.Finding
		out[i].Detail = strings.TrimSpace(diffs[name] + "\n" + f.Detail)
	}
	return out, nil
}

// mask hides secrets before evidence is cut to size, since half a secret would not be recognised.
func (p *Prover) mask(proof *event.Proof) {
	mask := p.opts.Mask
	for i := range proof.Findings {
		f := &proof.Findings[i]
		f.Test, f.File, f.Message = mask(f.Test), mask(f.File), clip(mask(f.Message), maxMessage)
		f.Detail = clipMiddle(mask(f.Detail), maxDetail)
	}
	for i := range proof.Checks {
		c := &proof.Checks[i]
		c.Command, c.NotCompared = mask(c.Command), mask(c.NotCompared)
	}
	for _, texts := range [][]string{proof.Proving, proof.Notes} {
		for i := range texts {
			texts[i] = mask(texts[i])
		}
	}
}

// notebook collects remarks from several goroutines, each once.
type notebook struct {
	mu    sync.Mutex
	notes []string
}

func (n *notebook) add(notes ...string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.notes = sortedSet(append(n.notes, notes...))
}

func (n *notebook) all() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.notes)
}
