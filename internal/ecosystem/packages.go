package ecosystem

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/tenon/tenon/internal/ecosystem/install"
	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/files/paths"
)

// Installer provides the packages that an ecosystem's projects depend on.
type Installer interface {
	Footprint() install.Footprint
	// Projects finds the folders of a tree that have dependencies of their own.
	Projects(install.Tree) []install.Project
	// Enter changes the environment so that commands in a copy load its code, with the checkout's toolchain.
	Enter(install.Copy, *install.Env)
}

// Footprints returns what the tools of each ecosystem leave in a checkout, in the order of All.
var Footprints = sync.OnceValue(func() (all []install.Footprint) {
	for _, e := range All() {
		all = append(all, e.Footprint())
	}
	return all
})

// KindOf says what an ignored file or folder of a checkout is.
func KindOf(checkout fs.FS, name string) install.Kind {
	kind := install.Plain
	base := path.Base(name)
	isEnvFile := strings.HasPrefix(base, ".env.") // .env.test is no test binary of Go's
	for _, c := range Footprints() {
		switch {
		case install.Matches(base, c.Caches...):
			return install.Cache
		case install.Matches(base, c.Packages...):
			kind = max(kind, install.Packages)
		case install.Matches(base, c.Output...) && !isEnvFile:
			kind = max(kind, install.Output)
		case c.KindOf != nil:
			kind = max(kind, c.KindOf(checkout, name))
		}
	}
	return kind
}

// CanBeRemade reports whether an ignored file or folder of a checkout is one that a tool makes again when it is missing.
func CanBeRemade(checkout fs.FS, name string) bool {
	// A proof does without logs, but nothing can write them again.
	if path.Ext(name) == ".log" || KindOf(checkout, name) == install.Plain {
		return false
	}
	var builders []string
	for _, c := range Footprints() {
		builders = append(builders, c.Builders[path.Base(name)]...)
	}
	if len(builders) == 0 {
		return true
	}
	beside, _ := fs.ReadDir(checkout, path.Dir(name)) // what cannot be listed has no builder
	return slices.ContainsFunc(beside, func(e fs.DirEntry) bool { return install.Matches(e.Name(), builders...) })
}

// LiesInRemade reports whether CanBeRemade holds for a path or for a folder above it.
func LiesInRemade(checkout fs.FS, name string) bool {
	for part := path.Clean(name); part != "."; part = path.Dir(part) {
		if CanBeRemade(checkout, part) {
			return true
		}
	}
	return false
}

// IsCache reports whether a file or folder of this name is a cache, wherever it lies.
func IsCache(base string) bool {
	for _, c := range Footprints() {
		if install.Matches(base, c.Caches...) {
			return true
		}
	}
	return false
}

// VersionFiles names the files that version managers look for in a folder and above it.
func VersionFiles() []string {
	return collect(Footprints(), func(f install.Footprint) []string { return f.VersionFiles })
}

// MayNamePaths reports whether a file of the tree may name, by its path, a package or a configuration that the build needs.
func MayNamePaths(file string) bool {
	return slices.ContainsFunc(Footprints(), func(f install.Footprint) bool { return slices.Contains(f.PathManifests, path.Base(file)) })
}

// RecordsPaths reports whether an installed file may contain the absolute path of the checkout, which a copy has to rewrite.
func RecordsPaths(file string) bool {
	return slices.ContainsFunc(Footprints(), func(f install.Footprint) bool { return f.RecordsPaths != nil && f.RecordsPaths(file) })
}

// ToolPathVariables names the variables that lead to tools or their settings, such as PATH.
func ToolPathVariables() []string {
	return collect(Footprints(), func(f install.Footprint) []string { return f.ToolPathVariables })
}

// SearchPathVariables names the variables that list the folders from which code is loaded, such as PYTHONPATH.
func SearchPathVariables() []string {
	return collect(Footprints(), func(f install.Footprint) []string { return f.SearchPathVariables })
}

// Enter makes every ecosystem's changes to the environment.
func Enter(c install.Copy, env *install.Env) {
	for _, e := range All() {
		e.Enter(c, env)
	}
}

// Project is a folder with dependencies of its own, in one ecosystem.
type Project struct {
	install.Project
	// Ecosystem tells apart the projects of one folder, whichever tool each has in a tree.
	Ecosystem string
	programs  []string
}

// Projects finds the folders of a tree that have dependencies of their own, in every ecosystem.
func Projects(files fs.FS) (projects []Project) {
	unsearched := collect(Footprints(), func(f install.Footprint) []string { return f.UnsearchedFolders })
	tree := install.NewTree(files, unsearched...)
	tree.Kits = Kits()
	for i, e := range All() {
		for _, p := range e.Projects(tree) {
			projects = append(projects, Project{p, fmt.Sprintf("%T", e), Footprints()[i].Programs})
		}
	}
	return projects
}

// Runs reports whether a check is known to start one of the programs that use the project's packages.
func (p Project) Runs(check runner.Check) bool { return startsOneOf(check, p.programs) }

func startsOneOf(check runner.Check, programs []string) bool {
	words := strings.FieldsFunc(check.Runner+" "+check.Prepare+" "+check.Command, func(r rune) bool { return strings.ContainsRune(" \t\n;&|()'\"", r) })
	return slices.ContainsFunc(words, func(word string) bool { return install.Matches(path.Base(word), programs...) })
}

// Serving picks the projects whose packages a check may use: of each ecosystem the nearest at or above its folder, and
// those below that folder if the command is a script's or no known program's.
func Serving(projects []Project, check runner.Check) (serving []Project) {
	known := slices.ContainsFunc(Footprints(), func(c install.Footprint) bool { return startsOneOf(check, c.Programs) })
	mayCallAnything := !known || len(check.Scripts) > 0
	for _, p := range projects {
		hasNearer := slices.ContainsFunc(projects, func(other Project) bool {
			return other.Ecosystem == p.Ecosystem && other.Dir != p.Dir && paths.Within(p.Dir, other.Dir) && paths.Within(other.Dir, check.Dir)
		})
		switch {
		case paths.Within(p.Dir, check.Dir):
			isVisible := !hasNearer || p.Inherited
			if isVisible && (mayCallAnything || p.Runs(check)) {
				serving = append(serving, p)
			}
		case paths.Within(check.Dir, p.Dir) && mayCallAnything:
			p.programs = nil
			serving = append(serving, p)
		}
	}
	return serving
}
