package backlog

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/taskcheck"
)

// Format writes a backlog. For tasks that pass Check, Parse reads it back to the tasks as Check leaves them.
// A title or a spec that would be read as something else is escaped or quoted, and the others stay as they are.
// A background becomes part of its spec.
func Format(tasks []event.Task) string {
	var sections []string
	for _, t := range tasks {
		t.Spec = t.Brief()
		// Faults are for Parse to report, with their lines, once the person has the file to edit.
		taskcheck.One(&t)
		sections = append(sections, formatTask(t))
	}
	return strings.Join(sections, "\n")
}

func formatTask(t event.Task) string {
	text := fmt.Sprintf("## %s: %s\n", t.ID, t.Title)
	// The line added would close a comment that the title opens, as a field's value might.
	if back, ok := readBack(text + "-->\n"); !ok || back.Title != t.Title || back.Done || back.Cuttable {
		text = fmt.Sprintf("## %s: %s\n", t.ID, escape(t.Title))
	}
	text += formatFields(t)
	if t.Spec == "" {
		return text
	}
	whole := text + "\n" + t.Spec + "\n"
	if back, ok := readBack(whole); ok && back.Spec == t.Spec && formatFields(back) == formatFields(t) {
		return whole
	}
	return text + "\n" + quote(t.Spec)
}

// readBack parses a section with another after it, which shows whether it leaves a fence or a comment open.
func readBack(section string) (event.Task, bool) {
	src := source{faults: &faults{}}
	drafts := readDrafts(src, section+"\n## next: task\n")
	if len(drafts) != 2 || len(src.list) > 0 {
		return event.Task{}, false
	}
	return drafts[0].Task, true
}

func formatFields(t event.Task) string {
	var out strings.Builder
	write := func(name, value string) {
		if value != "" {
			fmt.Fprintf(&out, "%s: %s\n", name, value)
		}
	}
	write("paths", formatList("paths", t.Paths))
	write("needs", formatList("needs", t.Needs))
	write("lock", formatList("locks", t.Locks))
	write("kind", string(t.Kind))
	for _, command := range t.Checks {
		write("check", formatCommand(command))
	}
	write("requirements", formatList("requirements", t.Requirements))
	if t.Issue != 0 {
		write("issue", fmt.Sprintf("#%d", t.Issue))
	}
	if t.Cuttable {
		write("cuttable", "yes")
	}
	if t.Done {
		write("done", "yes")
	}
	return out.String()
}

var simpleEntry = pattern(`^(?:\.|[\pL\d._][\pL\d._/-]*[\pL\d]|[\pL\d])$`)

func formatList(name string, entries []string) string {
	entries = slices.Clone(entries)
	for i, e := range entries {
		prose := field{name: name, values: []line{{text: e}}}.prose()
		if !simpleEntry().MatchString(e) || isNone(e) || among(e, fillerWords+" and all") || prose {
			entries[i] = `"` + e + `"`
		}
	}
	return strings.Join(entries, ", ")
}

func formatCommand(command string) string {
	ticks := "`"
	for strings.Contains(command, ticks) {
		ticks += "`"
	}
	if len(ticks) > 1 {
		command = " " + command + " "
	}
	return ticks + command + ticks
}

func quote(spec string) string {
	var out strings.Builder
	for text := range strings.SplitSeq(spec, "\n") {
		if text != "" {
			text = " " + text
		}
		out.WriteString(">" + text + "\n")
	}
	return out.String()
}
