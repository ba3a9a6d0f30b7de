package backlog

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/testkit/projecttest"
)

type files = projecttest.Files

// samples has a file of each format, under the name that its tool gives it.
var samples = map[string]string{
	"specs/001-cart/tasks.md":           "speckit.md",
	".kiro/specs/cart/tasks.md":         "kiro.md",
	"openspec/changes/cart/tasks.md":    "openspec.md",
	"backlog/tasks/task-2 - Coupons.md": "card.md",
	".taskmaster/tasks/tasks.json":      "taskmaster.json",
	".beads/issues.jsonl":               "beads.jsonl",
}

func sample(t testing.TB, name string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join("testdata", "formats", name))
	projecttest.Check(t, err)
	return string(text)
}

func project(t *testing.T, content files) Reader {
	dir := projecttest.Folder(t)
	projecttest.Write(t, dir, content)
	return Reader{Repository: dir}
}

func mustRead(t *testing.T, r Reader, path string) *Backlog {
	t.Helper()
	b, err := r.Read(filepath.Join(r.Repository, path))
	projecttest.Check(t, err)
	return b
}

// summary gives each task as "id[x] title <needs". A ? in the box marks one that is set aside.
func summary(tasks []event.Task) (lines []string) {
	for _, t := range tasks {
		box := " "
		if t.Done {
			box = "x"
		} else if t.Cuttable {
			box = "?"
		}
		lines = append(lines, strings.TrimSuffix(fmt.Sprintf("%s[%s] %s <%s", t.ID, box, t.Title, strings.Join(t.Needs, ",")), " <"))
	}
	return lines
}

func wantSummary(t *testing.T, tasks []event.Task, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, summary(tasks)); diff != "" {
		t.Error(diff)
	}
}

