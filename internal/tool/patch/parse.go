// Package patch reads and applies patches in the format that OpenAI's models are trained to write:
//
//	*** Begin Patch
//	*** Add File: new.txt
//	+its line
//	*** Update File: old.py
//	*** Move to: renamed.py
//	@@ def total():
//	 a line that stays
//	-a line that goes
//	+a line that comes
//	*** Delete File: unused.txt
//	*** End Patch
//
// The format has no line numbers. A hunk is found by its own lines, after the hunk before it and after its @@ lines.
package patch

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/files/lazy"
	"github.com/tenon/tenon/internal/tool/show"
	"github.com/tenon/tenon/internal/tool/textedit"
)

// Begin is the first line of a patch.
const Begin = "*** Begin Patch"

const (
	end       = "*** End Patch"
	endOfFile = "*** End of File"
	moveTo    = "*** Move to:"
)

// Action is what a patch does to a file. Its value begins the line that names the file.
type Action string

// The actions.
const (
	Add    Action = "*** Add File:"
	Delete Action = "*** Delete File:"
	Update Action = "*** Update File:"
)

// Section is the part of a patch for one file.
type Section struct {
	Action Action
	Path   string
	// Content is that of a file that is added.
	Content string
	// MoveTo and Hunks are for an update, which has at least one of the two.
	MoveTo string
	Hunks  []Hunk
}

// Hunk is a change to one run of lines.
type Hunk struct {
	// Anchors are the texts of its @@ lines, such as a class and then a method, which come before it in the file.
	Anchors []string
	Lines   []Line
	// AtEnd says that the run ends the file.
	AtEnd bool
}

// Line is one line of a hunk. Mark is ' ' if it stays, '-' if it goes and '+' if it comes.
type Line struct {
	Mark byte
	Text string
}

// Parse reads a patch, which may stand in a code fence or a here-document. An error names the line and the fix.
func Parse(text string) ([]Section, error) {
	lines := strings.Split(textedit.ToLF(text), "\n")
	first := slices.IndexFunc(lines, func(line string) bool { return !isWrapping(line) })
	if first < 0 || strings.TrimSpace(lines[first]) != Begin {
		return nil, fmt.Errorf("the first line must be %q. Then comes %q, and hunks with no line numbers", Begin, Update+" PATH")
	}
	last := len(lines) - 1
	for isWrapping(lines[last]) {
		last--
	}
	if strings.TrimSpace(lines[last]) != end {
		return nil, fmt.Errorf("the last line must be %q, with nothing before it on the line", end)
	}
	p := &parser{lines: lines[:last], at: first + 1}
	return p.sections()
}

// isWrapping reports whether a line is blank, a code fence, or the start or the end of a here-document.
func isWrapping(line string) bool {
	line = strings.TrimSpace(line)
	opens := strings.HasPrefix(strings.TrimLeft(strings.TrimPrefix(line, "apply_patch"), " "), "<<")
	return line == "" || line == "EOF" || line == "PATCH" || opens || strings.HasPrefix(line, "```")
}

type parser struct {
	lines []string
	// at is the index of the next line to read.
	at int
}

func (p *parser) fail(advice string) error {
	return fmt.Errorf("line %d of the patch, %q: %s", p.at+1, show.Clip(p.lines[p.at], 80), advice)
}

// inSection reports whether the next line belongs to the section that is being read.
func (p *parser) inSection() bool {
	if p.at == len(p.lines) {
		return false
	}
	line := p.lines[p.at]
	return !strings.HasPrefix(line, "*** ") || strings.TrimSpace(line) == endOfFile
}

func (p *parser) sections() ([]Section, error) {
	var sections []Section
	for p.at < len(p.lines) {
		// Two patches in a row are read as one.
		if line := strings.TrimSpace(p.lines[p.at]); line == "" || line == Begin || line == end {
			p.at++
			continue
		}
		section, err := p.section()
		if err != nil {
			return nil, err
		}
		sections = append(sections, section)
	}
	if sections == nil {
		return nil, errors.New("the patch names no file")
	}
	return sections, nil
}

