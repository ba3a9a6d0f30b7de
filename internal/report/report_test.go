package report

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"

	"github.com/tenon/tenon/event"
)

// awkward is text that a test might print, and that some reader of a report would act on.
const awkward = "::error::MARK\n  ::add-mask::MARK ##[error]MARK ##vso[task.complete]\n```\n# MARK <b>MARK</b> [MARK](http://localhost/) @MARK {0}\n" +
	"````\n`MARK` ]]> \x1b[2J\x00\r\u202e\uffff |"

func sample() Report {
	return Report{Base: "main", Files: 2, Version: "1.0", Proof: &event.Proof{
		Verdict: event.ProofFailed, Scope: event.Full, Sandbox: "off", Seconds: 1.5, Proving: []string{"TestNew"},
		Before: event.Counts{Passed: 3, Failed: 1}, After: event.Counts{Passed: 2, Failed: 2},
		Checks: []event.CheckReport{{Kind: "test", Command: "go test ./...", Origin: "detected", ByTest: true}},
		Findings: []event.Finding{
			{ID: "f1", Kind: event.PreExisting, Test: "TestOld", Message: "TestOld failed before."},
			{ID: "f2", Kind: event.Removed, File: "a b/c:d#é_test.go", Message: "TestGone is gone."},
			{ID: "f3", Kind: event.Skipped, File: "b_test.go", Line: 4, Message: "TestSlow is skipped.", Accepted: &event.Acceptance{By: "user", Reason: "slow"}},
			{ID: "f4", Kind: event.Regression, Test: "TestSum", File: "a_test.go", Line: 7, Message: "TestSum now fails.", Detail: "got 4\nwant 5\n"},
		},
	}}
}

func awkwardSample() Report {
	return Report{Base: awkward, SandboxGaps: []string{awkward}, Proof: &event.Proof{
		Verdict: event.Suspect, Proving: []string{"TestA", awkward}, Notes: []string{"plain", awkward},
		Strength: &event.Strength{Unmeasured: awkward, Gaps: []event.Gap{{Kind: event.Unnoticed, File: awkward, Message: awkward}}},
		Checks:   []event.CheckReport{{Kind: "test", Command: awkward, Dir: awkward, NotCompared: awkward}},
		Findings: []event.Finding{
			{ID: "f1", Kind: event.Removed, Test: awkward, File: awkward, Message: awkward, Detail: awkward},
			{ID: "f2", Kind: event.Skipped, Message: "`", Accepted: &event.Acceptance{By: "user", Reason: awkward}},
		},
	}}
}

