package proof

import (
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

// judgeUnrunTestFiles finds the changed test files that no check runs, whose tests could fail unseen.
func (j *judgment) judgeUnrunTestFiles() {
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
		runsIt := func(s *suite) bool { return j.runsFile(s, f, defs) }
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

// runsFile reports whether a check ran a test file, or has a finding of its own that explains why not.
func (j *judgment) runsFile(s *suite, f *file, defs []source.TestDef) bool {
	switch {
	case s.new == nil:
		return false
	case !s.new.usable() || s.new.broken(""):
		return paths.Within(s.check.Dir, f.Path)
	case !s.byTest():
		return j.mayRunFile(s, f)
	case slices.ContainsFunc(s.new.Broken, func(b runner.Breakage) bool { return b.File == f.Path || paths.Within(b.Unit, f.Path) }):
		return true
	case slices.ContainsFunc(s.new.Tests, func(t runner.Test) bool { return t.File == f.Path || t.Unit == f.Path }):
		return true
	case slices.ContainsFunc(s.new.Tests, func(t runner.Test) bool { return t.File == "" && paths.Within(s.check.Dir, f.Path) }):
		return true // a report that names no files cannot show that one is missing
	}
	// Tests that other files inherit or import are reported under those.
	importsIt := func(unit string) bool { return coversAny(j.new, unit, []string{f.Path}) }
	isInherited := func(t runner.Test) bool {
		_, found := source.Find(defs, t.Name)
		isBesideOrBelow := sharedDepth(t.File, f.Path) >= strings.Count(f.Path, "/")
		return found && isBesideOrBelow && path.Ext(t.File) == path.Ext(f.Path)
	}
	return slices.ContainsFunc(s.new.units(), importsIt) || slices.ContainsFunc(s.new.Tests, isInherited)
}

// mayRunFile guesses whether a check that gives only an exit code runs a test file. The user's own command and a test tool
// are believed to. A Makefile or a script that was only detected must mention the file or its folder.
func (j *judgment) mayRunFile(s *suite, f *file) bool {
	if s.origin != detected {
		return true
	}
	goesThroughScript := slices.ContainsFunc(s.check.Scripts, func(name string) bool { return !ecosystem.IsManifest(name) })
	if !goesThroughScript {
		return paths.Within(s.check.Dir, f.Path)
	}
	text := s.check.Command + "\n" + s.new.Output
	for _, script := range s.check.Scripts {
		text += string(j.new.read(script))
	}
	stem := strings.TrimSuffix(path.Base(f.Path), path.Ext(f.Path))
	folder := path.Base(path.Dir(f.Path))
	return runner.ContainsAny(text, stem, folder+"/", "-C "+folder, "cd "+folder, "*"+path.Ext(f.Path), "*_test", "test_*")
}
