package runner

import (
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Place knows where a run happened, and takes that knowledge out of its results.
type Place struct {
	Tree fs.FS
	// Dir is the check's folder, from the top of the tree.
	Dir string
	// roots are the spellings of the tree's folder, with forward slashes.
	roots    []string
	scrubber *strings.Replacer
}

func newPlace(root, dir, scratch string) Place {
	p := Place{Tree: os.DirFS(root), Dir: path.Clean(dir), roots: spellings(root)}
	var pairs []string
	for _, s := range spellings(scratch) {
		pairs = append(pairs, s, "<scratch>", filepath.FromSlash(s), "<scratch>")
	}
	for _, r := range p.roots {
		native := filepath.FromSlash(r)
		pairs = append(pairs, (&url.URL{Scheme: "file", Path: r}).String()+"/", "", "file://"+r+"/", "", r+"/", "", native+string(filepath.Separator), "", r, ".", native, ".")
		if unrooted := strings.TrimPrefix(r, "/"); strings.Contains(unrooted, "/") {
			pairs = append(pairs, unrooted+"/", "") // as in a test's name that is cut from a path
		}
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

// Scrub takes the paths of the tree and the scratch folder out of a text.
func (p Place) Scrub(text string) string { return p.scrubber.Replace(text) }

// FromTop turns a path that is absolute, or relative to dir, into one from the top of the tree. It is empty for a path outside.
func (p Place) FromTop(dir, file string) string {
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

// Existing is fromTop for a name read out of a message: it is empty unless the tree has that file.
func (p Place) Existing(dir, file string) string {
	for _, from := range []string{dir, "."} {
		if found := p.FromTop(from, file); found != "" && IsFile(p.Tree, found) {
			return found
		}
	}
	return ""
}

// Exists reports whether the tree has a file or a folder of that name.
func Exists(tree fs.FS, name string) bool {
	_, err := fs.Stat(tree, name)
	return err == nil
}

// IsFile reports whether the tree has a file of that name.
func IsFile(tree fs.FS, name string) bool {
	info, err := fs.Stat(tree, name)
	return err == nil && !info.IsDir()
}

// ReadText returns the text of a file without a byte order mark and with Unix line ends, or nothing if it cannot be read.
func ReadText(tree fs.FS, name string) string {
	data, _ := fs.ReadFile(tree, name)
	return strings.ReplaceAll(strings.TrimPrefix(string(data), "\ufeff"), "\r\n", "\n")
}

// Relative gives the path to name from dir. Both are from the top of the tree.
func Relative(dir, name string) string {
	rel, err := filepath.Rel(filepath.FromSlash(dir), filepath.FromSlash(name))
	if err != nil {
		return name
	}
	return filepath.ToSlash(rel)
}

// Upwards lists dir and the folders above it, ending with the top.
func Upwards(dir string) []string {
	dirs := []string{dir}
	for parent := path.Dir(dir); parent != dir; dir, parent = parent, path.Dir(parent) {
		dirs = append(dirs, parent)
	}
	return dirs
}

// Nearest returns the closest folder, from dir upwards, that holds a file of that name.
func Nearest(tree fs.FS, dir, name string) (string, bool) {
	for _, d := range Upwards(dir) {
		if IsFile(tree, path.Join(d, name)) {
			return d, true
		}
	}
	return "", false
}

// NearestDir is Nearest for a name that may be a folder's.
func NearestDir(tree fs.FS, dir, name string) (string, bool) {
	dirs := Upwards(dir)
	at := slices.IndexFunc(dirs, func(d string) bool { return Exists(tree, path.Join(d, name)) })
	return dirs[max(at, 0)], at >= 0
}
