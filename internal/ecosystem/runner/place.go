package runner

import (
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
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
		escaped := &url.URL{Scheme: "file", Path: r}
		pairs = append(pairs,
			escaped.String()+"/", "",
			"file://"+r+"/", "",
			r+"/", "",
			native+string(filepath.Separator), "",
			r, ".",
			native, ".",
		)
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
	resolved = filepath.ToSlash(resolved)
	if err != nil || resolved == given {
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
		file = path.Join(dir, file)
		if fs.ValidPath(file) {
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

// Existing returns the path, from the top of the tree, of a file that a message names from dir or from the top. It returns
// "" if the tree has no such file.
func (p Place) Existing(dir, file string) string {
	for _, from := range []string{dir, "."} {
		if found := p.FromTop(from, file); found != "" && IsFile(p.Tree, found) {
			return found
		}
	}
	return ""
}