func wantText(t *testing.T, text string, has []string, lacks ...string) {
	t.Helper()
	for _, part := range has {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
	for _, part := range lacks {
		if strings.Contains(text, part) {
			t.Errorf("%q is in:\n%s", part, text)
		}
	}
}

func TestEachFormat(t *testing.T) {
	type want struct {
		format string
		tasks  []string
		// has and lacks are about the spec of the first open task.
		has, lacks []string
	}
	wants := map[string]want{
		"speckit.md": {"spec-kit", []string{
			"001-cart-T001[x] Setup",
			"001-cart-T004[ ] Core",
			"001-cart-T005[ ] User Story 1 - Coupons <001-cart-T004",
			"001-cart-T007[ ] User Story 2 - Tax <001-cart-T004",
			"001-cart-T008[ ] User Story 3 - Totals <001-cart-T005,001-cart-T007",
			"001-cart-T009[ ] Polish <001-cart-T008",
		}, []string{"T003 [P] Contract test", "T004 Add the cart (depends on T003)", "**Checkpoint**"}, []string{"T005", "SAMPLE"}},
		"kiro.md": {"Kiro", []string{
			"cart-1[x] Set up the module",
			"cart-2[?] Add prices",
			"cart-3[ ] Add coupons",
			"cart-5[ ] Add tax <cart-3,cart-6",
			"cart-6[ ] Add regions <cart-3",
		}, []string{"3.1 Parse a code", "_Requirements: 2.1, 2.2_", "[ ]* 3.2", "4. Checkpoint"}, []string{"Add tax"}},
		"openspec.md": {"OpenSpec", []string{
			"cart-1[x] Model",
			"cart-2[ ] Coupons",
			"cart-4[ ] Documentation <cart-2",
		}, []string{"[x] 2.1", "2.2.1 Ignore case", "3.1 Test an expired code"}, []string{"4.1"}},
		"card.md": {"Backlog.md", []string{"TASK-2[ ] Coupons: accept one code"}, []string{"A cart takes one code.", "- [ ] #1 An expired code"}, []string{"AC:BEGIN", "assignee"}},
		"taskmaster.json": {"Taskmaster", []string{
			"task-3[ ] Add tax <task-2",
			"task-2[ ] Add coupons",
			"task-4[?] Add gifts",
			"task-6[?] Add refunds",
		}, []string{"By region.", "Round half to even.", "Subtask 3.2: Apply the rate", "Subtask 3.1 is done"}, []string{"Old details"}},
		"beads.jsonl": {"beads", []string{
			"shop-c[ ] Add tax <shop-e.1",
			"shop-e[?] Coupons <shop-e.1,shop-b",
			"shop-e.1[ ] Parse a code <shop-b",
			"shop-b[ ] Add prices",
			"shop-d[?] Add gifts",
		}, []string{"By region.", "### Acceptance criteria\n\nRates are right."}, []string{"Ask finance"}},
	}
	for path, name := range samples {
		t.Run(name, func(t *testing.T) {
			w := wants[name]
			r := project(t, files{path: sample(t, name)})
			b := mustRead(t, r, path)
			wantSummary(t, b.Tasks, w.tasks...)
			for _, task := range b.Tasks {
				if !task.Done && !task.Cuttable {
					wantText(t, task.Spec, w.has, w.lacks...)
					break
				}
			}
			for folder := path; folder != "."; {
				folder = filepath.Dir(folder)
				if again := mustRead(t, r, folder); again.Format != w.format || !cmp.Equal(again.Tasks, b.Tasks) {
					t.Errorf("the folder %s is %s with %q", folder, again.Format, summary(again.Tasks))
				}
			}
			saved := "\ufeff" + strings.ReplaceAll(sample(t, name), "\n", "\r\n")
			if moved := mustRead(t, project(t, files{"todo.txt": saved}), "todo.txt"); moved.Format != w.format || len(moved.Tasks) != len(b.Tasks) {
				t.Errorf("away from its folder it is %s with %q", moved.Format, summary(moved.Tasks))
			}
		})
	}
}

func TestATickedFileHasNothingOpenAndKeepsItsIDs(t *testing.T) {
	for path, name := range samples {
		if filepath.Base(path) != checklistFile {
			continue
		}
		before := mustRead(t, project(t, files{path: sample(t, name)}), path)
		after := mustRead(t, project(t, files{path: strings.NewReplacer("[ ]", "[x]", "[-]", "[X]").Replace(sample(t, name))}), path)
		for i, task := range after.Tasks {
			if !task.Done || task.ID != before.Tasks[i].ID {
				t.Errorf("%s: %s became %+v", name, before.Tasks[i].ID, task)
			}
		}
	}
}

func TestLanes(t *testing.T) {
	for text, want := range map[string][]string{
		"- [ ] 1. Write bug condition exploration test\n- [ ] 2. Write preservation property tests\n- [ ] 3. Fix the total\n  - [ ] 3.1 Round": {"tasks-3[ ] Fix the total"},
		"- [ ] 1. Add a\n- [x] 1.1 b\n- [ ] 2. Add c\n- [ ] 2.1 d":                                                                             {"tasks-1[x] Add a", "tasks-2[ ] Add c"},
		"## 1. A\n- [ ] 1.1 a, depends on 2.1\n## 2. B\n- [ ] 2.1 b, depends on 1.1\n## 3. C\n- [ ] 3.1 c":                                     {"tasks-1[ ] A", "tasks-3[ ] C <tasks-1"},
		"## 1. A\n- [ ] 1.1 a\n## 2. B\n- [x] 2.1 b\n## 3. C\n- [ ] 3.1 c\n## 4. D\n- [-] 4.1 d":                                               {"tasks-1[ ] A", "tasks-2[x] B", "tasks-3[ ] C <tasks-1", "tasks-4[?] D <tasks-3"},
		"## 1. A\n- [x] 1.1 a\n## 2. Tests\nText\n    - [ ] 2.1 b":                                                                             {"tasks-1[ ] Tests"},
		"## 1. A\n- [x] 1.1 a\n```\n- [ ] 1.2 b\n```\n> - [ ] 1.3 c\n\n<!--\n- [ ] 1.4 d\n-->":                                                 {"tasks-1[x] A"},
		"## login: Add a login\n- [ ] T001 Form\n- [ ] T002 Check":                                                                             {"login[ ] Add a login"},
		"## WEB-1: Add a login\n- [ ] T001 Form":                                                                                               {"WEB-1[ ] Add a login"},
		"## Login: Add it\npaths: web\n- [ ] T001 Form":                                                                                        {"Login[ ] Add it"},
		"- [ ] T001: Form\n- [ ] 1.2: Check\n  needs: T001":                                                                                    {"T001[ ] Form", "1.2[ ] Check <T001"},
		"- [ ] CI: also test on ARM\n- [ ] CI: cache\n- [x] docs: explain\n- [ ] DB: Add it\n- [ ] api: Use it\n  needs: db": {
			"ci-also-test-on-arm[ ] CI: also test on ARM", "ci-cache[ ] CI: cache", "docs-explain[x] docs: explain", "DB[ ] Add it", "api[ ] Use it <DB",
		},
	} {
		tasks, err := Parse("b.md", text)
		projecttest.Check(t, err)
		wantSummary(t, tasks, want...)
	}
}

func cardText(id, status, more string) string {
	return fmt.Sprintf("---\nid: %s\ntitle: Card %[1]s\nstatus: %s\n%s\n---\nText of %[1]s.\n", id, status, more)
}

func TestAFolderOfCards(t *testing.T) {
	r := project(t, files{
		"backlog/config.yml":     `statuses: ["Offen", "Läuft", "Fertig"]`,
		"backlog/completed/1.md": cardText("task-1", "Offen", ""),
		"backlog/drafts/1.md":    cardText("draft-1", "Offen", ""),
		"backlog/tasks/a.md":     cardText("task-2", "Fertig", ""),
		"backlog/tasks/b.md":     cardText("task-10", "Läuft", "dependencies: [TASK-001, 2, task-3]"),
		"backlog/tasks/c.md":     cardText("task-3", "Offen", ""),
		"backlog/tasks/d.md":     cardText("task-3.01", "Offen", "parent_task_id: task-3"),
		"backlog/tasks/e.md":     cardText("task-003", "Offen", "priority: high"),
		"backlog/tasks/f.md":     cardText("task-4", "Offen", "dependencies:\n  - task-99"),
		"backlog/tasks/g.md":     cardText("task-5", "Offen", "dependencies: [task-6]"),
		"backlog/tasks/h.md":     cardText("task-6", "Offen", "dependencies: [task-5]"),
		"backlog/tasks/i.md":     cardText("task-7", "[", ""),
		"backlog/tasks/j.md":     cardText("task-8", "Someday", ""),
	})
	b := mustRead(t, r, "backlog")
	wantSummary(t, b.Tasks, "task-003[ ] Card task-003", "task-3[?] Card task-3 <task-3.01", "task-3.01[ ] Card task-3.01",
		"task-4[?] Card task-4", "task-5[?] Card task-5", "task-6[?] Card task-6", "task-8[?] Card task-8", "task-10[ ] Card task-10 <task-3.01")
	wantText(t, b.Tasks[2].Background, []string{"Text of task-3."})
	wantText(t, fmt.Sprint(b.Total, b.Notes, b.SetAside), []string{"10 [left out", "i.md:", "task-99, which does not exist", "form a cycle:[task-5 task-6]", `"Someday"`})
	wantSummary(t, mustRead(t, r, "backlog/tasks/b.md").Tasks, "task-10[?] Card task-10")
	wantSummary(t, mustRead(t, r, "backlog/tasks/a.md").Tasks)
	wantSummary(t, mustRead(t, r, "backlog/completed/1.md").Tasks)
}

func TestTaskmasterTags(t *testing.T) {
	const tasks = `[{"id": 1, "title": "One"}]`
	r := project(t, files{
		".taskmaster/tasks/tasks.json": `{"master": {"tasks": []}, "v2": {"tasks": ` + tasks + `}}`, ".taskmaster/state.json": `{"currentTag": "v2"}`,
		"old/tasks.json": `{"meta": {}, "tasks": ` + tasks + `}`, "bare/tasks.json": `{"master": ` + tasks + `}`,
	})
	b := mustRead(t, r, ".taskmaster")
	wantSummary(t, b.Tasks, "v2-1[ ] One")
	wantText(t, strings.Join(b.Notes, ""), []string{`current tag "v2"`})
	wantSummary(t, mustRead(t, r, "old").Tasks, "task-1[ ] One")
	wantSummary(t, mustRead(t, r, "bare").Tasks, "task-1[ ] One")
}

func TestTheDocumentsBesideAFile(t *testing.T) {
	const folder = "specs/001-cart/"
	content := files{
		folder + "tasks.md": sample(t, "speckit.md"), folder + "spec.md": "FR-1 holds.", folder + "research.md": "Private.", folder + "contracts/.a.md": "Dotted.",
		folder + "quickstart.md": strings.Repeat("A long line.\n", 10_000) + "The end.", ".env": "KEY=1",
	}
	r := project(t, content)
	r.Hidden = []string{filepath.Join(r.Repository, folder, "research.md")}
	if err := os.Symlink("../../.env", filepath.Join(r.Repository, folder, "plan.md")); err != nil {
		t.Skip("no links here:", err)
	}
	b := mustRead(t, r, folder)
	background := b.Tasks[1].Background
	wantText(t, background, []string{"FR-1 holds.", "Amounts are in cents", folder + "quickstart.md", "are cut off"}, "KEY=1", "Private.", "Dotted.", "The end.")
	wantText(t, strings.Join(b.Notes, "\n"), []string{"plan.md is not given", "research.md is not given"})
	wantText(t, Format(b.Tasks), []string{"FR-1 holds."})
	if len(background) > maxBackgroundBytes+100 {
		t.Errorf("the background has %d bytes", len(background))
	}
	outside, err := project(t, nil).Read(filepath.Join(r.Repository, folder))
	projecttest.Check(t, err)
	wantText(t, outside.Tasks[1].Background, nil, "FR-1 holds.")
}

func TestWhatFitsNoFormat(t *testing.T) {
	r := project(t, files{
		"a.json": "{\n\"tasks\": [\n}", "b.json": "{\"tasks\": [\n{\"id\": 1,\n\"subtasks\": 2}]}", "c.json": `{"name": "shop"}`, "d.json": `{"a": {"tasks": []}, "b": {"tasks": []}}`,
		"e.jsonl": "{\"id\": \"a\"}\n<<<<<<< HEAD\n", ".kiro/specs/a/tasks.md": "| T1 | Do it |", "specs/001-a/tasks.md": "- [x] T001 a\n```\n- [ ] T002 b\n", "docs/a.md": "Text.",
		"f.jsonl": `{"id": "a", "defer_until": "May"}`, "g.jsonl": "{\"id\": \"a\"}\n{\"id\": \"a\", \"updated_at\": \"May\"}",
	})
	for path, want := range map[string]string{
		"a.json": "a.json:3: this is not valid JSON", "b.json": "b.json:3: Subtasks cannot be a JSON number", "c.json": "there are no tasks", "d.json": "choose one of a, b",
		"e.jsonl": "e.jsonl:2: this is not valid JSON", ".kiro": "Kiro starts each", "specs": "tasks.md:3: this step is in a code fence",
		"f.jsonl": `parsing time "May"`, "g.jsonl": "g.jsonl:2: the issue a is there twice",
		".": "several tools", "docs": "has no tasks.md",
	} {
		_, err := r.Read(filepath.Join(r.Repository, path))
		_, inFile := errors.AsType[Fault](err)
		if err == nil || !strings.Contains(strings.ToLower(err.Error()), strings.ToLower(want)) || inFile == (path == "." || path == "docs") {
			t.Errorf("%s: got %v, want %q", path, err, want)
		}
	}
}

func TestFinishedSRDsAreNotWorkedAgain(t *testing.T) {
	const items = "\nrequirements: {R1: {items: [{R1.1: A.}]}}\n"
	specs, err := load(t, map[string]string{
		"srd1.yaml":           "id: srd1\nrelease: 1\nstatus: planned\nrequirements: {R1: {items: [{R1.1: A., status: done}, {R1.2: B.}]}}",
		"srd2.yaml":           "id: srd2\nrelease: 2\nstatus: implemented\ndepends_on: [srd3]" + items,
		"srd3.yaml":           "id: srd3\nrelease: 3\ndepends_on: [srd2, srd9-shared]" + items,
		"srd4.yaml":           "id: srd4\nrelease: 1" + items,
		"srd5.yaml":           "id: srd5" + items,
		"srd6.yaml":           "id: srd6\nstatus: relocated",
		"road-map.yaml":       "releases: [{version: 1, status: done}, {id: 2}, 3]",
		"SPECIFICATIONS.yaml": "srd_index: [{id: srd5, status: implemented}]\nlibrary_srd_references: [{id: srd9-shared}]",
	})
	projecttest.Check(t, err)
	tasks, err := specs.Tasks(0)
	projecttest.Check(t, err)
	wantSummary(t, tasks, "srd1-R1.1[x] srd1 (R1.1)", "srd1-R1.2[ ] srd1 (R1.2)", "srd2-R1.1[x] srd2", "srd3-R1.1[ ] srd3 <srd1-R1.2", "srd4-R1.1[x] srd4", "srd5-R1.1[x] srd5")
}

// readSoundly gives a text to every reader. What one accepts must be sound tasks, and the same ones each time.
func readSoundly(t *testing.T, text string) {
	for path := range samples {
		read := func() (*Backlog, error) { return Reader{}.parse("f", filepath.Join("/missing", path), text) }
		b, err := read()
		if err != nil {
			continue
		}
		if again, _ := read(); !reflect.DeepEqual(b.Tasks, again.Tasks) {
			t.Fatalf("%s: the second reading of %q differs", path, text)
		}
		if err := b.finish("f"); err != nil && !strings.Contains(err.Error(), "limit") {
			t.Fatalf("%s: %v, in %q", path, err, text)
		}
	}
}

func FuzzFormats(f *testing.F) {
	for _, name := range samples {
		f.Add(sample(f, name))
	}
	f.Fuzz(readSoundly)
}

func TestSamplesWithTheirPartsMixedUp(t *testing.T) {
	rounds := 20
	if os.Getenv("TENON_TEST_FULL") != "" {
		rounds = 1000
	}
	for _, name := range samples {
		random := rand.New(rand.NewPCG(1, 2))
		for range rounds {
			separator := []string{"\n", " ", `"`}[random.IntN(3)]
			parts := strings.Split(sample(t, name), separator)
			for range 1 + random.IntN(8) {
				parts[random.IntN(len(parts))] = parts[random.IntN(len(parts))]
			}
			readSoundly(t, strings.Join(parts, separator))
		}
	}
}
