package proof

import (
	"cmp"
	"fmt"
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
	if existed && before.Status != "" && before.Obstacle == "" || now.suite.newTests.passed(now.Test) {
		return ""
	}
	return now.Obstacle
}

// isHindered reports whether a test met an obstacle on each tree that has a result for it.
func (s *suite) isHindered(t runner.Test) bool {
	return !slices.ContainsFunc([]*outcome{s.old, s.new}, func(o *outcome) bool {
		found, hasResult := o.find(keyOf(t))
		return hasResult && found.Obstacle == ""
	})
}

// obstacleOfUnit is obstacleOf for tests that do not load.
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
	f.Kind, f.Obstacle = event.NotRun, withCure(f.Obstacle)
	f.Message = what + " could not be run. " + f.Obstacle
	j.add(f, subject)
}

// withCure makes a sentence of an obstacle, and says what to do where it names no flag.
func withCure(obstacle string) string {
	if obstacle = sentence(obstacle); strings.Contains(obstacle, " --") {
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

// reportCheckNotRun is for a test check that neither tree could start.
func (j *judgment) reportCheckNotRun(s *suite, obstacle string) {
	f := event.Finding{Detail: s.new.Output, Obstacle: obstacle, Reaches: j.bearsOn(s)}
	j.reportNotRun(f, s.check.Dir+"\x00"+s.check.Command, describe(s.check))
}

// matters leaves out the files that no test depends on.
func (f *file) matters() bool { return f.parts.Code || f.crosses() }

// bearsOn reports whether a check's tests may reach the change: it touches their folder, and is no matter for the checks
// of an inner folder or of another language alone.
func (j *judgment) bearsOn(s *suite) bool {
	tests := j.new.allTestFiles(s.check.Dir)
	anyTested := slices.ContainsFunc(j.suites, (*suite).tested)
	return j.anyFile(func(f *file) bool {
		if !f.matters() || !anyTested {
			return f.matters()
		}
		elsewhere := slices.ContainsFunc(j.suites, func(other *suite) bool {
			inner := other.check.Dir != s.check.Dir && paths.Within(s.check.Dir, other.check.Dir)
			return other.tested() && paths.Within(other.check.Dir, f.Path) && (inner || !ecosystem.ShareOne(s.check, other.check) && other.testsLanguageOf(f.Path))
		})
		return paths.Within(s.check.Dir, f.Path) && !elsewhere
	}) || s.check.Dir != "." && slices.ContainsFunc(tests, func(name string) bool { return coversAny(j.new, name, j.reachedCode()) })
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
	if reaches, known := j.reaches[unit+"\x00"+testFile]; known {
		return reaches
	}
	untraceable := j.anyFile(func(f *file) bool {
		traceable := f.role == source.Test || f.changesCode() && testFile != "" && path.Ext(f.Path) == path.Ext(testFile)
		return f.matters() && !traceable && (paths.Within(s.check.Dir, f.Path) || governs(f, s.check))
	})
	throughHarness := slices.ContainsFunc(j.dependents(), func(name string) bool {
		return paths.Within(path.Dir(name), testFile) && ecosystem.Classify(name, []byte{}) == source.Harness
	})
	reaches := untraceable || throughHarness || j.near(s, unit, testFile) || coversAny(j.new, testFile, j.dependents())
	j.reaches[unit+"\x00"+testFile] = reaches
	return reaches
}

// judgeUntakenTests finds the changed test files that no check runs, whose tests could fail unseen.
func (j *judgment) judgeUntakenTests() {
	if j.found(event.FindingKind.Fails) {
		return // a failure can end a run before it gets to a file
	}
	isEditedTestFile := func(f *file) bool { return f.role == source.Test && f.parts.Tests && !f.deleted() && !f.moved }
	for _, f := range j.where(isEditedTestFile) {
		defs := j.new.definitions(f.Path)
		if !ecosystem.HasRunnableTests(f.New, defs) {
			continue
		}
		defs = ecosystem.WithoutBenchmarks(defs)
		runsIt := func(s *suite) bool { return j.takesIn(s, f, defs) }
		reportsSkip := func(other finding) bool { return other.Kind == event.Skipped && other.File == f.Path }
		if slices.ContainsFunc(j.suites, runsIt) || slices.ContainsFunc(j.list, reportsSkip) {
			continue
		}
		unrun := event.Finding{Kind: event.NotRun, File: f.Path, Reaches: true}
		unrun.Message = fmt.Sprintf("%s was changed, and no check runs its tests. If a command does, name it with --check.", f.Path)
		if ecosystem.NamesPlatform(f.Path, f.New) {
			unrun.Kind = event.AlreadySkipped
			unrun.Message = f.Path + " is for another platform, so its tests were not run."
		}
		j.add(unrun, f.Path)
	}
}

// takesIn reports whether a check ran a test file, or has a finding of its own that explains why not.
func (j *judgment) takesIn(s *suite, f *file, defs []source.TestDef) bool {
	switch {
	case s.new == nil:
		return false
	case !s.new.usable() || s.new.broken(""):
		return paths.Within(s.check.Dir, f.Path)
	case !s.byTest():
		return j.mayTakeIn(s, f)
	case slices.ContainsFunc(s.new.Broken, func(b runner.Breakage) bool { return b.File == f.Path || paths.Within(b.Unit, f.Path) }):
		return true
	case slices.ContainsFunc(s.new.Tests, func(t runner.Test) bool { return t.File == f.Path || t.Unit == f.Path }):
		return true
	case slices.ContainsFunc(s.new.Tests, func(t runner.Test) bool { return t.File == "" && paths.Within(s.check.Dir, f.Path) }):
		return true // a report that names no files cannot show that one is missing
	}
	// Tests that other files inherit or import are reported under those.
	return slices.ContainsFunc(s.new.units(), func(unit string) bool { return coversAny(j.new, unit, []string{f.Path}) }) ||
		slices.ContainsFunc(s.new.Tests, func(t runner.Test) bool {
			_, found := source.Find(defs, t.Name)
			return found && path.Ext(t.File) == path.Ext(f.Path) && sharedDepth(t.File, f.Path) >= strings.Count(f.Path, "/")
		})
}

// mayTakeIn judges a check that gives only an exit code. The user's own command and a test tool are believed. A Makefile
// or a script that was only detected must mention the file or its folder.
func (j *judgment) mayTakeIn(s *suite, f *file) bool {
	if s.origin != detected || !slices.ContainsFunc(s.check.Scripts, func(name string) bool { return !ecosystem.IsManifest(name) }) {
		return s.origin != detected || paths.Within(s.check.Dir, f.Path)
	}
	text := s.check.Command + "\n" + s.new.Output
	for _, script := range s.check.Scripts {
		text += string(j.new.read(script))
	}
	stem := strings.TrimSuffix(path.Base(f.Path), path.Ext(f.Path))
	folder := path.Base(path.Dir(f.Path))
	return slices.ContainsFunc([]string{stem, folder + "/", "-C " + folder, "cd " + folder, "*" + path.Ext(f.Path), "*_test", "test_*"},
		func(mention string) bool { return strings.Contains(text, mention) })
}
