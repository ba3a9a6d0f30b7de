package event

import "slices"

// StandsAgainst reports whether the finding keeps a change from meeting the required verdict.
func (f Finding) StandsAgainst(required Verdict) bool {
	return f.Blocks() || required == Proven && f.LeavesUntested()
}

// Against returns the findings that keep the change from meeting the required verdict.
func (p *Proof) Against(required Verdict) []Finding {
	return slices.DeleteFunc(slices.Clone(p.Findings), func(f Finding) bool { return !f.StandsAgainst(required) })
}

// WantsBetterTests reports whether the finding is of a hollow test, or of an untested function that nobody has accepted.
func (f Finding) WantsBetterTests() bool { return f.Kind == Hollow || f.LeavesUntested() }
