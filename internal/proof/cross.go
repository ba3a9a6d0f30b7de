package proof

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/ecosystem/source"
	"github.com/tenon/tenon/internal/files/paths"
	"github.com/tenon/tenon/internal/git/workspace"
)

// oldTestEdits returns the edits that put the old tests and harness into the new tree.
func (c *change) oldTestEdits() []workspace.Edit {
	return crossEdits(c.files, c.old.id, func(f *file) (code, tests, harness []byte) { return f.New, f.Old, f.Old })
}

// newTestEdits returns the edits that put the new tests and harness into the old tree.
func (c *change) newTestEdits() []workspace.Edit {
	return crossEdits(c.files, c.new.id, func(f *file) (code, tests, harness []byte) { return f.Old, f.New, f.New })
}

// oldHarnessEdits returns the edits that put the old harness into the new tree, and leave its tests as they are.
func (c *change) oldHarnessEdits() []workspace.Edit {
	harness := c.where(func(f *file) bool { return f.parts.Harness })
	return crossEdits(harness, c.old.id, func(f *file) (code, tests, harness []byte) { return f.New, f.New, f.Old })
}

// oldScriptEdits returns the edits that put the old form of a check's scripts into the new tree.
func (c *change) oldScriptEdits(check runner.Check) []workspace.Edit {
	var edits []workspace.Edit
	for _, f := range c.scripts(check) {
		if f.role != source.Mixed || f.deleted() {
			edits = append(edits, workspace.Edit{Path: f.Path, From: c.old.id})
		} else if content, ok := ecosystem.Cross(f.Path, f.New, f.New, f.Old); ok {
			edits = append(edits, workspace.Edit{Path: f.Path, Content: nonNil(content)})
		}
	}
	return edits
}

// crossEdits returns the edits that give a tree the tests and harness of testsTree. A file whose code did not change is
// taken whole, and any other is spliced from its versions. A file that cannot be spliced is left as it is.
func crossEdits(files []*file, testsTree string, versions func(*file) (code, tests, harness []byte)) []workspace.Edit {
	var edits []workspace.Edit
	for _, f := range filter(files, (*file).crosses) {
		code, tests, harness := versions(f)
		if !f.parts.Code {
			edits = append(edits, workspace.Edit{Path: f.Path, From: testsTree})
		} else if content, ok := ecosystem.Cross(f.Path, code, tests, harness); ok && code != nil {
			edits = append(edits, workspace.Edit{Path: f.Path, Content: nonNil(content)})
		}
	}
	return edits
}

// inseparable returns the files whose changed tests or harness could not be parted from their changed code.
func (c *change) inseparable() []*file {
	return c.where(func(f *file) bool {
		if !f.crosses() || !f.parts.Code || f.added() || f.deleted() {
			return false
		}
		_, ok := ecosystem.Cross(f.Path, f.New, f.Old, f.Old)
		return !ok
	})
}

// crossedFor returns the changed tests, fixtures and harness files that can bear on a check.
func (c *change) crossedFor(check runner.Check) []*file {
	return c.where(func(f *file) bool {
		return f.crosses() && (paths.Within(check.Dir, f.Path) || f.role == source.Fixture || isHarnessOf(f, check))
	})
}

// crossingSeeds returns the changed files from which to look for the units that are worth crossing. It reports false if all
// units are. No dependency graph shows who reads a fixture, but a changed one can hide only what the rest of the change
// broke, so then every changed file is a seed.
func (c *change) crossingSeeds(check runner.Check) (seeds []string, ok bool) {
	crossed := c.crossedFor(check)
	for _, f := range crossed {
		if f.parts.Harness && !looksLikeTest(f.Path) {
			return nil, false
		}
	}
	for _, f := range crossed {
		if f.role == source.Fixture {
			return pathsOf(c.files), true
		}
	}
	return pathsOf(crossed), true
}

