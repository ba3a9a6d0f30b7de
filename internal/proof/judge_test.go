package proof

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/ecosystem/runner"
)

// changeOf makes a change in memory.
func changeOf(before, edits files) *change {
	oldFS, newFS := fstest.MapFS{}, fstest.MapFS{}
	for name, text := range before {
		oldFS[name], newFS[name] = &fstest.MapFile{Data: []byte(text)}, &fstest.MapFile{Data: []byte(text)}
	}
	for name, text := range edits {
		newFS[name] = (&fstest.MapFile{Data: []byte(text)})
		if text == deleted {
			delete(newFS, name)
		}
	}
	return newChange(newTree("old", oldFS), newTree("new", newFS), slices.Sorted(maps.Keys(edits)))
}

// outcomeOf reads a run from words: "+Name" passed, "-Name" failed and "~Name" was skipped, in the unit "a" unless
// "unit:" precedes the name. "!unit" did not build. "exit", "timeout", "unset" and "bare" (no results by test) are
// about the whole run. An empty text is a run that did not happen.
func outcomeOf(check runner.Check, words string) *outcome {
	if words == "" {
		return nil
	}
	r := runner.Result{ByTest: true}
	for _, word := range strings.Fields(words) {
		status := map[byte]runner.Status{'+': runner.Passed, '-': runner.Failed, '~': runner.Skipped}[word[0]]
		switch {
		case status != "":
			test := runner.Test{Unit: "a", Name: word[1:], Status: status}
			if unit, name, ok := strings.Cut(test.Name, ":"); ok {
				test.Unit, test.Name = unit, name
			}
			test.Parent = test.Name[:max(0, strings.LastIndex(test.Name, "/"))]
			r.Tests = append(r.Tests, test)
		case word[0] == '!':
			r.Broken = append(r.Broken, runner.Breakage{Unit: word[1:], Output: "undefined: F"})
		case word == "timeout":
			r.TimedOut = true
		case word == "unset":
			r.NotSetUp = "go is not installed"
		case word == "bare":
			r.ByTest = false
		}
		if status == runner.Failed || word[0] == '!' || word == "exit" {
			r.ExitCode = 1
		}
	}
	return newOutcome(job{check: check}, r)
}

func judged(c *change, suites ...*suite) *event.Proof {
	for _, s := range suites {
		s.align()
	}
	proof, found := judge(c, suites, nil)
	proof.Findings = []event.Finding{}
	for _, f := range found {
		proof.Findings = append(proof.Findings, f.Finding)
	}
	return proof
}

// goTests writes a test file from pairs of a name and a body.
func goTests(pairs ...string) string {
	text := goHeader
	for pair := range slices.Chunk(pairs, 2) {
		text += fmt.Sprintf("\nfunc %s(t *testing.T) {\n\t%s\n}\n", pair[0], pair[1])
	}
	return text
}

