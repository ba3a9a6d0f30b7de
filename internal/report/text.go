package report

import (
	"fmt"
	"strings"

	"github.com/tenon/tenon/internal/report/prose"
)

func (r Report) text(style prose.Style) string {
	var out, findings strings.Builder
	p := r.Proof
	fmt.Fprintln(&out, prose.ProofHeadline(style, p))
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
	if strength := prose.StrengthLine(p); strength != "" {
		row("strength", strength)
	}
	row("gaps", prose.GapLines(p)...)
	var checks []string
	for _, c := range p.Checks {
		checks = append(checks, describeCheck(c))
	}
	row("checks", firstOf(checks, 10)...)
	row("took", prose.Seconds(p.Seconds))
	row("notes", oneLineEach(r.notes(), 600)...)
	var next []string
	for _, s := range r.nextSteps() {
		next = append(next, strings.TrimSpace(s.advice+" "+style.Bold(s.flags)))
	}
	row("next", next...)
	return out.String()
}

func oneLineEach(texts []string, most int) []string {
	var lines []string
	for _, text := range texts {
		lines = append(lines, prose.Line(text, most))
	}
	return lines
}
