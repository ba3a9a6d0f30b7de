package runner

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// survey is a tree, and those of its files that are the project's own.
type survey struct {
	tree  fs.FS
	files []string
}

// Detect finds the tests, builds and lints of every language, module and workspace in a tree.
// It runs nothing, and the same tree always gives the same list: tests first, then by folder.
func Detect(tree fs.FS) []Check {
	s := survey{tree: tree, files: listFiles(tree)}
	checks := slices.Concat(s.goChecks(), s.pythonChecks(), s.jsChecks(), s.cargoChecks(), s.mavenChecks(), s.gradleChecks())
	checks = append(checks, s.scriptChecks(checks)...)
	order := []Kind{KindTest, KindBuild, KindLint}
	slices.SortStableFunc(checks, func(a, b Check) int {
		return cmp.Or(slices.Index(order, a.Kind)-slices.Index(order, b.Kind), cmp.Compare(a.Dir, b.Dir))
	})
	var distinct []Check
	for _, c := range checks {
		if !slices.ContainsFunc(distinct, func(d Check) bool { return d.Kind == c.Kind && d.Dir == c.Dir && d.Command == c.Command }) {
			distinct = append(distinct, c)
		}
	}
	return distinct
}

// listFiles leaves out hidden folders, other people's code and the projects that tests use as data.
func listFiles(tree fs.FS) []string {
	var files []string
	_ = fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil, name != "." && entry.IsDir() && isForeign(entry.Name()):
			return fs.SkipDir
		case !entry.IsDir():
			files = append(files, name)
		}
		return nil
	})
	return files
}

func isForeign(dir string) bool {
	return strings.HasPrefix(dir, ".") || oneOf(dir, "node_modules", "vendor", "third_party", "third-party", "venv", "site-packages", "__pycache__",
		"testdata", "test-data", "test_data", "fixtures", "fixture", "__fixtures__", "test-fixtures", "test_fixtures")
}

// dirsWith lists the folders that hold a file with one of the names, each before those below it.
func (s survey) dirsWith(names ...string) []string {
	var dirs []string
	for _, file := range s.files {
		if slices.Contains(names, path.Base(file)) && !containsAny(file, "src/test/", "src/it/", "src/main/resources/") {
			dirs = append(dirs, path.Dir(file))
		}
	}
	slices.SortFunc(dirs, func(a, b string) int { return cmp.Or(len(upwards(a))-len(upwards(b)), cmp.Compare(a, b)) })
	return slices.Compact(dirs)
}

// group sorts the wanted files by the innermost of dirs that holds each.
func (s survey) group(dirs []string, wanted func(file string) bool) map[string][]string {
	owners, groups := graph{}, map[string][]string{}
	for _, dir := range dirs {
		owners[dir] = nil
	}
	for _, file := range s.files {
		if !wanted(file) {
			continue
		}
		if dir, ok := owners.owner(file); ok {
			groups[dir] = append(groups[dir], file)
		}
	}
	return groups
}

func (s survey) read(dir, name string) string { return readText(s.tree, path.Join(dir, name)) }

func (s survey) has(dir string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return isFile(s.tree, path.Join(dir, name)) })
}

// hasAny reports whether the name of a file in dir begins with one of the prefixes.
func (s survey) hasAny(dir string, prefixes ...string) bool {
	entries, _ := fs.ReadDir(s.tree, dir)
	return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return hasAnyPrefix(e.Name(), prefixes...) })
}

func (s survey) check(kind Kind, dir, command string) Check {
	return describe(s.tree, kind, dir, command)
}

