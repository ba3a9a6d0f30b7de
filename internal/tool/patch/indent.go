package patch

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/tool/textedit"
)

// reindent gives the file's indentation to the new lines of a hunk that fitted at start with indentation ignored.
func (f *file) reindent(lines []Line, start int) ([]Line, error) {
	old := oldLines(lines)
	matched := reduceAll(f.lines[start:start+len(old)], comparisons[0])
	if !slices.ContainsFunc(lines, func(l Line) bool { return l.Mark == '+' }) || indentedAlike(lines, matched) {
		return lines, nil
	}
	var after []string
	for _, l := range lines {
		if l.Mark != '-' {
			after = append(after, l.Text)
		}
	}
	text, ok := textedit.Restyle(matched, old, strings.Join(after, "\n"))
	if !ok {
		return nil, fmt.Errorf("its lines are at line %d, but nested otherwise, so the indentation of its new lines would be a guess. "+
			"Copy the file's indentation exactly", start+1)
	}
	after = strings.Split(text, "\n")
	lines = slices.Clone(lines)
	for i := range lines {
		if lines[i].Mark != '-' {
			lines[i].Text = after[0]
			after = after[1:]
		}
	}
	return lines, nil
}

// indentedAlike reports whether a hunk has the indentation of the lines that it matched. A line that stays may be one space short:
// the model left out its mark, and the first space of its indentation was read as that.
func indentedAlike(lines []Line, matched []string) bool {
	old := slices.DeleteFunc(slices.Clone(lines), func(l Line) bool { return l.Mark == '+' })
	return slices.EqualFunc(old, matched, func(l Line, line string) bool {
		sent := indentOf(l.Text)
		actual := indentOf(line)
		return sent == actual || l.Mark == ' ' && " "+sent == actual || strings.TrimSpace(line) == ""
	})
}

func indentOf(line string) string { return strings.TrimSuffix(line, strings.TrimLeft(line, " \t")) }
