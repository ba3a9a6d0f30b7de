package backlog

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/files/textfile"
)

const defaultTag = "master"

// loose is a JSON value as text. Ids are numbers or strings, and models write lists where the tools expect a string.
type loose string

func (l *loose) UnmarshalJSON(data []byte) error {
	var text string
	var lines []string
	switch {
	case json.Unmarshal(data, &text) == nil:
	case json.Unmarshal(data, &lines) == nil:
		text = strings.Join(lines, "\n")
	default:
		text = string(data)
	}
	*l = loose(strings.TrimSpace(text))
	return nil
}

// failJSON records why a JSON text cannot be read. The text starts on the given line of its file.
func (s source) failJSON(line int, text string, err error) {
	lineAt := func(offset int64) int { return line + strings.Count(text[:min(int(offset), len(text))], "\n") }
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		s.fail(lineAt(wrong.Offset), "%s cannot be a JSON %s; correct it", cmp.Or(wrong.Field, "this"), wrong.Value)
		return
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line = lineAt(syntax.Offset)
	}
	s.fail(line, "this is not valid JSON: %.200v; correct it", err)
}

type taskmasterTask struct {
	ID, Title, Description, Details, TestStrategy, AcceptanceCriteria, Status, Priority loose

	Dependencies []loose
	Subtasks     []taskmasterTask
}

// readTaskmaster reads one tag of a tasks.json. A task and its subtasks are one card.
func readTaskmaster(src source, path, text string) *Backlog {
	b := &Backlog{Format: "Taskmaster"}
	tags := taskmasterTags(src, text)
	all := slices.Sorted(maps.Keys(tags))
	if len(all) == 0 {
		return b
	}
	tag := currentTag(path)
	if _, ok := tags[tag]; !ok && len(all) == 1 {
		tag = all[0]
	} else if !ok {
		src.fail(0, `it has no tag %.80q; choose one of %.200s with "task-master use-tag"`, tag, strings.Join(all, ", "))
	}
	if len(all) > 1 {
		b.note(`only the current tag %q is read, of %.200s; choose another with "task-master use-tag"`, tag, strings.Join(all, ", "))
	}
	prefix := "task"
	if tag != defaultTag {
		prefix = slug(tag)
	}
	finishedSubtasks := map[loose]bool{}
	for _, t := range tags[tag] {
		for _, sub := range t.Subtasks {
			finishedSubtasks[t.ID+"."+sub.ID] = sub.state() == finished
		}
	}
	var cards []*card
	for i, t := range tags[tag] {
		if t.ID == "" {
			src.fail(0, `task number %d has no "id"; give it one`, i+1)
		}
		cards = append(cards, t.card(prefix, finishedSubtasks))
	}
	b.addCards(cards)
	return b
}

// taskmasterTags reads both layouts: the tasks at the top, or under the name of each tag.
func taskmasterTags(src source, text string) map[string][]taskmasterTask {
	var top map[string]json.RawMessage
	if err := json.Unmarshal([]byte(text), &top); err != nil {
		src.failJSON(1, text, err)
		return nil
	}
	if top[defaultTag] == nil && bytes.HasPrefix(top["tasks"], []byte("[")) {
		top[defaultTag] = top["tasks"]
	}
	tags := map[string][]taskmasterTask{}
	for name, raw := range top {
		var tag struct{ Tasks json.RawMessage }
		if json.Unmarshal(raw, &tag) != nil && name == defaultTag {
			tag.Tasks = raw
		}
		if tag.Tasks == nil {
			continue
		}
		var tasks []taskmasterTask
		if err := json.Unmarshal(tag.Tasks, &tasks); err != nil {
			before, _, _ := strings.Cut(text, string(tag.Tasks))
			src.failJSON(1+strings.Count(before, "\n"), string(tag.Tasks), err)
		}
		tags[name] = tasks
	}
	if len(tags) == 0 {
		src.fail(0, `there are no tasks; Taskmaster lists them under "tasks", and beads has one issue on each line`)
	}
	return tags
}

// currentTag finds the tag that Taskmaster itself would work on. Like it, it passes over a file that cannot be read.
func currentTag(path string) string {
	var settings struct {
		CurrentTag string
		Global     struct{ DefaultTag string }
	}
	for _, file := range []string{"state.json", "config.json"} {
		if text, err := textfile.Read(filepath.Join(path, "..", "..", file), maxYAMLBytes); err == nil && path != "" {
			_ = json.Unmarshal([]byte(text), &settings)
		}
	}
	return cmp.Or(settings.CurrentTag, settings.Global.DefaultTag, defaultTag)
}

func (t taskmasterTask) state() state {
	var c card
	c.setStatus(string(t.Status))
	return c.state
}

func (t taskmasterTask) text() string {
	more := sections("Details", string(t.Details), "Acceptance criteria", string(t.AcceptanceCriteria), "Test strategy", string(t.TestStrategy))
	return strings.TrimSpace(string(t.Description) + "\n\n" + more)
}

func (t taskmasterTask) card(prefix string, finishedSubtasks map[loose]bool) *card {
	c := &card{key: string(t.ID), id: prefix + "-" + string(t.ID), title: string(t.Title), spec: t.text(), rank: rankOf(string(t.Priority))}
	c.setStatus(string(t.Status))
	needs := slices.Clone(t.Dependencies)
	left := finished
	for _, sub := range t.Subtasks {
		left = max(left, sub.state())
		if sub.state() != open {
			c.spec += fmt.Sprintf("\n\n## Subtask %s.%s is %s, and no part of this work: %s", t.ID, sub.ID, sub.Status, sub.Title)
			continue
		}
		c.spec += fmt.Sprintf("\n\n## Subtask %s.%s: %s\n\n%s", t.ID, sub.ID, sub.Title, sub.text())
		// A subtask's bare number is that of a sibling.
		needs = append(needs, slices.DeleteFunc(slices.Clone(sub.Dependencies), func(id loose) bool { return !strings.Contains(string(id), ".") })...)
	}
	if len(t.Subtasks) > 0 && left != open {
		c.putAside("no subtask is left to do")
	}
	for _, need := range needs {
		if task, _, _ := strings.Cut(string(need), "."); task != "" && !finishedSubtasks[need] {
			c.needs = append(c.needs, task)
		}
	}
	return c
}
