// Package proof decides whether a change does what it claims, by running the project's checks on fixed trees.
//
//	prover := proof.New(options)
//	go prover.Baseline(ctx, base, tell) // optional: a head start while the change is being made
//	p, err := prover.Prove(ctx, proof.Request{Base: base, Tree: tree})
//
// A green suite shows little if the change also edited the suite. So besides each tree's own tests, a proof runs the
// old tests on the new code, which shows what the change stopped asking for, and the new tests on the old code, which
// shows what it added. docs/reference/proof.md gives the verdicts and findings.
//
// The work has three parts. Choosing (checks.go, cross.go) and judging (judge.go and the files that extend judgment)
// are pure functions of two trees and of results. Between them, trial.go decides what to run and retry, spare.go what
// to leave out on the old tree, tasks.go keeps the runs in order, execute.go makes each in a sandbox on a copy, and
// cache.go saves results for later proofs.
// Last, study.go has package strength break the change, to see whether the tests notice.
//
// A suite is one check with its runs, and an outcome is one of those runs. To "cross" is to run one tree's tests on the
// other's code. A unit is the least that a runner builds and runs by itself, such as a package or a test file. The harness
// is whatever decides how tests run, such as a Makefile or a runner's settings.
package proof

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/files/paths"
	"github.com/tenon/tenon/internal/git/scratch"
	"github.com/tenon/tenon/internal/git/workspace"
	"github.com/tenon/tenon/internal/git/worktree"
	"github.com/tenon/tenon/internal/proof/strength"
	"github.com/tenon/tenon/internal/sandbox"
)

// Options are what a Prover works with.
type Options struct {
	Workspace *workspace.Workspace
	Sandbox   *sandbox.Confiner
	// Settings must come from the old tree. Settings.Accept is the caller's to apply, with event.Proof.Accept.
	Settings config.Settings
	StateDir string
	// Mask hides secrets in whatever is taken from output or files. It may be nil.
	Mask func(string) string
	// Secret lists the ignored files with credentials, to hide from the checks. Nil means the workspace's own.
	Secret func() []string
	// SecretValues lists what a model's change may not come to hold. It may be nil.
	SecretValues func() []string
	// Start says how things stood when a run began. It is nil where no model changes the workspace.
	Start func() scratch.Start
	// Progress is told what a proof is running, from any goroutine. It may be nil.
	Progress func(step string)
}

// Request names the two trees of a proof.
type Request struct {
	Base, Tree string
	// Scope is Full if empty.
	Scope event.Scope
	// Workflow has commands that a model wrote. They are used only if there is no other test command.
	Workflow []string
	// Task is what the user asked for. A test that it names may not go on failing.
	Task string
	// LeavesChangeWhole is for a caller that only asks what stands against the change. The changed code is not broken then, though
	// old and new tests are still compared.
	LeavesChangeWhole bool
}

// Prover makes proofs for one workspace. It is safe for concurrent use. It does not repeat a run that it has made
// on the same tree, so use a new one to test a tree again.
type Prover struct {
	opts   Options
	policy policy
	cache  *resultCache
	copies *scratch.Pool
	// cores is how many this process may use.
	cores int
	// projects has, for each tree, a function that returns the folders with dependencies.
	projects sync.Map

	baseline background
	memory   strength.Memory
	// finished caches full proofs by their trees. One that failed is not kept: its cause may lie outside the tree.
	finished sync.Map
}

// New returns a Prover. It starts nothing.
func New(o Options) *Prover {
	if o.Mask == nil {
		o.Mask = func(text string) string { return text }
	}
	if o.Secret == nil {
		o.Secret = sync.OnceValue(func() []string { return o.Workspace.IgnoredSecretFiles(context.Background()) })
	}
	if o.Progress == nil {
		o.Progress = func(string) {}
	}
	return &Prover{
		opts:   o,
		cores:  runtime.GOMAXPROCS(0),
		policy: newPolicy(o.Settings, o.Workspace.Root, o.Workspace.Prefix()),
		cache:  newResultCache(filepath.Join(o.StateDir, cacheFolder)),
		copies: scratch.NewPool(o.Workspace, o.StateDir, scratch.Options{Sandbox: o.Sandbox, KeepIgnored: keptPaths(o), Secret: o.Secret, Start: o.Start}),
	}
}

// keptPaths lists the ignored files that a copy keeps: those of the setting, and the checkout's files that commands may
// read.
func keptPaths(o Options) []string {
	kept := slices.Clone(o.Settings.KeepIgnored)
	for _, allowed := range o.Settings.Sandbox.AllowRead {
		if name, ok := paths.Below(worktree.OriginOf(o.Workspace.Root), allowed); ok {
			kept = append(kept, filepath.ToSlash(name))
		}
	}
	return kept
}

// Pin has git show a commit as HEAD in the copies of a tree, in place of the workspace's own.
func (p *Prover) Pin(tree, commit string) { p.copies.Pin(tree, commit) }

// TrimCopies has the copies that the Prover has used made small. Call it when the work is over.
func (p *Prover) TrimCopies(trimmer *scratch.Trimmer) { trimmer.Add(p.copies) }