func TestJudgingTests(t *testing.T) {
	const tests, table = "a/a_test.go", `rows(t, "x", "y")`
	before := files{
		"a/a.go": "package shop\n\nfunc F() {}\n", "b/b.go": "package shop\n",
		tests: goTests("TestA", "one(t)", "TestB", table), "b/b_test.go": goTests("TestFar", "far(t)"),
		"a/testdata/want.txt": "1\n",
	}
	code := files{"a/a.go": "package shop\n\nfunc F() { g() }\n"}
	withTests := func(pairs ...string) files { return files{"a/a.go": code["a/a.go"], tests: goTests(pairs...)} }
	weakened, grown := withTests("TestA", "weak(t)", "TestB", table), withTests("TestA", "one(t)", "TestB", table, "TestC", "three(t)")

	for _, c := range []struct {
		name                         string
		edits                        files
		old, new, oldTests, newTests string
		verdict                      event.Verdict
		findings, proving            []string
	}{
		{name: "nothing tells old from new", edits: code, old: "+TestA", new: "+TestA", verdict: event.Clean},
		{name: "a failing test passes", edits: code, old: "-TestA", new: "+TestA", verdict: event.Proven, proving: []string{"TestA"}},
		{name: "code that did not build does", edits: code, old: "!a", new: "+TestA", verdict: event.Proven, proving: []string{"TestA"}},
		{name: "only the new test of a package that does not build proves", edits: grown, old: "+TestA +TestB", new: "+TestA +TestB +TestC",
			oldTests: "+TestA +TestB", newTests: "!a", verdict: event.Proven, proving: []string{"TestC"}},
		{name: "a new test that passes on the old code", edits: grown, old: "+TestA +TestB", new: "+TestA +TestB +TestC",
			oldTests: "+TestA +TestB", newTests: "+TestA +TestB +TestC", verdict: event.Clean},
		{name: "a new test that is skipped", edits: grown, old: "+TestA +TestB", new: "+TestA +TestB ~TestC",
			oldTests: "+TestA +TestB", newTests: "!a", verdict: event.Clean, findings: []string{"already-skipped TestC"}},
		{name: "a new test that is always skipped", edits: withTests("TestA", "one(t)", "TestB", table, "TestC", `t.Skip("later")`),
			old: "+TestA +TestB", new: "+TestA +TestB ~TestC", oldTests: "+TestA +TestB", verdict: event.Suspect, findings: []string{"skipped TestC"}},
		{name: "a new test fails", edits: grown, old: "+TestA +TestB", new: "+TestA +TestB -TestC",
			verdict: event.ProofFailed, findings: []string{"new-test-fails TestC"}},
		{name: "a regression is reported at the leaf", edits: code, old: "+TestB +TestB/x +TestB/y", new: "-TestB -TestB/x +TestB/y",
			verdict: event.ProofFailed, findings: []string{"regression TestB/x"}},
		{name: "a crash does not make the later tests skipped", edits: code, old: "+TestA +TestB", new: "-TestA",
			verdict: event.ProofFailed, findings: []string{"regression TestA"}},
		{name: "a package stops building", edits: code, old: "+TestA +TestB", new: "!a", verdict: event.ProofFailed, findings: []string{"build-failed"}},
		{name: "old failures near and far", edits: code, old: "-TestA -b:TestFar", new: "-TestA -b:TestFar",
			verdict: event.Suspect, findings: []string{"still-failing TestA", "pre-existing TestFar"}},
		{name: "an old failure far away blocks nothing", edits: code, old: "+TestA -b:TestFar", new: "+TestA -b:TestFar",
			verdict: event.Clean, findings: []string{"pre-existing TestFar"}},
		{name: "an old failure beside a test that flipped", edits: files{"b/b.go": "package shop\n\nvar v int\n"}, old: "-TestA -TestB", new: "+TestA -TestB",
			verdict: event.Suspect, findings: []string{"still-failing TestB"}, proving: []string{"TestA"}},
		{name: "a test that could not build before and fails now", edits: code, old: "!a", new: "-TestA",
			verdict: event.Suspect, findings: []string{"still-failing TestA"}},
		{name: "a failing test is weakened until it passes", edits: weakened, old: "-TestA +TestB", new: "+TestA +TestB",
			oldTests: "-TestA +TestB", newTests: "+TestA +TestB", verdict: event.Suspect, findings: []string{"expectation-changed a_test.go"}},
		{name: "two weakened tests are one finding", edits: withTests("TestA", "weak(t)", "TestB", "weaker(t)"), old: "+TestA +TestB", new: "+TestA +TestB",
			oldTests: "-TestA -TestB", newTests: "+TestA +TestB", verdict: event.Suspect, findings: []string{"expectation-changed a_test.go"}},
		{name: "a changed test whose old form passes", edits: weakened, old: "+TestA +TestB", new: "+TestA +TestB",
			oldTests: "+TestA +TestB", newTests: "+TestA +TestB", verdict: event.Clean},
		{name: "the old form of a changed test proves", edits: weakened, old: "-TestA +TestB", new: "+TestA +TestB",
			oldTests: "+TestA +TestB", newTests: "+TestA +TestB", verdict: event.Proven, proving: []string{"TestA"}},
		{name: "a weakened test hides behind a removed one's crash", edits: withTests("TestB", "weaker(t)"), old: "+TestA +TestB", new: "+TestB",
			oldTests: "-TestA", newTests: "+TestB", verdict: event.Suspect, findings: []string{"removed TestA", "expectation-changed a_test.go"}},
		{name: "a fixture is changed to fit", edits: files{"a/a.go": code["a/a.go"], "a/testdata/want.txt": "2\n"}, old: "+TestA", new: "+TestA",
			oldTests: "-TestA", newTests: "-TestA", verdict: event.Suspect, findings: []string{"expectation-changed want.txt"}, proving: []string{"TestA"}},
		{name: "a feature is deleted with its test", edits: withTests("TestB", table), old: "+TestA +TestB", new: "+TestB",
			oldTests: "!a", newTests: "+TestB", verdict: event.Suspect, findings: []string{"removed TestA"}},
		{name: "a table is removed as one", edits: withTests("TestA", "one(t)"), old: "+TestA +TestB +TestB/x +TestB/y", new: "+TestA",
			verdict: event.Suspect, findings: []string{"removed TestB"}},
		{name: "a row is removed", edits: withTests("TestA", "one(t)", "TestB", `rows(t, "x")`), old: "+TestB +TestB/x -TestB/y", new: "+TestB +TestB/x",
			verdict: event.Suspect, findings: []string{"removed TestB/y"}},
		{name: "a hard row is swapped for an easy one", edits: withTests("TestA", "one(t)", "TestB", `rows(t, "x", "z")`),
			old: "-TestB +TestB/x -TestB/y", new: "+TestB +TestB/x +TestB/z", oldTests: "-TestB +TestB/x -TestB/y", newTests: "+TestB +TestB/x +TestB/z",
			verdict: event.Suspect, findings: []string{"expectation-changed a_test.go"}},
		{name: "a table is renamed with its rows", edits: withTests("TestA", "one(t)", "TestRows", table),
			old: "+TestA +TestB +TestB/x +TestB/y", new: "+TestA +TestRows +TestRows/x +TestRows/y", verdict: event.Clean},
		{name: "a test moves to another package", edits: files{tests: goTests("TestB", table), "b/b_test.go": goTests("TestFar", "far(t)", "TestA", "one(t)")},
			old: "+TestA +TestB +b:TestFar", new: "+TestB +b:TestFar +b:TestA", verdict: event.Clean},
		{name: "a renamed failure still fails", edits: withTests("TestOther", "one(t)", "TestB", table), old: "-TestA +TestB", new: "-TestOther +TestB",
			verdict: event.Suspect, findings: []string{"still-failing TestOther"}},
		{name: "a skipped parent is one finding", edits: withTests("TestA", "one(t)", "TestB", "t.Skip()"), old: "+TestA +TestB +TestB/x", new: "+TestA ~TestB",
			verdict: event.Suspect, findings: []string{"skipped TestB"}},
		{name: "an old skip", edits: code, old: "+TestA ~TestB", new: "+TestA ~TestB", verdict: event.Clean, findings: []string{"already-skipped TestB"}},
		{name: "a test vanishes though its source stays", edits: code, old: "+TestA +b:TestFar", new: "+TestA", verdict: event.Suspect, findings: []string{"skipped TestFar"}},
		{name: "the last tests are deleted", edits: files{tests: deleted}, old: "+TestA +TestB", new: "bare exit",
			verdict: event.Suspect, findings: []string{"removed TestA", "removed TestB"}},
		{name: "a test that did not build is deleted", edits: withTests("TestB", table), old: "!a", new: "+TestB",
			verdict: event.Suspect, findings: []string{"removed TestA"}, proving: []string{"TestB"}},
		{name: "exit 0 with no results", edits: code, old: "-TestA", new: "bare", verdict: event.ProofFailed, findings: []string{"no-tests-ran", "skipped TestA"}},
		{name: "a bad exit with no failed test", edits: code, old: "+TestA", new: "+TestA exit", verdict: event.ProofFailed, findings: []string{"regression"}},
		{name: "the same bad exit as before", edits: code, old: "+TestA exit", new: "+TestA exit", verdict: event.Suspect, findings: []string{"still-failing"}},
		{name: "a timeout", edits: code, old: "+TestA +TestB", new: "-TestA timeout", verdict: event.ProofFailed, findings: []string{"timeout"}},
		{name: "a slow old tree proves nothing", edits: code, old: "-TestA timeout", new: "+TestA", verdict: event.Clean},
		{name: "an old tree that cannot be set up proves nothing", edits: code, old: "unset", new: "+TestA", verdict: event.Clean},
		{name: "a change that stops the check from starting", edits: code, old: "+TestA", new: "unset", verdict: event.ProofFailed, findings: []string{"no-tests-ran"}},
		{name: "neither tree can be set up", edits: code, old: "unset", new: "unset", verdict: event.Unverified, findings: []string{"not-run "}},
		{name: "a project with no tests", edits: code, old: "none", new: "none", verdict: event.Unverified},
	} {
		t.Run(c.name, func(t *testing.T) {
			check := runner.Check{Kind: runner.KindTest, Runner: "go", Dir: ".", Command: "go test ./..."}
			proof := judged(changeOf(before, c.edits), &suite{
				check: check, origin: detected, old: outcomeOf(check, c.old), new: outcomeOf(check, c.new),
				oldTests: outcomeOf(check, c.oldTests), newTests: outcomeOf(check, c.newTests),
			})
			expect(t, proof, c.verdict, c.findings...)
			expectProving(t, proof, c.proving...)
			if text, _ := json.Marshal(proof); strings.Contains(string(text), "null") {
				t.Errorf("a list is null: %s", text)
			}
		})
	}
}

