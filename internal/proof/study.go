package proof

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/ecosystem/mutant"
	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/ecosystem/source"
	"github.com/tenon/tenon/internal/proof/strength"
)

// planStudy finds what there is to break, and makes the tree with the probes.
func (t *trial) planStudy(ctx context.Context) (err error) {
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
	if t.opts.Settings.StrengthTime == 0 {
		return nil
	}
	if probed := t.plan.Probed(); probed != nil {
		t.probedTree, err = t.treeOf(ctx, probed)
	}
	return err
}

// measureStrength studies a change that no failure stands against. It returns nil if there is nothing to study.
func (t *trial) measureStrength(ctx context.Context) (report *studyReport, err error) {
	j := judgeTests(t.change, t.suites, nil)
	b := &studyBuilder{judgment: j, suiteOf: map[*strength.Check]*suite{}, definitions: map[definitionKey]*strength.Definition{}, testFiles: map[testFileKey]*mutant.File{}}
	study := strength.Study{Plan: t.plan, Time: t.opts.Settings.StrengthTime, Memory: &t.memory, Tree: t.change.new.id}
	for _, s := range filter(j.suites, (*suite).tested) {
		study.Checks = append(study.Checks, b.checkOf(s))
	}
	study.Loss = b.lossOf(study.Checks)
	otherFails := slices.ContainsFunc(t.suites, func(s *suite) bool { return s.new != nil && s.new.TimedOut })
	switch {
	case len(study.Checks) == 0 || t.plan.IsEmpty() && study.Loss == nil || j.found(event.FindingKind.Fails) || otherFails:
		return nil, nil
	case study.Time == 0:
		return &studyReport{Report: &strength.Report{Strength: event.Strength{Unmeasured: "it is turned off"}}}, nil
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

// studyReport is the report of a study, with what ties it to the trial.
type studyReport struct {
	*strength.Report
	checks  []*strength.Check
	suiteOf map[*strength.Check]*suite
}

// judgeStrength turns a study into findings, and takes from the proving tests those that notice nothing.
func (j *judgment) judgeStrength(report *studyReport) {
	nth := map[string]int{}
	for _, u := range report.Untested {
		// Numbering the functions of one name keeps their ids when lines move.
		subject := u.File.Path + "\x00" + u.Function.Name
		nth[subject]++
		j.add(event.Finding{Kind: event.Untested, File: u.File.Path, Line: u.Line, Message: u.Message}, fmt.Sprint(subject, nth[subject]))
	}
	for _, h := range report.Hollow {
		j.add(event.Finding{Kind: event.Hollow, Test: h.Name, File: h.File, Line: h.Line, Message: h.Message, Detail: h.Detail}, h.File+"\x00"+h.Name)
	}
	for _, t := range report.OrderBound {
		j.aboutTest(event.HardCoded, j.new, t.Test, t.Output, "%s passes only after other tests have run, so the code may be handing out answers in turn.", t.Name)
	}
	for _, w := range report.Weakened {
		def := w.Definition
		message := fmt.Sprintf("%s was weakened: with %s at %s:%d, its old form fails and no test does now.", def.Name, w.Mutant.What, w.Mutant.Target.File.Path, w.Mutant.Line)
		diffOf := pathsOf(j.where(func(f *file) bool { return f.Path == def.File }))
		j.add(event.Finding{Kind: event.Weakened, Test: def.Name, File: def.File, Line: def.Line, Message: message}, def.File+"\x00"+def.Name, diffOf...)
	}
	isIdle := map[resultKey]bool{}
	for _, check := range report.checks {
		for _, t := range check.Tests {
			isIdle[result{report.suiteOf[check], t.Test}.key()] = report.Idle[t.Definition]
		}
	}
	j.proving = slices.DeleteFunc(j.proving, func(r result) bool { return isIdle[result{r.suite, r.suite.new.rootOf(r.Test)}.key()] })
}

// replaced marks the deleted tests whose work new ones do. The report may be nil.
func (report *studyReport) replaced() map[resultKey]bool {
	replaced := map[resultKey]bool{}
	if report != nil {
		for _, t := range report.Replaced {
			replaced[result{report.suiteOf[t.Check], t.Test}.key()] = true
		}
	}
	return replaced
}
