package strength

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/mutant"
	"github.com/tenon/tenon/internal/ecosystem/source"
)

// maxExamples bounds the breakages that are quoted for a hollow test.
const maxExamples = 3

// judgeTests finds the tests that notice nothing of the change.
func (c *changeStudy) judgeTests() {
	c.report.Idle = map[*Definition]bool{}
	doubted := filter(c.coverage.all, c.isInDoubt)
	rowsOf := map[*Definition][]*Test{}
	for _, t := range doubted {
		rowsOf[t.Definition] = append(rowsOf[t.Definition], t)
	}
	for _, t := range doubted {
		def := t.Definition
		rows := rowsOf[def]
		if t != rows[0] || !c.isKnownIdle(rows) {
			continue
		}
		c.report.Idle[def] = true
		if hollow, isHollow := c.describeHollow(rows); isHollow {
			c.report.Hollow = append(c.report.Hollow, hollow)
		}
	}
}

// isKnownIdle reports whether a test, which has noticed nothing, was tried on all of the change that it may be about.
func (c *changeStudy) isKnownIdle(rows []*Test) bool {
	def := rows[0].Definition
	if slices.ContainsFunc(c.functions, func(t *mutant.Target) bool { return !c.isSettledFor(t, def.has) }) {
		return false
	}
	wasTakenBack := func(t *mutant.Target) bool {
		return slices.ContainsFunc(ofKind(mutant.TakenBack, t), func(m *mutant.Mutant) bool { return c.hasResults(m, rows) })
	}
	// A test that names a changed function and never runs it is about that function, whatever else it names.
	missesItsSubject := slices.ContainsFunc(c.functions, func(t *mutant.Target) bool {
		return def.names(t) && !t.Excused && t.Entry.File != nil && len(c.coverage.byPlace[t.Entry]) == 0
	})
	if len(c.functions) == 0 || def.Assertions == mutant.OfValues && !missesItsSubject {
		runsNoFunction := !slices.ContainsFunc(ofKind(mutant.Emptied, c.functions...), func(m *mutant.Mutant) bool {
			return slices.ContainsFunc(c.coverage.of(m), def.has)
		})
		mayBeAbout := func(t *mutant.Target) bool {
			isNamed := slices.ContainsFunc(t.Words, func(word string) bool { return strings.Contains(def.Body, word) })
			return !wasTakenBack(t) && (isNamed || def.Body == "" || t.File.Dialect == nil || runsNoFunction)
		}
		return !slices.ContainsFunc(c.outside, mayBeAbout) && !c.study.Plan.HasUnbreakable && len(c.functions)+len(c.outside) > 0
	}
	return true
}

// asksOnlyForNoError matches the name of a test that is meant to show no more.
var asksOnlyForNoError = source.BodyMatches(`(?i)(not?|n't|never|without)[ _]?(panic|crash|rais|throw|fail|error|propagat|-?op)`)

// describeHollow reports false for an idle test that is about other code, or that may be sound.
func (c *changeStudy) describeHollow(rows []*Test) (Hollow, bool) {
	def := rows[0].Definition
	var passed, failed []*mutant.Mutant
	targets := slices.Concat(c.functions, c.outside)
	for _, m := range mutantsOf(targets) {
		reaching := filter(c.coverage.of(m), def.has)
		rec := c.records[m]
		switch {
		case len(reaching) == 0 || rec.isUnbuilt || m.Kind == mutant.Refilled:
		case !c.hasResults(m, reaching):
			// It may yet notice a mutant that there was no time for.
			if def.Assertions == mutant.OfValues && !c.hasFailure(m) && c.isTargetNoticed(m.Target) {
				return Hollow{}, false
			}
		case slices.ContainsFunc(reaching, func(test *Test) bool { return rec.results[test] != 0 }):
			failed = append(failed, m)
		default:
			passed = append(passed, m)
		}
	}
	h := Hollow{Definition: def, Message: def.Name + " passes whatever the changed code does."}
	switch {
	case len(failed) > 0 && def.Assertions == mutant.OfValues:
		h.Message = def.Name + " fails under no breakage of the changed code, other than by crashing."
	case len(failed) > 0:
		h.Message = def.Name + " runs the changed code, and checks no value that it gives."
	}
	examples := passed
	if slices.ContainsFunc(c.functions, def.names) {
		examples = filter(passed, func(m *mutant.Mutant) bool { return def.names(m.Target) })
	}
	for _, m := range examples[:min(len(examples), maxExamples)] {
		h.Detail += fmt.Sprintf("%s:%d: with %s, it passes\n", m.Target.File.Path, m.Line, m.What)
	}
	return h, c.isAboutChange(rows[0], slices.Concat(passed, failed)) && !c.isGuard(def, failed)
}

// isAboutChange reports whether a test, which may have run some mutants, was evidently written for the change.
func (c *changeStudy) isAboutChange(t *Test, ran []*mutant.Mutant) bool {
	def := t.Definition
	if !t.IsProving {
		return slices.ContainsFunc(ran, func(m *mutant.Mutant) bool { return def.names(m.Target) })
	}
	isNamed := func(target *mutant.Target) bool {
		return def.names(target) || strings.Contains(def.Body, path.Base(target.File.Path))
	}
	surelyRan := func(m *mutant.Mutant) bool { return m.Place.File != nil || c.records[m].results[t] != 0 }
	return len(c.functions) == 0 || len(c.coverage.all) == 1 || slices.ContainsFunc(c.functions, isNamed) || slices.ContainsFunc(ran, surelyRan)
}

// isGuard reports whether a test is there to show that something does not happen, beside other tests that prove the change. Such a test
// compares values, as before and after a call, or has a name that says so, or crashes when a function that returns nothing is made to
// refuse its input.
func (c *changeStudy) isGuard(def *Definition, failed []*mutant.Mutant) bool {
	isAllNoticed := !slices.ContainsFunc(c.functions, func(t *mutant.Target) bool { return !needsNoTest(t) && !c.isTargetNoticed(t) })
	seemsMeant := def.Assertions == mutant.OfValues || asksOnlyForNoError(def.Name)
	return isAllNoticed && c.isProven() && seemsMeant || slices.ContainsFunc(failed, func(m *mutant.Mutant) bool {
		fn := m.Target.Function
		return m.Kind == mutant.Fine && fn != nil && !fn.ReturnsValue() && c.isTargetNoticed(m.Target)
	})
}
