package proof

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/ecosystem/mutant"
	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/ecosystem/source"
	"github.com/tenon/tenon/internal/proof/strength"
)

// maxStudiedFiles is the most files of code that a change may touch and still be broken.
const maxStudiedFiles = 500

// whyUnmeasured says why no study is made, or returns "". Broken code may do what its author never would, such as delete the wrong
// folder, so it runs outside a sandbox only if the user has asked for that.
func (t *trial) whyUnmeasured() string {
	switch limit := t.opts.Settings.StrengthTime; {
	case limit == 0:
		return "it is turned off"
	case limit == config.AutoTime && t.opts.Settings.Sandbox.Off:
		return "broken code would run with no sandbox; --strength-time allows that"
	case len(t.change.where((*file).changesCode)) > maxStudiedFiles:
		return fmt.Sprintf("more than %d files of code changed", maxStudiedFiles)
	}
	return ""
}

// planStudy finds what there is to break, and makes the tree with the probes. Those also serve where nothing is broken.
func (t *trial) planStudy(ctx context.Context) (err error) {
	if len(t.change.where((*file).changesCode)) > maxStudiedFiles {
		return nil
	}
	var revisions []mutant.Revision
	hasUnbreakable := false
	for _, f := range t.change.where(func(f *file) bool { return f.parts.Code }) {
		isManifest := f.role == source.Dependency || f.role == source.Mixed && ecosystem.Dialects().Of(f.Path) == nil
		hasUnbreakable = hasUnbreakable || isManifest || f.deleted() && !f.moved
		if !isManifest && !t.change.new.isLink(f.Path) {
			revisions = append(revisions, mutant.Revision{Old: ecosystem.Dialects().Read(f.Path, f.Old), New: ecosystem.Dialects().Read(f.Path, f.New)})
		}
	}
	t.plan = strength.NewPlan(revisions, func(name string) bool { return !t.change.byPath[name].deleted() && !t.change.byPath[name].moved })
	t.plan.HasUnbreakable = t.plan.HasUnbreakable || hasUnbreakable
	if t.whyUnmeasured() != "" {
		t.plan.ProbeOnlyEntries() // one in a loop can slow the tests
	}
	if probed := t.plan.Probed(); probed != nil {
		t.isConfined = t.plan.Confines(revisions) && len(revisions) == len(t.change.where(func(f *file) bool { return f.parts.Code }))
		t.probedTree, err = t.treeOf(ctx, probed)
	}
	return err
}

// study measures the strength. If that leaves no proving test, one that was spared may be one, and it starts over with those.
func (t *trial) study(ctx context.Context) (*studyReport, error) {
	report, err := t.measureStrength(ctx)
	if err != nil || report == nil {
		return report, err
	}
	if ranMore, err := t.completeOld(ctx, report); err != nil || !ranMore {
		return report, err
	}
	return t.measureStrength(ctx)
}

// measureStrength studies a change that no failure stands against. It returns nil if there is nothing to study.
func (t *trial) measureStrength(ctx context.Context) (report *studyReport, err error) {
	j := judgeTests(t.change, t.suites, nil)
	b := &studyBuilder{judgment: j, suiteOf: map[*strength.Check]*suite{}, definitions: map[definitionKey]*strength.Definition{}, testFiles: map[testFileKey]*mutant.File{}}
	study := strength.Study{Plan: t.plan, Time: t.opts.Settings.StrengthTime, Memory: &t.memory, Tree: t.change.new.id}
	for _, s := range filter(j.suites, (*suite).tested) {
		study.Checks = append(study.Checks, b.checkOf(s))
	}
	if len(study.Checks) == 0 || j.found(event.FindingKind.Fails) {
		return nil, nil
	}
	why := t.whyUnmeasured()
	if why != "" && t.change.anyFile((*file).changesCode) {
		return &studyReport{Report: &strength.Report{Strength: event.Strength{Unmeasured: why}}}, nil
	}
	study.Loss = b.lossOf(study.Checks)
	if why != "" || t.plan.IsEmpty() && study.Loss == nil {
		return nil, nil
	}
	t.progress("Breaking the code, to see whether the tests notice")
	l := &lab{trial: t, suiteOf: b.suiteOf}
	defer func() { err = errors.Join(err, l.close()) }()
	study.Lab = l
	found, err := strength.Measure(ctx, study)
	return &studyReport{found, study.Checks, b.suiteOf}, err
}

// studyBuilder describes the results of a trial to package strength.
type studyBuilder struct {
	*judgment
	suiteOf     map[*strength.Check]*suite
	definitions map[definitionKey]*strength.Definition
	testFiles   map[testFileKey]*mutant.File
}

type testFileKey struct {
	in   *tree
	name string
}

type definitionKey struct {
	testFileKey
	test string
}

func (b *studyBuilder) checkOf(s *suite) *strength.Check {
	check := &strength.Check{Dir: s.check.Dir, Took: s.new.Took, IsWarm: ecosystem.RunnerOf(s.check).Warm != nil}
	if s.probed != nil {
		check.Hits = s.probed.Hits
	}
	b.suiteOf[check] = s
	isProving := map[testKey]bool{}
	oldOutputs := map[testKey]*string{}
	for _, r := range filter(b.proving, func(r result) bool { return r.suite == s }) {
		root := keyOf(s.new.rootOf(r.Test))
		isProving[root] = true
		if then, _ := cmp.Or(s.newTests, s.old).find(keyOf(r.Test)); then.Status == runner.Failed {
			oldOutputs[root] = &then.Output
		}
	}
	for _, test := range s.new.Tests {
		if test.Parent == "" && test.Status == runner.Passed && !s.wasFlaky(test) {
			check.Tests = append(check.Tests, &strength.Test{
				Test: test, Check: check, Definition: b.definitionOf(b.new, test),
				IsFresh: b.rewritten(result{s, test}), IsProving: isProving[keyOf(test)], OldOutput: oldOutputs[keyOf(test)], IsBlind: !s.probed.passed(test),
			})
		} else if test.Parent == "" {
			check.Unrun = append(check.Unrun, b.definitionOf(b.new, test))
		}
	}
	for _, broken := range s.new.Broken {
		for _, name := range slices.Concat(b.new.testFilesIn(broken.Unit), []string{broken.Unit}) {
			check.Unrun = append(check.Unrun, &strength.Definition{Body: string(b.new.read(name))})
		}
	}
	return check
}

// definitionOf returns the same value for all the rows of one test.
func (b *studyBuilder) definitionOf(in *tree, test runner.Test) *strength.Definition {
	def := b.define(in, test)
	file := testFileKey{in, def.file}
	key := definitionKey{file, cmp.Or(def.Name, test.Unit+"\x00"+test.Name)}
	if known := b.definitions[key]; known != nil {
		return known
	}
	d := &strength.Definition{Name: cmp.Or(def.Name, test.Name), File: def.file, Line: cmp.Or(def.Line, test.Line), Body: def.Body}
	b.definitions[key] = d
	if b.byPath[def.file] == nil && in == b.new {
		return d
	}
	if b.testFiles[file] == nil {
		b.testFiles[file] = ecosystem.Dialects().ReadTests(def.file, in.read(def.file))
	}
	d.FileText = b.testFiles[file].Text
	d.Assertions = mutant.AssertionsOf(b.testFiles[file], def.Line, def.EndLine)
	return d
}
