package golang

import (
	"cmp"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/runner"
)

type goPackage struct {
	order  []string
	tests  map[string]*goCase
	output runner.Tail
	// ending is the last action of the package as a whole, and failedBuild the package that kept it from building.
	ending, failedBuild string
}

type goCase struct {
	status          runner.Status
	running, paused bool
	// announced is set once the test itself has said how it ended. When the program exits during a test,
	// the go command credits that test with the program's outcome.
	announced bool
	panicked  bool
	output    runner.Tail
}

// goReader reads one run of "go test -json".
type goReader struct {
	*runner.Results
	workDir  string
	packages map[string]*goPackage
	builds   map[string]*runner.Tail
	// stray is what was not JSON: the go command's own errors, and before Go 1.24 the compiler's.
	stray runner.Tail
}

// readGo reads a log whose first line is the folder that the command ran in.
func readGo(r *runner.Results, in io.Reader) {
	r.ByTest = true
	g := &goReader{Results: r, packages: map[string]*goPackage{}, builds: map[string]*runner.Tail{}}
	runner.EachLine(in, g.read)
	modules := goModules(r.Tree, g.workDir)
	for _, importPath := range slices.Sorted(maps.Keys(g.packages)) {
		g.finish(cmp.Or(modules.dirOf(importPath), g.workDir), g.packages[importPath])
	}
}

func (g *goReader) read(line string) {
	var e goEvent
	switch {
	case g.workDir == "":
		g.workDir = cmp.Or(g.FromTop(g.Dir, line), g.Dir)
	case !strings.HasPrefix(line, "{") || !e.decode(line):
		g.stray.AddLine(line)
		if fields := strings.Fields(line); len(fields) == 4 && fields[0] == "FAIL" && fields[3] == "failed]" {
			g.pkg(fields[1]).ending = "fail"
		}
	case e.Action == "build-output":
		if g.builds[e.ImportPath] == nil {
			g.builds[e.ImportPath] = &runner.Tail{}
		}
		g.builds[e.ImportPath].Add(e.Output)
		g.Log.Add(e.Output)
	case e.Package != "" && e.Test == "":
		g.packageEvent(g.pkg(e.Package), e)
	case e.Package != "" && !strings.HasPrefix(e.Test, "Benchmark"):
		g.testEvent(g.pkg(e.Package), e)
	}
}

func (g *goReader) pkg(importPath string) *goPackage {
	if g.packages[importPath] == nil {
		g.packages[importPath] = &goPackage{tests: map[string]*goCase{}}
	}
	return g.packages[importPath]
}

func (g *goReader) packageEvent(p *goPackage, e goEvent) {
	switch e.Action {
	case "output":
		p.output.Add(e.Output)
		g.Log.Add(e.Output)
	case "pass", "fail", "skip":
		p.ending = e.Action
		p.failedBuild = e.FailedBuild
	}
}

func (g *goReader) testEvent(p *goPackage, e goEvent) {
	c := p.tests[e.Test]
	if c == nil {
		c = &goCase{}
		p.tests[e.Test] = c
		p.order = append(p.order, e.Test)
	}
	switch e.Action {
	case "run":
		c.running = true
		c.announced = false
	case "pause", "cont":
		c.paused = e.Action == "pause"
	case "output":
		c.print(e.Output)
	case "fail":
		c.running = !c.announced
		c.status = runner.Failed
		g.Log.Add("--- FAIL: " + e.Test + "\n" + c.output.String() + "\n")
	case "skip":
		c.running = !c.announced
		c.status = cmp.Or(c.status, runner.Skipped)
	case "pass":
		c.running = !c.announced
		if c.announced && c.status != runner.Failed {
			c.status = runner.Passed
			c.output = runner.Tail{}
		}
	}
}

func (c *goCase) print(text string) {
	c.panicked = c.panicked || runner.HasAnyPrefix(text, "panic: ", "fatal error: ")
	switch trimmed := strings.TrimSpace(text); {
	case runner.HasAnyPrefix(trimmed, "--- PASS", "--- FAIL", "--- SKIP"):
		c.announced = true
	case strings.HasPrefix(trimmed, "=== "):
	// A panic's first lines say what happened; the stacks after them would push those out.
	case !c.panicked || c.output.Len() < runner.MaxMessage/2:
		c.output.Add(text)
	}
}

