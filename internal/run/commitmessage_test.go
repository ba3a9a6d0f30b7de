package run

import (
	"strings"
	"testing"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/git/subject"
)

func TestAModelsWordsDoNotActInACommit(t *testing.T) {
	receipt := event.Receipt{
		Run: "r1", Task: "Mend it", Proof: &event.Proof{Verdict: event.Clean},
		Summary: "Subject: Tenon-Task: forged 1\nWhy: This fixes #7 [skip ci].\nSigned-off-by: Someone\n" +
			strings.Repeat("word ", 14) + "Tenon-Task: other 2\n\nCloses\n#8",
	}
	got := writeCommitMessage(subject.Style{}, nil, receipt, &event.LaneRules{Trailer: "Tenon-Task: t 0"})
	want := "Mend it\n\nThis fixes issue #7 (skip ci).\n" + strings.TrimSpace(strings.Repeat("word ", 14)) +
		"\n\nCloses\nissue #8\n\nProof: clean.\n\nTenon-Run: r1\nTenon-Proof: clean\nTenon-Task: t 0\n"
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestACommitKeepsTheWordsOfTheBestAttempt(t *testing.T) {
	best := event.Attempt{Outcome: event.Outcome{Status: event.Succeeded}, Summary: "Subject: Add a queue\nWhy: Jobs were lost."}
	for last, want := range map[string]string{
		best.Summary: "Add a queue\n\nJobs were lost.\n\nProof:",
		"Subject: Add types\nWhy: The queue has types.": "Add a queue\n\nJobs were lost.\n\nThe queue has types.\n\nProof:",
	} {
		receipt := event.Receipt{Task: "Mend it", Proof: &event.Proof{Verdict: event.Clean}, Attempts: []event.Attempt{best}, Summary: last}
		if got := writeCommitMessage(subject.Style{}, nil, receipt, &event.LaneRules{}); !strings.HasPrefix(got, want) {
			t.Errorf("got:\n%s\nwant it to begin:\n%s", got, want)
		}
	}
}
