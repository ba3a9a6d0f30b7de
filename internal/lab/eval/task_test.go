package eval

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tenon/tenon/event"
)

type texts = map[string]string

func filesOf(from ...texts) files {
	tree := files{}
	for _, layer := range from {
		for name, text := range layer {
			tree[name] = file{[]byte(text), 0o644}
		}
	}
	return tree
}

func textsOf(tree files) texts {
	out := texts{}
	for name, f := range tree {
		out[name] = string(f.Data)
	}
	return out
}

func folderOf(t *testing.T, from ...texts) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "two-fer")
	if err := filesOf(from...).writeTo(dir); err != nil {
		t.Fatal(err)
	}
	return dir
}

func loadOne(t *testing.T, from ...texts) *Task {
	t.Helper()
	suite, err := Load(folderOf(t, from...), nil)
	if err != nil {
		t.Fatal(err)
	}
	return suite.Tasks[0]
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func plainTask() texts {
	return texts{"task.toml": "\ufeffTest = 'sh test.sh'\r\n", "prompt.md": "Make it.\r\n", "hidden/test.sh": "test -f made"}
}

func exerciseNotes(solution, test, example string) texts {
	return texts{
		exerciseFile:            `{"files": {"solution": ["` + solution + `"], "test": ["` + test + `"], "example": ["` + example + `"]}}`,
		".docs/introduction.md": "First.", ".docs/instructions.md": "Second.\r\n", ".docs/instructions.append.md": "Third.",
		".docs/hints.md": "answer", ".approaches/short/snippet.txt": "answer", ".articles/speed/content.md": "answer",
		solution: "stub", example: "answer",
	}
}

func TestExercises(t *testing.T) {
	for name, c := range map[string]struct {
		notes, more, hidden, reference texts
		start                          []string
		command                        string
	}{
		"go": {
			notes: exerciseNotes("a.go", "a_test.go", ".meta/example.go"), more: texts{"a_test.go": "t", "cases_test.go": "c", "go.mod": "m", ".meta/gen.go": "g"},
			start: []string{"a.go", "go.mod"}, hidden: texts{"a_test.go": "t", "cases_test.go": "c"}, reference: texts{"a.go": "answer"}, command: "go test ./...",
		},
		"javascript": {
			notes: exerciseNotes("a.js", "a.spec.js", ".meta/proof.ci.js"), more: texts{"a.spec.js": "xtest('a', () => exit(1));\n xdescribe('b'); xit ('c'); o.xit(1); test.skip('slow')", "node_modules/x/i.js": ""},
			start: []string{"a.js"}, hidden: texts{"a.spec.js": "test('a', () => exit(1));\n describe('b'); it ('c'); o.xit(1); test.skip('slow')"}, reference: texts{"a.js": "answer"}, command: "npm test",
		},
		"java": {
			notes: exerciseNotes("src/main/java/A.java", "src/test/java/ATest.java", ".meta/src/reference/java/A.java"),
			more:  texts{"src/test/java/ATest.java": "import org.junit.jupiter.api.Disabled;@Disabled(\"Remove (this) to run\")@Test;@Ignore\n@DisabledOnOs(MAC)", "gradlew": "", ".meta/src/reference/java/B.java": "b"},
			start: []string{"gradlew", "src/main/java/A.java"}, hidden: texts{"src/test/java/ATest.java": "import org.junit.jupiter.api.Disabled;@Test;\n@DisabledOnOs(MAC)"},
			reference: texts{"src/main/java/A.java": "answer", "src/main/java/B.java": "b"}, command: "./gradlew test",
		},
		"rust": {
			notes: exerciseNotes("src/lib.rs", "tests/a.rs", "example.rs"), more: texts{"tests/a.rs": "t", "Cargo.toml": "", ".meta/Cargo-example.toml": "deps", "target/CACHEDIR.TAG": "", "target/debug/a": "answer"},
			start: []string{"Cargo.toml", "src/lib.rs"}, hidden: texts{"tests/a.rs": "t"}, reference: texts{"src/lib.rs": "answer", "Cargo.toml": "deps"}, command: "cargo test -- --include-ignored",
		},
	} {
		t.Run(name, func(t *testing.T) {
			task := loadOne(t, c.notes, c.more)
			equal(t, "start", slices.Sorted(maps.Keys(task.start)), c.start)
			equal(t, "hidden", textsOf(task.hidden), c.hidden)
			equal(t, "reference", textsOf(task.reference), c.reference)
			equal(t, "command", task.command, c.command)
			if !strings.HasPrefix(task.prompt, "First.\n\nSecond.\n\nThird.\n\nWrite the solution in ") {
				t.Errorf("the prompt is %q", task.prompt)
			}
		})
	}
}

func TestBadTasksNameTheirFault(t *testing.T) {
	for want, from := range map[string][]texts{
		"holds no task":           {{"README.md": ""}},
		"names no command":        {plainTask(), {"task.toml": ""}},
		"there is no such key":    {plainTask(), {"task.toml": "tests = 'make'"}},
		"no length of time":       {plainTask(), {"task.toml": "test = 'make'\ntimeout = '5'"}},
		"task.toml:1":             {plainTask(), {"task.toml": "test = "}},
		"prompt.md is empty":      {plainTask(), {"prompt.md": " \n"}},
		"but no task.toml":        {{"prompt.md": "Do.", "hidden/test.sh": ""}},
		"no hidden tests":         {{"task.toml": "test = 'make'", "prompt.md": "Do."}},
		"../x_test.py, which is":  {exerciseNotes("a.py", "../x_test.py", ".meta/example.py")},
		`these end in ".rb"`:      {exerciseNotes("a.rb", "a_test.rb", ".meta/example.rb"), {"a_test.rb": ""}},
		"must name files.solutio": {{exerciseFile: "{}"}},
	} {
		if _, err := Load(folderOf(t, from...), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestALinkInTheStartingTreeIsRefused(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("links need a privilege")
	}
	dir := folderOf(t, plainTask(), texts{"start/a": ""})
	if err := os.Symlink("../hidden/test.sh", filepath.Join(dir, "start", "peek")); err != nil {
		t.Fatal(err)
	}
	if _, err := Load(dir, nil); err == nil || !strings.Contains(err.Error(), "peek is a link") {
		t.Errorf("got %v", err)
	}
	if err := errors.Join(os.RemoveAll(filepath.Join(dir, "start")), os.Symlink("hidden", filepath.Join(dir, "start"))); err != nil {
		t.Fatal(err)
	}
	if _, err := Load(dir, nil); err == nil || !strings.Contains(err.Error(), "start is a link") {
		t.Errorf("got %v", err)
	}
}

func TestOnly(t *testing.T) {
	for pattern, want := range map[string]bool{"go": true, "go/": true, "bow*": true, "go/*/practice": true, "g": false, "rust": false} {
		equal(t, pattern, matches([]string{pattern}, "go/exercises/practice/bowling"), want)
	}
}

func TestGradingTakesOnlyTheCode(t *testing.T) {
	task := &Task{start: filesOf(texts{"a.py": "old", "gone.py": "", "pytest.ini": "old", "test_old.py": ""}), hidden: filesOf(texts{"checks/test_a.py": "hidden"})}
	work := filesOf(texts{"a.py": "new", "b.py": "new", "pytest.ini": "new", "conftest.py": "new", "test_mine.py": "new", "checks": "in the way"})
	equal(t, "tree", textsOf(task.toGrade(work)), texts{"a.py": "new", "b.py": "new", "pytest.ini": "old", "checks/test_a.py": "hidden"})
}

func TestInterruption(t *testing.T) {
	down, reply := &event.ModelFailed{Fault: event.FaultTransient, Error: "down"}, &event.ModelReplied{}
	for name, c := range map[string]struct {
		cause  event.Cause
		bodies []event.Body
		want   string
	}{
		"outage":                    {event.CauseError, []event.Body{reply, down}, "down"},
		"outage in a review":        {event.CauseReview, []event.Body{down}, "down"},
		"outage that passed":        {event.CauseGaveUp, []event.Body{down, reply}, ""},
		"outage that ended a stage": {event.CauseStuck, []event.Body{down, &event.StageEnded{Ending: event.EndedInError}, reply}, "down"},
		"outage that took its time": {event.CauseTimeout, []event.Body{down, reply}, "down"},
		"outage before a resume":    {event.CauseTimeout, []event.Body{down, &event.RunResumed{}, reply}, ""},
		"silence":                   {event.CauseTimeout, nil, "the time limit ran out before the model's first answer"},
		"CLI not signed in":         {event.CauseError, []event.Body{&event.AgentEnded{Outcome: event.AgentFailed, Cause: event.AgentSignIn}}, "sign_in"},
		"window overfilled":         {event.CauseError, []event.Body{&event.ModelFailed{Fault: event.FaultOverflow}}, ""},
		"own limit":                 {event.CauseBudget, []event.Body{reply}, ""},
	} {
		var events []event.Event
		for _, body := range c.bodies {
			events = append(events, event.Event{Body: body})
		}
		equal(t, name, interruption(event.Receipt{Status: event.Failed, Cause: c.cause}, events), c.want)
	}
}

func FuzzExercise(f *testing.F) {
	f.Add(exerciseNotes("a.js", "a.spec.js", "example.js")[exerciseFile], "xtest('a')")
	f.Fuzz(func(t *testing.T, settings, test string) {
		var task Task
		all := filesOf(exerciseNotes("a.js", "a.spec.js", "example.js"), texts{exerciseFile: settings, "a.spec.js": test})
		if task.fromExercise(all) != nil {
			return
		}
		for name := range task.start {
			if _, hidden := task.hidden[name]; hidden || isNote(name) {
				t.Errorf("the agent gets %s", name)
			}
		}
		for name := range task.reference {
			if !filepath.IsLocal(name) {
				t.Errorf("the reference is put at %s", name)
			}
		}
	})
}
