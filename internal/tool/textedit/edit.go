// Package textedit replaces one part of a text with another, as a model asks for it.
//
// It forgives other line endings and other indentation, and keeps the text's own. When the part is not found, the
// error says what differs, so that the model's next try can work.
package textedit

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tenon/tenon/internal/tool/document"
	"github.com/tenon/tenon/internal/tool/show"
)

// maxLinesNamed is how many line numbers a message lists.
const maxLinesNamed = 10

// Edit is a request to replace text.
type Edit struct {
	Old, New string
	// All replaces every occurrence. Without it there must be exactly one.
	All bool
	// Mask hides secrets in the lines that an error quotes.
	Mask func(string) string
}

// Apply returns the edited text, and the end of a sentence that says where it changed.
func (e Edit) Apply(text string) (edited, summary string, err error) {
	switch {
	case e.Old == "":
		return "", "", errors.New("old_str is empty. To insert, replace a nearby line with itself and the new text; to make a file, use write_file")
	case e.Old == e.New:
		return "", "", errors.New("old_str and new_str are the same, so there is nothing to change")
	case ToLF(e.Old) == ToLF(e.New):
		// The edit is about line endings, so they are taken literally.
		return e.applyExact(text, lfView{text: text}, func(span) string { return e.New })
	}
	e.Old = ToLF(e.Old)
	e.New = ToLF(e.New)
	view := newLFView(text)
	if !strings.Contains(view.text, e.Old) {
		return e.applyLoose(text, view)
	}
	return e.applyExact(text, view, func(s span) string { return withEndingsOf(text, s, e.New) })
}

func (e Edit) applyExact(text string, view lfView, replacement func(span) string) (edited, summary string, err error) {
	starts := e.occurrences(view.text)
	if len(starts) == 0 {
		return "", "", errors.New("old_str was not found with those line endings; the file is unchanged")
	}
	if len(starts) > 1 && !e.All {
		return "", "", fmt.Errorf("old_str occurs %d times, on %s; the file is unchanged. "+
			"Add a nearby line to make it unique, or set replace_all", len(starts), view.nameLines(starts))
	}
	if grown := int64(len(starts)) * int64(len(e.New)-len(e.Old)); grown > document.MaxSize {
		return "", "", fmt.Errorf("this would add %s to the file, so it is unchanged", show.ByteSize(grown))
	}
	var out strings.Builder
	copied := 0
	for _, start := range starts {
		s := view.original(span{start, start + len(e.Old)})
		out.WriteString(text[copied:s.start])
		out.WriteString(replacement(s))
		copied = s.end
	}
	out.WriteString(text[copied:])
	summary = " at " + view.nameLines(starts)
	if len(starts) > 1 {
		summary = fmt.Sprintf(" in %d places, on %s", len(starts), view.nameLines(starts))
	}
	return out.String(), summary, nil
}

// occurrences finds where old starts. Overlapping ones count when one is wanted, since either could be meant.
func (e Edit) occurrences(text string) []int {
	step := 1
	if e.All {
		step = len(e.Old)
	}
	var starts []int
	for from := 0; ; {
		i := strings.Index(text[from:], e.Old)
		if i < 0 {
			return starts
		}
		starts = append(starts, from+i)
		from += i + step
	}
}

// nameLines writes the lines that contain the given bytes: "line 8", "lines 8 and 31".
func (v lfView) nameLines(starts []int) string {
	var numbers []string
	for _, start := range starts[:min(len(starts), maxLinesNamed)] {
		numbers = append(numbers, strconv.Itoa(v.lineAt(start)))
	}
	numbers = slices.Compact(numbers)
	if len(starts) > maxLinesNamed {
		numbers = append(numbers, "more")
	}
	last := len(numbers) - 1
	if last == 0 {
		return "line " + numbers[0]
	}
	return "lines " + strings.Join(numbers[:last], ", ") + " and " + numbers[last]
}
