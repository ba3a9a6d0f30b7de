package taskcheck

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/tenon/tenon/event"
)

func TestCheckNormalises(t *testing.T) {
	tasks := []event.Task{
		{ID: " Money-1 ", Title: " Round\n half ", Spec: "\r\n\n  one\x00\r\ntwo \n", Kind: " Docs", Paths: []string{"a", "**"}},
		{ID: "cart", Title: "Add", Needs: []string{"money-1", "MONEY-1"}, Locks: []string{"DB", "db"}, Checks: []string{" make "},
			Paths: []string{`.\cart\`, "cart/**", "a//b/../c/*", "pkg/...", "web/**/*", "app/[id]/page.tsx", ".github", "{{name}}/x"}},
	}
	want := []event.Task{
		{ID: "Money-1", Title: "Round half", Spec: "  one\ntwo", Kind: "docs", Paths: []string{"."}},
		{ID: "cart", Title: "Add", Needs: []string{"Money-1"}, Locks: []string{"db"}, Checks: []string{"make"},
			Paths: []string{"cart", "a/c", "pkg", "web", "app/[id]/page.tsx", ".github", "{{name}}/x"}},
	}
	if err := Check(tasks); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, tasks); diff != "" {
		t.Error(diff)
	}
}

func TestCheckRefusesField(t *testing.T) {
	id := func(s string) func(*event.Task) { return func(t *event.Task) { t.ID = s } }
	path := func(s string) func(*event.Task) { return func(t *event.Task) { t.Paths = []string{s} } }
	for _, c := range []struct {
		change func(*event.Task)
		want   string
	}{
		{id(""), `task number 1: the id "" is empty`},
		{id("a/b"), `has '/'`},
		{id("a..b"), `has ".."`},
		{id("a.LOCK"), `ends in ".lock"`},
		{id("a."), "ends in a dot"},
		{id("-a"), "does not start with a letter"},
		{id("Com1.x"), "Windows keeps"},
		{id(strings.Repeat("a", 101)), "longer than 100"},
		{path(""), "a path is empty"},
		{path("/etc"), "is absolute"},
		{path("/**"), "is absolute"},
		{path(`C:\src`), "is absolute"},
		{path("~/src"), "is absolute"},
		{path("a/../.."), "leaves the project"},
		{path("sub/.GIT/hooks"), "is in .git"},
		{path("a/*.go"), "is a pattern"},
		{path("a/**/b"), "is a pattern"},
		{path("a/{b,c}"), "is a pattern"},
		{path("!a"), "is a pattern"},
		{path("a.go:12"), "give only the name"},
		{func(t *event.Task) { t.Title = " \n" }, "task a: the title is empty"},
		{func(t *event.Task) { t.Spec = strings.Repeat("x", MaxSpecBytes+1) }, "limit of 256 KiB"},
		{func(t *event.Task) { t.Kind = "bug" }, `"bug" is not a kind`},
		{func(t *event.Task) { t.Issue = -1 }, "not the number of an issue"},
		{func(t *event.Task) { t.Locks = []string{"../db"} }, `the lock "../db"`},
		{func(t *event.Task) { t.Needs = []string{"A"} }, "needs itself"},
		{func(t *event.Task) { t.Needs = []string{"b"} }, `needs "b", but no task has that id`},
		{func(t *event.Task) { t.Needs = []string{"b c"} }, "list only the ids"},
		{func(t *event.Task) { t.Checks = []string{"a\nb"} }, "not one line"},
		{func(t *event.Task) { t.Checks = []string{" "} }, "a check is empty"},
		{func(t *event.Task) { t.Requirements = []string{"be fast"} }, "does not name a requirement"},
	} {
		tasks := []event.Task{{ID: "a", Title: "T"}}
		c.change(&tasks[0])
		if problems := All(tasks); len(problems) != 1 || !strings.Contains(problems[0].Text, c.want) {
			t.Errorf("got %v, want one problem with %q", problems, c.want)
		}
	}
}

func TestCheckRefusesList(t *testing.T) {
	task := func(id string, needs ...string) event.Task { return event.Task{ID: id, Title: "T", Needs: needs} }
	for _, c := range []struct {
		tasks []event.Task
		want  []string
	}{
		{nil, []string{"there are no tasks"}},
		{make([]event.Task, MaxTasks+1), []string{"the limit is 1000"}},
		{[]event.Task{task("z", "a"), task("a", "B"), task("b", "c"), task("c", "a"), task("Z"), task("x", "y"), task("y", "x")},
			[]string{"a -> b -> c -> a", "task Z: the earlier task", "x -> y -> x"}},
	} {
		err := Check(c.tasks)
		if err == nil {
			t.Fatalf("no error, want %q", c.want)
		}
		lines := strings.Split(err.Error(), "\n")
		for i, want := range c.want {
			if len(lines) != len(c.want) || !strings.Contains(lines[i], want) {
				t.Errorf("got %q, want line %d of %d to have %q", lines, i+1, len(c.want), want)
			}
		}
	}
}

func TestGitTakesEverySafeName(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.StringMatching(`[aé1]([aé1._-]|\.lock|[/@{~^ ]?){0,5}`).Filter(func(s string) bool { return NameFault(s) == "" }).Draw(t, "name")
		if out, err := exec.Command("git", "check-ref-format", "refs/heads/tenon/"+name).CombinedOutput(); err != nil {
			t.Fatalf("git refuses %q: %v %s", name, err, out)
		}
	})
}