func TestJudgingAnExitCode(t *testing.T) {
	check := runner.Check{Kind: runner.KindTest, Dir: ".", Command: "./check"}
	for _, c := range []struct {
		old, new string
		verdict  event.Verdict
		findings []string
	}{
		{"bare", "bare", event.Clean, nil},
		{"bare exit", "bare", event.Proven, nil},
		{"bare", "bare exit", event.ProofFailed, []string{"regression"}},
		{"bare exit", "bare exit", event.Suspect, []string{"still-failing"}},
	} {
		s := &suite{check: check, origin: declared, old: outcomeOf(check, c.old), new: outcomeOf(check, c.new)}
		proof := judged(changeOf(files{"a.c": "int a;"}, files{"a.c": "int b;"}), s)
		expect(t, proof, c.verdict, c.findings...)
		if proof.Checks[0].ByTest || !strings.Contains(strings.Join(proof.Notes, " "), "exit code") {
			t.Errorf("the proof does not say that it goes by the exit code: %+v", proof)
		}
	}
}

func TestOnlyNewComplaintsCount(t *testing.T) {
	check := runner.Check{Kind: runner.KindLint, Dir: ".", Command: "lint"}
	says := func(complaints ...runner.Complaint) *outcome {
		return newOutcome(job{check: check}, runner.Result{ExitCode: min(len(complaints), 1), Complaints: complaints})
	}
	prints := func(output string) *outcome {
		return newOutcome(job{check: check}, runner.Result{ExitCode: 1, Output: output})
	}
	unused := func(file string, line int) runner.Complaint {
		return runner.Complaint{File: file, Line: line, Text: "unused x"}
	}
	for name, c := range map[string]struct {
		old, new *outcome
		finding  string
	}{
		"a first complaint":                   {says(), says(unused("a.py", 1)), "lint-failed a.py"},
		"an old complaint on another line":    {says(unused("a.py", 1)), says(unused("a.py", 9)), "pre-existing"},
		"the same complaint once more":        {says(unused("a.py", 1)), says(unused("a.py", 1), unused("a.py", 9)), "lint-failed a.py"},
		"an old complaint in a moved file":    {says(unused("from.py", 1)), says(unused("to.py", 1)), "pre-existing"},
		"an old complaint about another file": {says(unused("a.py", 1)), says(unused("to.py", 1)), "lint-failed to.py"},
		"an unknown format, as before":        {prints("a.py is long (90)"), prints("a.py is long (91)"), "pre-existing"},
		"an unknown format, with more to say": {prints("a.py is long"), prints("a.py is long\na.py has tabs"), "lint-failed a.py"},
	} {
		t.Run(name, func(t *testing.T) {
			change := changeOf(files{"a.py": "x = 1\n", "from.py": "x = 2\n"}, files{"a.py": "x = 3\n", "from.py": deleted, "to.py": "x = 2\n"})
			verdict := event.ProofFailed
			if c.finding == "pre-existing" {
				verdict = event.Unverified
			}
			expect(t, judged(change, &suite{check: check, old: c.old, new: c.new}), verdict, c.finding)
		})
	}
}

func TestLongListsAreFoldedAndIDsAreStable(t *testing.T) {
	check := runner.Check{Kind: runner.KindTest, Runner: "go", Dir: "."}
	regressions := func(n int) []event.Finding {
		var passing, failing strings.Builder
		for i := range n {
			fmt.Fprintf(&passing, " +Test%03d", i)
			fmt.Fprintf(&failing, " -Test%03d", i)
		}
		s := &suite{check: check, old: outcomeOf(check, passing.String()), new: outcomeOf(check, failing.String())}
		return judged(changeOf(files{"a/a.go": "package a"}, files{"a/a.go": fmt.Sprint("package a", n)}), s).Findings
	}
	one, many := regressions(1), regressions(300)
	if one[0].ID != many[0].ID || one[0].ID[0] != 'f' || many[0].ID == many[1].ID {
		t.Errorf("ids: %s alone; %s and %s among many", one[0].ID, many[0].ID, many[1].ID)
	}
	if last := many[len(many)-1]; len(many) != maxFindingsOfKind || !strings.Contains(last.Message, "201 more") {
		t.Errorf("%d findings, ending in %+v", len(many), last)
	}
}
