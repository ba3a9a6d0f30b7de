package proof

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/ecosystem/runner"
)

const (
	// newFailureRetries is how often a test must fail again before it fails a proof.
	newFailureRetries = 2
	// doubtfulRetries is how many more times an unedited test must fail to count against a change. With the runs before, a
	// test that fails every other time does so once in 256 proofs.
	doubtfulRetries = 5
	// maxDoubtful is the most such tests that are retried. More than that do not fail together by chance.
	maxDoubtful = 4
	// maxTestsByName keeps a retry's command line short. More are retried by unit.
	maxTestsByName = 40
)

// confirm retries the tests that fail in only one tree, since chance must neither fail a change nor prove it.
func (t *trial) confirm(ctx context.Context, s *suite) error {
	broken := filter(s.new.tests(), func(test runner.Test) bool { return s.new.failed(test) && !s.old.failed(test) })
	mended := filter(s.old.tests(), func(test runner.Test) bool { return !s.old.reused && s.old.failed(test) && s.new.passed(test) })
	err := together(ctx,
		func(ctx context.Context) error { return t.retry(ctx, s.new, broken, newFailureRetries) },
		func(ctx context.Context) error { return t.retry(ctx, s.old, mended, 1) },
	)
	if err != nil {
		return err
	}
	return t.retryStalePasses(ctx, s)
}

// refresh runs again whatever failed in a kept result. It may have failed for a reason that has passed, such as a
// database that was down, and would then excuse a regression or pass for proof.
func (t *trial) refresh(ctx context.Context, s *suite) error {
	o := s.old
	if !o.usable() {
		return nil
	}
	before := slices.Clone(o.Tests)
	broken := filter(o.units(), func(unit string) bool { return o.broken(unit) && s.inScope(unit) })
	doubted := filter(o.Tests, func(test runner.Test) bool {
		return o.failed(test) && s.inScope(test.Unit) && !slices.Contains(broken, test.Unit)
	})
	if len(broken) > 0 {
		again, err := t.repeat(ctx, o, runner.Selection{Units: broken})
		if err != nil {
			return err
		}
		if again.usable() && again.ByTest {
			o.replaceUnits(broken, again)
		}
	}
	err := t.retry(ctx, o, doubted, 1)
	sameResult := func(a, b runner.Test) bool { return keyOf(a) == keyOf(b) && a.Status == b.Status }
	if err == nil && !slices.EqualFunc(before, o.Tests, sameResult) {
		t.cache.put(t.resultKey(ctx, o.job), o.job.check, o.result())
	}
	return err
}

// retryStalePasses checks a kept pass before the change is blamed for a failure: the database may be down now.
func (t *trial) retryStalePasses(ctx context.Context, s *suite) error {
	if s.old == nil || !s.old.reused {
		return nil
	}
	stale := filter(s.old.Tests, func(test runner.Test) bool { return s.old.passed(test) && s.new.failed(test) })
	if err := t.retry(ctx, s.old, stale, 1); err != nil {
		return err
	}
	// One failure could be chance, and would excuse the change.
	var failing []runner.Test
	for _, test := range filter(stale, s.old.failed) {
		now, _ := s.old.find(keyOf(test))
		failing = append(failing, now)
	}
	return t.retry(ctx, s.old, failing, 1)
}

// retryDoubtful retries the failures that would count against the change, in tests that it did not edit.
func (t *trial) retryDoubtful(ctx context.Context, suites []*suite) error {
	doubtful := judgeTests(t.change, suites, nil).doubtful
	for _, s := range suites {
		for _, o := range slices.Compact([]*outcome{s.new, s.oldTests}) {
			doubted := filter(o.failures(), func(test runner.Test) bool { return doubtful[testInRun{o, keyOf(test)}] })
			if len(doubted) == 0 || len(doubted) > maxDoubtful || !o.ByTest {
				continue
			}
			if err := t.retry(ctx, o, o.withFailedParents(doubted), doubtfulRetries); err != nil {
				return err
			}
		}
	}
	return nil
}

// markKnownFlakes counts as flaky each failed test that the setting "flaky" names.
func (t *trial) markKnownFlakes(suites []*suite) {
	isKnown := func(test runner.Test) bool {
		return slices.ContainsFunc(t.opts.Settings.Flaky, func(pattern string) bool { return namesTest(pattern, test) })
	}
	for _, s := range suites {
		for _, o := range s.outcomes() {
			o.markFlaky(filter(o.failures(), isKnown))
		}
	}
}

// namesTest reports whether a pattern, in which a star stands for any text, is a test's name or the end of its file and name.
func namesTest(pattern string, test runner.Test) bool {
	expression := strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*")
	return regexp.MustCompile(`(^|::|/| > |[.#])` + expression + `($|[/\[])`).MatchString(test.Unit + "::" + test.Name)
}

// retry runs the doubted tests again and corrects the outcome. A test is flaky if it gives both results alone, or both
// among its neighbours. One that fails only after another test has run is broken.
func (t *trial) retry(ctx context.Context, o *outcome, doubted []runner.Test, tries int) error {
	var unsteady []runner.Test
	for try := 0; o.usable() && len(doubted) > 0 && try < tries; try++ {
		again, err := t.repeat(ctx, o, selectAlone(o, doubted))
		if err != nil {
			return err
		}
		if !again.Narrowed {
			o.correctFrom(doubted, again)
			return nil // the whole suite takes too long to run a third time
		}
		o.noteAlone(doubted, again)
		contradicted := filter(doubted, again.contradicts)
		o.correctFrom(filter(contradicted, o.variesAlone), again)
		unsteady = append(unsteady, filter(contradicted, func(test runner.Test) bool { return !o.variesAlone(test) })...)
		doubted = slices.DeleteFunc(slices.Clone(doubted), again.contradicts)
	}
	for try := 0; len(unsteady) > 0 && try < newFailureRetries; try++ {
		again, err := t.repeat(ctx, o, selectWithNeighbours(o, unsteady))
		if err != nil {
			return err
		}
		unsteady = o.correctFrom(unsteady, again)
	}
	return nil
}

// repeat runs part of an outcome's job again. It never takes a stored result.
func (t *trial) repeat(ctx context.Context, o *outcome, selection runner.Selection) (*outcome, error) {
	j := o.job
	j.selection = selection
	j.what += " again"
	if n := len(selection.Tests); n > 0 {
		j.what += ", for " + plural(n, "test")
	}
	result, err := t.run(ctx, j)
	return newOutcome(j, result), err
}

// selectAlone selects the tests by themselves, or their units if there are too many to name.
func selectAlone(o *outcome, tests []runner.Test) runner.Selection {
	if !o.ByTest {
		return o.job.selection
	}
	parents := map[testKey]bool{}
	for _, test := range tests {
		parents[parentOf(test)] = true
	}
	leaves := filter(tests, func(test runner.Test) bool { return !parents[keyOf(test)] })
	if len(leaves) > maxTestsByName {
		return runner.Selection{Units: unitsOf(leaves)}
	}
	return runner.Selection{Tests: leaves}
}

// selectWithNeighbours selects the tests with all that could have disturbed them.
func selectWithNeighbours(o *outcome, tests []runner.Test) runner.Selection {
	if ecosystem.RunnerOf(o.job.check).Isolates {
		return runner.Selection{Units: unitsOf(tests)}
	}
	return o.job.selection
}

func unitsOf(tests []runner.Test) []string {
	units := make([]string, len(tests))
	for i, test := range tests {
		units[i] = test.Unit
	}
	return sortedSet(units)
}
