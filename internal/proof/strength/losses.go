package strength

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tenon/tenon/internal/ecosystem/mutant"
	"github.com/tenon/tenon/internal/ecosystem/runner"
)

const (
	// maxLossMutants bounds the mutants on which old and new tests are compared.
	maxLossMutants = 120
	// So many are tried whatever the soft limit says, with a warm runner and with a cold one.
	sureWhenWarm = 24
	sureWhenCold = 6
)

// Loss is the old tests that a change deleted or cut down, and that still pass on the new code in their old form.
type Loss struct {
	// Checks hold those tests, and no hits yet. They are in the order of the study's.
	Checks []*Check
	// Successors has what each became, and no entry for one that was deleted.
	Successors map[*Test]*Test
	// Code is the files that they may run.
	Code []*mutant.File
}

// lossStudy breaks the code that the old tests ran, and compares what the old and the new tests notice.
type lossStudy struct {
	Study
	report *Report
	// oldReach knows what the old tests run.
	oldReach *coverage
	// mutants are those to try, and left those that there was no time or room for.
	mutants, left []*mutant.Mutant
}

// compareTests finds the old tests that noticed more than the new ones do, and the deleted ones that did not.
func compareTests(ctx context.Context, study Study, soft time.Time, report *Report) error {
	s := &lossStudy{Study: study, report: report}
	if err := s.findMutants(ctx); err != nil || len(s.mutants) == 0 {
		return err
	}
	fresh, err := s.tryHeirs(ctx, soft)
	if err != nil {
		return err
	}
	missed := filter(s.mutants, func(m *mutant.Mutant) bool { return !fresh.records[m].isUnbuilt && !fresh.hasFailure(m) })
	old := newRig(study, report, s.oldReach, missed)
	old.hasOldTests = true
	for _, m := range missed {
		if err := old.try(ctx, m, s.oldReach.of(m), always); err != nil {
			return err
		}
	}
	if err := s.findWeakened(ctx, fresh, old, missed); err != nil {
		return err
	}
	s.findReplaced(fresh, old, missed)
	return nil
}

// findMutants runs the old tests with probes, and chooses among the code that they ran. The functions that they name come first.
// Without probes, those are all that is known to run.
func (s *lossStudy) findMutants(ctx context.Context) error {
	var bodies strings.Builder
	for _, check := range s.Loss.Checks {
		for _, t := range check.Tests {
			bodies.WriteString(cmp.Or(t.Definition.Body, t.Definition.FileText))
		}
	}
	isNamed := func(t *mutant.Target) bool {
		return t.Function.Name != "" && strings.Contains(bodies.String(), t.Function.Name)
	}
	var targets []*mutant.Target
	for _, file := range s.Loss.Code {
		targets = append(targets, filter(file.Whole(), func(t *mutant.Target) bool { return !t.Excused && (t.Entry.File != nil || isNamed(t)) })...)
	}
	plan := planOf(targets)
	if probed := plan.Probed(); probed != nil {
		probed.HasOldTests = true
		for _, check := range filter(s.Loss.Checks, func(check *Check) bool { return len(check.Tests) > 0 }) {
			result, err := s.Lab.Run(ctx, probed, check, nil, runner.Attempt{Tests: plain(check.Tests), Cold: true})
			if err != nil {
				return err
			}
			check.Hits = filter(result.Hits, func(hit runner.Hit) bool { return !hit.AtLoad })
		}
	}
	s.oldReach = newCoverage(plan, s.Loss.Checks)
	named := filter(targets, isNamed)
	others := slices.DeleteFunc(targets, isNamed)
	all := slices.Concat(coarseFirst(named), coarseFirst(others))
	all = filter(all, func(m *mutant.Mutant) bool { return len(s.oldReach.of(m)) > 0 })
	s.mutants = all[:min(len(all), maxLossMutants)]
	s.left = all[len(s.mutants):]
	return nil
}

func coarseFirst(targets []*mutant.Target) []*mutant.Mutant {
	return slices.Concat(ofKind(mutant.Spoiled, targets...), ofKind(mutant.Emptied, targets...), ofKind(mutant.Refilled, targets...), inTurns(targets))
}

// heirsAmong returns the new tests that may have taken over an old one's work.
func (s *lossStudy) heirsAmong(tests []*Test) []*Test {
	isSuccessor := setOf(slices.Collect(maps.Values(s.Loss.Successors)))
	return filter(tests, func(t *Test) bool { return t.IsFresh || isSuccessor[t] })
}

// tryHeirs runs the heirs under the mutants, for half of the time that is left. If a deleted test may be cleared, it takes longer.
func (s *lossStudy) tryHeirs(ctx context.Context, soft time.Time) (*rig, error) {
	// Any new test may run any of this code.
	unprobed := newCoverage(&Plan{}, s.Checks)
	heirs := s.heirsAmong(unprobed.all)
	for _, m := range s.mutants {
		unprobed.byPlace[m.Place] = unprobed.all
	}
	fresh := newRig(s.Study, s.report, unprobed, s.mutants)
	fresh.likely = heirs
	mayClear := len(s.left) == 0 && len(heirs) > 0 && len(s.Loss.Successors) < len(s.oldReach.all)
	deadline := time.Now().Add(time.Until(soft) / 2)
	if mayClear {
		deadline = soft.Add(usualTime)
	}
	for i, m := range s.mutants {
		isLate := time.Now().After(deadline)
		sure := sureWhenCold
		if len(heirs) > 0 && heirs[0].Check.IsWarm {
			sure = sureWhenWarm
		}
		if i >= sure && (isLate || len(heirs) == 0) {
			s.left = slices.Concat(s.mutants[i:], s.left)
			s.mutants = s.mutants[:i]
			break
		}
		if err := fresh.try(ctx, m, heirs, never); err != nil {
			return nil, err
		}
	}
	return fresh, nil
}

// findWeakened runs all the new tests under each mutant that an old test noticed and the heirs missed.
func (s *lossStudy) findWeakened(ctx context.Context, fresh, old *rig, missed []*mutant.Mutant) error {
	isReported := map[*Definition]bool{}
	for _, m := range missed {
		noticers := filter(old.noticers(m), func(t *Test) bool { return !isReported[t.Definition] && s.Loss.Successors[t] != nil })
		if len(noticers) == 0 {
			continue
		}
		if err := fresh.try(ctx, m, fresh.coverage.of(m), never); err != nil {
			return err
		}
		for _, t := range noticers {
			if fresh.survives(m) && !isReported[t.Definition] {
				isReported[t.Definition] = true
				s.report.Weakened = append(s.report.Weakened, Weakened{s.Loss.Successors[t], m})
			}
		}
	}
	return nil
}

// findReplaced clears each deleted test for which every mutant was tried, the heirs noticed some, and it noticed none that they missed.
func (s *lossStudy) findReplaced(fresh, old *rig, missed []*mutant.Mutant) {
	for _, t := range filter(s.oldReach.all, func(t *Test) bool { return s.Loss.Successors[t] == nil }) {
		reaches := func(m *mutant.Mutant) bool { return slices.Contains(s.oldReach.of(m), t) }
		mayBeLost := func(m *mutant.Mutant) bool {
			return !old.records[m].isUnbuilt && (!old.hasResults(m, []*Test{t}) || old.records[m].results[t] != 0)
		}
		isTakenOver := slices.ContainsFunc(filter(s.mutants, reaches), fresh.isNoticed)
		if isTakenOver && !slices.ContainsFunc(s.left, reaches) && !slices.ContainsFunc(filter(missed, reaches), mayBeLost) {
			s.report.Replaced = append(s.report.Replaced, t)
		}
	}
}
