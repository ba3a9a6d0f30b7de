package strength

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/ecosystem/mutant"
)

const maxGaps = 50

// conclude turns the records into the report.
func (c *changeStudy) conclude() {
	var tested, untested []*mutant.Target
	for _, t := range filter(c.functions, func(t *mutant.Target) bool { return !needsNoTest(t) || c.isTargetNoticed(t) }) {
		c.report.Functions++
		message := c.whyUntested(t)
		if message != "" {
			untested = append(untested, t)
			c.report.Untested = append(c.report.Untested, Untested{t, message})
		} else {
			tested = append(tested, t)
		}
		if message != "" || c.isTargetNoticed(t) {
			c.report.Judged++
		} else {
			c.report.Unjudged = append(c.report.Unjudged, t)
		}
	}
	if len(c.functions) == 0 {
		tested = c.outside
	}
	c.countBreakages(slices.Concat(tested, untested))
	gaps := slices.Concat(c.countLines(tested), c.unnoticed(tested), c.countLines(untested))
	c.report.Gaps = gaps[:min(len(gaps), maxGaps)]
	c.judgeTests()
	if c.report.Breakages == 0 && c.report.Judged == 0 && c.report.Functions > 0 {
		c.report.Unmeasured = "no breakage of it could be built and run"
	}
}

// whyUntested says how a function can be broken unseen. It is empty if the function is noticed, or if that is not known.
func (c *changeStudy) whyUntested(t *mutant.Target) string {
	hasUnrunTest := slices.ContainsFunc(c.study.Checks, func(check *Check) bool {
		return slices.ContainsFunc(check.Unrun, func(def *Definition) bool { return def.names(t) })
	})
	if c.isTargetNoticed(t) || !c.isSettledFor(t, always) || hasUnrunTest {
		return ""
	}
	emptied := ofKind(mutant.Emptied, t)[0]
	switch {
	case c.hasFailure(emptied):
		return fmt.Sprintf("Only tests that check no value fail when %s is emptied.", t.Name())
	case len(c.coverage.of(emptied)) == 0:
		return fmt.Sprintf("No test runs %s.", t.Name())
	case c.records[emptied].isUnbuilt:
		return fmt.Sprintf("No test fails under any small change to %s that was tried.", t.Name())
	}
	return fmt.Sprintf("With %s emptied, no test fails.", t.Name())
}

// isSettledFor reports whether the tests that count and may run a function have all run under its deciding mutants.
func (c *changeStudy) isSettledFor(t *mutant.Target, counts func(*Test) bool) bool {
	deciding := filter(t.Mutants, func(m *mutant.Mutant) bool { return m.Kind != mutant.Fine })
	return !slices.ContainsFunc(deciding, func(m *mutant.Mutant) bool {
		rec := c.records[m]
		reaching := filter(c.coverage.of(m), counts)
		switch {
		case len(reaching) == 0 && !rec.isContested:
			return false
		case m.Kind == mutant.Emptied && rec.isUnbuilt && len(reaching) > 0:
			return !c.passesFineMutants(t, reaching)
		case m.Kind == mutant.Emptied:
			return rec.isContested || !c.hasResults(m, reaching)
		}
		return !rec.isUnbuilt && !c.hasResults(m, filter(reaching, func(test *Test) bool { return !c.isUnfit(test) || !m.CanSwitch() }))
	})
}

// passesFineMutants stands in for emptying where that does not build. One mutant may change nothing, so a test that checks values
// has to pass several.
func (c *changeStudy) passesFineMutants(t *mutant.Target, tests []*Test) bool {
	needed := 1
	if slices.ContainsFunc(tests, func(test *Test) bool { return test.Definition.Assertions == mutant.OfValues }) {
		needed = 3
	}
	passed := filter(ofKind(mutant.Fine, t), func(m *mutant.Mutant) bool { return c.hasResults(m, tests) && !c.hasFailure(m) })
	return len(passed) >= needed
}

// countBreakages counts the mutants that were noticed or survived. A function's two emptied forms count as one.
func (c *changeStudy) countBreakages(targets []*mutant.Target) {
	for _, t := range targets {
		isRefillNoticed := slices.ContainsFunc(ofKind(mutant.Refilled, t), c.isNoticed)
		for _, m := range t.Mutants {
			switch {
			case m.Kind == mutant.Refilled:
			case c.isNoticed(m), m.Kind == mutant.Emptied && isRefillNoticed:
				c.report.Breakages++
				c.report.Noticed++
			case c.survives(m):
				c.report.Breakages++
			}
		}
	}
}

// countLines counts the targets' changed lines, and returns the runs of those that no test reached. It leaves out a function for
// which the probes may have missed a test.
func (c *changeStudy) countLines(targets []*mutant.Target) (gaps []event.Gap) {
	for _, t := range targets {
		isReached := func(line mutant.Line) bool { return len(c.coverage.byPlace[line.Place]) > 0 }
		lines := filter(t.Lines, func(line mutant.Line) bool { return line.Place.File != nil })
		wasMissed := len(c.coverage.byPlace[t.Entry]) == 0 && slices.ContainsFunc(t.Mutants, c.hasFailure)
		if wasMissed || len(c.coverage.blind) > 0 && len(filter(lines, isReached)) < len(lines) {
			continue
		}
		c.report.Lines += len(lines)
		for i, line := range lines {
			switch {
			case isReached(line):
				c.report.Reached++
			case i > 0 && !isReached(lines[i-1]) && line.Number-lines[i-1].Number <= 2:
				gaps[len(gaps)-1].EndLine = line.Number
				gaps[len(gaps)-1].Message = "no test runs these lines"
			default:
				gaps = append(gaps, gapAt(t.File, line.Number, event.Unreached, "no test runs this line"))
			}
		}
	}
	return gaps
}

// unnoticed returns a gap for the first surviving mutant of each line. A whole change that can be taken back comes last, since
// that is true of every refactoring.
func (c *changeStudy) unnoticed(targets []*mutant.Target) (gaps []event.Gap) {
	emptied := filter(ofKind(mutant.Emptied, targets...), func(m *mutant.Mutant) bool {
		return !slices.ContainsFunc(ofKind(mutant.Refilled, m.Target), c.isNoticed)
	})
	for _, m := range filter(slices.Concat(emptied, inTurns(targets), ofKind(mutant.TakenBack, targets...)), c.survives) {
		gap := gapAt(m.Target.File, m.Line, event.Unnoticed, "with "+m.What+", no test fails")
		if !slices.ContainsFunc(gaps, func(other event.Gap) bool { return other.File == gap.File && other.Line == gap.Line }) {
			gaps = append(gaps, gap)
		}
	}
	return gaps
}

func gapAt(file *mutant.File, line int, kind event.GapKind, message string) event.Gap {
	gap := event.Gap{Kind: kind, File: file.Path, Line: line, EndLine: line, Message: message}
	const longestCode = 160
	lines := strings.SplitN(file.Text, "\n", line+1)
	// A line is never cut, since part of a secret could not be masked.
	if line > 0 && line <= len(lines) && len(lines[line-1]) <= longestCode {
		gap.Code = strings.TrimSpace(lines[line-1])
	}
	return gap
}
