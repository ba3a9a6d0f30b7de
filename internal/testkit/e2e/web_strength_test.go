//go:build unix

package e2e

import (
	"testing"

	"github.com/tenon/tenon/event"
	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

func TestThePageMarksWhatTheTestsLeaveOpen(t *testing.T) {
	t.Parallel()
	const source = "package main\n\nfunc Tax(cents int) int {\n\tif cents <= 1000 {\n\t\treturn 0\n\t}\n\tif cents > 90000 {\n\t\tcents -= 1000\n\t\treturn cents / 4\n\t}\n" +
		"\treturn cents / 5\n}\n\nfunc Refund(cents int) int { return -Tax(cents) }\n\nfunc main() { println(Tax(5)) }\n"
	r := newRepo(t, map[string]string{"README.md": "A shop.\n"})
	r.model(write("tax.go", source), mt.Say("Done."))
	r.tenon(0, "run", "Add a tax.")
	events := r.events()
	for _, e := range events {
		if finished, ok := e.Body.(*event.ProofFinished); ok {
			finished.Proof = partialProof(finished.Proof.Tree)
		}
	}
	id := r.storeRun("Add a tax.", events)
	file := r.outside("run.html", r.tenon(0, "show", id, "--html").stdout.String())
	r.serving().browse("file://"+file, "strength.mjs")
}

func partialProof(tree string) event.Proof {
	return event.Proof{
		Verdict: event.Partial, Tree: tree, Scope: event.Full, Proving: []string{"TestTax"}, After: event.Counts{Passed: 2},
		Findings: []event.Finding{
			{ID: "f1", Kind: event.Untested, File: "tax.go", Line: 14, Message: "No test runs Refund."},
			{ID: "f2", Kind: event.Untested, File: "tax.go", Line: 16, Message: "No test runs main.", Accepted: &event.Acceptance{By: "reviewer", Reason: "It only prints."}},
			{ID: "f3", Kind: event.Hollow, Test: "TestRuns", File: "tax_test.go", Line: 5, Message: "TestRuns passes whatever the changed code does."},
		},
		Strength: &event.Strength{Lines: 8, Reached: 5, Breakages: 4, Noticed: 3, OutOfTime: true, Functions: 4, Judged: 3, Gaps: []event.Gap{
			{Kind: event.Unnoticed, File: "tax.go", Line: 4, EndLine: 4, Message: "with `<=` made `<`, no test fails"},
			{Kind: event.Unreached, File: "tax.go", Line: 8, EndLine: 9, Message: "no test runs these lines " + markup},
		}},
	}
}
