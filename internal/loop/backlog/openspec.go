package backlog

import (
	"slices"
	"strings"
)

// looksLikeOpenSpec reports whether the file has steps like "- [ ] 1.1 Title" under headings like "## 1. Title".
func looksLikeOpenSpec(d *document) bool {
	return slices.ContainsFunc(d.steps, func(s *step) bool {
		number, _, dotted := strings.Cut(s.id, ".")
		return dotted && s.section != nil && strings.HasPrefix(s.section.title, number+". ") && !strings.Contains(d.lines[s.line], s.id+":")
	})
}

// readOpenSpec makes a part of each group. Every checkbox counts, with or without a number, as it does for OpenSpec.
func readOpenSpec(d *document) checklist {
	return checklist{document: d, parts: d.partsBySection(d.steps), stateOf: d.boxState}
}
