package backlog

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/taskcheck"
)

func roundTrip(t interface{ Fatalf(string, ...any) }, tasks []event.Task) {
	text := Format(tasks)
	got, err := Parse("plan.md", text)
	if diff := cmp.Diff(tasks, got); err != nil || diff != "" {
		t.Fatalf("%v\n%s\n%s", err, diff, text)
	}
}

func TestFormat(t *testing.T) {
	tasks := []event.Task{
		{ID: "a", Title: "Use `x_y` in C#", Paths: []string{"cart/", "my docs"}, Checks: []string{"go test ./..."}, Spec: "Plain.\n\n### Detail"},
		{ID: "b", Title: "Say (done)", Needs: []string{"a"}, Kind: "docs", Issue: 3, Spec: "paths: x\n\n## c: y"},
	}
	want := ticks(`## a: Use ´x_y´ in C#
paths: cart, "my docs"
check: ´go test ./...´

Plain.

### Detail

## b: Say \(done\)
needs: a
kind: docs
issue: #3

> paths: x
>
> ## c: y
`)
	if diff := cmp.Diff(want, Format(tasks)); diff != "" {
		t.Error(diff)
	}
	if tasks[0].Paths[0] != "cart/" {
		t.Error("Format changed its argument")
	}
}

func TestFormatRoundTrip(t *testing.T) {
	pieces := rapid.OneOf(rapid.StringN(0, 3, -1), rapid.SampledFrom([]string{
		"\n", "\n", "\n\n", " ", "    ", "\t", "\r", "\u00a0", "\u200b", "## ", "### ", "# ", " #", "a-1: ", "x", "- ", "- [ ] ", "[x] ", "```", "~~~", "~~", "`", "**", "\\", "_",
		"<!--", "-->", "> ", "---", "===", "paths: ", "needs:", "Paths", "done: yes", "check: ", "issue: #1", "requirements:", "(done)", " (cuttable)", "✅", "(", ")", ",", ".", "/", "none", "'", "[", "]",
	}))
	text := func(most int) *rapid.Generator[string] {
		return rapid.Map(rapid.SliceOfN(pieces, 1, most), func(parts []string) string { return strings.Join(parts, "") })
	}
	name := rapid.OneOf(rapid.StringMatching(`[aA1é][a1é._-]{0,4}`), rapid.SampledFrom(strings.Fields("none all and the nothing todo done paths issue-1 1 Notes")))
	entries := func(t *rapid.T, g *rapid.Generator[string], set func(*event.Task, []string)) []string {
		return slices.DeleteFunc(rapid.SliceOfN(g, 0, 3).Draw(t, "entries"), func(entry string) bool {
			probe := event.Task{ID: "probe", Title: "T"}
			set(&probe, []string{entry})
			return len(taskcheck.One(&probe)) > 0
		})
	}
	rapid.Check(t, func(t *rapid.T) {
		var tasks []event.Task
		for i := range rapid.IntRange(1, 4).Draw(t, "tasks") {
			task := event.Task{
				ID: name.Draw(t, "id"), Title: text(6).Draw(t, "title"), Spec: text(20).Draw(t, "spec"),
				Kind:  rapid.SampledFrom(append(event.TaskKinds(), "")).Draw(t, "kind"),
				Issue: rapid.IntRange(0, 2).Draw(t, "issue"), Done: rapid.Bool().Draw(t, "done"), Cuttable: rapid.Bool().Draw(t, "cuttable"),
				Paths:        entries(t, rapid.OneOf(text(4), name), func(p *event.Task, e []string) { p.Paths = e }),
				Locks:        entries(t, name, func(p *event.Task, e []string) { p.Locks = e }),
				Checks:       entries(t, text(5), func(p *event.Task, e []string) { p.Checks = e }),
				Requirements: entries(t, name, func(p *event.Task, e []string) { p.Requirements = e }),
			}
			if i > 0 && rapid.Bool().Draw(t, "needs") {
				task.Needs = []string{rapid.SampledFrom(tasks).Draw(t, "need").ID}
			}
			tasks = append(tasks, task)
			if Check(slices.Clone(tasks)) != nil {
				tasks[i].ID, tasks[i].Title = fmt.Sprint("task", i), task.Title+"T"
			}
		}
		if err := Check(tasks); err != nil {
			t.Fatal(err)
		}
		roundTrip(t, tasks)
	})
}
