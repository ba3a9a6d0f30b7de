package screen

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/cli/screen/fit"
	"github.com/tenon/tenon/internal/report/prose"
)

const (
	// editedFiles is the most files of one step whose lines are shown, and editLines the most lines of each.
	editedFiles = 4
	editLines   = 16
	// contextLines is how many unchanged lines are shown on each side of a change.
	contextLines = 1
)

// edits returns the changed lines of a step's files.
func (t *Transcript) edits(changes []event.Change) (lines []string) {
	for i, c := range changes {
		if i == editedFiles && !t.log.Full {
			return append(lines, "    "+t.more(len(changes)-i, "file"))
		}
		if len(changes) > 1 {
			lines = append(lines, "    "+t.log.Style.Bold(prose.Line(c.Path, 200)))
		}
		lines = append(lines, t.edit(c)...)
	}
	return lines
}

func (t *Transcript) edit(c event.Change) []string {
	remark := func(text string) []string { return []string{"    " + t.log.Style.Dim(text)} }
	if c.After == "" {
		return remark("deleted")
	}
	before, beforeErr := t.Content(c.Before)
	after, afterErr := t.Content(c.After)
	if err := cmp.Or(beforeErr, afterErr); err != nil {
		return remark("not shown: " + prose.Line(err.Error(), 200))
	}
	diff, err := udiff.ToUnifiedDiff("", "", before, udiff.Lines(before, after), contextLines)
	if err != nil {
		return remark("not shown: " + prose.Line(err.Error(), 200))
	}
	rows := rowsOf(diff)
	var left []string
	if len(rows) > editLines && !t.log.Full {
		left = []string{"    " + t.more(len(rows)-editLines+1, "line")}
		rows = rows[:editLines-1]
	}
	var lines []string
	for _, row := range rows {
		lines = append(lines, t.paintRow(row))
	}
	return append(lines, left...)
}

// editRow is a line of an edit. Its number is the one in the new file, or in the old one if it was removed.
type editRow struct {
	kind   udiff.OpKind
	number int
	text   string
}

func rowsOf(diff udiff.UnifiedDiff) (rows []editRow) {
	// grown is how many more lines the new file has so far than the old.
	grown := 0
	for _, hunk := range diff.Hunks {
		old := max(hunk.FromLine, 1)
		for _, line := range hunk.Lines {
			row := editRow{line.Kind, old + grown, line.Content}
			switch line.Kind {
			case udiff.Insert:
				grown++
			case udiff.Delete:
				row.number = old
				grown--
				old++
			default:
				old++
			}
			rows = append(rows, row)
		}
	}
	return rows
}

// paintRow joins the text with fit.NoBreak, since code that is wrapped at words is hard to read.
func (t *Transcript) paintRow(row editRow) string {
	sign, paint := " ", t.log.Style.Dim
	switch row.kind {
	case udiff.Insert:
		sign, paint = "+", t.log.Style.Good
	case udiff.Delete:
		sign, paint = "-", t.log.Style.Bad
	}
	line := t.log.Style.Dim(fmt.Sprintf("%7d ", row.number)) + paint(sign+" "+printable(row.text))
	if !t.log.Full {
		line = fit.Clip(line, t.out.Width())
	}
	return strings.ReplaceAll(line, " ", fit.NoBreak)
}
