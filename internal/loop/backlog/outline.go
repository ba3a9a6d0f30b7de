package backlog

import (
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
)

// verbs start the titles of tasks, and not those of notes.
const verbs = "add allow build change create delete document fix handle implement improve make move refactor reject remove rename replace show support update upgrade write"

// noteWords are the words that mark a heading with no id as notes, or as a group that happens to be empty.
const noteWords = `about appendix architecture archive assumptions background backlog blocked completed context conventions
	decisions done faq future glossary goals guidelines how icebox ideas intro introduction later legend links milestone next notes
	overview phase priority progress questions references release resources risks rules scope sprint summary tasks this todo why work`

// outline finds the tasks among a backlog's lines, and reports the lines that look like one and are not.
type outline struct {
	source
	lines  []line
	drafts []*draft
	// groups are the headings with no id that the reader is under, outermost first.
	groups []group
	// doubtful are the groups that held no task, and may have been meant as one.
	doubtful []group
	// sections has the levels of the headings that were tasks.
	sections [7]bool
	// bullet is the indent of the plain list item that the reader is in, or -1.
	bullet int
}

type group struct {
	heading
	line, tasksBefore int
	hasText           bool
}

// startsWithVerb reports whether the heading starts with a verb, as the title of a task does.
func (g group) startsWithVerb() bool {
	w := words(g.text)
	return len(w) > 1 && among(w[0], verbs)
}

// isForNotes reports whether a heading with no task under it is plainly one for notes.
func (g group) isForNotes() bool {
	w := words(g.text)
	switch {
	case len(w) == 0 || squash(g.text) == "todo" || len(w) == 1 && !g.hasText:
		return true
	case g.startsWithVerb():
		return false
	}
	return among(w[0], noteWords) || among(w[len(w)-1], noteWords)
}

func readDrafts(src source, text string) []*draft {
	o := outline{source: src, lines: underlinedToHashes(scan(src, text)), bullet: -1}
	for at := 0; at < len(o.lines); {
		if h, ok := headingOf(o.lines[at]); ok {
			at = o.heading(at, h)
		} else if i, ok := itemOf(o.lines[at]); ok {
			at = o.item(at, i)
		} else {
			o.checkLineOutsideTask(at)
			at++
		}
	}
	o.leaveGroups(1)
	for _, g := range o.doubtful {
		readsAsTask := g.level == 2 && (g.startsWithVerb() || strings.ContainsAny(g.text, ":："))
		if o.sections[g.level] || readsAsTask {
			o.fail(g.line, `the heading %.80q has no id and no task under it; for a task write "## ID: title" with an id of one word, and for notes start it with one #`, g.text)
		}
	}
	restoreTopics(o.drafts)
	return o.drafts
}

// restoreTopics gives an item such as "CI: also test on ARM" its first word back, unless a task needs it by that word.
func restoreTopics(drafts []*draft) {
	needed := map[string]bool{}
	for _, d := range drafts {
		for _, id := range d.Needs {
			needed[strings.ToLower(id)] = true
		}
	}
	for _, d := range drafts {
		if d.wholeTitle != "" && !needed[strings.ToLower(d.ID)] {
			d.Title = d.wholeTitle
			d.ID = slug(d.Title)
		}
	}
}

// underlinedToHashes rewrites headings that are underlined with = or -.
func underlinedToHashes(lines []line) []line {
	for i := 1; i < len(lines); i++ {
		above := lines[i-1]
		mark := lines[i].content()
		isUnderline := len(mark) >= 3 && (strings.Trim(mark, "=") == "" || strings.Trim(mark, "-") == "")
		if lines[i].literal || !isUnderline {
			continue
		}
		standsAlone := i == 1 || lines[i-2].blank()
		if !standsAlone || !mayBeTitle(above) {
			continue
		}
		lines[i-1].text = "## " + above.content()
		lines[i].text = ""
		if mark[0] == '=' {
			lines[i-1].text = "# " + above.content()
		}
	}
	return lines
}

// heading reads the task or the group that starts at a heading, and returns the index of the next line to read.
func (o *outline) heading(at int, h heading) int {
	o.leaveGroups(h.level)
	o.bullet = -1
	number := o.lines[at].number
	task := splitTitle(h.text)
	end := at + 1
	if !namesTask(h.level, task) {
		o.enterGroup(number, h)
		return end
	}
	for ; end < len(o.lines); end++ {
		if next, ok := headingOf(o.lines[end]); ok && next.level <= h.level {
			break
		}
	}
	o.sections[h.level] = true
	o.add(number, h.text, task, o.lines[at+1:end])
	return end
}

func namesTask(level int, task event.Task) bool {
	if task.ID == "" || task.Title == "" && !hasDigit(task.ID) {
		return false
	}
	return level == 2 || level > 2 && (hasDigit(task.ID) || strings.Contains(task.ID, "-"))
}

