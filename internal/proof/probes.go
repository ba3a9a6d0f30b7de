package proof

import (
	"context"
	"io/fs"
	"os"
	"path"
	"slices"

	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/ecosystem/source"
)

// runWithProbes makes a run of the new tree that also tells which changed lines each test reaches. Probes must never decide a
// result, so whatever goes wrong with them is run again without, and that stands.
func (t *trial) runWithProbes(ctx context.Context, s *suite, j job) (*outcome, error) {
	wantsProbes := t.whyUnmeasured() == "" || s.sparing != nil && s.sparing.importers == nil
	if !wantsProbes || t.probedTree == "" || s.check.Kind != runner.KindTest || j.tree != t.change.new.id {
		return t.cachedOrRun(ctx, j, fromMemory)
	}
	withProbes := j
	withProbes.tree = t.probedTree
	withProbes.isProbed = true
	probed, err := t.cachedOrRun(ctx, withProbes, fromMemory)
	if err != nil {
		return nil, err
	}
	s.probed = probed
	result := probed.result()
	result.Hits = nil
	o := newOutcome(j, result)
	if !o.usable() {
		return o, nil
	}
	stands := !t.change.new.probesMayHide(j.check, o.Output)
	if stands && !o.succeeded() {
		if stands, err = t.failsWithoutProbes(ctx, o); err != nil {
			return nil, err
		}
	}
	if !stands {
		return t.cachedOrRun(ctx, j, fromMemory)
	}
	t.cache.put(t.resultKey(ctx, j), j.check, o.result())
	return o, nil
}

// failsWithoutProbes runs again the units in which something failed, and reports whether the same fails. If so, it takes those
// results, whose messages have the true line numbers.
func (t *trial) failsWithoutProbes(ctx context.Context, o *outcome) (bool, error) {
	troubled := filter(o.units(), o.hasFailureIn)
	if !o.ByTest || o.broken("") || len(troubled) == 0 {
		return false, nil
	}
	if same, err := t.failsAloneWithoutProbes(ctx, o, troubled); same || err != nil || len(troubled) == len(o.units()) {
		return same, err
	}
	again, err := t.repeat(ctx, o, runner.Selection{Units: troubled})
	if err != nil || !again.usable() || !again.ByTest {
		return false, err
	}
	isMended := slices.ContainsFunc(o.failures(), func(test runner.Test) bool { return !again.failed(test) }) ||
		slices.ContainsFunc(o.Broken, func(b runner.Breakage) bool { return !again.broken(b.Unit) })
	if !isMended {
		o.replaceUnits(troubled, again)
	}
	return !isMended, nil
}

// failsAloneWithoutProbes saves running most of a suite again for a few failures. It reports whether those tests fail in the same way by
// themselves, and if so takes these results.
func (t *trial) failsAloneWithoutProbes(ctx context.Context, o *outcome, troubled []string) (bool, error) {
	failures := o.failures()
	neighbours := filter(o.Tests, func(test runner.Test) bool { return memberOf(troubled)(test.Unit) })
	isWorthIt := len(neighbours) > maxTestsByName && float64(len(neighbours)) >= worthSelecting*float64(len(o.Tests))
	if !isWorthIt || len(o.Broken) > 0 || len(failures) > maxTestsByName {
		return false, nil
	}
	again, err := t.repeat(ctx, o, selectAlone(o, failures))
	differs := func(test runner.Test) bool {
		alone, _ := again.find(keyOf(test))
		return alone.Status != runner.Failed || !failsAlike(test, alone)
	}
	if err != nil || slices.ContainsFunc(failures, differs) {
		return false, err
	}
	for _, test := range failures {
		o.Tests[o.index[keyOf(test)]], _ = again.find(keyOf(test))
	}
	return true, nil
}

// probesMayHide reports whether a check asks for more than passing tests in a way that probes could disturb, such as a share of
// covered lines. A threshold in the settings counts only if the check measures coverage, which its output may show if it has run.
func (t *tree) probesMayHide(check runner.Check, output string) bool {
	commands := check.Command
	for _, name := range ecosystem.SteeringVariables() {
		commands += " " + os.Getenv(name)
	}
	settings := ""
	entries, _ := fs.ReadDir(t.fs, check.Dir) // a folder that is gone has no settings
	for _, entry := range entries {
		name := path.Join(check.Dir, entry.Name())
		if role := ecosystem.Classify(name, nil); role == source.Harness || role == source.Mixed || slices.Contains(check.Scripts, name) {
			settings += string(t.read(name))
		}
	}
	mayRunAnything := !ecosystem.CanNarrow(check)
	measuresCoverage := mentionsAny(commands, append(ecosystem.CoverageTools(), "cov")...) || mentionsAny(output, "coverage", "stmts") ||
		mentionsAny(settings, ecosystem.CoverageSwitches(check)...)
	if mayRunAnything || measuresCoverage {
		commands += settings
	}
	return mentionsAny(commands, ecosystem.ProbesMayHide()...)
}