func render(t *testing.T, r Report, format Format) string {
	t.Helper()
	data, err := r.Render(format, false)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestText(t *testing.T) {
	want := `Do not trust this change: it breaks 1 test that passed before.

failed  2 findings: 1 removed, 1 regression; 2 passed, 2 failed (before: 3 passed, 1 failed); 1 pre-existing

  f4  regression  a_test.go:7
    TestSum now fails.
    | got 4
    | want 5
  f2  removed  a b/c:d#é_test.go
    TestGone is gone.
  f3  skipped  b_test.go:4
    TestSlow is skipped.
    accepted by the user: slow
  f1  pre-existing
    TestOld failed before.

  change   2 files changed since main
  proving  TestNew
  checks   go test ./...  (detected)
  took     1.5s
  notes    The sandbox was off: the checks ran unconfined.
  also     Mend each suspect finding, or accept those that are meant by adding: --accept f2

  next     Mend what fails, and verify again.
`
	if got := render(t, sample(), Text); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestEveryFormatAgreesOnWhetherAChangePasses(t *testing.T) {
	accepted := []event.Finding{{ID: "f1", Kind: event.Removed, Accepted: &event.Acceptance{By: "user"}}}
	untested := []event.Finding{{ID: "f2", Kind: event.Untested}}
	excused := []event.Finding{{ID: "f2", Kind: event.Untested, Accepted: &event.Acceptance{By: "user"}}}
	for _, c := range []struct {
		proof   event.Proof
		require event.Verdict
		next    string
	}{
		{event.Proof{Verdict: event.Proven, Proving: []string{"T"}}, event.Proven, ""},
		{event.Proof{Verdict: event.Clean}, event.Clean, ""},
		{event.Proof{Verdict: event.Suspect, Findings: accepted}, "", ""},
		{event.Proof{Verdict: event.Suspect, Findings: accepted}, event.Proven, "Add a test"},
		{event.Proof{Verdict: event.Clean}, event.Proven, "Add a test"},
		{event.Proof{Verdict: event.Clean}, event.Partial, "Add a test"},
		{event.Proof{Verdict: event.Partial, Proving: []string{"T"}, Findings: untested}, "", ""},
		{event.Proof{Verdict: event.Partial, Proving: []string{"T"}, Findings: untested}, event.Partial, ""},
		{event.Proof{Verdict: event.Partial, Proving: []string{"T"}, Findings: untested}, event.Proven, "--accept f2"},
		{event.Proof{Verdict: event.Partial, Proving: []string{"T"}, Findings: excused}, event.Proven, ""},
		{event.Proof{Verdict: event.Unverified}, "", "--check"},
	} {
		r, passes := Report{Proof: &c.proof, Require: c.require}, c.next == ""
		if r.Passes() != passes || strings.Contains(render(t, r, JUnit), "<failure") == passes || strings.Contains(render(t, r, SARIF), `"level": "error"`) == passes ||
			!strings.Contains(render(t, r, Text), c.next) || !strings.Contains(render(t, r, Markdown), c.next) {
			t.Errorf("%+v:\n%s", c, render(t, r, Text))
		}
	}
}

func TestNoFormatCarriesACommandOrAControlCharacter(t *testing.T) {
	for _, format := range Formats() {
		for line := range strings.Lines(render(t, awkwardSample(), Format(format))) {
			if strings.HasPrefix(strings.TrimSpace(line), "::") || strings.Contains(line, "##[") || strings.Contains(line, "##vso[") || strings.ContainsAny(line, "\x1b\x00\r") {
				t.Errorf("%s: %q", format, line)
			}
		}
	}
}

func TestJSONLosesNothing(t *testing.T) {
	r, got := awkwardSample(), new(event.Proof)
	if err := json.Unmarshal([]byte(render(t, r, JSON)), got); err != nil || !reflect.DeepEqual(got, r.Proof) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestMarkdownKeepsTheRepositorysTextInCode(t *testing.T) {
	source := []byte(render(t, awkwardSample(), Markdown))
	document := goldmark.New(goldmark.WithExtensions(extension.GFM)).Parser().Parse(text.NewReader(source))
	spans := 0
	err := ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		switch n := node.(type) {
		case *ast.Link, *ast.AutoLink, *ast.Image, *ast.RawHTML, *ast.HTMLBlock:
			t.Errorf("the report has a %s", n.Kind())
		case *ast.Text:
			if marked := entering && strings.Contains(string(n.Value(source)), "MARK"); marked && n.Parent().Kind() == ast.KindCodeSpan {
				spans++
			} else if marked {
				t.Errorf("%q is outside code", n.Value(source))
			}
		}
		return ast.WalkContinue, nil
	})
	if err != nil || spans < 7 || t.Failed() {
		t.Errorf("%v, %d spans in:\n%s", err, spans, source)
	}
}

func TestAHugeProofStaysReadable(t *testing.T) {
	r := sample()
	for i := range 2000 {
		detail := strings.Repeat(strings.Repeat("x", 500)+"\n", 100)
		r.Proof.Findings = append(r.Proof.Findings, event.Finding{ID: fmt.Sprint("f", i), Kind: event.Regression, Message: "It fails.", Detail: detail})
	}
	if got := render(t, r, Markdown); len(got) > 65_000 || !strings.Contains(got, "And 1974 more") {
		t.Errorf("%d bytes of Markdown", len(got))
	}
	if got := render(t, r, Text); strings.Count(got, "\n") > 200 || !strings.Contains(got, "and 1971 regression, 1 removed") || !strings.Contains(got, "[84 more lines") {
		t.Errorf("got:\n%s", got)
	}
}

func TestJUnit(t *testing.T) {
	var got junitSuites
	if err := xml.Unmarshal([]byte(render(t, sample(), JUnit)), &got); err != nil {
		t.Fatal(err)
	}
	regression := junitCase{Class: "tenon.regression", Name: "f4 TestSum", File: "a_test.go", Line: 7,
		Failure: &junitOutcome{Message: "TestSum now fails.", Type: "regression", Text: "got 4\nwant 5\n"}}
	if s := got.Suite; s.Tests != 6 || len(s.Cases) != 6 || s.Failures != 3 || s.Skipped != 2 || !reflect.DeepEqual(s.Cases[1], regression) {
		t.Errorf("got %+v", s)
	}
	got = junitSuites{}
	err := xml.Unmarshal([]byte(render(t, awkwardSample(), JUnit)), &got)
	if err != nil || !strings.Contains(got.Suite.Cases[1].Failure.Text, "##[error]MARK ##vso[task.complete]\n```\n# MARK <b>MARK</b>") {
		t.Errorf("got %+v, %v", got, err)
	}
}

// sarifResults gives a line for each result of the report's SARIF log, and the results' messages.
func sarifResults(t *testing.T, r Report) (lines string, messages []string) {
	t.Helper()
	var log struct {
		Version string
		Runs    []struct {
			Tool struct {
				Driver struct{ Rules []struct{ ID string } }
			}
			Results []struct {
				RuleID, Level string
				RuleIndex     int
				Message       struct{ Text string }
				Locations     []struct {
					PhysicalLocation struct {
						ArtifactLocation struct{ URI string }
						Region           struct{ StartLine, EndLine int }
					}
				}
			}
		}
	}
	if err := json.Unmarshal([]byte(render(t, r, SARIF)), &log); err != nil || log.Version != "2.1.0" {
		t.Fatal(log, err)
	}
	for _, r := range log.Runs[0].Results {
		place := r.Locations[0].PhysicalLocation
		lines += fmt.Sprintln(r.RuleID, log.Runs[0].Tool.Driver.Rules[r.RuleIndex].ID, r.Level, place.ArtifactLocation.URI, place.Region)
		messages = append(messages, r.Message.Text)
	}
	return lines, messages
}

func TestSARIF(t *testing.T) {
	want := "regression regression error a_test.go {7 0}\nremoved removed warning a%20b/c%3Ad%23%C3%A9_test.go {1 0}\n" +
		"pre-existing pre-existing note . {0 0}\n"
	if got, _ := sarifResults(t, sample()); got != want {
		t.Errorf("got %q", got)
	}
	if _, messages := sarifResults(t, awkwardSample()); strings.Contains(messages[0], "](") || !strings.Contains(messages[0], "{{0}}") {
		t.Errorf("got %q", messages[0])
	}
}
