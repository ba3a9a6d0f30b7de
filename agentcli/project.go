package agentcli

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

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
		if exists(filepath.Join(at, ".git")) {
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

// claudeInstructions returns the files that Claude Code would load at its start, outermost first, each followed by the Markdown files that it imports.
func (p project) claudeInstructions() (parts []string) {
	const maxFiles = 100
	imports := regexp.MustCompile(`(?:^|\s)@(\S+\.md)\b`)
	seen := map[string]bool{}
	var add func(path string)
	add = func(path string) {
		text, _ := p.readPath(path)
		if text == "" || seen[path] || len(seen) == maxFiles {
			return
		}
		name, _ := filepath.Rel(p[len(p)-1], path) // it was read from there
		seen[path] = true
		parts = append(parts, "The project's "+filepath.ToSlash(name)+":\n\n"+text)
		for _, found := range imports.FindAllStringSubmatch(text, -1) {
			add(filepath.Join(filepath.Dir(path), found[1]))
		}
	}
	for _, dir := range slices.Backward(p) {
		for _, pattern := range []string{"CLAUDE.md", ".claude/CLAUDE.md", ".claude/rules/*.md", ".claude/rules/*/*.md", "CLAUDE.local.md"} {
			for _, name := range globBeneath(dir, pattern) {
				add(filepath.Join(dir, name))
			}
		}
	}
	return parts
}
