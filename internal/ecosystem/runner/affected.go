package runner

import (
	"context"
	"path"
	"slices"

	"github.com/tenon/tenon/internal/files/paths"
)

// Affected gives the units that the changed files, named from the top of the tree, can affect, dependants included.
// With ok and no units, the check need not run at all; without ok, all of it must.
func (t Table) Affected(ctx context.Context, job Job, changed []string) (units []string, ok bool) {
	x := t.newExecution(job)
	c, ok := x.soleCall()
	affected := t.Runner(c.Runner).Affected
	if !ok || job.Check.Kind != KindTest || affected == nil {
		return nil, false
	}
	units, ok = affected(ctx, x, c, changed)
	if !ok {
		return nil, false
	}
	slices.Sort(units)
	return slices.Compact(units), true
}

// CanNarrow reports whether a check is known to start one runner, which can run a selection.
func (t Table) CanNarrow(check Check) bool {
	c, ok := t.newExecution(Job{Check: check}).soleCall()
	return ok && t.Runner(c.Runner).Narrow != nil
}

// UnitsAmong returns the files that a check may run as units, in a form that can be selected. It reports false if that cannot be told.
func (t Table) UnitsAmong(check Check, files []string) (units []string, ok bool) {
	c, ok := t.newExecution(Job{Check: check}).soleCall()
	r := t.Runner(c.Runner)
	if !ok || !r.Filters && r.TakesForUnit == nil {
		return nil, false
	}
	for _, file := range files {
		isUnit, certain := true, true
		if !r.Filters {
			isUnit, certain = r.TakesForUnit(c, file)
		}
		if !certain {
			return nil, false
		}
		if isUnit && (r.Filters || paths.Within(check.Dir, file)) {
			units = append(units, file)
		}
	}
	return units, true
}

// Graph maps each package to the packages that it needs.
type Graph map[string][]string

// Dependants returns the given packages and all that need them, however indirectly.
func (g Graph) Dependants(start []string) map[string]bool {
	users := Graph{}
	for user, needs := range g {
		for _, need := range needs {
			users[need] = append(users[need], user)
		}
	}
	reached := map[string]bool{}
	for queue := slices.Clone(start); len(queue) > 0; queue = queue[1:] {
		if !reached[queue[0]] {
			reached[queue[0]] = true
			queue = append(queue, users[queue[0]]...)
		}
	}
	return reached
}

// Owner returns the innermost package that holds a file, in a graph whose packages are named by their folders.
func (g Graph) Owner(file string) (string, bool) {
	for _, dir := range Upwards(path.Dir(file)) {
		if _, ok := g[dir]; ok {
			return dir, true
		}
	}
	return "", false
}

// ReachedFrom returns the packages that contain the files, and their dependants. It reports false if a file lies in no
// package, since that could matter to any.
func (g Graph) ReachedFrom(changed []string) (map[string]bool, bool) {
	var start []string
	for _, file := range changed {
		dir, ok := g.Owner(file)
		if !ok {
			return nil, false
		}
		start = append(start, dir)
	}
	return g.Dependants(start), true
}
