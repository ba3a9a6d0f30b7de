package backlog

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"

	"github.com/tenon/tenon/event"
)

// ticks lets a test write ´ for a backtick.
func ticks(text string) string { return strings.ReplaceAll(text, "´", "`") }

func wantTasks(t *testing.T, text string, want ...event.Task) {
	t.Helper()
	got, err := Parse("b.md", ticks(text))
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%q: %v\n%s", text, err, diff)
	}
}

func readTasks(path string) ([]event.Task, error) {
	b, err := Reader{}.Read(path)
	if err != nil {
		return nil, err
	}
	return b.Tasks, nil
}

// wantFaults takes one "start|part" for each line of the error.
func wantFaults(t *testing.T, err error, want ...string) {
	t.Helper()
	if err == nil {
		t.Errorf("no error, want %q", want)
		return
	}
	lines := strings.Split(err.Error(), "\n")
	for i, w := range want {
		start, part, _ := strings.Cut(w, "|")
		if len(lines) != len(want) || !strings.HasPrefix(lines[i], start) || !strings.Contains(lines[i], part) {
			t.Errorf("got\n%v\nwant %q", err, want)
			return
		}
	}
}

func TestReadInAnyEncoding(t *testing.T) {
	want := []event.Task{
		{ID: "setup", Title: "Create the module", Done: true},
		{ID: "explain-refunds-in-the-manual", Title: "Explain refunds in the manual", Paths: []string{"docs/refunds.md"}, Kind: "docs", Spec: "Cover partial refunds too."},
		{ID: "money-2", Title: "Round half to even", Paths: []string{"money", "go.mod"}, Needs: []string{"setup"}, Locks: []string{"test-db"},
			Checks: []string{"go test ./money"}, Issue: 12,
			Spec: "Round must give 2 for 2.5, as the café's till does.\n\n```go\n// paths: not a field\nRound(2.5)\n```"},
		{ID: "cart-1", Title: "Reject negative quantities", Paths: []string{"cart"}, Needs: []string{"money-2"}, Cuttable: true,
			Requirements: []string{"srd002-slug-R1.1"}, Spec: "AddItem must return ErrQuantity for a quantity below 1."},
	}
	data, err := os.ReadFile("testdata/backlog.md")
	if err != nil {
		t.Fatal(err)
	}
	text := string(data)
	wide := []byte{0xff, 0xfe}
	for _, unit := range utf16.Encode([]rune(text)) {
		wide = append(wide, byte(unit), byte(unit>>8))
	}
	for name, saved := range map[string]string{
		"plain": text, "windows": "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n"), "utf16": string(wide),
		"front": "---\n# note\nstatus: draft\ntags:\n- a\n---\n" + text,
	} {
		path := filepath.Join(t.TempDir(), name+".md")
		if err := os.WriteFile(path, []byte(saved), 0o600); err != nil {
			t.Fatal(err)
		}
		got, err := readTasks(path)
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
		wantTasks(t, saved, want...)
	}
	if _, err := readTasks("testdata/missing.md"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gives %v", err)
	}
}

