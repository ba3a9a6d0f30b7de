package prose

import (
	"fmt"

	"github.com/tenon/tenon/event"
)

// shownGaps is how many gaps a text lists.
const shownGaps = 5

// strengthCaveat is what a headline says of a strength that is not fully known. It holds no text from the repository.
func strengthCaveat(s *event.Strength) string {
	switch {
	case s == nil:
		return ""
	case s.Unmeasured != "":
		return "strength not measured"
	case s.OutOfTime:
		return "strength measured only in part, as time ran out"
	case s.Judged < s.Functions:
		return "strength measured only in part"
	}
	return ""
}

// StrengthLine is a proof's strength in one line, or "".
func StrengthLine(p *event.Proof) string {
	if p == nil {
		return ""
	}
	return Line(p.Strength.Summary(), 400)
}

// StrengthRows are the StrengthLine and what its words mean. There are none if it is empty.
func StrengthRows(style Style, p *event.Proof) []string {
	switch line := StrengthLine(p); {
	case line == "":
		return nil
	case p.Strength.Breakages > 0:
		return []string{line, style.Dim("(a breakage is a fault that tenon put in a copy, to try the tests)")}
	default:
		return []string{line}
	}
}

// GapLines lists the few most telling gaps, and says how many more there are.
func GapLines(p *event.Proof) (lines []string) {
	for _, gap := range p.Strength.BestGaps(shownGaps) {
		lines = append(lines, Line(gap.String(), 300))
	}
	if p.Strength != nil && len(p.Strength.Gaps) > shownGaps {
		lines = append(lines, fmt.Sprintf("and %d more; --json lists them all", len(p.Strength.Gaps)-shownGaps))
	}
	return lines
}
