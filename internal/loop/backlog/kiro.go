package backlog

import (
	"slices"
	"strings"
)

var (
	kiroRequirements = pattern(`^\s*(?:[-*+]\s+)?[_*]+\pL[\pL ]*[:：]\s*\d+\.\d`)
	checkpointTitle  = pattern(`(?i)^(?:final\s+)?(?:checkpoint|检查点|最终检查点|チェックポイント)(?:\s+final)?\s*(?:[:：–—-]|$)`)
)

// looksLikeKiro reports whether the file has numbered tasks with subtasks or with lines like "_Requirements: 1.1_".
func looksLikeKiro(d *document) bool {
	cites := slices.ContainsFunc(d.lines, kiroRequirements().MatchString)
	return slices.ContainsFunc(d.steps, func(s *step) bool {
		if s.heads != nil || !isNumber(s.id) || !strings.Contains(d.lines[s.line], s.id+". ") {
			return false
		}
		return cites || slices.ContainsFunc(d.stepsIn(s), func(sub *step) bool { return strings.HasPrefix(sub.id, s.id+".") })
	})
}

// readKiro makes a part of each numbered task with its subtasks. Steps under no such task go by their heading.
func readKiro(d *document) checklist {
	var parts []*part
	var loose []*step
	for at := 0; at < len(d.steps); at++ {
		s := d.steps[at]
		if s.id == "" || strings.Contains(s.id, ".") && s.heads == nil || s.parent != nil {
			loose = append(loose, s)
			continue
		}
		steps := d.steps[at : at+1+len(d.stepsIn(s))]
		p := &part{key: s.id, title: s.title, from: s.line, to: steps[len(steps)-1].end, steps: steps}
		if s.heads != nil {
			p.to = max(p.to, s.heads.end)
		}
		parts = append(parts, p)
		at += len(steps) - 1
	}
	parts = append(parts, d.partsBySection(loose)...)
	slices.SortStableFunc(parts, func(a, b *part) int { return a.steps[0].line - b.steps[0].line })
	return checklist{document: d, parts: parts, stateOf: d.kiroState}
}

// kiroState reads a box as Kiro writes it, where [-] is under way and [~] is queued. A parent with no text of its own
// is only as open as its subtasks. A checkpoint asks for no change, as each proof runs the tests.
func (d *document) kiroState(s *step) state {
	isEmptyParent := len(d.stepsIn(s)) > 0 && d.text(s.line+1, s.end) == ""
	if s.ticked() || isEmptyParent || d.headingIsTicked(s) {
		return finished
	}
	for ; s != nil; s = s.parent {
		if s.optional || checkpointTitle().MatchString(cleanTitle(s.title)) {
			return setAside
		}
	}
	return open
}
