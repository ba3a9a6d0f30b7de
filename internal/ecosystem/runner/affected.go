package runner

import (
	"context"
	"path"
	"slices"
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
