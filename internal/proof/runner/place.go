package runner

import (
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// place knows where a run happened, and takes that knowledge out of its results.
type place struct {
	tree fs.FS
	// dir is the check's folder, from the top of the tree.
	dir string
	// roots are the spellings of the tree's folder, with forward slashes.
	roots    []string
	scrubber *strings.Replacer
}

func newPlace(root, dir, scratch string) place {
	p := place{tree: os.DirFS(root), dir: path.Clean(dir), roots: spellings(root)}
	var pairs []string
	for _, s := range spellings(scratch) {
		pairs = append(pairs, s, "<scratch>", filepath.FromSlash(s), "<scratch>")
	}
	for _, r := range p.roots {
		native := filepath.FromSlash(r)
		pairs = append(pairs, (&url.URL{Scheme: "file", Path: r}).String()+"/", "", "file://"+r+"/", "", r+"/", "", native+string(filepath.Separator), "", r, ".", native, ".")
	}
	p.scrubber = strings.NewReplacer(pairs...)
	return p
}

// spellings gives a folder's path with its links followed and as it is, the longer first.
func spellings(dir string) []string {
	if dir == "" {
		return nil
	}
	given := filepath.ToSlash(filepath.Clean(dir))
	resolved, err := filepath.EvalSymlinks(dir)
	if resolved = filepath.ToSlash(resolved); err != nil || resolved == given {
		return []string{given}
	}
	if len(resolved) < len(given) {
		return []string{given, resolved}
	}
	return []string{resolved, given}
}

func (p place) scrub(text string) string { return p.scrubber.Replace(text) }

// fromTop turns a path that is absolute, or relative to dir, into one from the top of the tree. It is empty for a path outside.
func (p place) fromTop(dir, file string) string {
	if file == "" {
		return ""
	}
	file = strings.TrimPrefix(filepath.ToSlash(file), "file://")
	if !path.IsAbs(file) && !filepath.IsAbs(file) {
		if file = path.Join(dir, file); fs.ValidPath(file) {
			return file
		}
		return ""
	}
	for _, root := range p.roots {
		if rest, ok := strings.CutPrefix(path.Clean(file)+"/", root+"/"); ok {
			return path.Clean(rest)
		}
	}
	return ""
}

// existing is fromTop for a name read out of a message: it is empty unless the tree has that file.
func (p place) existing(dir, file string) string {
	for _, from := range []string{dir, "."} {
		if found := p.fromTop(from, file); found != "" && isFile(p.tree, found) {
			return found
		}
	}
	return ""
}

func exists(tree fs.FS, name string) bool {
	_, err := fs.Stat(tree, name)
	return err == nil
}

func isFile(tree fs.FS, name string) bool {
	info, err := fs.Stat(tree, name)
	return err == nil && !info.IsDir()
}

// readText returns a file's content, or nothing if it cannot be read.
func readText(tree fs.FS, name string) string {
	data, _ := fs.ReadFile(tree, name)
	return string(data)
}

// within reports whether name is dir or lies below it.
func within(dir, name string) bool {
	return dir == "." || name == dir || strings.HasPrefix(name, dir+"/")
}

// relative gives the path to name from dir. Both are from the top of the tree.
func relative(dir, name string) string {
	rel, err := filepath.Rel(filepath.FromSlash(dir), filepath.FromSlash(name))
	if err != nil {
		return name
	}
	return filepath.ToSlash(rel)
}

// upwards lists dir and the folders above it, ending with the top.
func upwards(dir string) []string {
	dirs := []string{dir}
	for parent := path.Dir(dir); parent != dir; dir, parent = parent, path.Dir(parent) {
		dirs = append(dirs, parent)
	}
	return dirs
}

// nearest returns the closest folder, from dir upwards, that holds a file of that name.
func nearest(tree fs.FS, dir, name string) (string, bool) {
	for _, d := range upwards(dir) {
		if isFile(tree, path.Join(d, name)) {
			return d, true
		}
	}
	return "", false
}
