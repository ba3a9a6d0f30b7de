package backlog

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/taskcheck"
)

// draft is a task as it is read, with the lines that its parts came from.
type draft struct {
	event.Task
	source
	// line is that of its title, and 0 for an issue.
	line  int
	lines map[entry]int
	// wholeTitle is set for an item whose id may be the first word of its title.
	wholeTitle string
	// singleValues holds the value of each field that can have only one.
	singleValues map[string]string
}

type entry struct{ field, value string }

func newDraft(src source, line int, task event.Task) *draft {
	d := &draft{Task: task, source: src, line: line, lines: map[entry]int{}, singleValues: map[string]string{}}
	if task.Done {
		d.singleValues["done"] = "true"
	}
	return d
}

func (d *draft) lineOf(p taskcheck.Problem) int {
	return cmp.Or(d.lines[entry{p.Field, p.Value}], d.lines[entry{field: p.Field}], d.line)
}

// readBody takes the fields out of the lines below a title, and makes the rest the spec.
func (d *draft) readBody(body []line) {
	body = dedent(body)
	var spec []line
	var around surroundings
	for at := 0; at < len(body); at++ {
		l := body[at]
		f, isField := fieldOf(l)
		if !isField {
			f, isField = headingField(l)
		}
		if around.inCode(l) || !isField {
			d.reportMalformedField(l, around)
			d.reportNestedTask(l)
			spec = append(spec, l)
			around.pass(l)
			continue
		}
		end := f.gather(body, at)
		if f.prose() {
			spec = append(spec, l)
			around.pass(l)
			continue
		}
		d.reportSubtaskField(f, around)
		if d.set(f) {
			spec = append(spec, body[at:end]...)
		}
		at = end - 1
		if at+1 < len(body) && body[at+1].blank() && len(spec) > 0 && spec[len(spec)-1].blank() {
			at++
		}
	}
	d.Spec = specText(spec)
}

// surroundings is what the text so far says about the next line.
type surroundings struct {
	// last is the latest line of the spec that is not blank, and has number 0 until there is one.
	last             line
	afterBlank, code bool
	// item and heading are the checkbox and the subheading with an id that the text is under, if any.
	item, heading line
}

// pass takes note of a line that became part of the spec.
func (s *surroundings) pass(l line) {
	s.afterBlank = l.blank()
	if s.afterBlank {
		return
	}
	s.last = l
	if _, isItem := itemOf(l); isItem {
		s.item = l
	} else if l.indent() <= s.item.indent() {
		s.item = line{}
	}
	if h, isHeading := headingOf(l); isHeading {
		s.heading = line{}
		if hasDigit(splitTitle(h.text).ID) {
			s.heading = l
		}
	}
}

// inCode reports whether a line is in a block of code that is marked only by its indent.
func (s *surroundings) inCode(l line) bool {
	if !l.blank() {
		_, inList := unbullet(s.last.content())
		mayStart := s.afterBlank && s.last.number > 0 && !inList
		s.code = l.indent() >= 4 && (s.code || mayStart)
	}
	return s.code
}

var (
	equalsField = pattern(`^([\pL _-]{4,20}?)\s*=`)
	tableField  = pattern(`^\|([^|]{4,24})\|[^|]*\|$`)
)

// reportMalformedField reports a line that was probably meant as a field. Further down, such lines are more likely prose.
func (d *draft) reportMalformedField(l line, around surroundings) {
	if l.literal || around.code {
		return
	}
	text, _ := unbullet(l.content())
	if m := tableField().FindStringSubmatch(text); m != nil && among(squash(m[1]), "paths needs dependson") {
		d.fail(l.number, `a field cannot be in a table; write it on a line of its own, as "%s: ..."`, fieldName(m[1]))
	}
	if around.last.number > 0 {
		return
	}
	if m := equalsField().FindStringSubmatch(text); m != nil && fieldName(m[1]) != "" {
		d.fail(l.number, `a field takes a colon; write "%s:" in place of "%s"`, m[1], m[0])
	} else if m := fieldMark().FindStringSubmatch(text); m != nil && fieldName(m[2]) == "" {
		if meant := misspelt(squash(m[2]), "paths needs locks kind check cuttable depends-on requirements status"); meant != "" {
			d.fail(l.number, "%q is not a field; write %q, or reword the line if it is part of the spec", m[2], meant)
		}
	}
}

// reportSubtaskField reports a field that was written for a task within this one.
func (d *draft) reportSubtaskField(f field, around surroundings) {
	parent := around.heading
	if around.item.number > 0 && f.indent > around.item.indent() {
		parent = around.item
	}
	if parent.number > 0 && d.line > 0 {
		d.fail(f.line, `the field %q is under line %d, which is part of the spec of %s, as tasks do not nest; make that line a task of its own with "## ID: title", or move the field up`,
			f.label, parent.number, d.ID)
	}
}

// reportNestedTask reports a subheading such as "### cart-2: ..." within the task cart-1.
func (d *draft) reportNestedTask(l line) {
	h, ok := headingOf(l)
	if !ok || d.line == 0 {
		return
	}
	series := func(id string) string { return strings.TrimRight(id, "0123456789") }
	if id := splitTitle(h.text).ID; hasDigit(id) && strings.EqualFold(series(id), series(d.ID)) && !isNumber(id) {
		d.fail(l.number, "%s would be part of the spec of %s, as tasks do not nest; give both headings the same level", id, d.ID)
	}
}

// dedent removes the indent that lines share. A line that has none continues the one above, and does not count.
func dedent(lines []line) []line {
	first := slices.IndexFunc(lines, func(l line) bool { return !l.blank() })
	if first < 0 {
		return nil
	}
	lines = slices.Clone(lines[first:])
	shared := lines[0].indent()
	for _, l := range lines {
		if !l.blank() && l.indent() > 0 {
			shared = min(shared, l.indent())
		}
	}
	for i, l := range lines {
		_, lines[i].text = skipIndent(l.text, shared)
	}
	return lines
}

// specText drops the rule that often parts tasks, and the marks of a spec that is one block quote.
func specText(spec []line) string {
	for len(spec) > 0 && (spec[len(spec)-1].blank() || spec[len(spec)-1].rule()) {
		spec = spec[:len(spec)-1]
	}
	spec = dedent(spec)
	quoted := !slices.ContainsFunc(spec, func(l line) bool { return !strings.HasPrefix(l.text, ">") })
	texts := make([]string, len(spec))
	for i, l := range spec {
		texts[i] = l.text
		if quoted {
			texts[i] = strings.TrimPrefix(l.text[1:], " ")
		}
	}
	return strings.Join(texts, "\n")
}
