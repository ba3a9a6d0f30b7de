// Package conventions reads what a project tells coding agents: its rules files, with what they import, and its skills.
//
// Nothing outside the repository is read, also not through a link. Whatever is left out is named in the Reader's Problems.
package conventions

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/files/paths"
)

const (
	// maxImportDepth is how many imports may follow one another, as in Claude Code.
	maxImportDepth = 5
	// maxImports bounds the files that all imports together bring.
	maxImports = 100
)

// File is a rules file. Every path of this package is from the top of the repository, with slashes.
type File struct{ Path, Text string }

// Reader reads the files of one repository, each of them once.
type Reader struct {
	// Top is the repository's folder.
	Top string
	// Read returns a file's text, or says why the model may not see it. Its path has no link in it.
	Read func(path string) (string, error)
	// Problems has a sentence for each file that was left out.
	Problems []string

	given    map[string]bool
	imported int
}

// resolve follows the links in a path.
func (r *Reader) resolve(name string) (string, error) {
	if !filepath.IsLocal(name) {
		return "", errors.New("it is outside the repository")
	}
	top, err := filepath.EvalSymlinks(r.Top)
	if err != nil {
		return "", err
	}
	target, err := filepath.EvalSymlinks(filepath.Join(top, name))
	if err != nil {
		return "", fs.ErrNotExist
	}
	below, inside := paths.Below(top, target)
	if !inside {
		return "", errors.New("it is a link to a file outside the repository")
	}
	below = filepath.ToSlash(below)
	if slices.Contains(strings.Split(strings.ToLower(below), "/"), ".git") {
		return "", errors.New("it is one of git's own files")
	}
	return below, nil
}

// load returns the path of a file with its links resolved, and its text with LF endings.
func (r *Reader) load(name string) (target, text string, err error) {
	if target, err = r.resolve(name); err == nil {
		text, err = r.Read(target)
	}
	return target, strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), err
}

func (r *Reader) leaveOut(what string, why error) {
	problem := fmt.Sprintf("%s is not given to the model: %v", what, why)
	if !slices.Contains(r.Problems, problem) {
		r.Problems = append(r.Problems, problem)
	}
}

// Rules returns a file, followed by those that it imports as @path. It leaves out one that is empty or was returned before.
func (r *Reader) Rules(name string) []File {
	target, text, err := r.load(name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		r.leaveOut(name, err)
	}
	if err != nil || strings.TrimSpace(text) == "" {
		return nil
	}
	return r.expand(File{name, text}, target, 0)
}

// Text returns the text of a file alone, or "" if it cannot be had or is blank.
func (r *Reader) Text(name string) string {
	_, text, err := r.load(name)
	if err != nil || strings.TrimSpace(text) == "" {
		return ""
	}
	return text
}

// expand returns a file and its imports, whose paths start from the folder of target, where the file really is.
func (r *Reader) expand(file File, target string, depth int) []File {
	if r.given[target] {
		return nil
	}
	if r.given == nil {
		r.given = map[string]bool{}
	}
	r.given[target] = true
	files := []File{file}
	for _, mention := range mentions(file.Text) {
		name := r.pathOf(mention, path.Dir(target))
		importTarget, text, err := r.load(name)
		switch {
		case err != nil, r.given[importTarget]:
		case depth == maxImportDepth:
			err = fmt.Errorf("imports are followed only %d deep", maxImportDepth)
		case r.imported == maxImports:
			err = fmt.Errorf("only %d files are imported", maxImports)
		case strings.TrimSpace(text) != "":
			r.imported++
			files = append(files, r.expand(File{name, text}, importTarget, depth+1)...)
		}
		if err != nil && r.meansFile(mention, name) {
			r.leaveOut(fmt.Sprintf("@%s, which %s imports,", mention, file.Path), err)
		}
	}
	return files
}

// pathOf returns the path that a mention in a file of that folder stands for.
func (r *Reader) pathOf(mention, folder string) string {
	if strings.HasPrefix(mention, "~/") {
		return "/" + mention
	}
	if !filepath.IsAbs(mention) {
		return path.Join(folder, mention)
	}
	if below, inside := paths.Below(r.Top, filepath.Clean(mention)); inside {
		return filepath.ToSlash(below)
	}
	return mention
}

// meansFile tells an import that failed from a person, a package, a decorator or a folder, such as @types/node.
func (r *Reader) meansFile(mention, name string) bool {
	if info, err := os.Stat(filepath.Join(r.Top, name)); err == nil {
		return !info.IsDir()
	}
	isText := slices.Contains([]string{".md", ".mdc", ".mdx", ".txt", ".rst"}, strings.ToLower(path.Ext(mention)))
	return isText || strings.HasPrefix(mention, "./") || strings.HasPrefix(mention, "../") || strings.HasPrefix(mention, "~/")
}

// ClaudeFiles lists the rules files of a folder that Claude Code loads at its start.
func (r *Reader) ClaudeFiles(folder string) []string {
	names := []string{path.Join(folder, "CLAUDE.md"), path.Join(folder, ".claude/CLAUDE.md")}
	names = append(names, r.glob(folder, ".claude/rules/*.md")...)
	names = append(names, r.glob(folder, ".claude/rules/*/*.md")...)
	return append(names, path.Join(folder, "CLAUDE.local.md"))
}

// glob takes the folder's name as it is, whatever characters it has.
func (r *Reader) glob(folder, pattern string) []string {
	names, _ := fs.Glob(os.DirFS(filepath.Join(r.Top, folder)), pattern) // the patterns are valid
	for i, name := range names {
		names[i] = path.Join(folder, name)
	}
	return names
}
