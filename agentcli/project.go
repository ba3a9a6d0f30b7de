package agentcli

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/files/conventions"
	"github.com/tenon/tenon/internal/files/lookup"
	"github.com/tenon/tenon/internal/files/textfile/bom"
)

// project is the folders from the one that a run works in up to the top of its repository.
type project []string

func projectOf(dir string) (p project) {
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	for at := dir; ; at = filepath.Dir(at) {
		p = append(p, at)
		if lookup.Exists(filepath.Join(at, ".git")) {
			return p
		}
		if at == filepath.Dir(at) {
			return project{dir}
		}
	}
}

// read returns the nearest file of that name.
func (p project) read(name string) (text string, found bool) {
	for _, dir := range p {
		if text, found = p.readPath(filepath.Join(dir, name)); found {
			break
		}
	}
	return text, found
}

// readPath reads outside any sandbox what a model will be shown, so a link counts only if it leads to a file of the same type in the project.
func (p project) readPath(path string) (text string, found bool) {
	top := p[len(p)-1]
	target, err := filepath.EvalSymlinks(path)
	if err != nil || filepath.Ext(target) != filepath.Ext(path) {
		return "", false
	}
	below, _ := filepath.Rel(top, target) // what lies outside cannot be opened beneath
	content, err := readBeneath(top, below)
	// A byte that is not UTF-8 becomes U+FFFD, so that one such byte does not cost the model all of its instructions.
	text = strings.ReplaceAll(bom.Decode(content), "\r\n", "\n")
	return strings.TrimSpace(text), err == nil
}

// claudeInstructions returns the files that Claude Code would load at its start, outermost first, each followed by the
// Markdown files that it imports. hidden may be nil.
func (p project) claudeInstructions(hidden func(path string) bool) (parts []string) {
	top := p[len(p)-1]
	reader := conventions.Reader{Top: top, Read: func(name string) (string, error) {
		path := filepath.Join(top, name)
		if filepath.Ext(name) != ".md" || hidden != nil && hidden(path) {
			return "", fs.ErrPermission
		}
		text, _ := p.readPath(path) // one that cannot be read is left out like an empty one
		return text, nil
	}}
	for _, dir := range slices.Backward(p) {
		folder, _ := filepath.Rel(top, dir) // it lies below
		for _, name := range reader.ClaudeFiles(filepath.ToSlash(folder)) {
			for _, file := range reader.Rules(name) {
				parts = append(parts, "The project's "+file.Path+":\n\n"+file.Text)
			}
		}
	}
	return parts
}
