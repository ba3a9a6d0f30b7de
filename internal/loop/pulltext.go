package loop

import (
	"fmt"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/loop/board"
	"github.com/tenon/tenon/internal/loop/forge"
)

// pullBody is the receipt. All that a model or a file said is quoted.
func pullBody(lane board.Lane, r event.Receipt) string {
	p, cost := r.Proof, "unknown"
	if r.CostUSD != nil {
		cost = fmt.Sprintf("$%.2f", *r.CostUSD)
	}
	counts := func(c event.Counts) string {
		return fmt.Sprintf("%d passed, %d failed, %d skipped", c.Passed, c.Failed, c.Skipped)
	}
	review := "none"
	if r.Review != nil {
		review = fmt.Sprintf("%s, round %d", r.Review.Verdict, r.Review.Round)
	}
	parts := []string{
		forge.Quote(strings.TrimSpace(lane.ID + ": " + lane.Title + "\n\n" + r.Summary)),
		fmt.Sprintf("| Receipt | Run %s |\n|---|---|\n| Proof | **%s** |\n| Tests before | %s |\n| Tests after | %s |\n| Review | %s |\n| Files | %d |\n| Cost | %s, in %d turns |",
			r.Run, p.Standing(), counts(p.Before), counts(p.After), review, len(r.Files), cost, r.Turns),
	}
	if len(p.Proving) > 0 {
		parts = append(parts, "These tests fail without the change, and pass with it:\n"+forge.Quote(strings.Join(p.Proving[:min(len(p.Proving), 50)], "\n")))
	}
	if strength := describeStrength(p); strength != "" {
		parts = append(parts, "Whether the tests would notice a fault:\n"+forge.Quote(strength))
	}
	for _, f := range p.Findings {
		if f.Accepted != nil {
			parts = append(parts, "Accepted by the "+f.Accepted.By+":\n"+forge.Quote(f.Message+"\n"+f.Accepted.Reason))
		}
	}
	if lane.Salvaged {
		parts = append(parts, "Its author died, and the work was salvaged through the same proof and review.")
	}
	if lane.Issue != 0 {
		parts = append(parts, fmt.Sprint("Closes #", lane.Issue))
	}
	return strings.Join(parts, "\n\n")
}

// describeStrength is a proof's strength, with its first few hollow tests, untested functions and gaps. It may be empty.
func describeStrength(p *event.Proof) string {
	const mostFindings, mostGaps = 20, 5
	lines := []string{p.Strength.Summary()}
	for _, f := range p.Findings {
		if f.WantsBetterTests() && len(lines) <= mostFindings {
			lines = append(lines, fmt.Sprintf("%s:%d: %s", f.File, f.Line, f.Message))
		}
	}
	for _, gap := range p.Strength.BestGaps(mostGaps) {
		lines = append(lines, gap.String())
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

func reviewComment(review *event.Review) string {
	lines := []string{review.Summary}
	for _, f := range review.Findings {
		lines = append(lines, strings.Join(strings.Fields(fmt.Sprintf("%s %s: %s", f.Severity, f.File, f.Note)), " "))
	}
	return fmt.Sprintf("A fresh model's review, which stands in for no person's: **%s**\n%s", review.Verdict, forge.Quote(strings.Join(lines, "\n")))
}
