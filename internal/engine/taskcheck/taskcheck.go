// Package taskcheck puts tasks into their normal form and says what is wrong with them, whether a person or a
// planner wrote them. It does no I/O and has no parser, so that the engine can import it.
package taskcheck

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/files/textfile/plaintext"
)

// The limits on a list of tasks.
const (
	MaxTasks     = 1000
	MaxSpecBytes = 256 << 10
	// MaxNameBytes leaves space in a file name for what git and tenon add to an id or a lock.
	MaxNameBytes = 100
)

// Problem is one fault, with what a parser needs to find its line.
type Problem struct {
	// Task is an index, or -1 for the list as a whole.
	Task int
	// Field is the JSON name of the field at fault, and Value the entry in it, as it was given.
	Field, Value string
	Text         string
}

// Check normalises tasks in place. Its error has a line for each problem.
func Check(tasks []event.Task) error {
	var errs []error
	for _, p := range All(tasks) {
		errs = append(errs, errors.New(p.Text))
	}
	return errors.Join(errs...)
}

// All is Check with the problems kept apart.
func All(tasks []event.Task) []Problem {
	switch {
	case len(tasks) == 0:
		return []Problem{{Task: -1, Text: "there are no tasks; give at least one"}}
	case len(tasks) > MaxTasks:
		return []Problem{{Task: -1, Text: fmt.Sprintf("there are %d tasks, and the limit is %d; split them up", len(tasks), MaxTasks)}}
	}
	checkers := make([]checker, len(tasks))
	for i := range tasks {
		checkers[i] = checker{task: &tasks[i], index: i}
		checkers[i].fields()
	}
	link(checkers)
	var problems []Problem
	for _, c := range checkers {
		problems = append(problems, c.problems...)
	}
	return problems
}

// One normalises and checks a task whose list is not known yet, so it may need any task but itself.
func One(task *event.Task) []Problem {
	c := checker{task: task}
	c.fields()
	return c.problems
}

type checker struct {
	task     *event.Task
	index    int
	problems []Problem
}

func (c *checker) fail(field, value, format string, args ...any) {
	name := c.task.ID
	if NameFault(name) != "" {
		name = fmt.Sprintf("number %d", c.index+1)
	}
	text := fmt.Sprintf("task %s: %s", name, fmt.Sprintf(format, args...))
	c.problems = append(c.problems, Problem{Task: c.index, Field: field, Value: value, Text: text})
}

func (c *checker) fields() {
	t := c.task
	t.ID = strings.TrimSpace(t.ID)
	if fault := NameFault(t.ID); fault != "" {
		c.fail("id", t.ID, "the id %.120q %s; it names a branch and a folder, so write one like cart-1", t.ID, fault)
	}
	t.Title = strings.Join(strings.Fields(printable(t.Title)), " ")
	if t.Title == "" {
		c.fail("title", "", "the title is empty; say in one line what it does")
	}
	t.Spec = trimLines(printable(t.Spec))
	t.Background = trimLines(printable(t.Background))
	if len(t.Spec) > MaxSpecBytes {
		c.fail("spec", "", "the spec is over the limit of %d KiB; shorten it, or name a file that has the rest", MaxSpecBytes>>10)
	}
	t.Kind = event.TaskKind(strings.ToLower(strings.TrimSpace(string(t.Kind))))
	if t.Kind != "" && !slices.Contains(event.TaskKinds(), t.Kind) {
		c.fail("kind", "", "%.120q is not a kind; use code, refactor, docs or tutorial", t.Kind)
	}
	if t.Issue < 0 {
		c.fail("issue", "", "%d is not the number of an issue; give one above 0, or none", t.Issue)
	}
	t.Paths = c.list("paths", t.Paths, cleanPath)
	if slices.Contains(t.Paths, ".") {
		t.Paths = []string{"."}
	}
	t.Needs = c.list("needs", t.Needs, c.cleanNeed)
	t.Locks = c.list("locks", t.Locks, cleanLock)
	t.Checks = c.list("checks", t.Checks, cleanCommand)
	t.Requirements = c.list("requirements", t.Requirements, cleanRequirement)
}

// list cleans each entry and drops repeats. A faulty entry stays, so that checking again gives the same answer.
func (c *checker) list(field string, entries []string, clean func(string) (string, error)) []string {
	var out []string
	for _, entry := range entries {
		cleaned, err := clean(strings.TrimSpace(entry))
		if err != nil {
			c.fail(field, entry, "%v", err)
			cleaned = entry
		}
		out = append(out, cleaned)
	}
	return unique(out)
}

func (c *checker) cleanNeed(id string) (string, error) {
	if fold(id) == fold(c.task.ID) {
		return "", errors.New("it needs itself; take its own id out of its needs")
	}
	if fault := NameFault(id); fault != "" {
		return "", fmt.Errorf("it needs %.120q, which %s; list only the ids of other tasks", id, fault)
	}
	return id, nil
}

func cleanLock(name string) (string, error) {
	// In lower case it is one lock whether or not the file system tells cases apart.
	name = strings.ToLower(name)
	if fault := NameFault(name); fault != "" {
		return "", fmt.Errorf("the lock %.120q %s; it names a file, so write one like test-db", name, fault)
	}
	return name, nil
}

func cleanCommand(command string) (string, error) {
	switch {
	case command == "":
		return "", errors.New("a check is empty; give a command or remove it")
	case strings.Contains(command, "\n") || printable(command) != command:
		return "", fmt.Errorf("the check %.120q is not one line of text; give each command a check of its own", command)
	}
	return command, plaintext.CheckCommand(command)
}

func cleanRequirement(name string) (string, error) {
	if name == "" || strings.ContainsFunc(name, foreignToName) {
		return "", fmt.Errorf("%.120q does not name a requirement; write the SRD's id and the item's, like srd002-slug-R1.1", name)
	}
	return name, nil
}

func unique(entries []string) []string {
	seen := make(map[string]bool, len(entries))
	return slices.DeleteFunc(entries, func(entry string) bool {
		repeated := seen[entry]
		seen[entry] = true
		return repeated
	})
}

// printable gives valid UTF-8 with no zero-width spaces, whose only control characters are "\n" and tabs.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\r':
			return '\n'
		case r != '\n' && r != '\t' && unicode.IsControl(r), r == '\uFEFF', r == '\u200B':
			return -1
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

// trimLines removes the blank lines around text, and keeps the indent of its first line.
func trimLines(text string) string {
	text = strings.TrimRightFunc(text, unicode.IsSpace)
	lead := len(text) - len(strings.TrimLeftFunc(text, unicode.IsSpace))
	return text[strings.LastIndexByte(text[:lead], '\n')+1:]
}
