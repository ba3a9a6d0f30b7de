package event

import (
	"fmt"
	"strings"
)

// Summary is the strength in one line, such as "tests reach 14 of 15 changed lines and notice 11 of 12 breakages".
// It is empty for a nil Strength, and for one that has nothing to say.
func (s *Strength) Summary() string {
	if s == nil {
		return ""
	}
	var shares, parts []string
	if s.Lines > 0 {
		shares = append(shares, "reach "+share(s.Reached, s.Lines, "changed line"))
	}
	if s.Breakages > 0 {
		shares = append(shares, "notice "+share(s.Noticed, s.Breakages, "breakage"))
	}
	if len(shares) > 0 {
		parts = append(parts, "tests "+strings.Join(shares, " and "))
	}
	switch {
	case s.Unmeasured != "":
		parts = append(parts, "no breakage was tried, as "+s.Unmeasured)
	case s.OutOfTime && s.Functions > 0:
		parts = append(parts, "time ran out with "+share(s.Judged, s.Functions, "changed function")+" judged")
	case s.OutOfTime:
		parts = append(parts, "time ran out")
	case s.Judged < s.Functions:
		parts = append(parts, share(s.Judged, s.Functions, "changed function")+" could be judged")
	}
	return strings.Join(parts, "; ")
}

func share(part, whole int, noun string) string {
	if whole != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d of %d %s", part, whole, noun)
}

// BestGaps returns at most that many gaps, the most telling first. A nil Strength has none.
func (s *Strength) BestGaps(most int) []Gap {
	if s == nil {
		return nil
	}
	return s.Gaps[:min(len(s.Gaps), most)]
}

// String is the gap with its place, such as "tax.go:7: with `<=` made `<`, no test fails".
func (g Gap) String() string {
	if g.EndLine > g.Line {
		return fmt.Sprintf("%s:%d-%d: %s", g.File, g.Line, g.EndLine, g.Message)
	}
	return fmt.Sprintf("%s:%d: %s", g.File, g.Line, g.Message)
}