func TestFieldSpellings(t *testing.T) {
	type task = event.Task
	for _, c := range []struct {
		want   task
		bodies []string
	}{
		{task{Paths: []string{"cart", "web/a.go"}}, []string{
			"paths: cart web/a.go", "PATHS : ./cart/, web\\a.go", "**Paths:** ´cart/**´, ´web/a.go´.", "- **Path**: cart; web/a.go",
			"**paths: cart, web/a.go**", "paths：cart，web/a.go", "Files: cart and web/a.go.", "paths: [cart, 'web/a.go']", "paths: ´cart, web/a.go´",
			"paths:\n- cart\n- web/a.go", "paths:\n\n  * cart\n  * web/a.go", "paths:\n  cart\n  web/a.go", "paths: cart,\n  web/a.go", "path: cart\npath: web/a.go",
			"paths: cart/\\*\\*, [web/a.go](../web/a.go)", "paths:\u00a0“cart”\u00a0web/a.go  ", "paths: cart, web/a.go <!-- old -->", "### Paths\n\ncart\nweb/a.go",
			"\tpaths: cart web/a.go", "paths: cart web/a.go \\",
		}},
		{task{Paths: []string{"my docs/a.md", "(auth)/x", "__init__.py"}}, []string{`paths: "my docs/a.md", (auth)/x, __init__.py`, "paths: ´my docs/a.md´ (auth)/x ´__init__.py´"}},
		{task{Paths: []string{"."}}, []string{"paths: .", "paths: all", "paths: **", "paths: ./"}},
		{task{Paths: []string{"cart"}, Spec: "paths: cart/ (not the tests)"}, []string{"paths: cart/ (not the tests)"}},
		{task{Needs: []string{"b-2"}}, []string{"needs: B-2", "Depends on: ´b-2´", "depends_on: b-2.", "Blocked by b-2", "needs: #7", "Dependencies:\n- [ ] **b-2**"}},
		{task{}, []string{"needs: none", "Needs: None.", "needs: ´none´", "paths: —", "lock: n/a", "needs: []", "needs:\nlock:", "### Needs\n\n_No response_", "status: In progress", "done: no", "---"}},
		{task{Locks: []string{"db", "e2e"}}, []string{"Locks: DB e2e", "lock: db\nlock: e2e"}},
		{task{Kind: "docs"}, []string{"Kind: Docs", "kind: ´documentation´", "Type: doc"}},
		{task{Checks: []string{"go vet ./...", "make a, b"}}, []string{"check: go vet ./...\ncheck: make a, b", "Checks: ´go vet ./...´ and ´make a, b´", "gates:\n- go vet ./...\n- ´make a, b´"}},
		{task{Done: true}, []string{"done: yes", "Status: **Done**", "status: ✅ Done", "done: 2026-03-01", "done: [x]"}},
		{task{Cuttable: true}, []string{"cuttable: TRUE"}},
		{task{Issue: 12}, []string{"issue: 12", "Issue: #12", "issue: https://github.com/a/b/issues/12", "issue: [#12](https://github.com/a/b/issues/12)"}},
		{task{Requirements: []string{"srd1-R1.1", "R2"}}, []string{"requirements: srd1-R1.1, R2", "Requirements:\n- srd1-R1.1\n- R2"}},
		{task{Paths: []string{"a"}, Spec: "One.\n\nTwo."}, []string{"One.\n\npaths: a\n\nTwo.\n\n---", "paths: a\n\n> One.\n>\n> Two.", "  paths: a\n  One.\n\n  <!-- x\n## c: y\n-->\n  Two."}},
	} {
		c.want.ID, c.want.Title = "a", "T"
		for _, body := range c.bodies {
			wantTasks(t, "## a: T\n"+body+"\n## b-2: U\nissue: 7", c.want, task{ID: "b-2", Title: "U", Issue: 7})
		}
	}
}

func TestTextThatStaysInTheSpec(t *testing.T) {
	for _, spec := range []string{
		"Issue: the total is wrong", "Requirements:\n- must be fast\n- 100 ms at most", "Type: bug", "Looks: plain", "- [ ] one\n- [x] two",
		"´´´\n## b: U\npaths: x\n´´´", "~~~~md\n~~~\n- [ ] c\n~~~~", "- step\n  ´´´yaml\n  kind: Pod\n  ´´´", "Like this:\n\n    kind: Pod",
		"Escape ´<!--´ and ´-->´.", "An open <!-- stays.", "### AC1: Totals\nThey add up.", "See:\n> paths: x", "Needs a faster sort.",
	} {
		wantTasks(t, "## a: T\n"+spec, event.Task{ID: "a", Title: "T", Spec: ticks(spec)})
	}
}

func TestTaskSpellings(t *testing.T) {
	want := event.Task{ID: "cart-1", Title: "Add a_b"}
	for _, text := range []string{
		"##cart-1:Add a_b", "## **cart-1**: Add a_b ##", "## **cart-1:** Add a_b", "## **cart-1: Add a_b**", "## ´cart-1´ : Add a\\_b", "## cart-1：Add a_b",
		"## cart-1 — Add a_b", "## [cart-1] Add a_b", "cart-1: Add a_b\n---", "Shop\n====\n\n## Phase 1: Basics\n### cart-1: Add a_b", "---\n## cart-1: Add a_b\n---",
		"# Backlog: Q3\nStatus: draft\n## cart-1: Add a_b\n## Notes\nBe kind.\n## How we work\n- slowly", "* [ ] cart-1: Add a_b", "1. [] cart-1: Add a_b", "-[ ] cart-1: Add a_b", "\x1b[32m## cart-1: Add a_b\x1b[0m",
		"<!--\n- [ ] old\n-->\n´´´\n- [ ] example\n´´´\n## Cart and till\n  - [ ] cart-1: Add a_b\n\nThe end.",
	} {
		wantTasks(t, text, want)
	}
	want.Done = true
	for _, text := range []string{"- [X] cart-1: Add a_b", "## [x] cart-1: Add a_b", "## ~~cart-1: Add a_b~~", "## cart-1: Add a_b (done)", "## ✅ cart-1: Add a_b", "- [ ] cart-1: ~~Add a_b~~"} {
		wantTasks(t, text, want)
	}
}

