package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/report/prose"
)

// History is the outcome of `tenon verify --commits`.
type History struct {
	Commits []JudgedCommit `json:"commits"`
}

// JudgedCommit is the outcome for one commit. It has no Proof if the commit changes no file, or if Error says why it could not be judged.
type JudgedCommit struct {
	Commit  string       `json:"commit"`
	Subject string       `json:"subject"`
	Passes  bool         `json:"passes"`
	Proof   *event.Proof `json:"proof,omitempty"`
	Error   string       `json:"error,omitempty"`
}

func (c JudgedCommit) verdict() string {
	switch {
	case c.Error != "":
		return "error"
	case c.Proof == nil:
		return "empty"
	}
	return string(c.Proof.Verdict)
}

// Render writes JSON, or else a table and then what stands against each commit that does not pass.
func (h History) Render(format Format, style prose.Style) ([]byte, error) {
	if format == JSON {
		return encodeJSON(h)
	}
	const row = "%-10.10s  %s  %7s  %7s  %6s  %s\n"
	var out strings.Builder
	fmt.Fprintf(&out, row, "COMMIT", "VERDICT   ", "PASSED", "PROVING", "TOOK", "SUBJECT")
	for _, c := range h.Commits {
		paint := style.Warn
		passed := ""
		proving := ""
		took := ""
		if c.Passes && c.verdict() != string(event.Partial) {
			paint = style.Good
		} else if c.verdict() == string(event.ProofFailed) {
			paint = style.Bad
		}
		if p := c.Proof; p != nil {
			passed = fmt.Sprint(p.After.Passed)
			proving = fmt.Sprint(len(p.Proving))
			took = prose.Seconds(p.Seconds)
		}
		fmt.Fprintf(&out, row, c.Commit, paint(fmt.Sprintf("%-10s", c.verdict())), passed, proving, took, prose.Line(c.Subject, 60))
	}
	var notes []string
	for _, c := range h.Commits {
		switch {
		case c.Error != "":
			fmt.Fprintf(&out, "\n%.10s  %s\n", c.Commit, prose.Line(c.Error, 600))
		case !c.Passes:
			fmt.Fprintf(&out, "\n%.10s  %s\n", c.Commit, prose.ProofHeadline(style, c.Proof))
			prose.ProofFindings(&out, style, c.Proof, false)
		}
		if c.Proof != nil {
			notes = append(notes, c.Proof.Notes...)
		}
	}
	out.WriteString("\n")
	for _, note := range slices.Compact(slices.Sorted(slices.Values(notes))) {
		fmt.Fprintln(&out, style.Dim("note: "+prose.Line(note, 600)))
	}
	fmt.Fprintln(&out, h.tally())
	return []byte(Defuse(out.String())), nil
}

func (h History) tally() string {
	counts := map[string]int{}
	for _, c := range h.Commits {
		counts[c.verdict()]++
	}
	var parts []string
	for _, verdict := range []string{"proven", "partial", "clean", "suspect", "unverified", "failed", "empty", "error"} {
		if counts[verdict] > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", counts[verdict], verdict))
		}
	}
	return strings.TrimSuffix(prose.Count(len(h.Commits), "commit")+": "+strings.Join(parts, ", "), ": ") + "."
}