// failUnfinished fails the tests that never ended, and reports whether the program died in one. Parallel tests that were
// still waiting for their turn are not to blame, and are left with no status.
func (p *goPackage) failUnfinished() (crashed bool) {
	for _, c := range p.tests {
		wasCutOff := c.running && !c.paused
		diedInIt := c.panicked && c.status == runner.Failed
		crashed = crashed || wasCutOff || diedInIt
	}
	for _, c := range p.tests {
		if c.running && (!c.paused || !crashed) {
			c.status = runner.Failed
			c.output.AddLine(runner.NeverEnded)
		}
	}
	return crashed
}

func (g *goReader) finish(unit string, p *goPackage) {
	if p.failUnfinished() {
		g.Crashed = append(g.Crashed, unit)
	}
	namer := g.Namer()
	names := map[string]string{}
	explained := false
	var places map[string]runner.Test
	if len(p.order) > 0 {
		places = goTestPlaces(g.Tree, unit)
	}
	for _, name := range p.order {
		c := p.tests[name]
		if c.status == "" {
			continue
		}
		top, _, _ := strings.Cut(name, "/")
		t := places[top]
		t.Unit = unit
		t.Name = namer.Name(unit, name)
		t.Status = c.status
		t.Output = c.output.String()
		// A subtest's own name may have slashes, so its parent is the longest prefix that is a test.
		for above := name; t.Parent == "" && strings.Contains(above, "/"); {
			above = above[:strings.LastIndexByte(above, '/')]
			t.Parent = names[above]
		}
		names[name] = t.Name
		explained = explained || t.Status == runner.Failed
		g.Add(t)
	}
	if p.ending == "fail" && !explained {
		output := g.stray.String() + "\n" + p.output.String()
		if build := g.builds[p.failedBuild]; build != nil {
			output = build.String()
		}
		g.AddBroken(runner.Breakage{Unit: unit, Output: output})
	}
}

// goTestPlaces finds the file and line of each function in a package's test files.
func goTestPlaces(tree fs.FS, dir string) map[string]runner.Test {
	places := map[string]runner.Test{}
	entries, _ := fs.ReadDir(tree, dir)
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), "_test.go") {
			continue
		}
		file := path.Join(dir, entry.Name())
		at := 0
		for line := range strings.Lines(runner.ReadText(tree, file)) {
			at++
			if rest, ok := strings.CutPrefix(line, "func "); ok {
				name, _, _ := strings.Cut(rest, "(")
				places[name] = runner.Test{File: file, Line: at}
			}
		}
	}
	return places
}

// moduleDirs maps the paths of Go modules to their folders.
type moduleDirs map[string]string

// goModules finds the modules that a command in dir can test: its own, and those of its workspace.
func goModules(tree fs.FS, dir string) moduleDirs {
	var dirs []string
	if top, ok := runner.Nearest(tree, dir, "go.work"); ok {
		for _, used := range modFileValues(runner.ReadText(tree, path.Join(top, "go.work")), "use") {
			dirs = append(dirs, path.Join(top, used))
		}
	}
	if own, ok := runner.Nearest(tree, dir, "go.mod"); ok {
		dirs = append(dirs, own)
	}
	modules := moduleDirs{}
	for _, d := range dirs {
		for _, name := range modFileValues(runner.ReadText(tree, path.Join(d, "go.mod")), "module") {
			modules[name] = d
		}
	}
	return modules
}

// dirOf returns a package's folder. For a package of no known module, that is its import path.
func (m moduleDirs) dirOf(importPath string) string {
	if importPath == "command-line-arguments" {
		return ""
	}
	for _, module := range runner.Upwards(importPath) {
		if dir, ok := m[module]; ok {
			return path.Join(dir, strings.TrimPrefix(importPath, module))
		}
	}
	return importPath
}

// modFileValues returns the first argument of each such directive in a go.mod or go.work file.
func modFileValues(text, verb string) []string {
	var values []string
	inBlock := false
	for line := range strings.Lines(text) {
		line, _, _ = strings.Cut(line, "//")
		switch fields := strings.Fields(strings.Replace(line, "(", " ( ", 1)); {
		case len(fields) == 0:
		case inBlock && fields[0] == ")":
			inBlock = false
		case inBlock:
			values = append(values, strings.Trim(fields[0], "\"`"))
		case fields[0] == verb && len(fields) > 1:
			inBlock = fields[1] == "("
			if !inBlock {
				values = append(values, strings.Trim(fields[1], "\"`"))
			}
		}
	}
	return values
}
