package mutant

import (
	"sort"
	"strconv"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/tenon/tenon/internal/ecosystem/source"
)

// codeLine is a line that holds more than comments and white space. A token that runs over several lines makes them one.
type codeLine struct {
	// Span includes the indent and the line's end.
	Span
	// first is where its code starts.
	first int
	// gist is the same for two lines that differ only in comments and spacing.
	gist string
}

// hunk is a run of new lines, and the old ones that they replace.
type hunk struct {
	added, removed []codeLine
	// at is where the new lines start, or where the old ones were.
	at int
}

func (f *File) codeLines() []codeLine {
	var lines []codeLine
	if f.Dialect == nil {
		start := 0
		for text := range strings.Lines(f.Text) {
			lines = append(lines, codeLine{Span{start, start + len(text)}, start, strings.TrimRight(text, "\r\n")})
			start += len(text)
		}
		return lines
	}
	for rest := f.tokens; len(rest) > 0; {
		line := codeLine{Span: Span{f.lineStarts[f.Line(rest[0].Start)-1], rest[0].End}, first: rest[0].Start}
		var words []string
		for ; len(rest) > 0 && rest[0].Start < line.End; rest = rest[1:] {
			words = append(words, rest[0].Text)
			line.End = f.lineEnd(rest[0].End - 1)
		}
		line.gist = strings.Join(words, " ")
		lines = append(lines, line)
	}
	return lines
}

// lineEnd gives the offset after the line break that follows an offset.
func (f *File) lineEnd(offset int) int {
	if line := f.Line(offset); line < len(f.lineStarts) {
		return f.lineStarts[line]
	}
	return len(f.Text)
}

// hunksBetween compares two versions of a file line by line.
func hunksBetween(before, after *File) []hunk {
	oldLines := before.codeLines()
	newLines := after.codeLines()
	oldText, starts := joinGists(oldLines)
	newText, _ := joinGists(newLines)
	var hunks []hunk
	shift := 0
	for _, edit := range udiff.Lines(oldText, newText) {
		from := sort.SearchInts(starts, edit.Start)
		to := sort.SearchInts(starts, edit.End)
		count := strings.Count(edit.New, "\n")
		h := hunk{added: newLines[from+shift : from+shift+count], removed: oldLines[from:to], at: len(after.Text)}
		if from+shift < len(newLines) {
			h.at = newLines[from+shift].Start
		}
		hunks = append(hunks, h)
		shift += count - (to - from)
	}
	return hunks
}

// joinGists gives a text with one line for each gist, and the offsets at which those start.
func joinGists(lines []codeLine) (text string, starts []int) {
	var b strings.Builder
	for _, line := range lines {
		starts = append(starts, b.Len())
		b.WriteString(strconv.Quote(line.gist) + "\n")
	}
	return b.String(), starts
}

// takeBack returns the edit that puts the old lines in place of the new.
func (h hunk) takeBack(before *File) Edit {
	edit := Insert(h.at, "")
	if len(h.added) > 0 {
		edit.End = h.added[len(h.added)-1].End
	}
	if len(h.removed) > 0 {
		edit.Text = before.Slice(Span{h.removed[0].Start, h.removed[len(h.removed)-1].End})
	}
	return edit
}

// keepsBrackets reports whether the old and the new lines leave the same brackets open and closed, so that one can stand for the other.
func (h hunk) keepsBrackets(before, after *File) bool {
	return before.unpaired(h.removed) == after.unpaired(h.added)
}

// unpaired gives the brackets of some lines that have no partner among them.
func (f *File) unpaired(lines []codeLine) string {
	var brackets string
	for _, line := range lines {
		for _, t := range f.tokensIn(line.Span) {
			if source.BracketStep(t) != 0 {
				brackets += t.Text
			}
			if source.OneOf(brackets[max(len(brackets)-2, 0):], "() [] {}") {
				brackets = brackets[:len(brackets)-2]
			}
		}
	}
	return brackets
}