func TestItems(t *testing.T) {
	wantTasks(t, "- [ ] One (cuttable)\n    - paths: a\n\n    Text.\n    - [ ] step\n- [ ] fix: std::sort\nneeds: one\nmore\n\nNot its text.\n- [ ] b/c.go: Größe\n\tlock: db",
		event.Task{ID: "one", Title: "One", Cuttable: true, Paths: []string{"a"}, Spec: "Text.\n- [ ] step"},
		event.Task{ID: "fix-std-sort", Title: "fix: std::sort", Needs: []string{"one"}, Spec: "more"},
		event.Task{ID: "b-c-go-größe", Title: "b/c.go: Größe", Locks: []string{"db"}})
}

func TestMadeIDsAreStableAndDistinct(t *testing.T) {
	long := strings.Repeat("long title ", 9)
	titles := []string{long + "one", long + "two", "???", "!!!", "nul", strings.Repeat("長", 60)}
	all, err := Parse("b.md", "- [ ] "+strings.Join(titles, "\n- [ ] "))
	if err != nil {
		t.Fatal(err)
	}
	for i, title := range titles {
		wantTasks(t, "- [ ] "+title, all[i])
	}
}

func TestFaults(t *testing.T) {
	for text, want := range map[string][]string{
		"Just prose.":                                     {"b.md: there are no tasks"},
		"## a: T\npahts: x":                               {`b.md:2: |write "paths"`},
		"## a: T\npaths = x":                              {"b.md:2: |takes a colon"},
		"## a: T\n| Paths | x |":                          {"b.md:2: |in a table"},
		"## a: T\npaths: the cart":                        {"b.md:2: |part of a sentence"},
		"## a: T\npaths: my docs, b":                      {"b.md:2: |both commas and spaces"},
		"## a: T\npaths: a; needs: b":                     {"b.md:2: |starts another field"},
		"## a: T\npaths: my\\_file":                       {"b.md:2: |no backslash"},
		"## a: T\npaths: ´a\nlock: \"b":                   {"b.md:2: |backtick", "b.md:3: |quotation mark"},
		"## a: T\npaths:\ncart":                           {"b.md:2: |has no value"},
		"## a: T\ncheck:\n´´´\nmake\n´´´":                 {"b.md:2: |has no value"},
		"## a: T\n\ncheck: ´pytest -k “a b”´":             {"b.md:3: |U+201C"},
		"## a: T\ncheck: go test –race":                   {"b.md:2: |U+2013"},
		"## a: T\ncheck: that it adds up":                 {"b.md:2: |not just a command"},
		"## a: T\ncheck: ´make´ passes":                   {"b.md:2: |not just a command"},
		"## a: T\nstatus: blocked\ncuttable: maybe":       {"b.md:2: |whether to do", "b.md:3: |neither yes nor no"},
		"## a: T\nkind: docs\nkind: code":                 {"b.md:3: |already has kind: docs"},
		"- [x] T\n  status: todo":                         {"b.md:2: |already has done"},
		"## a: T\nissue: #1, #2":                          {"b.md:2: |not one issue"},
		"## a: T\n´´´\n## b: U":                           {"b.md:2: |never closed"},
		"## a: T\n´´´\n## b: U\n´´´go\n´´´":               {"b.md:2: |still open"},
		"## a: T\n<!--\n## b: U":                          {"b.md:2: |comment is never closed"},
		"## a: T\n## Add a login page\nIt has one.":       {"b.md:2: |has no id"},
		"## a: T\n## Login\npaths: web":                   {"b.md:3: |belongs to no task"},
		"## Task 1: Login\n- [ ] works":                   {"b.md:1: |looks like a task"},
		"## a: T\n## web-2 Login":                         {"b.md:2: |looks like a task"},
		"## a: T\n# web-2: Login":                         {"b.md:2: |looks like a task"},
		"## m1: T\n### a-1: U\npaths: x":                  {"b.md:3: |tasks do not nest"},
		"## m1: T\n### a-1: U\nText.\npaths: x":           {"b.md:4: |tasks do not nest"},
		"## a-1: T\n### a-2: U\nText.":                    {"b.md:2: |tasks do not nest"},
		"## a: T\n- [ ] b: U\n  paths: x":                 {"b.md:3: |tasks do not nest"},
		"## a: T\n- [ ] b: U\n  Text.\n  paths: x":        {"b.md:4: |tasks do not nest"},
		"- [ ] T\n- U\n\n**web-2: V**":                    {"b.md:2: |looks like a task", "b.md:4: |looks like a task"},
		"## a: T ✅":                                       {"b.md:1: |ends in a tick"},
		"## a: T\n## Login\nIt has one.":                  {"b.md:2: |has no id"},
		"- [ ] T\n## Add release notes":                   {"b.md:2: |has no id"},
		"## Cart\n### a-1: T\n### Sum the lines":          {"b.md:3: |has no id"},
		"- [-] T":                                         {"b.md:1: |not a checkbox"},
		"- [o] T\n\n- [ ] U":                              {"b.md:1: |not a checkbox"},
		"- Cart\n  - [ ] T":                               {"b.md:2: |no checkbox"},
		"- [ ] T\n\npaths: x":                             {"b.md:3: |belongs to no task"},
		"- [ ] T (paths: x)":                              {"b.md:1: |line of its own"},
		"## Done\n- [ ] T":                                {"b.md:2: |not marked as done"},
		"- [ ] T\n- [ ] t":                                {"b.md:2: |same id"},
		"## a: T\nneeds: b\n## b: U\n\nneeds: A":          {"b.md:2: |a -> b -> a"},
		"## a/b: T\npaths:\n- x\n- /y\nneeds: c\n## d-1:": {"b.md:1: |has '/'", "b.md:4: |absolute", `b.md:5: |needs "c"`, "b.md:6: |title is empty"},
	} {
		t.Run(text, func(t *testing.T) {
			_, err := Parse("b.md", ticks(text))
			wantFaults(t, err, want...)
		})
	}
}

