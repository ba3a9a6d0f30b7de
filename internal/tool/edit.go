package tool

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// maxLinesNamed is how many line numbers a message lists.
const maxLinesNamed = 10

func (b *Box) editFile(at place, a args) (Outcome, error) {
	b.writing.Lock()
	defer b.writing.Unlock()
	doc, err := loadDocument(at)
	if err != nil {
		return Outcome{}, err
	}
	e := edit{old: a.oldStr, new: a.newStr, all: a.replaceAll, mask: b.opts.Mask}
	text, summary, err := e.apply(doc.text)
	if err != nil {
		return Outcome{}, err
	}
	data, err := doc.encode(text)
	if err == nil {
		err = replace(at, doc.info, data)
	}
	if err != nil {
		return Outcome{}, err
	}
	out := Outcome{Text: "Edited " + at.name + summary + "."}
	if b.knows(at, digestOf(doc.data)) {
		out.Digest = digestOf(data)
		b.known.Store(at.real, out.Digest)
	}
	return out, nil
}

// edit is a request to replace text.
type edit struct {
	old, new string
	all      bool
	// mask hides secrets in the lines that an error quotes.
	mask func(string) string
}

// apply returns the edited text, and the end of a sentence that says where it changed.
func (e edit) apply(text string) (edited, summary string, err error) {
	switch {
	case e.old == "":
		return "", "", errors.New("old_str is empty. To insert, replace a nearby line with itself and the new text; to make a file, use write_file")
	case e.old == e.new:
		return "", "", errors.New("old_str and new_str are the same, so there is nothing to change")
	case toLF(e.old) == toLF(e.new):
		// The edit is about line endings, so they are taken literally.
		return e.applyExact(text, lfView{text: text}, func(span) string { return e.new })
	}
	e.old, e.new = toLF(e.old), toLF(e.new)
	view := newLFView(text)
	if !strings.Contains(view.text, e.old) {
		return e.applyLoose(text, view)
	}
	return e.applyExact(text, view, func(s span) string { return withEndingsOf(text, s, e.new) })
}

func (e edit) applyExact(text string, view lfView, replacement func(span) string) (edited, summary string, err error) {
	starts := e.occurrences(view.text)
	if len(starts) == 0 {
		return "", "", errors.New("old_str was not found with those line endings; the file is unchanged")
	}
	if len(starts) > 1 && !e.all {
		return "", "", fmt.Errorf("old_str occurs %d times, on %s; the file is unchanged. "+
			"Add a nearby line to make it unique, or set replace_all", len(starts), view.nameLines(starts))
	}
	if grown := int64(len(starts)) * int64(len(e.new)-len(e.old)); grown > MaxFileSize {
		return "", "", fmt.Errorf("this would add %s to the file, so it is unchanged", byteSize(grown))
	}
	var out strings.Builder
	copied := 0
	for _, start := range starts {
		s := view.original(span{start, start + len(e.old)})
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
func (e edit) occurrences(text string) []int {
	step := 1
	if e.all {
		step = len(e.old)
	}
	var starts []int
	for from := 0; ; {
		i := strings.Index(text[from:], e.old)
		if i < 0 {
			return starts
		}
		starts = append(starts, from+i)
		from += i + step
	}
}

// nameLines writes the lines that hold the given bytes: "line 8", "lines 8 and 31".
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
