package proof

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/ecosystem/source"
	"github.com/tenon/tenon/internal/files/paths"
)

// obstacleOf returns what kept a test from running on both trees, or "". A test that the old code gave no result for
// needs only the one obstacle.
func (j *judgment) obstacleOf(now result) string {
	before, existed := j.predecessor(now)
	ranFreelyBefore := existed && before.Status != "" && before.Obstacle == ""
	if ranFreelyBefore || now.suite.newTests.passed(now.Test) {
		return ""
	}
	return now.Obstacle
}

// metObstacle reports whether a test met an obstacle on each tree that has a result for it.
func (s *suite) metObstacle(t runner.Test) bool {
	return !slices.ContainsFunc([]*outcome{s.old, s.new}, func(o *outcome) bool {
		found, hasResult := o.find(keyOf(t))
		return hasResult && found.Obstacle == ""
	})
}

// obstacleOfUnit returns what kept a unit from loading on both trees, or "".
func (s *suite) obstacleOfUnit(b runner.Breakage) string {
	ranBefore := slices.ContainsFunc(s.old.tests(), func(t runner.Test) bool { return (b.Unit == "" || t.Unit == b.Unit) && t.Obstacle == "" })
	brokeOtherwise := slices.ContainsFunc(s.old.breakages(), func(old runner.Breakage) bool { return old.Unit == b.Unit && old.Obstacle == "" })
	if ranBefore || brokeOtherwise {
		return ""
	}
	return b.Obstacle
}

// reportNotRun adds a finding for something that an obstacle kept from running.
func (j *judgment) reportNotRun(f event.Finding, subject, what string) {
	f.Kind = event.NotRun
	f.Obstacle = withCure(f.Obstacle)
	f.Message = what + " could not be run. " + f.Obstacle
	j.add(f, subject)
}

// withCure makes a sentence of an obstacle, and says what to do where it names no flag.
func withCure(obstacle string) string {
	obstacle = sentence(obstacle)
	if strings.Contains(obstacle, " --") {
		return obstacle
	}
	return obstacle + " Install what is missing, or name another command with --check."
}

func (j *judgment) reportTestNotRun(now result, obstacle string) {
	def := j.define(j.new, now.Test)
	f := event.Finding{
		Test: now.Name, File: def.file, Line: cmp.Or(def.Line, now.Line), Detail: now.Output, Obstacle: obstacle,
		Reaches: j.mayReach(now.suite, now.Unit, def.file),
	}
	j.reportNotRun(f, now.Unit+"\x00"+now.Name, now.Name)
}

// reportCheckNotRun adds a finding for a test check that neither tree could start.
func (j *judgment) reportCheckNotRun(s *suite, obstacle string) {
	f := event.Finding{Detail: s.new.Output, Obstacle: obstacle, Reaches: j.checkMayReach(s)}
	j.reportNotRun(f, s.check.Dir+"\x00"+s.check.Command, describe(s.check))
}

// canAffectTests reports whether the file's change could alter a test's result.
func (f *file) canAffectTests() bool { return f.parts.Code || f.crosses() }

// checkMayReach reports whether the tests of a check that did not run might have noticed the change.
func (j *judgment) checkMayReach(s *suite) bool {
	anyTested := slices.ContainsFunc(j.suites, (*suite).tested)
	isLeftToIt := func(f *file) bool {
		if !f.canAffectTests() {
			return false
		}
		return !anyTested || (paths.Within(s.check.Dir, f.Path) && !j.isTestedElsewhere(s, f))
	}
	if j.anyFile(isLeftToIt) {
		return true
	}
	// The tests of an inner folder may also import changed code from outside it.
	importsChange := func(name string) bool { return coversAny(j.new, name, j.reachedCode()) }
	return s.check.Dir != "." && slices.ContainsFunc(j.new.allTestFiles(s.check.Dir), importsChange)
}

// isTestedElsewhere reports whether a file belongs to another check that did run: one in a folder below that of s, or one
// of another ecosystem whose tests are in the file's language.
func (j *judgment) isTestedElsewhere(s *suite, f *file) bool {
	return slices.ContainsFunc(j.suites, func(other *suite) bool {
		if !other.tested() || !paths.Within(other.check.Dir, f.Path) {
			return false
		}
		isInner := other.check.Dir != s.check.Dir && paths.Within(s.check.Dir, other.check.Dir)
		return isInner || (!ecosystem.SameEcosystem(s.check, other.check) && other.testsLanguageOf(f.Path))
	})
}

func (s *suite) testsLanguageOf(name string) bool {
	return slices.ContainsFunc(s.new.Tests, func(t runner.Test) bool { return path.Ext(t.File) == path.Ext(name) })
}

// reachedCode lists the changed code, and the code that depends on it.
func (c *change) reachedCode() []string {
	return slices.Concat(pathsOf(c.where((*file).changesCode)), c.dependents())
}

// mayReach reports whether a test could notice the change. Where imports cannot tell, it could.
func (j *judgment) mayReach(s *suite, unit, testFile string) bool {
	key := unit + "\x00" + testFile
	if reaches, known := j.reaches[key]; known {
		return reaches
	}
	untraceable := j.anyFile(func(f *file) bool {
		sameLanguage := testFile != "" && path.Ext(f.Path) == path.Ext(testFile)
		traceable := f.role == source.Test || (f.changesCode() && sameLanguage)
		return f.canAffectTests() && !traceable && (paths.Within(s.check.Dir, f.Path) || isHarnessOf(f, s.check))
	})
	throughHarness := slices.ContainsFunc(j.dependents(), func(name string) bool {
		return paths.Within(path.Dir(name), testFile) && ecosystem.Classify(name, []byte{}) == source.Harness
	})
	reaches := untraceable || throughHarness || j.near(s, unit, testFile) || coversAny(j.new, testFile, j.dependents())
	j.reaches[key] = reaches
	return reaches
}
