package install

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/files/paths"
)

// Tree is a tree's files, with a list of those that are the project's own.
type Tree struct {
	fs.FS
	// Files leaves out hidden folders and installed packages.
	Files []string
	// Kits are those of all ecosystems.
	Kits runner.Table
}

// NewTree lists a tree, without its hidden folders and those with one of the unsearched names.
func NewTree(files fs.FS, unsearched ...string) Tree {
	t := Tree{FS: files}
	_ = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error { // what cannot be listed declares nothing
		switch {
		case err != nil:
			return fs.SkipDir
		case !entry.IsDir():
			t.Files = append(t.Files, name)
		case name != "." && (entry.Name()[0] == '.' || slices.Contains(unsearched, entry.Name())):
			return fs.SkipDir
		}
		return nil
	})
	return t
}

// Read returns a file's text, without a byte order mark and with Unix line ends, or "".
func (t Tree) Read(elements ...string) string { return runner.ReadText(t.FS, path.Join(elements...)) }

// Has reports whether there is such a file or folder.
func (t Tree) Has(elements ...string) bool { return Has(t.FS, elements...) }

// Has reports whether a file system has such a file or folder.
func Has(files fs.FS, elements ...string) bool { return runner.Exists(files, path.Join(elements...)) }

// DirsWith lists, each before those below it, the folders that hold a file whose name matches one of the patterns.
func (t Tree) DirsWith(patterns ...string) []string {
	var dirs []string
	for _, file := range t.Below(".", patterns...) {
		dirs = append(dirs, path.Dir(file))
	}
	slices.SortFunc(dirs, func(a, b string) int { return strings.Compare(asPrefix(a), asPrefix(b)) })
	return slices.Compact(dirs)
}

// Below lists the files at any depth in dir whose names match one of the patterns.
func (t Tree) Below(dir string, patterns ...string) (files []string) {
	for _, file := range t.Files {
		if paths.Within(dir, file) && Matches(path.Base(file), patterns...) {
			files = append(files, file)
		}
	}
	return files
}

// Digest stands for the files' content and for the values, which must be plain data.
func (t Tree) Digest(files []string, values ...any) string {
	sum := sha256.New()
	encoder := json.NewEncoder(sum)
	for _, file := range files {
		_ = encoder.Encode([]any{file, []byte(t.Read(file))}) // plain data
	}
	_ = encoder.Encode(values)
	return hex.EncodeToString(sum.Sum(nil)[:16])
}

func asPrefix(dir string) string {
	if dir == "." {
		return ""
	}
	return dir + "/"
}

// Matches reports whether a base name matches one of the patterns.
func Matches(name string, patterns ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		suffix, isSuffix := strings.CutPrefix(pattern, "*")
		switch {
		case strings.ContainsAny(suffix, "*?["):
			matched, _ := path.Match(pattern, name)
			return matched
		case isSuffix:
			return strings.HasSuffix(name, suffix)
		}
		return name == pattern
	})
}

// Quote makes each text one word for sh.
func Quote(texts ...string) string {
	words := make([]string, len(texts))
	for i, text := range texts {
		words[i] = "'" + strings.ReplaceAll(text, "'", `'"'"'`) + "'"
	}
	return strings.Join(words, " ")
}
