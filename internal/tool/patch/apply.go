package patch

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/tool/show"
	"github.com/tenon/tenon/internal/tool/textedit"
)

// Apply returns the text with the hunks applied. Lines that stay keep their bytes, and a new line ends as its neighbour does.
// The notes tell of hunks whose place was in doubt. mask hides secrets in the lines that an error quotes.
func Apply(text string, hunks []Hunk, mask func(string) string) (patched string, notes []string, err error) {
	f := &file{text: text, lines: slices.Collect(strings.Lines(text)), mask: mask}
	var placed []placement
	for i, hunk := range hunks {
		p, err := f.place(hunk)
		if err == nil && slices.ContainsFunc(placed, p.overlaps) {
			err = errors.New("it changes lines that an earlier hunk covers; join the two")
		}
		if err != nil {
			return "", nil, fmt.Errorf("hunk %d: %w", i+1, err)
		}
		if hunk.changes() {
			placed = append(placed, p)
			for _, doubt := range p.doubts {
				notes = append(notes, fmt.Sprintf("Hunk %d %s.", i+1, doubt))
			}
		}
		f.next = cmp.Or(p.past, f.next)
	}
	// Lines that are only inserted come before a change that starts at the same line.
	slices.SortStableFunc(placed, func(a, b placement) int { return cmp.Or(a.start-b.start, a.size-b.size) })
	return f.rewrite(placed), notes, nil
}

// file is a text that is being patched.
type file struct {
	text string
	// lines have their endings. forms holds them as each of the comparisons sees them, once that has been needed.
	lines []string
	forms [len(comparisons)][]string
	// next is the index of the line after the last hunk.
	next int
	mask func(string) string
}

// placement is the part of a hunk from its first change to its last, and the run of the file's lines that it replaces.
type placement struct {
	lines       []Line
	start, size int
	// past is the index of the line after the whole hunk, or 0 for one that is only appended.
	past   int
	doubts []string
}

func (p placement) overlaps(other placement) bool {
	return p.start < other.start+other.size && other.start < p.start+p.size
}

// comparisons reduce a line to what must be equal, from the strictest to the most forgiving.
var comparisons = [...]func(string) string{
	func(line string) string { return strings.TrimRight(line, "\r\n") },
	func(line string) string { return strings.TrimRight(line, " \t\r\n") },
	strings.TrimSpace,
	func(line string) string { return strings.TrimSpace(strings.Map(plainPunctuation, line)) },
}

// ignoresIndentation is the first of the comparisons that does.
const ignoresIndentation = 2

// plainPunctuation gives the ASCII that a model writes for a typographic dash, quotation mark or space.
func plainPunctuation(r rune) rune {
	switch {
	case '\u2010' <= r && r <= '\u2015', r == '\u2212':
		return '-'
	case '\u2018' <= r && r <= '\u201b':
		return '\''
	case '\u201c' <= r && r <= '\u201f':
		return '"'
	case '\u2002' <= r && r <= '\u200a', strings.ContainsRune("\u00a0\u202f\u205f\u3000", r):
		return ' '
	}
	return r
}

// find returns each index, at or after from, where the wanted lines start, by the strictest comparison that finds any.
func (f *file) find(wanted []string, from int) (starts []int, comparison int) {
	for c, reduce := range comparisons {
		if f.forms[c] == nil {
			f.forms[c] = reduceAll(f.lines, reduce)
		}
		want := reduceAll(wanted, reduce)
		for i := from; i+len(want) <= len(f.lines); i++ {
			if slices.Equal(f.forms[c][i:i+len(want)], want) {
				starts = append(starts, i)
			}
		}
		if starts != nil {
			return starts, c
		}
	}
	return nil, 0
}

func reduceAll(lines []string, reduce func(string) string) []string {
	reduced := make([]string, len(lines))
	for i, line := range lines {
		reduced[i] = reduce(line)
	}
	return reduced
}

// pastAnchors returns the index of the line after the last anchor, searching from an index. An anchor may be only a part of its line.
func (f *file) pastAnchors(anchors []string, from int) (past int, found bool) {
	for _, anchor := range anchors {
		if starts, _ := f.find([]string{anchor}, from); starts != nil {
			from = starts[0] + 1
			continue
		}
		i := slices.IndexFunc(f.lines[from:], func(line string) bool { return strings.Contains(line, strings.TrimSpace(anchor)) })
		if i < 0 {
			return 0, false
		}
		from += i + 1
	}
	return from, true
}

// checkAnchors refuses an anchor that is nowhere in the file, as the hunk was then written for other code.
func (f *file) checkAnchors(anchors []string) error {
	for _, anchor := range anchors {
		if _, found := f.pastAnchors([]string{anchor}, 0); !found {
			return fmt.Errorf("its @@ line names %q, which is not in the file. After @@, copy a line that comes before the change, or write nothing",
				show.Clip(strings.TrimSpace(anchor), 80))
		}
	}
	return nil
}

// oldLines returns those that must be in the file.
func oldLines(lines []Line) (old []string) {
	for _, l := range lines {
		if l.Mark != '+' {
			old = append(old, l.Text)
		}
	}
	return old
}

