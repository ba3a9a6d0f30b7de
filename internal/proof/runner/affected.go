package runner

import (
	"context"
	"encoding/json"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
)

// Affected gives the units that the changed files, named from the top of the tree, can affect, dependants included.
// With ok and no units, the check need not run at all; without ok, all of it must.
func Affected(ctx context.Context, job Job, changed []string) (units []string, ok bool) {
	x := newExecution(job)
	c, ok := x.soleCall()
	if !ok || job.Check.Kind != KindTest {
		return nil, false
	}
	switch c.runner {
	case goTest:
		units, ok = x.affectedGo(ctx, c, changed)
	case cargo:
		units, ok = x.affectedCargo(ctx, c, changed)
	case nodeTest, jest, vitest:
		units, ok = x.affectedJS(c, changed)
	default:
		ok = false
	}
	if !ok {
		return nil, false
	}
	slices.Sort(units)
	return slices.Compact(units), true
}

// graph maps each package to the packages that it needs.
type graph map[string][]string

// dependants returns the given packages and all that need them, however indirectly.
func (g graph) dependants(start []string) map[string]bool {
	users := graph{}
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

// owner returns the innermost package that holds a file, in a graph whose packages are named by their folders.
func (g graph) owner(file string) (string, bool) {
	for _, dir := range upwards(path.Dir(file)) {
		if _, ok := g[dir]; ok {
			return dir, true
		}
	}
	return "", false
}

// reachedFrom returns the packages that hold the files, and their dependants. A file in no package could matter to any.
func (g graph) reachedFrom(changed []string) (map[string]bool, bool) {
	var start []string
	for _, file := range changed {
		dir, ok := g.owner(file)
		if !ok {
			return nil, false
		}
		start = append(start, dir)
	}
	return g.dependants(start), true
}

// listedPackage is a package as "go list" prints it. A test's variant of one has " [name.test]" after its import path.
type listedPackage struct {
	ImportPath, Dir, ForTest                    string
	Imports, Match                              []string
	EmbedFiles, TestEmbedFiles, XTestEmbedFiles []string
}

func (x *execution) listGo(ctx context.Context, c call) ([]listedPackage, bool) {
	// The call is kept up to its program, for the variables in front of it.
	words := []string{"list", "-e", "-deps", "-test", "-json=ImportPath,Dir,ForTest,Imports,Match,EmbedFiles,TestEmbedFiles,XTestEmbedFiles"}
	for _, flag := range []string{"tags", "mod"} {
		if value, ok := c.flagValue(flag); ok {
			words = append(words, "-"+flag+"="+value)
		}
	}
	if len(x.calls) > 1 && x.calls[0].runner == "" {
		return nil, false
	}
	out, ok := x.query(ctx, x.job.Check.Command[:c.words[c.program].end]+" "+quoteAll(append(words, texts(goOperands(c))...)))
	var packages []listedPackage
	for decoder := json.NewDecoder(out); ok && decoder.More(); {
		var p listedPackage
		ok = decoder.Decode(&p) == nil
		if p.Dir = x.fromTop(x.dir, p.Dir); p.Dir != "" {
			packages = append(packages, p)
		}
	}
	return packages, ok && len(packages) > 0
}

func (x *execution) affectedGo(ctx context.Context, c call, changed []string) ([]string, bool) {
	packages, ok := x.listGo(ctx, c)
	if !ok {
		return nil, false
	}
	needs, tested := graph{}, map[string]bool{}
	for _, p := range packages {
		needs[p.ImportPath] = p.Imports
		tested[p.Dir] = tested[p.Dir] || len(p.Match) > 0
	}
	var start []string
	for _, file := range changed {
		touched, ok := x.goPackagesOf(file, packages)
		if !ok {
			return nil, false
		}
		start = append(start, touched...)
	}
	reached := needs.dependants(start)
	var units []string
	for _, p := range packages {
		// A package that is rebuilt for another's tests is affected only as part of those.
		isBorrowed := p.ForTest != "" && !hasAnyPrefix(p.ImportPath, p.ForTest+" ", p.ForTest+"_test ")
		if reached[p.ImportPath] && tested[p.Dir] && !isBorrowed {
			units = append(units, p.Dir)
		}
	}
	return units, true
}

// goPackagesOf returns the packages that a file is part of. It fails for a file that any test might read.
func (x *execution) goPackagesOf(file string, packages []listedPackage) (touched []string, ok bool) {
	if oneOf(path.Base(file), "go.mod", "go.sum", "go.work", "go.work.sum") {
		return nil, false
	}
	isSource := oneOf(path.Ext(file), ".go", ".s", ".c", ".h", ".cc", ".cpp")
	for _, p := range packages {
		rel := relative(p.Dir, file)
		forTests := p.Dir == path.Dir(file) && strings.HasSuffix(file, "_test.go") || within(path.Join(p.Dir, "testdata"), file) ||
			slices.Contains(p.TestEmbedFiles, rel) || slices.Contains(p.XTestEmbedFiles, rel)
		switch {
		case forTests && (len(p.Match) > 0 || strings.HasSuffix(p.ImportPath, ".test")):
			// The test program, which nothing imports, stands for the package's tests.
			touched = append(touched, strings.TrimSuffix(p.ImportPath, ".test")+".test")
		case p.Dir == path.Dir(file) && isSource && !forTests, p.ForTest == "" && slices.Contains(p.EmbedFiles, rel):
			touched = append(touched, p.ImportPath)
		}
	}
	if len(touched) > 0 {
		return touched, true
	}
	// Source in a module that none of these packages comes from is the only other thing known not to matter.
	module, inModule := nearest(x.tree, path.Dir(file), "go.mod")
	own, _ := nearest(x.tree, x.dir, "go.mod")
	return nil, isSource && inModule && module != own && isFile(x.tree, file)
}

// affectedJS goes by the packages of a workspace, trusting each to declare the others that it imports.
func (x *execution) affectedJS(c call, changed []string) ([]string, bool) {
	w, ok := workspaceAround(x.tree, x.dir)
	if !ok || slices.ContainsFunc(changed, func(file string) bool { return path.Base(file) == "package.json" }) {
		return nil, false
	}
	reached, ok := w.needs.reachedFrom(changed)
	if !ok {
		return nil, false
	}
	if x.dir != w.dir {
		member, known := w.needs.owner(path.Join(x.dir, "package.json"))
		return nil, known && !reached[member]
	}
	if len(jsOperands(c)) > 0 {
		return nil, false
	}
	var units []string
	for _, file := range listFiles(x.tree) {
		member, inMember := w.needs.owner(file)
		if within(w.dir, file) && isJSTest(file) && (!inMember || reached[member]) {
			units = append(units, file)
		}
	}
	return units, len(units) > 0
}

// workspace is an npm, pnpm or Yarn workspace.
type workspace struct {
	dir string
	// needs names its members by their folders.
	needs graph
}

func (w workspace) members() []string { return slices.Sorted(maps.Keys(w.needs)) }

// workspaceAround finds the workspace whose top is dir or above it.
func workspaceAround(tree fs.FS, dir string) (workspace, bool) {
	for _, top := range upwards(dir) {
		if w := readWorkspace(tree, top); len(w.needs) > 0 {
			return w, true
		}
	}
	return workspace{}, false
}
