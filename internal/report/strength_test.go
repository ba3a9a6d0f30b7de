package report

import (
	"encoding/json"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/report/prose"
)

func partialSample() Report {
	return Report{Base: "main", Files: 2, Proof: &event.Proof{
		Verdict: event.Partial, Scope: event.Full, Seconds: 1.5, Proving: []string{"TestTax"}, After: event.Counts{Passed: 2},
		Findings: []event.Finding{
			{ID: "f1", Kind: event.Untested, File: "main.go", Line: 3, Message: "No test runs main.", Accepted: &event.Acceptance{By: "user", Reason: "--accept f1"}},
			{ID: "f2", Kind: event.Untested, File: "tax.go", Line: 12, Message: "Total can be emptied, and no test fails."},
			{ID: "f3", Kind: event.Hollow, Test: "TestTotal", File: "tax_test.go", Line: 9, Message: "TestTotal passes whatever the changed code does.",
				Detail: "tax.go:12: with Total emptied, it passes"},
		},
		Strength: &event.Strength{Lines: 15, Reached: 12, Breakages: 12, Noticed: 11, Gaps: []event.Gap{
			{Kind: event.Unnoticed, File: "tax.go", Line: 7, EndLine: 7, Message: "with `<=` made `<`, no test fails"},
			{Kind: event.Unreached, File: "tax.go", Line: 20, EndLine: 22, Message: "no test runs these lines"},
		}},
	}}
}

func TestTextShowsStrength(t *testing.T) {
	want := `Read this change before you trust it: 1 test fails without it and passes with it, but no test would notice a fault in 1 changed function.

partial  1 test fails on the old code and passes on the new, but the change has 1 untested function; 2 passed (before: 0 passed); 1 hollow

  f2  untested  tax.go:12
    Total can be emptied, and no test fails.
  f3  hollow  tax_test.go:9
    TestTotal passes whatever the changed code does.
    | tax.go:12: with Total emptied, it passes
  f1  untested  main.go:3
    No test runs main.
    accepted by the user: --accept f1

  change   2 files changed since main
  proving  TestTax
  strength tests reach 12 of 15 changed lines and notice 11 of 12 breakages
           (a breakage is a fault that tenon put in a copy, to try the tests)
  gaps     tax.go:7: with ` + "`<=` made `<`" + `, no test fails
           tax.go:20-22: no test runs these lines
  took     1.5s
  also     Test each untested function, or accept those that need no test by adding: --accept f2

  next     Make each hollow test check what the code returns or does.
`
	if diff := cmp.Diff(want, render(t, partialSample(), Text)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestTheFormatsForCICarryStrength(t *testing.T) {
	r := partialSample()
	r.Require = event.Proven
	for format, texts := range map[Format][]string{
		Markdown: {"## tenon verify: partial\n", "\nStrength: tests reach 12 of 15 changed lines and notice 11 of 12 breakages.\n",
			"- `` tax.go:7: with `<=` made `<`, no test fails ``\n", "```\ntax.go:12: with Total emptied, it passes\n```"},
		JUnit: {`failures="2"`, `<failure message="Total can be emptied, and no test fails." type="untested">`, `<skipped message="accepted: No test runs main.">`,
			"tax.go:20-22: no test runs these lines"},
		SARIF: {`"strength": "tests reach 12 of 15 changed lines and notice 11 of 12 breakages"`},
	} {
		got := render(t, r, format)
		for _, text := range texts {
			if !strings.Contains(got, text) {
				t.Errorf("%q is not in:\n%s", text, got)
			}
		}
	}
	want := "untested untested warning tax.go {12 0}\nhollow hollow warning tax_test.go {9 0}\n" +
		"unnoticed unnoticed note tax.go {7 0}\nunreached unreached note tax.go {20 22}\n"
	if got, _ := sarifResults(t, r); got != want {
		t.Errorf("got:\n%s", got)
	}
}

func TestOnlyTheBestGapsAreListed(t *testing.T) {
	r := partialSample()
	r.Proof.Strength.OutOfTime = true
	for line := range 100 {
		r.Proof.Strength.Gaps = append(r.Proof.Strength.Gaps, event.Gap{Kind: event.Unreached, File: "more.go", Line: line + 1})
	}
	for _, format := range []Format{Text, Markdown} {
		got := render(t, r, format)
		if strings.Count(got, "more.go") != 3 || !strings.Contains(got, "and 97 more") || !strings.Contains(got, "--strength-time") {
			t.Errorf("got:\n%s", got)
		}
	}
}

func TestStoredProofsShowAllThatTheyDid(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/released.txtar")
	if err != nil || len(archive.Files) == 0 {
		t.Fatalf("no stored proofs: %v", err)
	}
	var r Report
	for _, file := range archive.Files {
		var got string
		switch path.Ext(file.Name) {
		case ".json":
			r = Report{Proof: new(event.Proof), Base: "main", Files: 2, Version: "1.0"}
			if err := json.Unmarshal(file.Data, r.Proof); err != nil {
				t.Fatal(err)
			}
			again, _ := json.Marshal(r.Proof)
			got = string(again) + "\n"
		case ".receipt":
			got = receiptOf(r.Proof)
		default:
			got = render(t, r, FormatOf(file.Name))
		}
		if slices.Contains([]string{".txt", ".md", ".xml", ".receipt"}, path.Ext(file.Name)) {
			checkNothingIsLost(t, file.Name, string(file.Data), got)
		} else if diff := cmp.Diff(string(file.Data), got); diff != "" {
			t.Errorf("%s (-then +now):\n%s", file.Name, diff)
		}
	}
}

// checkNothingIsLost checks that a text for people still has each line that it had. A step may have moved, or have a new remark.
func checkNothingIsLost(t *testing.T, name, then, now string) {
	t.Helper()
	unpack := strings.NewReplacer("&#xA;", "\n", "<system-out>", "\n") // JUnit holds the text report
	now = unpack.Replace(now)
	for line := range strings.Lines(unpack.Replace(then)) {
		fact, _, _ := strings.Cut(strings.TrimPrefix(line, "  next "), "  # ")
		if !strings.Contains(now, strings.TrimSpace(fact)) {
			t.Errorf("%s has lost %q:\n%s", name, line, now)
		}
	}
}

func receiptOf(p *event.Proof) string {
	r := event.Receipt{Run: "r1", Files: []string{"a.go"}, Tree: p.Tree, Proof: p}
	r.Status = event.Failed
	if p.Meets("") {
		r.Status = event.Succeeded
	}
	var out strings.Builder
	prose.Receipt(&out, false, r)
	return out.String()
}
