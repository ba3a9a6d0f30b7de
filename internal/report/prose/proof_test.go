package prose

import (
	"strings"
	"testing"

	"github.com/tenon/tenon/event"
)

func TestProofHeadline(t *testing.T) {
	accepted := event.Finding{Kind: event.Removed, Accepted: &event.Acceptance{By: "user"}}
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
