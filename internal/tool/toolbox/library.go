package toolbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/tenon/tenon/internal/files/conventions"
	"github.com/tenon/tenon/internal/files/paths"
	gitworkspace "github.com/tenon/tenon/internal/git/workspace"
	"github.com/tenon/tenon/internal/tool"
)

// libraries are the folders of installed code. They are known by their layout, so wherever a version manager, a virtual
// environment or a setting has put them. folder is a glob for the path, and beside are names that must exist, from that folder.
var libraries = []struct{ folder, beside string }{
	{"**/src", "runtime/proc.go ../pkg/tool"}, // Go's standard library
	{"**/{python,pypy}*/{site,dist}-packages", ""},
	{"**/Lib/site-packages", ""},
	{"**/{python3*,pypy3*,Lib}", "os.py json/__init__.py"},
	{"**/node_modules", ""},
	{"**/registry/src", "../index"}, // Cargo's
	{"**/git/checkouts", "../db"},   // Cargo's
	{"**/lib/rustlib", ""},
	{"**/gems", "../specifications"},
	{"**/lib/ruby", "gems"},
	{"**/.m2/repository", ""},
	{"**/caches/modules-2", ""}, // Gradle's
	{"**/{usr,usr/local,homebrew,Cellar/*/*}/include", ""},
	{"**/usr/share/{php,nodejs}", ""},
}

func isLibrary(dir string) bool {
	return slices.ContainsFunc(libraries, func(l struct{ folder, beside string }) bool {
		return doublestar.MatchUnvalidated(l.folder, filepath.ToSlash(dir)) && hasAll(dir, l.beside)
	})
}

func isModuleCache(dir string) bool { return hasAll(dir, "cache/download") }

func hasAll(dir, names string) bool {
	return !slices.ContainsFunc(strings.Fields(names), func(name string) bool {
		_, err := os.Lstat(filepath.Join(dir, name))
		return err != nil
	})
}

// upwards lists a clean, absolute path and the folders that it lies in, innermost first.
func upwards(path string) []string {
	list := []string{path}
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		list = append(list, filepath.Dir(path))
	}
	return list
}

// readableTop returns the folder outside the workspace that makes a path readable, or "". target is the path with its links resolved.
func (b *Box) readableTop(path, target string) string {
	if spills, err := filepath.EvalSymlinks(b.opts.SpillDir); b.opts.SpillDir != "" && err == nil && paths.Within(spills, target) {
		return spills
	}
	if top := b.repositoryWithSkill(path); top != "" && paths.Within(top, target) {
		return top
	}
	folders := upwards(target)
	for i, dir := range folders {
		// A project that lies in a library does not open what is around it.
		if paths.Within(dir, b.realDir) {
			break
		}
		isModule := strings.Contains(filepath.Base(dir), "@v") && slices.ContainsFunc(folders[i:], isModuleCache)
		if isModule || isLibrary(dir) {
			return dir
		}
	}
	return ""
}

// repositoryWithSkill returns the top of the repository, if the path names a part of a skill in a folder above the workspace.
func (b *Box) repositoryWithSkill(path string) string {
	above := upwards(b.opts.Dir)
	top := slices.IndexFunc(above, func(dir string) bool { return hasAll(dir, ".git") })
	for _, dir := range above[:top+1] {
		if slices.ContainsFunc(conventions.SkillFolders(), func(folder string) bool { return paths.Within(filepath.Join(dir, folder), path) }) {
			resolved, _ := filepath.EvalSymlinks(above[top]) // without it nothing is opened
			return resolved
		}
	}
	return ""
}

// locateOutside opens a path outside the workspace for reading. It reports false unless that is installed code, a skill of the
// repository's or a command's saved output.
func (b *Box) locateOutside(path string) (at place, readable bool, err error) {
	if rest, inHome := strings.CutPrefix(path, "~/"); inHome {
		home, _ := os.UserHomeDir() // without one the path is not found
		path = filepath.Join(home, rest)
	}
	path = b.absolute(path)
	target, err := followLinks(path)
	if err != nil {
		return at, false, err
	}
	top := b.readableTop(path, target)
	if top == "" {
		return at, false, nil
	}
	at = place{box: b, name: filepath.ToSlash(path), top: top}
	at.real, _ = paths.Below(top, target)
	if why, hidden := at.hides(at.real); hidden {
		return at, true, tool.DeniedError(why)
	}
	at.root, err = openWithoutLinks(top)
	return at, true, at.Explain(err)
}

// isOutside reports whether the place is one that locateOutside or locateLent opened.
func (p place) isOutside() bool { return p.top != p.box.realDir }

// hides says why a file, by its path from the place's top, is kept from the model.
// The sandbox looks for files of secrets only in the project, so outside it their names decide.
func (p place) hides(name string) (why string, hidden bool) {
	path := strings.TrimSuffix(p.top, string(filepath.Separator)) + string(filepath.Separator) + filepath.FromSlash(name)
	if name == "." {
		path = p.top
	}
	if p.isOutside() && (insideGit(name) || isSecretFile(path)) {
		return path + " is outside the workspace and may hold credentials, so it is not read.", true
	}
	return p.box.opts.Hides(path)
}

// isSecretFile is false for a folder with such a name, as a package named credentials has.
func isSecretFile(path string) bool {
	if !gitworkspace.IsSecretFile(filepath.Base(path)) {
		return false
	}
	info, err := os.Stat(path)
	return err != nil || !info.IsDir()
}

// openWithoutLinks opens a folder whose path had no link in it. Commands can write to some libraries, and could
// otherwise swap in a link to a hidden folder after the path was checked.
func openWithoutLinks(dir string) (*os.Root, error) {
	folders := upwards(dir)
	slices.Reverse(folders)
	root, err := os.OpenRoot(folders[0])
	for i := 1; i < len(folders) && err == nil; i++ {
		parent := root
		root, err = openChild(parent, filepath.Base(folders[i]))
		parent.Close()
	}
	return root, err
}

func openChild(parent *os.Root, name string) (*os.Root, error) {
	named, err := parent.Lstat(name)
	if err != nil {
		return nil, err
	}
	child, err := parent.OpenRoot(name)
	if err != nil {
		return nil, err
	}
	if opened, err := child.Stat("."); err != nil || !os.SameFile(named, opened) {
		return nil, errors.Join(fmt.Errorf("the folder %s was replaced while it was being opened", name), child.Close())
	}
	return child, nil
}