func (f *file) place(h Hunk) (placement, error) {
	if err := f.checkAnchors(h.Anchors); err != nil {
		return placement{}, err
	}
	old := oldLines(h.Lines)
	if old == nil && h.Anchors != nil && !h.AtEnd {
		return placement{}, errors.New("it only adds lines, so its place is unclear. Put in the line that comes before them, after a space")
	}
	if old == nil {
		return placement{lines: h.Lines, start: len(f.lines)}, nil
	}
	m, err := f.locate(h, old)
	// A last blank line may stand for the end of the file.
	if last := len(h.Lines) - 1; err != nil && len(old) > 1 && h.Lines[last] == (Line{Mark: ' '}) {
		h.Lines = h.Lines[:last]
		m, err = f.locate(h, old[:len(old)-1])
	}
	if err != nil {
		return placement{}, err
	}
	start := m.start
	past := start + len(oldLines(h.Lines))
	lines := h.Lines
	doubts := m.doubts
	if m.comparison >= ignoresIndentation {
		if lines, err = f.reindent(lines, start); err != nil {
			return placement{}, err
		}
		doubts = append(doubts, fmt.Sprintf("fitted line %d only with whitespace or punctuation ignored; the file's indentation was kept", start+1))
	}
	for h.changes() && lines[0].Mark == ' ' {
		lines = lines[1:]
		start++
	}
	for h.changes() && lines[len(lines)-1].Mark == ' ' {
		lines = lines[:len(lines)-1]
	}
	return placement{lines: lines, start: start, size: len(oldLines(lines)), past: past, doubts: doubts}, nil
}

// match is where a hunk's old lines start, and which of the comparisons found them.
type match struct {
	start, comparison int
	doubts            []string
}

// locate finds a hunk's old lines. The first place after its anchors counts, as the format has it.
// Where they do not follow the anchors and the hunk before, the lines must occur only once.
func (f *file) locate(h Hunk, old []string) (match, error) {
	from, anchored := f.pastAnchors(h.Anchors, f.next)
	if anchored && h.Anchors != nil && strings.TrimSpace(f.lines[from-1]) == strings.TrimSpace(old[0]) {
		from-- // the hunk repeats its anchor
	}
	if atEnd := len(f.lines) - len(old); h.AtEnd && atEnd >= 0 {
		if starts, comparison := f.find(old, atEnd); starts != nil {
			return match{start: atEnd, comparison: comparison}, nil
		}
	}
	starts, comparison := f.find(old, from)
	if starts == nil || !anchored {
		return f.locateAnywhere(h, old)
	}
	m := match{start: starts[0], comparison: comparison}
	if len(starts) > 1 && h.Anchors == nil {
		m.doubts = []string{fmt.Sprintf("fitted %s, and went to the first, at line %d", show.Count(len(starts), "place"), m.start+1)}
	}
	return m, nil
}

// locateAnywhere finds the one place in the whole file that has a hunk's old lines.
func (f *file) locateAnywhere(h Hunk, old []string) (match, error) {
	starts, comparison := f.find(old, 0)
	if starts == nil {
		return match{}, errors.New("its lines are not in the file. " + textedit.Nearest(f.text, old, f.mask))
	}
	if len(starts) > 1 {
		return match{}, fmt.Errorf("its lines are at line %d and line %d, and at neither do they follow its @@ line and the hunk before. "+
			"Give the hunks in the file's order, each with more of the lines around it", starts[0]+1, starts[1]+1)
	}
	m := match{start: starts[0], comparison: comparison}
	if past, anchored := f.pastAnchors(h.Anchors, 0); !anchored || past > m.start+len(old) {
		m.doubts = []string{fmt.Sprintf("went to line %d, which does not follow its @@ line, as its lines are nowhere else; check that you meant that place", m.start+1)}
	}
	return m, nil
}

// rewrite makes the changes, which are in the file's order. A file with no final line break gains none.
func (f *file) rewrite(placed []placement) string {
	lines := slices.Clone(f.lines)
	var lent string
	if f.text != "" && !strings.HasSuffix(f.text, "\n") {
		lent = endingAt(lines, len(lines)-2)
		lines[len(lines)-1] += lent
	}
	var out []string
	at := 0
	for _, p := range placed {
		out = append(out, lines[at:p.start]...)
		at = p.start
		for _, l := range p.lines {
			switch l.Mark {
			case '+':
				out = append(out, l.Text+endingAt(lines, at-1))
			case ' ':
				out = append(out, lines[at])
				at++
			default:
				at++
			}
		}
	}
	out = append(out, lines[at:]...)
	if last := len(out) - 1; lent != "" && last >= 0 {
		out[last] = strings.TrimSuffix(out[last], endingAt(out, last))
	}
	return strings.Join(out, "")
}

// endingAt returns the ending of the line at an index, or of the first for an index before that.
func endingAt(lines []string, i int) string {
	if len(lines) > 0 && strings.HasSuffix(lines[max(i, 0)], "\r\n") {
		return "\r\n"
	}
	return "\n"
}
