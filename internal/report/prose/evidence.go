package prose

import (
	"fmt"
	"strings"

	"github.com/tenon/tenon/event"
)

// The rows of a receipt that say how far the change can be trusted.

const earlierTree = "\n(This is about the files as they were earlier.)"

func proofRow(style Style, r event.Receipt) string {
	if r.Proof == nil {
		return ""
	}
	var findings strings.Builder
	ProofFindings(&findings, style, r.Proof, false)
	for _, note := range r.Proof.Notes {
		findings.WriteString("  " + style.Dim(Line(note, 600)) + "\n")
	}
	text := strings.TrimRight(ProofHeadline(style, r.Proof)+"\n"+findings.String(), "\n")
	if r.ProofOutdated() {
		text += earlierTree
	}
	return text
}

func reviewRow(r event.Receipt) string {
	switch {
	case r.Review == nil:
		return ""
	case r.ReviewOutdated():
		return describeReview(r.Review) + earlierTree
	}
	return describeReview(r.Review)
}

func describeReview(r *event.Review) string {
	verdict := map[event.Judgment]string{event.Approve: "approved", event.RequestChanges: "changes requested", event.Blocked: "blocked"}[r.Verdict]
	if r.Round > 1 {
		verdict += fmt.Sprintf(" in round %d", r.Round)
	}
	if r.Parts > 1 {
		verdict += fmt.Sprintf(", in %d parts", r.Parts)
	}
	lines := []string{strings.TrimSuffix(verdict+": "+r.Summary, ": ")}
	for _, c := range r.Findings {
		lines = append(lines, fmt.Sprintf("  %s: %s", c.Heading(), c.Note))
	}
	return strings.Join(lines, "\n")
}

// idList is the value of --accept for these findings.
func idList(findings []event.Finding) string {
	var ids []string
	for _, f := range findings {
		ids = append(ids, f.ID)
	}
	return strings.Join(ids, ",")
}

func sandboxRow(r event.Receipt) string {
	switch r.Sandbox {
	case "":
		return ""
	case "off":
		return "off: commands ran unconfined, with all your access to this machine"
	}
	return strings.Join(append([]string{"on: commands had only limited access to this machine"}, r.SandboxGaps...), "\nnot enforced: ")
}

func branchRow(w *event.Worktree) string {
	if w == nil {
		return ""
	}
	text := w.Branch + ", not committed yet"
	if w.Commit != "" {
		text = w.Branch + " at " + w.Commit[:min(len(w.Commit), 10)]
	}
	if w.Unseen > 0 {
		text += fmt.Sprintf("; the run did not see your %s", Count(w.Unseen, "uncommitted file"))
	}
	return text
}