// importers returns the changed test files and those that import them, for runners whose units are files and that
// cannot tell what a change affects. ok is false if anything but such units changed.
func (c *change) importers(check runner.Check, all []string) (units []string, ok bool) {
	units = pathsOf(c.crossedFor(check))
	for _, name := range units {
		if c.byPath[name].role != source.Test || !memberOf(all)(name) {
			return nil, false
		}
	}
	for latest := units; len(latest) > 0; {
		imported := latest
		latest = filter(all, func(unit string) bool { return !slices.Contains(units, unit) && coversAny(c.new, unit, imported) })
		units = append(units, latest...)
	}
	return units, true
}

// unitsWithOtherResults returns the old units that have a changed file, or in which something stopped failing. Until the old tree has
// run, the new one's units stand in.
func (c *change) unitsWithOtherResults(s *suite) (units []string) {
	for _, test := range cmp.Or(s.old, s.new).tests() {
		changed := c.byPath[test.File] != nil || c.byPath[test.Unit] != nil
		stoppedFailing := test.Status == runner.Failed && !s.new.failed(test)
		if changed || stoppedFailing {
			units = append(units, test.Unit)
		}
	}
	for _, broken := range s.old.breakages() {
		if broken.Unit != "" && !s.new.broken(broken.Unit) {
			units = append(units, broken.Unit)
		}
	}
	return units
}

// unitsOpenToInfluence returns those of the units that cover the changed code, if they share a process with the changed tests.
func (c *change) unitsOpenToInfluence(check runner.Check, units []string) []string {
	if ecosystem.RunnerOf(check).Isolates {
		return nil
	}
	code := pathsOf(c.where((*file).changesCode))
	return filter(units, func(unit string) bool { return coversAny(c.old, unit, code) })
}

// smallShare is the share of the test files below which a runner that starts slowly runs them whole. A narrower selection would need
// one more start, to show that its tests pass by themselves.
const smallShare = 0.1

// selectionsOfNewTests returns the ways to run the new tests on the old code, from the narrowest to the widest. There is none if no
// unit is left to run.
func (c *change) selectionsOfNewTests(s *suite, units crossing) (selections []runner.Selection) {
	exists := memberOf(s.new.units())
	near, hasAny := selectUnits(units.near, exists)
	if !hasAny {
		return nil
	}
	all, _ := selectUnits(units.all, exists)
	if ecosystem.RunnerOf(s.check).StartsSlowly && all.Units != nil && c.new.shareOfTestsIn(all.Units, s.check) < smallShare {
		return []runner.Selection{all}
	}
	if tests := c.fewChangedTests(s, near.Units); tests != nil {
		selections = append(selections, runner.Selection{Tests: tests})
	}
	testsIn := func(selection runner.Selection) float64 {
		return float64(len(filter(s.new.Tests, func(test runner.Test) bool { return memberOf(selection.Units)(test.Unit) })))
	}
	if testsIn(near) < worthSelecting*testsIn(all) {
		selections = append(selections, near)
	}
	return append(selections, all)
}

// fewChangedTests returns the top-level tests of some units that were edited or stopped failing. It returns nil if they are not few,
// or if anything that other tests may use changed too.
func (c *change) fewChangedTests(s *suite, units []string) (changed []runner.Test) {
	changesSharedCode := func(f *file) bool {
		if f.role != source.Test || f.parts.Harness || f.deleted() {
			return true
		}
		return !f.added() && !bytes.Equal(sharedCode(c.old, f, f.Old), sharedCode(c.new, f, f.New))
	}
	if slices.ContainsFunc(c.crossedFor(s.check), changesSharedCode) {
		return nil
	}
	all := filter(s.new.Tests, func(test runner.Test) bool { return test.Parent == "" && memberOf(units)(test.Unit) })
	for _, test := range all {
		if c.isEdited(test) || s.old.failedOrDidNotBuild(test) && s.new.passed(test) {
			changed = append(changed, runner.Test{Unit: test.Unit, Name: test.Name})
		}
	}
	if float64(len(changed)) >= worthSelecting*float64(len(all)) {
		return nil
	}
	return changed
}

// coversAny reports whether a tree has the test file, and that is about one of the files of code.
func coversAny(in *tree, testFile string, code []string) bool {
	content := in.read(testFile)
	return content != nil && ecosystem.Covers(testFile, content, code...)
}
