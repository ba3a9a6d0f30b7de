package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/window"
)

const (
	// namedWeaknesses bounds the hollow tests, and the untested functions, that an author is told of. namedGaps bounds the gaps.
	namedWeaknesses = 10
	namedGaps       = 5
	// namedBreakages bounds the breakages that are given as evidence against one hollow test.
	namedBreakages = 2

	// A change that passes must not be lost to a limit while its tests are improved. So its author is sent back only
	// with this many turns left, and with no more than this share of the budget spent.
	turnsToStrengthen = 5
	spentToStrengthen = 0.75

	strengthPreface = "The tests pass. tenon then broke your change in small ways, and they would not notice these faults:"
	strengthAdvice  = "Make the tests check what the code returns or does, against values that you work out from the task. Do not change the code to suit this list. " +
		"Leave a function that no test can reasonably check, such as a main. You are asked only once. Then reply with no tool call, and sum up the whole change."
)

// holdForWeakTests sends an author back, once, for hollow tests and untested functions. Gaps alone cost no turn.
func (s *State) holdForWeakTests(ending event.Ending) Effect {
	v := s.visit
	e := &s.evidence
	// An executor's job would ask anew each time, so its planner does the asking.
	if e.toldOfWeakTests || !hasWeakTests(e.proof) || s.Setup.Role == event.ByExecutor {
		return nil
	}
	canWrite := ending == event.EndedNormally && !v.stage.Fresh && !v.onlyReads()
	hasTurns := v.iterations+turnsToStrengthen <= s.iterationCap()
	hasBudget := s.spending.usd <= spentToStrengthen*s.Setup.MaxCostUSD && float64(s.spending.tokens) <= spentToStrengthen*float64(s.Setup.MaxTokens)
	if !canWrite || !hasTurns || !hasBudget {
		return nil
	}
	return note(event.NoteStrength, strengthNote(e.proof))
}

func hasWeakTests(p *event.Proof) bool {
	return p != nil && slices.ContainsFunc(p.Findings, event.Finding.WantsBetterTests)
}

func strengthNote(p *event.Proof) string {
	var lines []string
	named := map[event.FindingKind]int{}
	for _, f := range p.Findings {
		if f.WantsBetterTests() && named[f.Kind] < namedWeaknesses {
			named[f.Kind]++
			lines = append(lines, strings.TrimLeft(event.Place(f.File, f.Line)+": "+f.Message, ": "))
			lines = append(lines, breakageLines(f)...)
		}
	}
	lines = append(lines, gapLines(p)...)
	return strengthPreface + "\n" + window.Section("strength", strings.Join(lines, "\n")) + "\n" + strengthAdvice
}

// breakageLines returns the first few breakages that a hollow test let pass, indented.
func breakageLines(f event.Finding) (lines []string) {
	for line := range strings.Lines(f.Detail) {
		if f.Kind == event.Hollow && len(lines) < namedBreakages {
			lines = append(lines, "    "+strings.TrimSpace(line))
		}
	}
	return lines
}

func gapLines(p *event.Proof) (lines []string) {
	for _, gap := range p.Strength.BestGaps(namedGaps) {
		lines = append(lines, strings.TrimSuffix(gap.String()+". The line: "+gap.Code, ". The line: "))
	}
	if p.Strength != nil && len(p.Strength.Gaps) > namedGaps {
		lines = append(lines, fmt.Sprintf("and %d more", len(p.Strength.Gaps)-namedGaps))
	}
	return lines
}

// describeStrength returns the lines of a proof's description that say what its tests would notice.
func describeStrength(p *event.Proof) (lines []string) {
	if summary := p.Strength.Summary(); summary != "" {
		lines = append(lines, "Strength: "+summary+".")
	}
	if gaps := gapLines(p); len(gaps) > 0 {
		lines = append(lines, "Gaps in the tests, which do not count against the change:\n    "+strings.Join(gaps, "\n    "))
	}
	return lines
}
