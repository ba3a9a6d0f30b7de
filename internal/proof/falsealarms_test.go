package proof

import (
	"slices"
	"testing"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/git/scratch"
)

// kindsFound judges a change by four runs, as outcomeOf reads them: old, new, old tests on new code, and new tests on old code.
func kindsFound(c *change, runs [4]string) (kinds []event.FindingKind) {
	check := runner.Check{Kind: runner.KindTest, Runner: "go", Dir: ".", Command: "go test ./..."}
	s := &suite{check: check, origin: detected}
	for i, o := range []**outcome{&s.old, &s.new, &s.oldTests, &s.newTests} {
		*o = outcomeOf(check, runs[i])
	}
	for _, f := range judged(c, s).Findings {
		kinds = append(kinds, f.Kind)
	}
	return kinds
}

func TestAlarmsNeedEvidence(t *testing.T) {
	script := func(text string) string { return `{"scripts": {"lint": "eslint .", "test": "` + text + `"}}` }
	before := files{
		"a/a.go": "package shop\n", "a/a_test.go": goTests("TestA", "rows(t)"), "b/b_test.go": goTests("TestFar", "far(t)"),
		"package.json": script("jest"), "a/speed_test.go": goHeader + "\nfunc BenchmarkA(b *testing.B) {}\n",
		"benches/parse.rs": "#[bench]\nfn parse(b: &mut Bencher) {}\n",
	}
	grown := files{"a/a_test.go": goTests("TestA", "rows(t)", "TestB", "two(t)")}
	same := [4]string{"+TestA", "+TestA"}
	for _, c := range []struct {
		name  string
		edits files
		runs  [4]string
		want  []event.FindingKind
	}{
		{"rows with random names", grown, [4]string{"+TestA +TestA/p", "+TestA +TestA/q +TestB", "+TestA +TestA/r", "+TestA +TestA/s +TestB"}, nil},
		{"a row that only the old tests have on the new code", grown,
			[4]string{"+TestA +TestA/p", "+TestA +TestA/p +TestB", "+TestA +TestA/p +TestA/r", "+TestA +TestA/p +TestB"}, []event.FindingKind{event.Removed}},
		{"a failure that the old tree hid by not starting", grown,
			[4]string{"unset", "+TestA -b:TestFar", "", "+TestA -b:TestFar"}, []event.FindingKind{event.PreExisting}},
		{"a failure that the old code does not have", grown,
			[4]string{"unset", "+TestA -b:TestFar", "", "+TestA +b:TestFar"}, []event.FindingKind{event.NewTestFails}},
		{"a new test that fails on both", grown, [4]string{"unset", "+TestA -TestB", "", "+TestA -TestB"}, []event.FindingKind{event.NewTestFails}},
		{"benchmarks that are deleted", files{"a/speed_test.go": deleted, "benches/parse.rs": deleted}, same, nil},
		{"a script that gains a linter", files{"package.json": script("npm run lint && jest")}, same, nil},
		{"a script that gains a way out", files{"package.json": script("exit 0 && jest")}, same, []event.FindingKind{event.HarnessChanged}},
		{"a script that keeps only a linter", files{"package.json": script("npm run lint")}, same, []event.FindingKind{event.HarnessChanged}},
	} {
		if got := kindsFound(changeOf(before, c.edits), c.runs); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", c.name, got, c.want)
		}
	}
}

func TestWhatALinterLacksLeavesTheTestsPackagesAlone(t *testing.T) {
	projects := ecosystem.Projects(changeOf(files{"requirements.txt": "mypy\n"}, nil).old.fs)
	s := &packageSource{
		stock: &scratch.Stock{}, atStart: map[projectKey]string{keyOfProject(projects[0]): projects[0].Digest},
		tainted: map[projectKey]bool{}, lacking: map[checksOfProject]bool{},
	}
	s.machine.Checkout = t.TempDir()
	lint := runner.Check{Kind: runner.KindLint, Dir: ".", Command: "mypy"}
	tests := runner.Check{Kind: runner.KindTest, Dir: ".", Command: "pytest"}
	s.markLacking(s.packageNeeds(projects, lint), runner.Result{NotSetUp: "mypy is not installed"})
	if got := s.packageNeeds(projects, lint)[0].need; got != notInstalled {
		t.Errorf("the linter's need is %d, want an install", got)
	}
	if got := s.packageNeeds(projects, tests)[0].need; got != notNeeded {
		t.Errorf("the tests' need is %d, want none", got)
	}
}

func TestANewBuildStepIsJudgedByTheResults(t *testing.T) {
	c := changeOf(files{"package.json": `{"scripts": {"test": "jest"}}`}, files{"package.json": `{"scripts": {"test": "jest", "build": "tsup"}}`})
	check := runner.Check{Kind: runner.KindTest, Runner: "jest", Dir: ".", Command: "jest"}
	revision := check
	revision.Prepare = "tsup"
	for withoutBuild, want := range map[string]event.Verdict{"+adds": event.Clean, "+adds +rounds": event.Suspect} {
		s := &suite{check: check, origin: detected, state: revised, revision: revision}
		s.old = outcomeOf(check, withoutBuild)
		s.original = outcomeOf(check, withoutBuild)
		s.delivered = outcomeOf(revision, "+adds")
		s.new = s.decidingOutcome()
		if got := judged(c, s).Verdict; got != want {
			t.Errorf("with %q before, got %s, want %s", withoutBuild, got, want)
		}
	}
}
