package fit

import (
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	columnGap = 2
	// leastWrapWidth is the narrowest that the last column is wrapped to. Text in a narrower one is hard to read.
	leastWrapWidth = 24
)

// table reads the cells back from lines whose columns were aligned by counting runes, as text/tabwriter does.
type table struct {
	// starts are the runes at which the columns start.
	starts []int
	rows   [][]string
}

// startTable returns nil for a line that is not a table's headings.
func startTable(line string) *table {
	_, visible := glyphsOf(line)
	if !patterns().headings.MatchString(visible) {
		return nil
	}
	t := new(table)
	for _, heading := range patterns().heading.FindAllStringIndex(visible, -1) {
		t.starts = append(t.starts, heading[0])
	}
	t.add(line)
	return t
}

// add takes a line as the next row, if it has a gap before each column but the last, which may be missing.
func (t *table) add(line string) (isRow bool) {
	glyphs, _ := glyphsOf(line)
	cells := make([]string, len(t.starts))
	column := 0
	runes := 0
	start := 0
	for i, g := range glyphs {
		if column+1 < len(t.starts) && runes >= t.starts[column+1] {
			if i < columnGap || glyphs[i-1].text != " " || glyphs[i-columnGap].text != " " {
				return false
			}
			cells[column] = join(glyphs[start:i])
			column++
			start = i
		}
		runes += utf8.RuneCountInString(g.text)
	}
	cells[column] = join(glyphs[start:])
	if column < len(t.starts)-2 {
		return false
	}
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(cell)
	}
	t.rows = append(t.rows, cells)
	return true
}

// Table aligns rows of equally many cells, the first of which has the headings. If they are too wide, the last column
// is wrapped. If that leaves it too little room, the columns that do not fit go below each row, after their headings.
func Table(rows [][]string, width int) string {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], Width(cell))
		}
	}
	beside := columnsBeside(widths, width)
	headings := rows[0]
	var lines []string
	for _, row := range rows {
		lines = append(lines, alignRow(row[:beside], widths, width))
		if !slices.Equal(row[beside:], headings[beside:]) {
			lines = append(lines, cellsBelow(headings[beside:], row[beside:], width)...)
		}
	}
	return strings.ReplaceAll(strings.Join(lines, "\n"), NoBreak, " ")
}

// columnsBeside counts the columns that fit side by side. The first always does.
func columnsBeside(widths []int, width int) int {
	used := 0
	for i, needed := range widths {
		if i == len(widths)-1 {
			needed = min(needed, leastWrapWidth)
		}
		if i > 0 && used+needed > width {
			return i
		}
		used += needed + columnGap
	}
	return len(widths)
}

func alignRow(cells []string, widths []int, width int) string {
	last := len(cells) - 1
	var lead strings.Builder
	for i, cell := range cells[:last] {
		lead.WriteString(cell + spaces(widths[i]-Width(cell)+columnGap))
	}
	return strings.TrimRight(after(lead.String(), cells[last], width), " ")
}

func cellsBelow(headings, cells []string, width int) (lines []string) {
	for i, cell := range cells {
		if cell != "" && cell != "-" {
			lines = append(lines, after("  "+strings.ToLower(headings[i])+": ", cell, width))
		}
	}
	return lines
}

// after wraps a text so that all its rows start where the lead ends.
func after(lead, text string, width int) string {
	r := rows{margin: spaces(min(Width(lead), width-leastWrapWidth)), width: width, column: Width(lead)}
	r.text.WriteString(lead)
	return r.fill(glyphsOf(text))
}
