package textedit

import (
	"slices"
	"strings"
)

// usualTabWidth is assumed when a model's text does not show how wide it takes a tab to be.
const usualTabWidth = 4

func splitIndent(line string) (indent, body string) {
	body = strings.TrimLeft(line, " \t")
	return line[:len(line)-len(body)], body
}

// indentPair says that the model wrote sent where the file has actual.
type indentPair struct{ sent, actual string }

// indentMap translates a model's indentation into a file's. It is sorted by depth.
type indentMap []indentPair

// learnIndents compares the lines of a loose match. It fails if they nest
// differently, which in some languages is a different program.
func learnIndents(matched, oldLines []string) (indentMap, bool) {
	var m indentMap
	for i, line := range oldLines {
		sent, body := splitIndent(line)
		actual, _ := splitIndent(matched[i])
		if strings.TrimSpace(body) != "" {
			m = append(m, indentPair{sent, actual})
		}
	}
	// A quotation often starts at the first word, without that line's indentation.
	unindented := func(p indentPair) bool { return p.sent == "" }
	firstLostIndent := len(m) > 1 && unindented(m[0]) && m[0].actual != ""
	if firstLostIndent && !slices.ContainsFunc(m[1:], unindented) {
		m = m[1:]
	}
	slices.SortStableFunc(m, func(a, b indentPair) int { return depth(a.sent) - depth(b.sent) })
	m = slices.Compact(m)
	for i := 1; i < len(m); i++ {
		if depth(m[i].sent) == depth(m[i-1].sent) || depth(m[i].actual) <= depth(m[i-1].actual) {
			return nil, false
		}
	}
	return m, len(m) > 0
}

func depth(indent string) int { return len(indent) + (usualTabWidth-1)*strings.Count(indent, "\t") }

// translate returns the file's form of an indentation. One that the match did
// not show is reckoned from the nearest that it did.
func (m indentMap) translate(sent string) (string, bool) {
	base := m[0]
	for _, p := range m {
		if depth(p.sent) <= depth(sent) {
			base = p
		}
	}
	deeper := depth(sent) - depth(base.sent)
	if deeper == 0 {
		return base.actual, true
	}
	sentStep, actualStep := m.scale()
	columns := depth(base.actual) + deeper*actualStep/sentStep
	if columns < 0 {
		return "", false
	}
	deepest := m[len(m)-1].actual
	if strings.Contains(deepest, "\t") || deepest == "" && strings.Contains(sent, "\t") {
		return strings.Repeat("\t", columns/usualTabWidth) + strings.Repeat(" ", columns%usualTabWidth), true
	}
	return strings.Repeat(" ", columns), true
}

// scale says how many of the file's columns stand for how many of the model's.
func (m indentMap) scale() (sent, actual int) {
	first := m[0]
	last := m[len(m)-1]
	if len(m) > 1 {
		return depth(last.sent) - depth(first.sent), depth(last.actual) - depth(first.actual)
	}
	// With one level to go by, only tabs written as spaces or the reverse show a scale; all else is a shift.
	otherStyle := strings.Contains(first.sent, "\t") != strings.Contains(first.actual, "\t")
	if otherStyle && first.sent != "" && first.actual != "" {
		return depth(first.sent), depth(first.actual)
	}
	return 1, 1
}
