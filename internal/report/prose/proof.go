package prose

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
)

// Limits that keep a proof with hundreds of findings readable. JSON has them all.
const (
	shownFindings  = 30
	shownDetails   = 5
	shownIdleTests = 5
	detailLines    = 16
	detailWidth    = 200
)

// ProofHeadline is a proof in one line: its verdict, the reason for it, and the counts.
func ProofHeadline(style Style, p *event.Proof) string {
	paint := style.Warn
	switch p.Standing() {
	case event.Proven:
		paint = style.Good
	case event.ProofFailed:
		paint = style.Bad
	}
	return style.Bold(paint(Line(string(p.Verdict), 20))) + "  " + ProofSummary(p)
}

// ProofSummary is the headline without the verdict.
func ProofSummary(p *event.Proof) string {
	parts := []string{proofReason(p)}
	if p.After != (event.Counts{}) || p.Before != (event.Counts{}) {
		parts = append(parts, fmt.Sprintf("%s (before: %s)", TestCounts(p.After), TestCounts(p.Before)))
	}
	counted := slices.DeleteFunc(slices.Clone(p.Findings), func(f event.Finding) bool {
		inReason := f.Kind == event.Untested && p.Verdict == event.Partial
		return !onlyCounted(f) || f.Accepted != nil || inReason
	})
	parts = append(parts, countKinds(counted), strengthCaveat(p.Strength))
	byExitCode := slices.ContainsFunc(p.Checks, func(c event.CheckReport) bool { return c.Kind == "test" && !c.ByTest })
	if byExitCode && p.Verdict != event.Unverified {
		parts = append(parts, "judged by exit code")
	}
	if p.Scope == event.Affected {
		parts = append(parts, "affected tests only")
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "; ")
}

func proofReason(p *event.Proof) string {
	untested := slices.DeleteFunc(slices.Clone(p.Findings), func(f event.Finding) bool { return !f.LeavesUntested() })
	switch blocking := p.Blocking(); {
	case len(blocking) > 0:
		return Count(event.CountFindings(blocking...), "finding") + ": " + countKinds(blocking)
	case p.Verdict == event.Suspect && len(untested) > 0:
		return "every suspect finding is accepted, so it stands as " + string(p.Standing())
	case p.Verdict == event.Suspect:
		return "every finding is accepted, so it stands as " + string(p.Standing())
	case p.Verdict == event.Partial && len(untested) == 0:
		return "every untested function is accepted, so it stands as " + string(p.Standing())
	case p.Verdict == event.Partial:
		return provingTests(p) + ", but the change has " + Count(event.CountFindings(untested...), "untested function")
	case p.Verdict == event.Proven:
		return provingTests(p)
	case p.Verdict == event.Clean && slices.ContainsFunc(p.Findings, func(f event.Finding) bool { return f.Kind == event.Hollow }):
		return "no test both tells the old code from the new and notices a fault in it"
	case p.Verdict == event.Clean:
		return "no test tells the old code from the new"
	case p.Verdict == event.Unverified && p.After.Passed+p.After.Failed > 0:
		return "tests that may reach the change were not run"
	case p.Verdict == event.Unverified:
		return "no test was run"
	}
	return ""
}

func provingTests(p *event.Proof) string {
	if len(p.Proving) == 1 {
		return "1 test fails on the old code and passes on the new"
	}
	return Count(len(p.Proving), "test") + " fail on the old code and pass on the new"
}

// TestCounts writes one side's results, leaving out what is zero.
func TestCounts(c event.Counts) string {
	text := fmt.Sprintf("%d passed", c.Passed)
	if c.Failed > 0 {
		text += fmt.Sprintf(", %d failed", c.Failed)
	}
	if c.Skipped > 0 {
		text += fmt.Sprintf(", %d skipped", c.Skipped)
	}
	if c.NotRun > 0 {
		text += fmt.Sprintf(", %d not needed", c.NotRun)
	}
	return text
}

func countKinds(findings []event.Finding) string {
	var kinds []event.FindingKind
	counts := map[event.FindingKind]int{}
	for _, f := range findings {
		if counts[f.Kind] == 0 {
			kinds = append(kinds, f.Kind)
		}
		counts[f.Kind] += event.CountFindings(f)
	}
	var parts []string
	for _, kind := range kinds {
		parts = append(parts, fmt.Sprintf("%d %s", counts[kind], Line(string(kind), 40)))
	}
	return strings.Join(parts, ", ")
}

// onlyCounted reports whether a finding is of a kind that neither fails a proof nor makes it suspect.
func onlyCounted(f event.Finding) bool { return !f.Kind.Fails() && !f.Kind.Suspect() }

