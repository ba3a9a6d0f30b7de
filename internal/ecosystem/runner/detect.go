package runner

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/files/paths"
)

// Survey is a tree in which checks are being looked for.
type Survey struct {
	Table
	Tree fs.FS
	// Files are those of the tree that are the project's own.
	Files []string
	// Found holds the checks of the ecosystems that have looked so far.
	Found []Check
}

// Survey lists a tree's files.
func (t Table) Survey(tree fs.FS) Survey {
	return Survey{Table: t, Tree: tree, Files: t.ListFiles(tree)}
}

// InOrder sorts checks, tests first and then by folder, and drops repeats.
func InOrder(checks []Check) []Check {
	order := []Kind{KindTest, KindBuild, KindLint}
	slices.SortStableFunc(checks, func(a, b Check) int {
		return cmp.Or(slices.Index(order, a.Kind)-slices.Index(order, b.Kind), cmp.Compare(a.Dir, b.Dir))
	})
	var distinct []Check
	for _, c := range checks {
		isSame := func(d Check) bool { return d.Kind == c.Kind && d.Dir == c.Dir && d.Command == c.Command }
		if !slices.ContainsFunc(distinct, isSame) {
			distinct = append(distinct, c)
		}
	}
	return distinct
}

// ListFiles lists the project's own files. It leaves out hidden folders, submodules, other people's code and the projects
// that tests use as data.
func (t Table) ListFiles(tree fs.FS) []string {
	var files []string
	submodules := Submodules(tree)
	_ = fs.WalkDir(tree, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return fs.SkipDir
		case !entry.IsDir():
			files = append(files, name)
		case name == ".":
		case t.isForeign(entry.Name()), slices.Contains(submodules, name):
			return fs.SkipDir
		}
		return nil
	})
	return files
}

// isForeign reports whether a folder of this name is hidden, or contains other people's code or the data of tests.
func (t Table) isForeign(folder string) bool {
	isVendored := OneOf(folder, "vendor", "third_party", "third-party")
	isData := OneOf(folder, "testdata", "test-data", "test_data", "fixtures", "fixture", "__fixtures__", "test-fixtures", "test_fixtures")
	isInstalled := t.any(func(kit Kit) bool { return slices.Contains(kit.ForeignFolders, folder) })
	return strings.HasPrefix(folder, ".") || isVendored || isData || isInstalled
}

// DirsWith lists the folders that hold a file with one of the names, each before those below it.
func (s Survey) DirsWith(names ...string) []string {
	var dirs []string
	for _, file := range s.Files {
		showsData := func(kit Kit) bool { return ContainsAny(file, kit.DataPaths...) }
		if slices.Contains(names, path.Base(file)) && !s.any(showsData) {
			dirs = append(dirs, path.Dir(file))
		}
	}
	slices.SortFunc(dirs, func(a, b string) int { return cmp.Or(len(Upwards(a))-len(Upwards(b)), cmp.Compare(a, b)) })
	return slices.Compact(dirs)
}

// Group sorts the wanted files by the innermost of dirs that holds each.
func (s Survey) Group(dirs []string, wanted func(file string) bool) map[string][]string {
	owners := Graph{}
	groups := map[string][]string{}
	for _, dir := range dirs {
		owners[dir] = nil
	}
	for _, file := range s.Files {
		if !wanted(file) {
			continue
		}
		if dir, ok := owners.Owner(file); ok {
			groups[dir] = append(groups[dir], file)
		}
	}
	return groups
}

// Read returns the content of a file in dir, or nothing.
func (s Survey) Read(dir, name string) string { return ReadText(s.Tree, path.Join(dir, name)) }

// Has reports whether dir holds one of the files.
func (s Survey) Has(dir string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return IsFile(s.Tree, path.Join(dir, name)) })
}

// HasAny reports whether the name of a file in dir begins with one of the prefixes.
func (s Survey) HasAny(dir string, prefixes ...string) bool {
	entries, _ := fs.ReadDir(s.Tree, dir)
	return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return HasAnyPrefix(e.Name(), prefixes...) })
}

// Check describes a command, with the runner and the scripts that it leads to.
func (s Survey) Check(kind Kind, dir, command string) Check {
	return s.describe(s.Tree, kind, dir, command)
}

var submodulePath = Pattern(`(?m)^\s*path\s*=\s*"?(.+?)"?\s*$`)

// Submodules lists the folders that .gitmodules names.
func Submodules(tree fs.FS) []string {
	var dirs []string
	for _, m := range submodulePath().FindAllStringSubmatch(ReadText(tree, ".gitmodules"), -1) {
		if dir := path.Clean(m[1]); dir != "." && fs.ValidPath(dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// SubmodulesIn lists the submodules below dir, relative to it.
func (s Survey) SubmodulesIn(dir string) []string {
	var below []string
	for _, submodule := range Submodules(s.Tree) {
		if paths.Within(dir, submodule) {
			below = append(below, Relative(dir, submodule))
		}
	}
	return below
}

// AuxiliaryFolder returns the outermost folder of examples, documentation, benchmarks or templates that is dir or holds it.
// A member of a folder of packages is none, whatever its name.
func AuxiliaryFolder(dir string) (string, bool) {
	for _, d := range slices.Backward(Upwards(dir)) {
		name := strings.TrimSuffix(strings.Trim(strings.ToLower(path.Base(d)), "_"), "s")
		isNamed := OneOf(name, "example", "sample", "demo", "doc", "website", "bench", "benche", "benchmark", "template", "playground") || strings.Contains(name, "{{")
		if isNamed && !OneOf(path.Base(path.Dir(d)), "packages", "crates", "apps", "libs", "modules", "services", "src") {
			return d, true
		}
	}
	return "", false
}

// WithoutAuxiliary drops the checks of examples and the like, unless the project has no other tests.
func WithoutAuxiliary(checks []Check) []Check {
	own := slices.DeleteFunc(slices.Clone(checks), func(c Check) bool {
		folder, isAuxiliary := AuxiliaryFolder(c.Dir)
		// A check stays if a task file outside the folder asks for it.
		askedFor := slices.ContainsFunc(c.Scripts, func(file string) bool { return !paths.Within(folder, file) })
		return isAuxiliary && !askedFor
	})
	if slices.ContainsFunc(own, func(c Check) bool { return c.Kind == KindTest }) {
		return own
	}
	return checks
}
