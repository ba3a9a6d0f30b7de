package backlog

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tenon/tenon/event"
)

// field is a line such as "paths: cart/", with the lines that continue it.
type field struct {
	// name is the one that fieldName gives, and label the one that was written.
	name, label  string
	line, indent int
	bullet       bool
	heading      bool
	values       []line
	// dangling is set when it has no value, yet text follows that may have been meant as one.
	dangling bool
}

var (
	fieldMark     = pattern("^([*_`]*)(\\pL[\\pL\\pZ_()-]{2,23}?)([*_`]*)\\s*[:：](.*)$")
	colonlessNeed = pattern(`(?i)^(depends on|blocked by|needs)\s+((?:(?:#\d+|` + ticket + `)(?:,|\s|and)*)+)\.?$`)
	issueNumber   = pattern(`(?i)^\[?(?:#|gh-|issue-|<?https?://[^ ]+/issues/)?(\d{1,18})(?:[>/]|\]\([^ ]*\))?$`)
	quotedName    = pattern(`(?:^|, )"[^ "]+"(?:,|$)`)
	nodeName      = pattern(`\pL[\pL\d_]*-[\pL\d_.-]*\pL\d+\.\d`)
)

// fieldName gives the field that a label stands for, or "".
func fieldName(label string) string {
	switch key := squash(label); key {
	case "paths", "path", "files", "ownedpaths", "owns":
		return "paths"
	case "needs", "need", "dependson", "depends", "dependencies", "dependency", "deps", "blockedby", "requires":
		return "needs"
	case "locks", "lock":
		return "locks"
	case "checks", "check", "gates", "gate":
		return "checks"
	case "requirements", "requirement":
		return "requirements"
	case "kind", "kinds":
		return "kind"
	case "issue", "issues":
		return "issue"
	case "type", "cuttable", "done", "status":
		return key
	}
	return ""
}

func fieldOf(l line) (field, bool) {
	if l.literal || l.blank() {
		return field{}, false
	}
	text, bullet := unbullet(l.content())
	f := field{line: l.number, indent: l.indent(), bullet: bullet}
	var value string
	if m := fieldMark().FindStringSubmatch(text); m != nil {
		f.label = strings.TrimSpace(m[2])
		value = m[4]
		if opening := m[1]; m[3] == "" && opening != "" {
			// The emphasis closes after the colon, or at the end of the line.
			value = strings.TrimPrefix(m[4], opening)
			if value == m[4] {
				value = strings.TrimSuffix(value, opening)
			}
		}
	} else if m := colonlessNeed().FindStringSubmatch(text); m != nil {
		f.label = m[1]
		value = m[2]
	}
	// A backslash after a space is Markdown's line break.
	value = strings.TrimFunc(strings.TrimSuffix(value, ` \`), isBlank)
	if value != "" {
		f.values = []line{{number: l.number, text: value}}
	}
	f.name = fieldName(f.label)
	return f, f.name != ""
}

// headingField reads a field in the way that GitHub's issue forms write one: a heading, with the value below it.
func headingField(l line) (field, bool) {
	h, ok := headingOf(l)
	if !ok || !among(squash(h.text), "paths ownedpaths needs dependson blockedby lock locks kind") {
		return field{}, false
	}
	return field{name: fieldName(h.text), label: h.text, line: l.number, heading: true}, true
}

// isTaskOnly reports whether the field can only be meant for a task, unlike a document's own "Status: draft".
func (f field) isTaskOnly() bool {
	hasTaskLabel := among(squash(f.label), "paths path needs dependson lock locks kind check cuttable")
	return f.label == "paths" || (hasTaskLabel && len(f.values) > 0)
}

// gather adds the values on the lines below body[at], and returns the index after the last.
func (f *field) gather(body []line, at int) int {
	end := at + 1
	listed := len(f.values) == 0
	for listed && end < len(body) && body[end].blank() {
		end++
	}
	adjacent := end == at+1
	for ; end < len(body) && f.continues(body[end], listed, adjacent); end++ {
		text, _ := unbullet(body[end].content())
		f.values = append(f.values, line{number: body[end].number, text: text})
	}
	if len(f.values) > 0 {
		return end
	}
	if end < len(body) {
		_, isField := fieldOf(body[end])
		_, isHeading := headingOf(body[end])
		_, isFence := fenceOf(body[end].text)
		f.dangling = isFence || adjacent && !isField && !isHeading
	}
	return at + 1
}

// continues reports whether a line carries more values of the field. With listed, the field's own line had none. With
// adjacent, no blank line follows that one.
func (f *field) continues(l line, listed, adjacent bool) bool {
	_, isField := fieldOf(l)
	_, isHeading := headingOf(l)
	_, isItem := itemOf(l)
	startsOther := isField || isHeading || (isItem && f.name != "needs")
	if l.literal || l.blank() || l.rule() || startsOther {
		return false
	}
	if !listed {
		return f.name != "checks" && strings.HasSuffix(f.values[len(f.values)-1].text, ",")
	}
	_, bullet := unbullet(l.content())
	startsList := bullet && !f.bullet
	isNested := l.indent() > f.indent && (bullet || adjacent)
	return f.heading || startsList || isNested
}

// prose reports whether a label that is also an everyday word is used as one, as in "Issue: the total is wrong".
func (f field) prose() bool {
	text := f.text()
	switch f.name {
	case "type":
		return !slices.Contains(event.TaskKinds(), kindOf(text))
	case "issue":
		isValue := issueNumber().MatchString(plain(text)) || isNone(text) || strings.HasPrefix(text, "#")
		mayBeMistyped := hasDigit(text) && len(strings.Fields(text)) <= 2
		return !isValue && !mayBeMistyped
	case "requirements":
		entries, _, err := splitList(text, false)
		named := err == nil && len(entries) > 0 && !slices.ContainsFunc(entries, func(e string) bool { return !hasDigit(e) && !strings.Contains(e, "-") })
		return !named && !isNone(text) && !nodeName().MatchString(text) && !quotedName().MatchString(text)
	}
	return false
}

func (f field) text() string {
	var texts []string
	for _, v := range f.values {
		texts = append(texts, v.text)
	}
	return strings.Join(texts, ", ")
}

// set stores a field in the task. It reports whether the field has a remark, which the spec should keep.
func (d *draft) set(f field) (remark bool) {
	if f.dangling {
		d.fail(f.line, `the field %q has no value; give it on the same line or as a list below, or write "none"`, f.label)
	}
	for _, v := range f.values {
		if isNone(v.text) && (f.name != "checks" || v.text[0] != '`') {
			continue
		}
		noted, err := d.setValue(f.name, v)
		if err != nil {
			d.fail(v.number, "cannot read the field %q: %v", f.label, err)
		}
		remark = remark || noted
	}
	return remark
}