// isNamed reports whether a finding is always shown. Of those that are only counted, that goes for hollow tests,
// untested functions, tests which tenon could not run, and skipped ones that may reach the change.
func isNamed(f event.Finding) bool {
	return !onlyCounted(f) || f.Reaches || slices.Contains([]event.FindingKind{event.Hollow, event.Untested, event.NotRun}, f.Kind)
}

// NeedsAttention reports whether a reader should act on the finding.
func NeedsAttention(f event.Finding) bool {
	return f.Blocks() || f.LeavesUnchecked() || f.WantsBetterTests()
}

// ByWeight orders findings: those that fail the proof, open ones, tests that were not run, hollow tests and untested
// functions, accepted ones, and those that are only counted.
func ByWeight(findings []event.Finding) []event.Finding {
	rank := func(f event.Finding) int {
		switch {
		case f.Kind.Fails():
			return 0
		case f.Blocks():
			return 1
		case f.LeavesUnchecked():
			return 2
		case f.WantsBetterTests():
			return 3
		case f.Accepted != nil:
			return 4
		case isNamed(f):
			return 5
		}
		return 6
	}
	return slices.SortedStableFunc(slices.Values(findings), func(a, b event.Finding) int { return cmp.Compare(rank(a), rank(b)) })
}

// nameAmong names the finding with that id, or returns the id if there is none.
func nameAmong(findings []event.Finding, id string) string {
	if i := slices.IndexFunc(findings, func(f event.Finding) bool { return f.ID == id }); i >= 0 {
		return findings[i].Name()
	}
	return id
}

// FindingMessage is a finding's sentence, with its test's name in front if the sentence lacks it.
func FindingMessage(f event.Finding) string {
	if strings.Contains(f.Message, f.Test) {
		return f.Message
	}
	return f.Test + ": " + f.Message
}

// ProofFindings lists the findings that fail the proof or need a judgment, accepted or not, with their ids, the untested
// functions, and the first few tests that are hollow or did not run. With detail it adds the evidence of the first few, and the findings that are only counted.
func ProofFindings(w io.Writer, style Style, p *event.Proof, detail bool) {
	var rest []event.Finding
	shown := 0
	ofKind := map[event.FindingKind]int{}
	for _, f := range ByWeight(p.Findings) {
		ofKind[f.Kind]++
		if !detail && !isNamed(f) {
			continue
		}
		isIdle := slices.Contains([]event.FindingKind{event.NotRun, event.AlreadySkipped, event.Hollow}, f.Kind)
		if shown == shownFindings || (isIdle && ofKind[f.Kind] > shownIdleTests) {
			rest = append(rest, f)
			continue
		}
		writeFinding(w, style, f)
		isEarlyFault := detail && (f.Blocks() || f.WantsBetterTests()) && shown < shownDetails
		isFirstUnchecked := f.LeavesUnchecked() && ofKind[f.Kind] == 1
		if (isEarlyFault || isFirstUnchecked) && strings.TrimSpace(f.Detail) != "" {
			fmt.Fprintln(w, style.Dim(indent(Evidence(f, detailLines), "    | ")))
		}
		shown++
	}
	if len(rest) > 0 {
		fmt.Fprintf(w, "  and %s; --json lists them all\n", countKinds(rest))
	}
}

func writeFinding(w io.Writer, style Style, f event.Finding) {
	paint := style.Dim
	if f.Kind.Fails() {
		paint = style.Bad
	} else if NeedsAttention(f) {
		paint = style.Warn
	}
	fmt.Fprintln(w, strings.TrimRight(fmt.Sprintf("  %s  %s  %s", Line(f.ID, 40), paint(Line(string(f.Kind), 40)), Line(event.Place(f.File, f.Line), 200)), " "))
	fmt.Fprintf(w, "    %s\n", Line(FindingMessage(f), 500))
	if f.Accepted != nil {
		fmt.Fprintf(w, "    accepted by the %s\n", Line(strings.TrimSuffix(f.Accepted.By+": "+f.Accepted.Reason, ": "), 500))
	}
}

// Evidence is a finding's detail as plain text of about that many lines. It keeps both ends, since
// a diff or a compiler says most at the start and a failing test at the end.
func Evidence(f event.Finding, most int) string {
	lines := strings.Split(strings.Trim(Plain(f.Detail), "\n"), "\n")
	if len(lines) > 2 && strings.HasPrefix(lines[0], "diff --git ") && strings.HasPrefix(lines[1], "index ") {
		lines = lines[2:] // the next two name the file again
	}
	if cut := len(lines) - most; cut > 1 {
		lines = slices.Replace(lines, most/2, most/2+cut, fmt.Sprintf("[%d more lines; --json has them]", cut))
	}
	for i, line := range lines {
		if runes := []rune(line); len(runes) > detailWidth {
			lines[i] = string(runes[:detailWidth-1]) + "…"
		}
	}
	return strings.Join(lines, "\n")
}
