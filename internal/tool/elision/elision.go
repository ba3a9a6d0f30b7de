// Package elision notices a comment such as "the other functions are as before" that has been put in the place of code.
//
// Words alone do not decide it, since real comments say such things too. The comment must be new, and lines must have
// been lost from the very place where it stands.
package elision

import (
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// Elision is a comment that stands for lines which are gone.
type Elision struct {
	Comment string
	// Line is its number in the new text, and Lost how many lines with content it replaces.
	Line, Lost int
}

// leastNetLoss is how many more lines must go than come, where the wording leaves room for doubt.
const leastNetLoss = 2

// Find returns the first elision that a change to the file of that name brings.
func Find(name, before, after string) (Elision, bool) {
	isProse := slices.Contains([]string{".md", ".mdx", ".markdown", ".rst", ".txt", ".adoc"}, path.Ext(name))
	old := newVersion(before)
	now := newVersion(after)
	for i, line := range now.lines {
		if now.count[line] <= old.count[line] {
			continue
		}
		strength := wordingOf(commentIn(line, isProse))
		if strength == ordinary || strength == doubtful && now.inLongComment(i) {
			continue
		}
		lost, gained := changeAround(old, now, i)
		if strength == plain && lost > 0 || lost-gained >= leastNetLoss {
			return Elision{Comment: line, Line: i + 1, Lost: lost}, true
		}
	}
	return Elision{}, false
}

// version is a text as lines with no space around them.
type version struct {
	lines []string
	count map[string]int
}

func newVersion(text string) version {
	v := version{count: map[string]int{}}
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		v.lines = append(v.lines, line)
		v.count[line]++
	}
	return v
}

// inLongComment reports whether a line is one of three or more lines of comment, which explain and do not stand in.
func (v version) inLongComment(i int) bool {
	first := i
	last := i
	for first > 0 && isComment(v.lines[first-1]) {
		first--
	}
	for last+1 < len(v.lines) && isComment(v.lines[last+1]) {
		last++
	}
	return last-first >= 2
}

// changeAround counts the lines that went and came between the nearest lines, on each side of now's line i, that stayed.
func changeAround(old, now version, i int) (lost, gained int) {
	isLandmark := func(line string) bool { return hasContent(line) && old.count[line] == 1 && now.count[line] == 1 }
	first := i
	last := i
	for first > 0 && !isLandmark(now.lines[first-1]) {
		first--
	}
	for last+1 < len(now.lines) && !isLandmark(now.lines[last+1]) {
		last++
	}
	from := 0
	to := len(old.lines)
	if first > 0 {
		from = slices.Index(old.lines, now.lines[first-1]) + 1
	}
	if last+1 < len(now.lines) {
		to = slices.Index(old.lines, now.lines[last+1])
	}
	if to < from { // the code was put in another order
		from = 0
		to = len(old.lines)
	}
	return old.surplus(old.lines[from:to], now), now.surplus(slices.Concat(now.lines[first:i], now.lines[i+1:last+1]), old)
}

// surplus counts those of some lines that have content, and of which this version has more than the other.
func (v version) surplus(lines []string, other version) (n int) {
	counted := map[string]int{}
	for _, line := range lines {
		if hasContent(line) && counted[line] < v.count[line]-other.count[line] {
			counted[line]++
			n++
		}
	}
	return n
}

func hasContent(line string) bool {
	return !isComment(line) && strings.ContainsFunc(line, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
}

var (
	commentMark = regexp.MustCompile(`^(//+|#+(\s|$|\.)|\{?/\*+|\*(\s|$)|--\s|<!--|;+\s|%+\s|\(\*)`)
	// proseMark leaves out headings and lists.
	proseMark = regexp.MustCompile(`^(<!--|[*_]*[\[(])`)
	// emptiedCode matches code that only holds a place, up to the comment on its line.
	emptiedCode = regexp.MustCompile(`(^pass|\.\.\.|[{\[(]|:\s)\s*(//|#\s|/\*)`)
)

func isComment(line string) bool { return commentMark.MatchString(line) }

// commentIn returns the comment that a line is, or that follows an emptied body on it. Otherwise it returns "".
func commentIn(line string, isProse bool) string {
	if strings.HasPrefix(line, "... ") || strings.HasPrefix(line, "…") || isProse && proseMark.MatchString(line) || !isProse && isComment(line) {
		return line
	}
	if at := emptiedCode.FindStringIndex(line); at != nil && !isProse {
		return line[at[1]:]
	}
	return ""
}
