package proof

import (
	"context"
	"io/fs"
	"os"
	"slices"
	"sync"

	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/ecosystem/install"
	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/git/scratch"
	"github.com/tenon/tenon/internal/git/scratch/ignored"
)

// packageSource decides where the trees of one trial get their dependencies: from what the user has installed, or from an
// install of the tree's own.
type packageSource struct {
	stock   *scratch.Stock
	machine install.Machine
	// atStart has the digests that the user's installs are taken to match.
	atStart map[projectKey]string
	// differing marks the projects whose dependencies are not the same in the old tree and the new.
	differing map[projectKey]bool

	mu sync.Mutex
	// tainted says, of the projects that were looked at, whether the run has changed their installed packages.
	tainted map[projectKey]bool
	// lacking marks the checks that were seen to need more than the user has installed.
	lacking map[checksOfProject]bool
	// failures records the installs that did not work, by key.
	failures map[string]*installError
}

type projectKey struct{ dir, ecosystem string }

// checksOfProject are a project's checks of one kind. What a linter lacks must not give the later runs of the tests other
// packages than the earlier ones had.
type checksOfProject struct {
	projectKey
	kind runner.Kind
}

func keyOfProject(p ecosystem.Project) projectKey { return projectKey{p.Dir, p.Ecosystem} }

// newPackageSource surveys the user's checkout. Given the old and the new tree of a proof, it also compares their dependencies.
func (p *Prover) newPackageSource(ctx context.Context, trees ...string) (*packageSource, error) {
	stock, err := p.copies.Survey(ctx)
	if err != nil {
		return nil, err
	}
	s := &packageSource{
		stock: stock, machine: p.machineWith(stock.Packages),
		differing: map[projectKey]bool{}, tainted: map[projectKey]bool{}, lacking: map[checksOfProject]bool{}, failures: map[string]*installError{},
	}
	s.atStart, err = p.digestsOf(ctx, stock.TreeID)
	if err != nil || len(trees) < 2 {
		return s, err
	}
	before, err := p.digestsOf(ctx, trees[0])
	if err != nil {
		return nil, err
	}
	after, err := p.digestsOf(ctx, trees[1])
	for key, digest := range after {
		s.differing[key] = before[key] != digest
	}
	return s, err
}

func (p *Prover) machineWith(packages []string) install.Machine {
	return install.Machine{Checkout: p.copies.Checkout(), Packages: packages, User: os.Environ()}
}

// projectsOf returns a tree's folders with dependencies. Each tree is searched once.
func (p *Prover) projectsOf(ctx context.Context, tree string) ([]ecosystem.Project, error) {
	find, _ := p.projects.LoadOrStore(tree, sync.OnceValues(func() ([]ecosystem.Project, error) {
		files, err := p.opts.Workspace.TreeFS(context.WithoutCancel(ctx), tree) // the answer outlasts the run that asked first
		if err != nil {
			return nil, err
		}
		return ecosystem.Projects(files), nil
	}))
	return find.(func() ([]ecosystem.Project, error))()
}

func (p *Prover) digestsOf(ctx context.Context, tree string) (map[projectKey]string, error) {
	projects, err := p.projectsOf(ctx, tree)
	digests := map[projectKey]string{}
	for _, project := range projects {
		digests[keyOfProject(project)] = project.Digest
	}
	return digests, err
}

// need says why a project is installed for a tree. A later reason is more pressing than an earlier one.
type need int

const (
	notNeeded need = iota
	// notInstalled and otherVersions leave the user's own packages to fall back on.
	notInstalled
	otherVersions
	// changedVersions is for a change to the dependencies, which the user's packages can show for one tree at most.
	changedVersions
	taintedPackages
)

// packageNeed is a project whose packages a check may use.
type packageNeed struct {
	ecosystem.Project
	found  install.Found
	need   need
	usedBy checksOfProject
}

// packageNeeds lists the projects of a tree that can bear on a check.
func (s *packageSource) packageNeeds(projects []ecosystem.Project, check runner.Check) (packageNeeds []packageNeed) {
	for _, project := range ecosystem.Serving(projects, check) {
		key := keyOfProject(project)
		d := packageNeed{Project: project, found: project.Find(s.machine), usedBy: checksOfProject{key, check.Kind}}
		// A Makefile or a script may or may not call another ecosystem's tools. If it does, the user has installed for those.
		userInstalled := len(d.found.Folders) > 0
		inUse := userInstalled || (project.Runs(check) && !d.found.Needless)
		switch {
		case s.isTainted(d):
			d.need = taintedPackages
		case project.Fetches:
		case s.differing[key] && inUse:
			d.need = changedVersions
		case s.atStart[key] != project.Digest && inUse:
			d.need = otherVersions
		case d.found.Missing && inUse, s.isLacking(d.usedBy):
			d.need = notInstalled
		}
		packageNeeds = append(packageNeeds, d)
	}
	return packageNeeds
}

// isTainted reports whether the run has changed the project's installed packages, in the checkout or outside it.
func (s *packageSource) isTainted(d packageNeed) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := keyOfProject(d.Project)
	if _, known := s.tainted[key]; !known {
		changedInside := func(folder string) bool { return slices.Contains(s.stock.Tainted, folder) }
		changedOutside := func(file string) bool { return ignored.WasChanged(file, s.stock.During) }
		s.tainted[key] = slices.ContainsFunc(d.found.Folders, changedInside) || slices.ContainsFunc(d.found.Outside, changedOutside)
	}
	return s.tainted[key]
}

func (s *packageSource) isLacking(key checksOfProject) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.lacking[key]
}

// markLacking marks the projects whose packages a result seems to have lacked, and reports whether it is worth running again.
func (s *packageSource) markLacking(packageNeeds []packageNeed, result runner.Result) (again bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, d := range packageNeeds {
		if d.need == notNeeded && d.Lacks != nil && !result.TimedOut && d.Lacks(d.found, result) {
			s.lacking[d.usedBy] = true
			again = true
		}
	}
	return again
}

// fingerprint returns values that stand for the packages which the runs of a check get on a tree. What those turn out to
// lack is left out, since each run finds that out again.
func (s *packageSource) fingerprint(projects []ecosystem.Project, check runner.Check) []any {
	marks := []any{s.stock.Fingerprint, s.stock.Mounts}
	for _, d := range s.packageNeeds(projects, check) {
		marks = append(marks, d.need > notInstalled, d.need == taintedPackages)
	}
	return marks
}

// readCheckout returns the text of one of the user's files, or "".
func (s *packageSource) readCheckout(name string) string {
	data, _ := fs.ReadFile(os.DirFS(s.machine.Checkout), name)
	return string(data)
}

// Updates returns commands that make a worktree's copy of the user's packages fit its tree, which may be ahead of the checkout.
func (p *Prover) Updates(ctx context.Context, tree string) (updates []runner.Check, err error) {
	checkoutTree, packages, err := p.copies.Packages(ctx)
	if err != nil {
		return nil, err
	}
	atStart, err := p.digestsOf(ctx, checkoutTree)
	if err != nil {
		return nil, err
	}
	machine := p.machineWith(packages)
	projects, err := p.projectsOf(ctx, tree)
	for _, project := range projects {
		isStale := atStart[keyOfProject(project)] != project.Digest && len(project.Find(machine).Folders) > 0
		if isStale && project.Update != "" {
			updates = append(updates, runner.Check{Dir: project.Dir, Command: project.Update})
		}
	}
	return updates, err
}

func (s *packageSource) failureOf(key string) *installError {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.failures[key]
}

func (s *packageSource) noteFailure(key string, failure *installError) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failures[key] = failure
}