func (d *draft) setValue(name string, v line) (remark bool, err error) {
	var entries []string
	switch name {
	case "paths":
		entries, remark, err = splitList(v.text, true)
		d.Paths = append(d.Paths, entries...)
	case "needs":
		if i, ok := itemOf(v); ok {
			v.text = i.text
		}
		entries, remark, err = splitList(v.text, false)
		for i := range entries {
			entries[i] = bareID(entries[i])
		}
		d.Needs = append(d.Needs, entries...)
	case "locks":
		entries, remark, err = splitList(v.text, false)
		d.Locks = append(d.Locks, entries...)
	case "requirements":
		entries, remark, err = splitList(v.text, false)
		d.Requirements = append(d.Requirements, entries...)
	case "checks":
		entries, err = splitCommands(v.text)
		d.Checks = append(d.Checks, entries...)
	default:
		err = d.setSingle(name, v.text)
	}
	for _, value := range append(entries, "") {
		d.lines[entry{name, value}] = v.number
	}
	return remark, err
}

func (d *draft) setSingle(name, text string) error {
	var err error
	switch name {
	case "kind", "type":
		d.Kind = kindOf(text)
		return d.setOnce("kind", string(d.Kind))
	case "issue":
		m := issueNumber().FindStringSubmatch(plain(text))
		if m == nil {
			return fmt.Errorf("%.80q is not one issue; write its number, like #12", text)
		}
		if d.Issue, err = strconv.Atoi(m[1]); err != nil {
			return err
		}
		return d.setOnce(name, m[1])
	case "cuttable":
		if d.Cuttable, err = yesOrNo(text); err != nil {
			return err
		}
		return d.setOnce(name, strconv.FormatBool(d.Cuttable))
	}
	if d.Done, err = isDone(text); err != nil {
		return err
	}
	return d.setOnce("done", strconv.FormatBool(d.Done))
}

// setOnce records the value of a field that can have only one. It fails if the task has another already.
func (d *draft) setOnce(name, value string) error {
	if earlier, ok := d.singleValues[name]; ok && earlier != value {
		return fmt.Errorf("the task already has %s: %s; keep one of the two", name, earlier)
	}
	d.singleValues[name] = value
	return nil
}
