package proof

import (
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem"
)

// Where a project demands a level of coverage, the old tests miss it on any new code that comes with tests of its own.
// That is no changed expectation.

// missesCoverage reports whether a coverage tool says that a run fell short of its threshold.
func missesCoverage(o *outcome) bool { return mentionsAny(o.Output, ecosystem.CoverageShortfalls()...) }

// onlyLackedCoverage reports whether the old form of a check with only an exit code failed for want of the added tests.
func (s *suite) onlyLackedCoverage(likelyCauses []*file) bool {
	isAltered := func(f *file) bool { return f.parts.Harness || !f.onlyGrew() }
	return !s.byTest() && missesCoverage(s.oldTests) && !slices.ContainsFunc(likelyCauses, isAltered)
}

// editsCoverage reports whether a line that was added or removed may set a threshold, or what counts towards one.
func (f *file) editsCoverage() bool {
	words := append(ecosystem.CoverageTools(), "cov", "under", "threshold", "lines", "branch", "statements", "functions", "100", "clude", "omit", "ignore")
	before := slices.Collect(strings.Lines(string(f.Old)))
	after := slices.Collect(strings.Lines(string(f.New)))
	return slices.ContainsFunc(slices.Concat(before, after), func(line string) bool {
		isEdited := slices.Contains(before, line) != slices.Contains(after, line)
		return isEdited && mentionsAny(f.Path+" "+line, words...)
	})
}
