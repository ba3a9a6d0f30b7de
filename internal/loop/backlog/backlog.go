// Package backlog turns what people write into tasks: tenon's own backlog, the task files of other tools, a GitHub
// issue, or SRD requirement files. Reader chooses the format, and each other tool has a file of its name here. Their readers
// make either a checklist of steps or a tracker of cards, and those make the tasks.
//
// Each reader reports all that it cannot read at once, as lines of "file:line: cause; fix". docs/reference/backlog.md
// describes the formats.
package backlog

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/taskcheck"
	"github.com/tenon/tenon/internal/files/textfile"
)

const (
	maxBacklogBytes = 4 << 20
	issuePrefix     = "issue-"
)

// Check normalises tasks in place and reports all that is wrong with them. It is taskcheck.Check, which
// packages that do no I/O import directly.
func Check(tasks []event.Task) error { return taskcheck.Check(tasks) }

// parseOwn reads a backlog in tenon's own format.
func parseOwn(name, text string) ([]event.Task, error) {
	src := source{name, &faults{}}
	drafts := readDrafts(src, text)
	if len(drafts) == 0 {
		src.fail(0, `there are no tasks; start each with a line like "## cart-1: Title" or "- [ ] Title", outside any code fence or comment`)
		return nil, src.err()
	}
	tasks := make([]event.Task, len(drafts))
	for i, d := range drafts {
		tasks[i] = d.Task
	}
	resolveIssueNeeds(tasks)
	for _, p := range taskcheck.All(tasks) {
		line := 0
		if p.Task >= 0 {
			line = drafts[p.Task].lineOf(p)
		}
		src.fail(line, "%s", p.Text)
	}
	if err := src.err(); err != nil {
		return nil, err
	}
	return tasks, nil
}

// resolveIssueNeeds lets "#12" name the task from that issue, or else the one whose id is 12.
func resolveIssueNeeds(tasks []event.Task) {
	meant := map[string]string{}
	for _, t := range tasks {
		meant[issuePrefix+t.ID] = t.ID
	}
	for _, t := range slices.Backward(tasks) {
		if t.Issue > 0 {
			meant[issuePrefix+strconv.Itoa(t.Issue)] = t.ID
		}
	}
	for _, t := range tasks {
		meant[strings.ToLower(t.ID)] = t.ID
	}
	for _, t := range tasks {
		for i, need := range t.Needs {
			if number, ok := strings.CutPrefix(need, issuePrefix); ok && isNumber(number) && meant[need] != "" {
				t.Needs[i] = meant[need]
			}
		}
	}
}

// FromIssue makes the task "issue-N" from a GitHub issue, whose body may have a backlog's fields, though a check is dropped. It cannot tell
// whether the issues that it needs exist: drop those that are closed, then Check the whole list.
func FromIssue(number int, title, body string) (event.Task, error) {
	src := source{fmt.Sprintf("issue #%d", number), &faults{}}
	if number < 1 {
		return event.Task{}, fmt.Errorf("%s: the number of an issue is above 0", src.name)
	}
	body, err := textfile.ReadFrom(strings.NewReader(body), src.name, maxBacklogBytes)
	if err != nil {
		return event.Task{}, err
	}
	d := newDraft(src, 0, event.Task{ID: issuePrefix + strconv.Itoa(number), Title: title})
	// A fence that is left open hides no other task here, so it is no fault.
	d.readBody(scan(source{faults: &faults{}}, body))
	d.Issue = number
	d.Checks = nil // whoever can write an issue could otherwise choose how it is judged
	for i, need := range d.Needs {
		if isNumber(need) {
			d.Needs[i] = issuePrefix + need
		}
	}
	for _, p := range taskcheck.One(&d.Task) {
		src.fail(d.lineOf(p), "%s", p.Text)
	}
	if err := src.err(); err != nil {
		return event.Task{}, err
	}
	return d.Task, nil
}
