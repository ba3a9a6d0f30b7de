package prose

import (
	"strings"
	"testing"

	"github.com/tenon/tenon/event"
)

func TestProofHeadline(t *testing.T) {
	accepted := event.Finding{Kind: event.Removed, Accepted: &event.Acceptance{By: "user"}}
	untested := event.Finding{Kind: event.Untested}
	excused := event.Finding{Kind: event.Untested, Accepted: accepted.Accepted}
	proving := []string{"A"}
	for want, p := range map[string]event.Proof{
		"proven  2 tests fail on the old code and pass on the new; 3 passed, 1 skipped (before: 1 passed, 2 failed); 1 flaky": {
			Verdict: event.Proven, Proving: []string{"A", "B"}, Findings: []event.Finding{{Kind: event.Flaky}},
			Before: event.Counts{Passed: 1, Failed: 2}, After: event.Counts{Passed: 3, Skipped: 1},
		},
		"clean  no test tells the old code from the new; judged by exit code; affected tests only": {
			Verdict: event.Clean, Scope: event.Affected, Checks: []event.CheckReport{{Kind: "test"}},
		},
		"suspect  1 finding: 1 skipped":                             {Verdict: event.Suspect, Findings: []event.Finding{accepted, {Kind: event.Skipped}}},
		"suspect  every finding is accepted, so it stands as clean": {Verdict: event.Suspect, Findings: []event.Finding{accepted}},
		"failed  41 findings: 41 regression; 1501 pre-existing": {
			Verdict: event.ProofFailed, Findings: []event.Finding{{Kind: event.Regression}, {Kind: event.Regression, Folded: 40}, {Kind: event.PreExisting, Folded: 1501}},
		},
		"partial  1 test fails on the old code and passes on the new, but the change has 1 untested function; 1 hollow": {
			Verdict: event.Partial, Proving: proving, Findings: []event.Finding{untested, excused, {Kind: event.Hollow}},
		},
		"partial  every untested function is accepted, so it stands as proven": {Verdict: event.Partial, Proving: proving, Findings: []event.Finding{excused}},
		"suspect  every suspect finding is accepted, so it stands as partial; 1 untested": {
			Verdict: event.Suspect, Proving: proving, Findings: []event.Finding{accepted, untested},
		},
		"clean  no test both tells the old code from the new and notices a fault in it; 1 hollow, 1 untested": {
			Verdict: event.Clean, Findings: []event.Finding{{Kind: event.Hollow}, untested},
		},
		"proven  1 test fails on the old code and passes on the new; strength not measured": {
			Verdict: event.Proven, Proving: proving, Strength: &event.Strength{Unmeasured: "it is turned off"},
		},
		"proven  1 test fails on the old code and passes on the new; strength measured only in part, as time ran out": {
			Verdict: event.Proven, Proving: proving, Strength: &event.Strength{OutOfTime: true},
		},
		"proven  1 test fails on the old code and passes on the new; strength measured only in part": {
			Verdict: event.Proven, Proving: proving, Strength: &event.Strength{Functions: 2, Judged: 1},
		},
		"unverified  no test was run": {Verdict: event.Unverified},
	} {
		if got := ProofHeadline(false, &p); got != want {
			t.Errorf(" got %s\nwant %s", got, want)
		}
	}
}

func TestBriefFindingsLeaveOutEvidenceAndWhatIsOnlyCounted(t *testing.T) {
	var out strings.Builder
	ProofFindings(&out, false, &event.Proof{Findings: []event.Finding{
		{ID: "f1", Kind: event.Flaky, Message: "It is flaky."},
		{ID: "f2", Kind: event.Regression, Test: "Test\x1bA", File: "a.go", Line: 3, Message: "It now\nfails.", Detail: "got 1"},
	}}, false)
	if want := "  f2  regression  a.go:3\n    Test\\x1bA: It now fails.\n"; out.String() != want {
		t.Errorf("got %q", out.String())
	}
}

func TestAReceiptSaysHowAPartialProofStands(t *testing.T) {
	p := &event.Proof{
		Verdict: event.Partial, Proving: []string{"A"}, Strength: &event.Strength{Lines: 15, Reached: 14, Breakages: 12, Noticed: 11},
		Findings: []event.Finding{{ID: "f1", Kind: event.Untested, File: "main.go", Line: 9, Message: "No test runs main."}},
	}
	r := event.Receipt{Run: "r1", Files: []string{"main.go"}, Proof: p}
	says := func(texts ...string) {
		t.Helper()
		var out strings.Builder
		Receipt(&out, false, r)
		for _, text := range texts {
			if !strings.Contains(out.String(), text) {
				t.Errorf("%q is not in:\n%s", text, &out)
			}
		}
	}
	r.Status, r.Cause = event.Failed, event.CauseProof
	says("resume r1 --accept f1")
	r.Status, r.Cause = event.Succeeded, ""
	says("succeeded, partial  run", "f1  untested  main.go:9", "\n  strength tests reach 14 of 15 changed lines and notice 11 of 12 breakages\n")
	p.Accept("f1", event.Acceptance{By: "reviewer", Reason: "It only parses flags."})
	says("succeeded, proven with accepted findings  run", "accepted by the reviewer: It only parses flags.")
}