func TestLimits(t *testing.T) {
	_, err := Parse("b.md", strings.Repeat("x", maxBacklogBytes+1))
	wantFaults(t, err, "b.md |limit of 4 MiB")
	var text strings.Builder
	for i := range maxFaults + 5 {
		fmt.Fprintf(&text, "- [?] t%d\n", i)
	}
	if _, err = Parse("b.md", text.String()); err == nil || !strings.HasSuffix(err.Error(), "\nand 5 more") {
		t.Errorf("got %v, want the last 5 faults counted", err)
	}
}

func TestFromIssue(t *testing.T) {
	body := "<!-- paths: template -->\r\n## Steps\r\n- [ ] add one\r\n\r\n**Paths:** cart/\r\nneeds: #12, 13\r\nDepends on #14 and #12\r\n\r\n### Kind\r\n\r\nRefactor\r\n\r\n```\r\nlock: x"
	want := event.Task{ID: "issue-7", Title: "bug: totals", Issue: 7, Paths: []string{"cart"}, Kind: "refactor",
		Needs: []string{"issue-12", "issue-13", "issue-14"}, Spec: "## Steps\n- [ ] add one\n\n```\nlock: x"}
	got, err := FromIssue(7, " bug: totals", body)
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
	_, err = FromIssue(7, "", "needs: #7\npaths: ../x\nneeds: other/repo#3")
	wantFaults(t, err, "issue #7: |title is empty", "issue #7:1: |needs itself", "issue #7:2: |leaves the project", "issue #7:3: |other/repo#3")
	_, err = FromIssue(0, "T", "")
	wantFaults(t, err, "issue #0: |above 0")
}

func FuzzParse(f *testing.F) {
	sample, err := os.ReadFile("testdata/backlog.md")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(string(sample))
	f.Add("---\na: b\n---\n- [ ] **a:** ~~T~~ <!-- x -->\n  - **Paths:** \"a b\", `c` (new)\n  check: ``a`b``\n  > q\n\nb-1: U\n---\n### Needs\n\n- a\n")
	f.Fuzz(func(t *testing.T, text string) {
		if task, err := FromIssue(1, "T", text); err == nil && len(task.Needs) == 0 {
			roundTrip(t, []event.Task{task})
		}
		tasks, err := Parse("b.md", text)
		if err == nil {
			roundTrip(t, tasks)
		} else if !strings.HasPrefix(err.Error(), "b.md") {
			t.Fatalf("the error does not name the file: %v", err)
		}
	})
}