// goChecks gives each module its own check, which is also right in a workspace: "./..." stops at a nested module.
func (s survey) goChecks() []Check {
	modules := s.dirsWith("go.mod")
	sources := s.group(modules, func(file string) bool { return strings.HasSuffix(file, ".go") && !strings.Contains("/"+file, "/_") })
	var checks []Check
	for _, dir := range modules {
		if len(sources[dir]) == 0 {
			continue
		}
		prefix := ""
		if _, ok := nearest(s.tree, dir, "go.work"); ok && !s.inGoWorkspace(dir) {
			prefix = "GOWORK=off "
		}
		// "go test" also compiles the packages that have no tests.
		if slices.ContainsFunc(sources[dir], func(file string) bool { return strings.HasSuffix(file, "_test.go") }) {
			checks = append(checks, s.check(KindTest, dir, prefix+"go test ./..."))
		} else {
			checks = append(checks, s.check(KindBuild, dir, prefix+"go build -o /dev/null ./..."))
		}
		if slices.ContainsFunc(upwards(dir), func(d string) bool { return s.hasAny(d, ".golangci.") }) {
			checks = append(checks, s.check(KindLint, dir, prefix+"golangci-lint run --allow-parallel-runners --max-issues-per-linter=0 --max-same-issues=0 --fix=false ./..."))
		}
	}
	return checks
}

func (s survey) inGoWorkspace(dir string) bool {
	top, _ := nearest(s.tree, dir, "go.work")
	return slices.ContainsFunc(goDirectives(s.read(top, "go.work"), "use"), func(used string) bool { return path.Join(top, used) == dir })
}

// scriptChecks falls back on a Makefile's test target, and then on test scripts, in folders that no runner covers.
func (s survey) scriptChecks(known []Check) []Check {
	covered := slices.DeleteFunc(slices.Clone(known), func(c Check) bool { return c.Kind != KindTest })
	var checks []Check
	for _, dir := range s.dirsWith("GNUmakefile", "makefile", "Makefile") {
		if slices.ContainsFunc(slices.Concat(covered, checks), func(c Check) bool { return within(c.Dir, dir) || within(dir, c.Dir) }) {
			continue
		}
		rules := readMakefile(s.tree, makefileIn(s.tree, dir)).rules
		targets := []string{"test", "tests", "check"}
		if at := slices.IndexFunc(targets, func(target string) bool { return rules[target] != nil }); at >= 0 {
			checks = append(checks, s.check(KindTest, dir, "make "+targets[at]))
		}
	}
	covered = append(covered, checks...)
	// A script that runs all tests comes first, and then stands for those beside and below it.
	for _, runsAll := range []bool{true, false} {
		for _, file := range s.files {
			isTest, isMain := isTestScript(path.Base(file))
			dir := scriptHome(file)
			if !isTest || isMain != runsAll || slices.ContainsFunc(covered, func(c Check) bool { return within(c.Dir, dir) || isMain && within(dir, c.Dir) }) {
				continue
			}
			check := s.check(KindTest, dir, s.interpreter(file)+" "+quote(relative(dir, file)))
			if checks = append(checks, check); isMain {
				covered = append(covered, check)
			}
		}
	}
	return checks
}

func isTestScript(name string) (isTest, runsAll bool) {
	stem, ok := strings.CutSuffix(name, ".sh")
	runsAll = ok && oneOf(strings.ReplaceAll(stem, "-", "_"), "test", "tests", "run_tests", "runtests")
	isHelper := containsAny(stem, "helper", "lib", "common", "util", "setup")
	return runsAll || ok && (strings.HasSuffix(stem, "_test") || strings.HasSuffix(stem, ".test") || strings.HasPrefix(stem, "test_") && !isHelper), runsAll
}

// scriptHome is where a script expects to be run from: its own folder, or the one above a folder of scripts.
func scriptHome(file string) string {
	dir := path.Dir(file)
	if oneOf(path.Base(dir), "test", "tests", "script", "scripts", "bin", "t") {
		return path.Dir(dir)
	}
	return dir
}

func (s survey) interpreter(file string) string {
	first, _, _ := strings.Cut(readText(s.tree, file), "\n")
	for _, shell := range []string{"bash", "zsh"} {
		if strings.HasPrefix(first, "#!") && strings.Contains(first, shell) {
			return shell
		}
	}
	return "sh"
}
