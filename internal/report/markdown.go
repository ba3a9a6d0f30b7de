package report

import (
	"fmt"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/report/prose"
)

// Limits that keep the report small enough for a comment on a pull request.
const (
	markdownFindings = 30
	markdownDetails  = 6
	markdownLines    = 24
)

// markdown writes the report with all text from the repository in code spans and blocks. Escaping with backslashes
// would not be enough, as forges turn addresses and @names into links after they have read the Markdown.
func (r Report) markdown() string {
	var out strings.Builder
	p := r.Proof
	fmt.Fprintf(&out, "## tenon verify: %s\n\n%s\n\n%s.\n\n", p.Verdict, prose.ProofTrust(false, p), prose.ProofSummary(p))
	fmt.Fprintf(&out, "%s changed since %s.\n", prose.Count(r.Files, "file"), codeSpan(r.Base))
	if strength := prose.StrengthLine(p); strength != "" {
		if p.Strength.Unmeasured != "" {
			strength = codeSpan(strength) // the reason may quote the repository
		}
		fmt.Fprintf(&out, "\nStrength: %s.\n", strength)
	}
	var next []string
	for _, s := range r.nextSteps() {
		next = append(next, strings.TrimSpace(s.advice+" "+fenced(s.flags, " ", 1)))
	}
	if findings := prose.ByWeight(p.Findings); len(findings) > 0 {
		out.WriteString("\n### Findings\n")
		for i, f := range findings[:min(len(findings), markdownFindings)] {
			markdownFinding(&out, f, i < markdownDetails)
		}
		if more := len(findings) - markdownFindings; more > 0 {
			fmt.Fprintf(&out, "\nAnd %d more, which the JSON report lists.\n", more)
		}
	}
	var checks []string
	for _, c := range p.Checks {
		checks = append(checks, describeCheck(c))
	}
	section(&out, "Gaps in the tests", codeSpans(prose.GapLines(p)))
	section(&out, "Next", next)
	section(&out, "Tests that fail on the old code and pass on the new", firstOf(codeSpans(p.Proving), 10))
	section(&out, "Checks", firstOf(codeSpans(checks), 10))
	section(&out, "Notes", firstOf(codeSpans(r.notes()), 10))
	return out.String()
}

func markdownFinding(out *strings.Builder, f event.Finding, detail bool) {
	fmt.Fprintf(out, "\n**%s** %s", f.Kind, codeSpan(f.ID))
	if f.File != "" {
		fmt.Fprintf(out, " in %s", codeSpan(event.Place(f.File, f.Line)))
	}
	fmt.Fprintf(out, "\\\n%s\n", codeSpan(prose.FindingMessage(f)))
	if f.Accepted != nil {
		fmt.Fprintf(out, "\nAccepted by the %s: %s\n", f.Accepted.By, codeSpan(f.Accepted.Reason))
	}
	if detail && prose.NeedsAttention(f) && strings.TrimSpace(f.Detail) != "" {
		fmt.Fprintf(out, "\n%s\n", CodeBlock(prose.Evidence(f, markdownLines)))
	}
}

func section(out *strings.Builder, title string, items []string) {
	if len(items) > 0 {
		fmt.Fprintf(out, "\n### %s\n\n- %s\n", title, strings.Join(items, "\n- "))
	}
}

func codeSpan(text string) string { return fenced(prose.Line(text, 500), " ", 1) }

func codeSpans(texts []string) []string {
	var all []string
	for _, text := range texts {
		all = append(all, codeSpan(text))
	}
	return all
}

// CodeBlock is Markdown that shows the text as it is.
func CodeBlock(text string) string { return fenced(text, "\n", 3) }

// fenced wraps text in more backticks than it has in a row, so that nothing in it can close the code.
func fenced(text, padding string, least int) string {
	if text == "" {
		return ""
	}
	fence := strings.Repeat("`", least)
	for strings.Contains(text, fence) {
		fence += "`"
	}
	if fence == "`" {
		padding = ""
	}
	return fence + padding + text + padding + fence
}