// Prove judges a tree against its base. An error means that tenon itself failed, or that ctx ended.
func (p *Prover) Prove(ctx context.Context, req Request) (*event.Proof, error) {
	started := time.Now()
	s, err := p.newPackageSource(ctx, req.Base, req.Tree)
	if err != nil {
		return nil, err
	}
	key := fmt.Sprintf("%q", []any{req.Base, req.Tree, req.Workflow, req.Task, fmt.Sprint(req.LeavesChangeWhole), s.stock.Fingerprint})
	if done, ok := p.finished.Load(key); ok {
		return clone(done.(*event.Proof)), nil
	}
	proof, err := p.prove(ctx, req, s, nil)
	if err != nil {
		return nil, err
	}
	if proof.Verdict == event.ProofFailed {
		mended, err := p.withNewlyIgnored(ctx, req, s)
		if err != nil {
			return nil, err
		}
		proof = cmp.Or(mended, proof)
	} else if proof.Scope == event.Full && !proof.Unchecked() {
		defer func() { p.finished.Store(key, clone(proof)) }()
	}
	proof.Seconds = time.Since(started).Round(time.Millisecond).Seconds()
	return proof, nil
}

// prove makes one proof. addedIgnored lists the ignored files that were put into the new tree for it, if any were.
func (p *Prover) prove(ctx context.Context, req Request, s *packageSource, addedIgnored []string) (*event.Proof, error) {
	c, err := p.compare(ctx, req.Base, req.Tree)
	if err != nil {
		return nil, err
	}
	c.task = req.Task
	c.neededIgnored = addedIgnored
	if p.opts.Start != nil && p.opts.SecretValues != nil {
		c.secrets = p.opts.SecretValues()
	}
	t := &trial{Prover: p, packageSource: s, change: c, plan: &strength.Plan{}, suites: p.policy.choose(c, req.Workflow)}
	for _, s := range t.suites {
		c.markScriptsAsHarness(s.check)
	}
	if !req.LeavesChangeWhole {
		err = t.planStudy(ctx)
	}
	if err == nil {
		err = t.gather(ctx, req.Scope)
	}
	if err == nil && addedIgnored == nil {
		c.neededIgnored, err = t.findNeededIgnored(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("run the checks: %w", err)
	}
	report, err := t.study(ctx)
	if err != nil {
		return nil, fmt.Errorf("measure the tests' strength: %w", err)
	}
	proof, found := judge(c, t.suites, report)
	if proof.Findings, err = p.addDiffs(ctx, req, found); err != nil {
		return nil, err
	}
	proof.Notes = slices.Concat(proof.Notes, t.notes.all(), p.lackedSecrets(proof.Findings))
	p.mask(proof)
	proof.Sandbox = p.opts.Sandbox.Kind()
	return proof, nil
}

// Review returns a copy of the new tree, with the dependencies that its proof had, and the area for a sandbox on it.
func (p *Prover) Review(ctx context.Context, base, tree string) (*scratch.Copy, sandbox.Area, error) {
	s, err := p.newPackageSource(ctx, base, tree)
	if err != nil {
		return nil, sandbox.Area{}, err
	}
	t := &trial{Prover: p, packageSource: s, quiet: true}
	order := scratch.Order{Purpose: "review", InSlot: true}
	lease, provided, err := t.lease(ctx, job{tree: tree, check: runner.Check{Dir: p.policy.dir}}, order)
	if _, installFailed := errors.AsType[*installError](err); installFailed { // without the dependencies, the reviewer can still read the code
		order.Tree = tree
		order.Dir = p.policy.dir
		order.Stock = s.stock
		lease, err = p.copies.Lease(ctx, order)
		provided = installed{}
	}
	if err != nil {
		return nil, sandbox.Area{}, err
	}
	return lease, p.areaOf(lease, provided), nil
}

// clone copies a proof, so that a caller who marks its findings as accepted does not change the stored one.
func clone(proof *event.Proof) *event.Proof {
	c := *proof
	c.Findings = slices.Clone(c.Findings)
	c.Proving = slices.Clone(c.Proving)
	c.Checks = slices.Clone(c.Checks)
	c.Notes = slices.Clone(c.Notes)
	return &c
}

// compare reads the two trees and what differs between them.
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
	names := make([]string, len(changes))
	for i, c := range changes {
		names[i] = c.Path
	}
	return newChange(newTree(base, before), newTree(tree, after), names), nil
}

// addDiffs finishes the findings, by putting the diff of each one's files before its Detail.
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
		f.Test = mask(f.Test)
		f.File = mask(f.File)
		f.Message = clip(mask(f.Message), maxMessage)
		f.Detail = clipMiddle(mask(f.Detail), maxDetail)
		f.Obstacle = clip(mask(f.Obstacle), maxMessage)
	}
	for i := range proof.Checks {
		c := &proof.Checks[i]
		c.Command = mask(c.Command)
		c.NotCompared = mask(c.NotCompared)
	}
	if proof.Strength != nil {
		for i, gap := range proof.Strength.Gaps {
			proof.Strength.Gaps[i].Message = mask(gap.Message)
		}
	}
	for _, texts := range [][]string{proof.Proving, proof.Notes} {
		for i := range texts {
			texts[i] = mask(texts[i])
		}
	}
}