func (o *outline) enterGroup(number int, h heading) {
	w := words(h.text)
	numbered := len(w) > 2 && among(w[0], "task story ticket issue") && hasDigit(h.text) && strings.ContainsAny(h.text, ":：")
	ticketed := ticketID().MatchString(h.text) || h.level > 1 && ticketFirst().MatchString(h.text)
	if numbered || ticketed && !among(w[0], noteWords) {
		o.fail(number, `the heading %.80q looks like a task; write it as "## ID: title", with an id of one word`, h.text)
		return
	}
	o.groups = append(o.groups, group{heading: h, line: number, tasksBefore: len(o.drafts)})
}

func (o *outline) leaveGroups(level int) {
	for len(o.groups) > 0 && o.groups[len(o.groups)-1].level >= level {
		g := o.groups[len(o.groups)-1]
		o.groups = o.groups[:len(o.groups)-1]
		if g.tasksBefore == len(o.drafts) && !g.isForNotes() {
			o.doubtful = append(o.doubtful, g)
		}
	}
}

// item reads the task that starts at a checkbox, and returns the index of the next line to read.
func (o *outline) item(at int, i item) int {
	l := o.lines[at]
	if o.bullet >= 0 && l.indent() > o.bullet+1 {
		o.fail(l.number, "this item is inside a list item that has no checkbox; move it to the top level, or give the outer item a checkbox")
	} else {
		o.bullet = -1
	}
	if i.mark != "" && !i.ticked() {
		o.fail(l.number, "[%s] is not a checkbox; write [ ] for a task to do and [x] for one that is done", i.mark)
	}
	end := at + 1
	for end < len(o.lines) && o.inItem(end, l.indent()) {
		end++
	}
	o.add(l.number, i.text, itemTask(i), o.lines[at+1:end])
	if d := o.drafts[len(o.drafts)-1]; d.ID == splitTitle(i.text).ID && isTopic(d.ID) {
		d.wholeTitle = wholeTitle(i).Title
	}
	return end
}

func (o *outline) inItem(at, indent int) bool {
	l, above := o.lines[at], o.lines[at-1]
	if l.blank() || l.indent() > indent+1 {
		return true
	}
	if l.literal {
		return above.literal || !above.blank() || l.indent() > indent
	}
	_, isHeading := headingOf(l)
	_, isItem := itemOf(l)
	_, isBullet := unbullet(l.content())
	_, isField := fieldOf(l)
	if isHeading || isItem || l.rule() {
		return false
	}
	return l.indent() > indent || !above.blank() && (isField || !isBullet)
}

func (o *outline) add(number int, title string, task event.Task, body []line) {
	if m := titleField().FindStringSubmatch(title); m != nil {
		o.fail(number, `the title has the field %q in it; put each field on a line of its own below, or write \: if this is not one`, m[1])
	}
	d := newDraft(o.source, number, task)
	d.readBody(body)
	if !d.Done && lastTick().MatchString(title) {
		o.fail(number, `the title ends in a tick, which may mean that the task is done; if it is, add "done: yes", and if not, remove the tick or put \ before it`)
	}
	for _, g := range o.groups {
		if !d.Done && among(squash(g.text), "done completed finished") {
			o.fail(number, `this task is under the heading %q but is not marked as done; tick it, add "done: yes", or move it`, g.text)
		}
	}
	o.drafts = append(o.drafts, d)
}

// checkLineOutsideTask reports a line outside any task that looks like a task or a field.
func (o *outline) checkLineOutsideTask(at int) {
	l := o.lines[at]
	if l.literal || l.blank() || l.rule() {
		return
	}
	if len(o.groups) > 0 {
		o.groups[len(o.groups)-1].hasText = true
	}
	text, isBullet := unbullet(l.content())
	if o.bullet < 0 || l.indent() <= o.bullet {
		o.bullet = -1
		if isBullet {
			o.bullet = l.indent()
		}
	}
	if f, ok := fieldOf(l); ok && f.isTaskOnly() {
		o.fail(l.number, `the field %q belongs to no task; put it under a heading like "## cart-1: Title", or indent it under a "- [ ]" item`, f.label)
		// That says all that there is to say about a heading with no id.
		o.groups = o.groups[:max(len(o.groups)-1, 0)]
	} else if ticketID().MatchString(text) || isBullet && o.besideItem(at) {
		o.fail(l.number, `%.80q looks like a task; start it with "- [ ]" or "##", or with ">" if it is a note`, text)
	}
}

func (o *outline) besideItem(at int) bool {
	return slices.ContainsFunc(o.lines[max(at-1, 0):min(at+2, len(o.lines))], func(l line) bool {
		_, isItem := itemOf(l)
		return isItem && l.indent() == o.lines[at].indent()
	})
}

// mayBeTitle reports whether a line is plain text at the margin, and no sentence.
func mayBeTitle(l line) bool {
	if l.literal || l.blank() || l.rule() || l.indent() > 1 {
		return false
	}
	_, isField := fieldOf(l)
	_, isBullet := unbullet(l.content())
	return !isField && !isBullet && !strings.HasPrefix(l.content(), "#") && !strings.HasSuffix(l.content(), ".")
}
