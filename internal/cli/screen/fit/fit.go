// Package fit lays plain output out for a terminal's width. It goes by the text's own form, so the code that writes
// the text need not know of it:
//
//   - A line is broken between words, and goes on below its text: past its indentation, its list mark or its label.
//     A label is what stands before two or more spaces.
//   - A command, a path, an address and text joined by NoBreak are never broken, so that they can be copied.
//   - A line of upper-case headings, two or more spaces apart, starts a table. Columns that do not fit go below their row.
//
// Colour codes take no room, and wide characters take two columns.
package fit

import (
	"strings"

	"github.com/clipperhouse/displaywidth"
)

// NoBreak is shown as an ordinary space, at which a line is never broken.
const NoBreak = "\u00a0"

const tabWidth = 8

var measure = displaywidth.Options{ControlSequences: true}

// Width returns the columns that a text without tabs or newlines takes.
func Width(text string) int { return measure.String(text) }

// Clip cuts a line to a width, and marks the cut.
func Clip(line string, width int) string { return measure.TruncateString(line, max(width, 1), "…") }

// Text lays out a whole text. If it ends without a newline, so does the result.
func Text(text string, width int) string {
	var layout Layout
	return layout.Add(text, width) + layout.Flush(width)
}

// Layout lays out a text that comes in pieces. Its zero value is ready to use.
type Layout struct {
	// unfinished is the start of a line, and table has the rows so far of one that may go on.
	unfinished strings.Builder
	table      *table
	list       labelledList
}

// Add takes the next piece, and returns the lines that are ready.
func (l *Layout) Add(piece string, width int) string {
	var ready strings.Builder
	for part := range strings.Lines(piece) {
		l.unfinished.WriteString(part)
		if line, isWhole := strings.CutSuffix(l.unfinished.String(), "\n"); isWhole {
			l.unfinished.Reset()
			ready.WriteString(l.addLine(line, width))
		}
	}
	return ready.String()
}

func (l *Layout) addLine(line string, width int) string {
	if l.table != nil && l.table.add(line) {
		return ""
	}
	ready := l.endTable(width)
	l.table = startTable(line)
	if l.table != nil {
		return ready
	}
	return ready + l.wrap(line, width) + "\n"
}

// Flush returns what Add has kept back.
func (l *Layout) Flush(width int) string {
	rest := l.endTable(width)
	if l.unfinished.Len() > 0 {
		rest += l.wrap(l.unfinished.String(), width)
		l.unfinished.Reset()
	}
	return rest
}

func (l *Layout) endTable(width int) string {
	t := l.table
	if t == nil {
		return ""
	}
	l.table = nil
	return Table(t.rows, width) + "\n"
}

// glyph is what a reader sees as one character.
type glyph struct {
	// codes are the escape sequences that come before it. The last glyph of a line has only those.
	codes string
	text  string
	width int
	// offset is where it starts in the line's visible text.
	offset int
}

// glyphsOf takes a line apart, with its tabs as spaces. Visible is the line without escape sequences.
func glyphsOf(line string) (glyphs []glyph, visible string) {
	var text strings.Builder
	codes := ""
	column := 0
	add := func(value string, width int) {
		glyphs = append(glyphs, glyph{codes, value, width, text.Len()})
		text.WriteString(value)
		codes = ""
		column += width
	}
	for each := measure.StringGraphemes(line); each.Next(); {
		switch value := each.Value(); {
		case value[0] == '\x1b':
			codes += value
		case value == "\t":
			for range tabWidth - column%tabWidth {
				add(" ", 1)
			}
		default:
			add(value, each.Width())
		}
	}
	add("", 0)
	return glyphs, text.String()
}

func join(glyphs []glyph) string {
	var text strings.Builder
	for _, g := range glyphs {
		text.WriteString(g.codes)
		text.WriteString(g.text)
	}
	return text.String()
}

func widthOf(glyphs []glyph) (width int) {
	for _, g := range glyphs {
		width += g.width
	}
	return width
}

func spaces(n int) string { return strings.Repeat(" ", max(n, 0)) }
