package report

import (
	"fmt"
	"strings"

	"github.com/tenon/tenon/internal/report/prose"
)

func (r Report) text(style prose.Style) string {
	var out, findings strings.Builder
	p := r.Proof
	fmt.Fprintf(&out, "%s\n\n%s\n", prose.ProofTrust(style, p), prose.ProofHeadline(style, p))
	prose.ProofFindings(&findings, style, p, true)
	if findings.Len() > 0 {
		fmt.Fprintf(&out, "\n%s\n", findings.String())
	}
	row := func(label string, lines ...string) {
		for _, line := range lines {
			fmt.Fprintf(&out, "  %s%s\n", style.Dim(fmt.Sprintf("%-9s", label)), line)
			label = ""
		}
	}
	row("change", r.changeSummary())
	row("proving", firstOf(oneLineEach(p.Proving, 200), 5)...)
	row("strength", prose.StrengthRows(style, p)...)
	row("gaps", prose.GapLines(p)...)
	var checks []string
	for _, c := range p.Checks {
		checks = append(checks, describeCheck(c))
	}
	row("checks", firstOf(checks, 10)...)
	row("took", prose.Seconds(p.Seconds))
	row("notes", oneLineEach(r.notes(), 600)...)
	var steps []string
	for _, s := range r.nextSteps() {
		steps = append(steps, strings.TrimSpace(s.advice+" "+style.Bold(s.flags)))
	}
	row("also", steps[1:]...)
	out.WriteString("\n")
	row("next", steps[0])
	return out.String()
}

func oneLineEach(texts []string, most int) []string {
	var lines []string
	for _, text := range texts {
		lines = append(lines, prose.Line(text, most))
	}
	return lines
}