func (p *parser) section() (s Section, err error) {
	for _, action := range []Action{Add, Delete, Update} {
		if path, found := strings.CutPrefix(strings.TrimSpace(p.lines[p.at]), string(action)); found {
			s = Section{Action: action, Path: strings.TrimSpace(path)}
		}
	}
	if s.Path == "" {
		return s, p.fail(fmt.Sprintf("expected %q, %q or %q, and a path", Add, Update, Delete))
	}
	p.at++
	switch s.Action {
	case Add:
		s.Content, err = p.content()
	case Update:
		err = p.update(&s)
	case Delete:
		// A model may quote what it deletes.
		for p.inSection() && strings.HasPrefix(p.lines[p.at], "-") {
			p.at++
		}
	}
	return s, err
}

// content reads a new file. A blank line with no mark counts only between marked ones.
func (p *parser) content() (string, error) {
	var text strings.Builder
	blanks := 0
	for ; p.inSection(); p.at++ {
		line, marked := strings.CutPrefix(p.lines[p.at], "+")
		switch bare := strings.TrimSpace(line); {
		case marked:
			text.WriteString(strings.Repeat("\n", blanks) + line + "\n")
			blanks = 0
		case bare == "":
			blanks++
		case bare != endOfFile && (bare != "@@" || text.Len() > 0):
			return "", p.fail("each line of a new file must begin with +")
		}
	}
	return text.String(), nil
}

func (p *parser) update(s *Section) error {
	if p.at < len(p.lines) && strings.HasPrefix(p.lines[p.at], moveTo) {
		s.MoveTo = strings.TrimSpace(strings.TrimPrefix(p.lines[p.at], moveTo))
		if s.MoveTo == "" {
			return p.fail("the new path is missing")
		}
		p.at++
	}
	changes := s.MoveTo != ""
	for p.inSection() {
		hunk, err := p.hunk()
		if err != nil {
			return err
		}
		if len(hunk.Lines) > 0 {
			s.Hunks = append(s.Hunks, hunk)
		}
		changes = changes || hunk.changes()
	}
	if !changes {
		return fmt.Errorf("the update of %s has no line that begins with + or -", show.Name(s.Path))
	}
	return nil
}

func (h Hunk) changes() bool {
	return slices.ContainsFunc(h.Lines, func(l Line) bool { return l.Mark != ' ' })
}

// lineRanges matches what a unified diff has after its @@.
var lineRanges = lazy.Regexp(`^-\d+(,\d+)? \+\d+(,\d+)?( @@.*)?$`)

// hunk reads at least one line of the patch.
func (p *parser) hunk() (h Hunk, err error) {
	// blanks are empty lines with no mark. They stand for blank lines that stay, unless they only set the hunk apart.
	blanks := 0
	for ; p.inSection(); p.at++ {
		switch line := p.lines[p.at]; {
		case line == "":
			blanks++
		case strings.HasPrefix(line, "@@") && len(h.Lines) > 0:
			return h, nil
		case strings.HasPrefix(line, "@@"):
			if anchor := strings.TrimSpace(line[2:]); strings.Trim(anchor, "@.… ") != "" && !lineRanges().MatchString(anchor) {
				h.Anchors = append(h.Anchors, strings.TrimPrefix(strings.TrimSuffix(line[2:], " @@"), " "))
			}
			blanks = 0
		case strings.HasPrefix(line, endOfFile):
			h.AtEnd = true
			p.at++
			return h, nil
		case strings.HasPrefix(line, `\ No newline`):
		case strings.ContainsAny(line[:1], " +-"):
			h.Lines = append(h.Lines, slices.Repeat([]Line{{Mark: ' '}}, blanks)...)
			h.Lines = append(h.Lines, Line{line[0], line[1:]})
			blanks = 0
		default:
			return h, p.fail("each line of a hunk must begin with a space, + or -")
		}
	}
	return h, nil
}

// Paths lists, once each, the files that the sections write, remove or move.
func Paths(sections []Section) (paths []string) {
	listed := map[string]bool{"": true}
	for _, s := range sections {
		for _, path := range []string{s.Path, s.MoveTo} {
			if !listed[path] {
				listed[path] = true
				paths = append(paths, path)
			}
		}
	}
	return paths
}
