// Package deps works out what a project needs from outside its tree in order to run in another folder: its ignored
// dependencies, the neighbours that its manifests name, and its environment. Whatever led back to the project's own
// code is made to lead to the other folder.
//
//	folders := deps.Find(root, ignored, keep, envFiles)
//	entries, err := deps.Move{From: []string{root}, To: copy}.Plan(folders)
//	// ... Create each entry, in order ...
//
// Nothing is ever written to the original, and nothing is copied by way of a link.
package deps

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

type layout int

const (
	// plain files are always copied: PHP's and Yarn's loaders find the project from their own real path.
	plain layout = iota
	nodeModules
	virtualEnv
)

// Folder is an ignored folder, or now and then a file, that travels with the project.
type Folder struct {
	// Path is from the top of the project, with forward slashes.
	Path   string
	layout layout
	// only names the entries that are ignored, if the folder itself is not.
	only []string
	// makeParents is set where the tree may hold nothing else in the parent.
	makeParents bool
	// secrets are files, by absolute path, that are linked, so that a sandbox that hides the original hides them too.
	secrets []string
}

// IsVirtualEnv reports whether the folder is a Python environment.
func (f Folder) IsVirtualEnv() bool { return f.layout == virtualEnv }

// Find picks the dependencies from ignored, which lists files and topmost folders ("dir/") under root. It adds the
// ignored paths in keep. Those that are among envFiles, which are absolute, are never copied.
func Find(root string, ignored, keep, envFiles []string) []Folder {
	var found []Folder
	partial := map[string][]string{}
	for _, entry := range ignored {
		name := strings.TrimSuffix(entry, "/")
		if dir := path.Dir(name); path.Base(dir) == "node_modules" {
			partial[dir] = append(partial[dir], path.Base(name))
		} else if folder, ok := recognise(root, name, name != entry); ok {
			found = append(found, folder)
		}
	}
	for dir, names := range partial {
		found = append(found, Folder{Path: dir, layout: nodeModules, only: names})
	}
	for _, name := range keptPaths(root, ignored, keep) {
		found = append(found, Folder{Path: name, makeParents: true, secrets: envFiles})
	}
	return outermost(found)
}

func recognise(root, name string, isDir bool) (Folder, bool) {
	dir, base := path.Dir(name), path.Base(name)
	switch {
	case base == "node_modules":
		return Folder{Path: name, layout: nodeModules}, true
	case base == "pyvenv.cfg" && dir != ".": // an environment that holds its own .gitignore
		return Folder{Path: dir, layout: virtualEnv}, true
	case exists(onDisk(root, name+"/pyvenv.cfg")):
		return Folder{Path: name, layout: virtualEnv}, true
	case path.Base(dir) == ".yarn", path.Base(dir) == ".bundle", path.Base(dir) == "vendor" && isDir:
		return Folder{Path: name, makeParents: true}, true
	case base == "deps":
		return Folder{Path: name}, exists(onDisk(root, dir+"/mix.exs"))
	}
	return Folder{Path: name}, isDependencyName(base)
}

func isDependencyName(base string) bool {
	switch base {
	case "vendor", ".yarn", ".pnp.cjs", ".pnp.js", ".pnp.loader.mjs", ".pnp.data.json", "bower_components", ".bundle",
		"Pods", "__pypackages__", "gradle-wrapper.jar", "maven-wrapper.jar",
		"Cargo.lock", "Gemfile.lock", "composer.lock", "package-lock.json", "pnpm-lock.yaml", "yarn.lock", "poetry.lock", "uv.lock":
		return true
	}
	return strings.HasSuffix(base, ".egg-info")
}

// keptPaths returns what is ignored at or below each path of keep, so that keeping a folder never brings along the
// checkout's version of a file that belongs to the tree.
func keptPaths(root string, ignored, keep []string) []string {
	var kept []string
	for _, name := range keep {
		name = path.Clean(strings.TrimPrefix(filepath.ToSlash(name), "/"))
		if !filepath.IsLocal(name) {
			continue
		}
		for _, entry := range ignored {
			entry = strings.TrimSuffix(entry, "/")
			if name == "." || within(entry, name) {
				kept = append(kept, entry)
			} else if within(name, entry) {
				kept = append(kept, upToFirstLink(root, name))
			}
		}
	}
	return kept
}

func upToFirstLink(root, name string) string {
	for i, c := range name {
		if c != '/' {
			continue
		}
		if info, err := os.Lstat(onDisk(root, name[:i])); err != nil || !info.IsDir() {
			return name[:i]
		}
	}
	return name
}

// outermost sorts the folders and drops those that another holds. Of two with one path, the first stays.
func outermost(folders []Folder) []Folder {
	slices.SortStableFunc(folders, func(a, b Folder) int { return strings.Compare(a.Path+"/", b.Path+"/") })
	var outer []Folder
	for _, f := range folders {
		if len(outer) == 0 || !within(f.Path, outer[len(outer)-1].Path) {
			outer = append(outer, f)
		}
	}
	return outer
}

// within reports whether the slash-separated name is dir or lies below it.
func within(name, dir string) bool {
	rest, ok := strings.CutPrefix(name, dir)
	return ok && (rest == "" || rest[0] == '/')
}

func onDisk(root, name string) string { return filepath.Join(root, filepath.FromSlash(name)) }

func exists(file string) bool {
	_, err := os.Lstat(file)
	return err == nil
}
