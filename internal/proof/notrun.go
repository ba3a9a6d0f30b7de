package proof

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/ecosystem/source"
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
			inner := other.check.Dir != s.check.Dir && within(other.check.Dir, s.check.Dir)
			return other.tested() && within(f.Path, other.check.Dir) && (inner || !ecosystem.ShareOne(s.check, other.check) && other.testsLanguageOf(f.Path))
		})
		return within(f.Path, s.check.Dir) && !elsewhere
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
		return f.matters() && !traceable && (within(f.Path, s.check.Dir) || governs(f, s.check))
	})
	throughHarness := slices.ContainsFunc(j.dependents(), func(name string) bool {
		return within(testFile, path.Dir(name)) && ecosystem.Classify(name, []byte{}) == source.Harness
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
	for _, f := range j.where(func(f *file) bool { return f.role == source.Test && f.parts.Tests && !f.deleted() && !f.moved }) {
		defs := filter(j.new.definitions(f.Path), func(def source.TestDef) bool { return !strings.HasPrefix(def.Name, "Benchmark") })
		// In C a test may be a program of its own. Among the tests of other languages, that is a demonstration.
		isProgram := len(j.new.definitions(f.Path)) == 0 && strings.Contains(string(f.New), "int main(")
		if len(defs) == 0 && !isProgram || slices.ContainsFunc(j.suites, func(s *suite) bool { return j.takesIn(s, f, defs) }) {
			continue
		}
		untaken := event.Finding{Kind: event.NotRun, File: f.Path, Reaches: true}
		untaken.Message = fmt.Sprintf("%s was changed, and no check runs its tests. If a command does, name it with --check.", f.Path)
		if isForAnotherPlatform(f) {
			untaken.Kind = event.AlreadySkipped
			untaken.Message = f.Path + " is for another platform, so its tests were not run."
		}
		if !slices.ContainsFunc(j.list, func(other finding) bool { return other.Kind == event.Skipped && other.File == f.Path }) {
			j.add(untaken, f.Path)
		}
	}
}

// takesIn reports whether a check ran a test file, or has a finding of its own that explains why not.
func (j *judgment) takesIn(s *suite, f *file, defs []source.TestDef) bool {
	switch {
	case s.new == nil:
		return false
	case !s.new.usable() || s.new.broken(""):
		return within(f.Path, s.check.Dir)
	case !s.byTest():
		return j.mayTakeIn(s, f)
	case slices.ContainsFunc(s.new.Broken, func(b runner.Breakage) bool { return b.File == f.Path || within(f.Path, b.Unit) }):
		return true
	case slices.ContainsFunc(s.new.Tests, func(t runner.Test) bool { return t.File == f.Path || t.Unit == f.Path }):
		return true
	case slices.ContainsFunc(s.new.Tests, func(t runner.Test) bool { return t.File == "" && within(f.Path, s.check.Dir) }):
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
		return s.origin != detected || within(f.Path, s.check.Dir)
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

// isForAnotherPlatform goes by a system's name at the end of the file's, or in a build condition at its top.
func isForAnotherPlatform(f *file) bool {
	marks := strings.Split(path.Base(f.Path), "_")[1:]
	for line := range strings.Lines(string(f.New)) {
		if strings.HasPrefix(line, "//go:build ") || strings.HasPrefix(line, "#![cfg(") {
			marks = append(marks, strings.FieldsFunc(line, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })...)
		}
	}
	systems := []string{"windows", "darwin", "macos", "linux", "unix", "freebsd", "openbsd", "netbsd", "solaris", "aix", "plan9", "js", "wasm", "wasip1", "arm", "arm64", "386", "amd64", "go1"}
	return slices.ContainsFunc(marks, func(mark string) bool { return slices.Contains(systems, mark) })
}
