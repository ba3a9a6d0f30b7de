// Package strength measures whether tests would notice a fault in a change. docs/reference/strength.md gives the rules.
//
//	plan := strength.NewPlan(revisions)
//	// ... run the tests on plan.Probed(), and describe the results as checks ...
//	report, err := strength.Measure(ctx, strength.Study{Plan: plan, Checks: checks, Lab: lab, Time: limit})
//
// It decides what to run and what the results mean. Package mutant writes the broken code, and the caller's Lab runs it.
//
// The work that can change a verdict comes first, and only the hard limit stops it: judging each function (functions.go),
// running tests alone (order.go), and comparing old tests with new (losses.go). Fine mutants get the time that is left.
package strength

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/ecosystem/mutant"
	"github.com/tenon/tenon/internal/ecosystem/runner"
)

const (
	// usualTime is the least that a study may take by default. A slower suite gets as long as one of its own runs.
	usualTime = 10 * time.Second
	// overheadShare is the part of that time which is set aside for the probes and for clearing up.
	overheadShare = 4
	// hardFactor says how many times as long the work that decides a verdict may take.
	hardFactor = 6
)

// Check is a test check, with the results of a run on the probed tree.
type Check struct {
	// Dir is its folder, from the top of the tree.
	Dir string
	// Tests are those that passed, without their subtests.
	Tests []*Test
	// Unrun are the tests that were skipped or failed, and the files of tests that did not load.
	Unrun []*Definition
	Hits  []runner.Hit
	// Took is how long a run of all its tests takes.
	Took time.Duration
	// IsWarm is set if its runner is expected to stay warm between attempts. A study corrects it.
	IsWarm bool
}

// Test is a test that passes on the unbroken code.
type Test struct {
	runner.Test
	Check *Check
	// Definition is the same for all the rows of a test with parameters.
	Definition *Definition
	// IsFresh is set if it is new or was rewritten, and IsProving if it, or a subtest, fails on the old code.
	IsFresh, IsProving bool
	// OldOutput is what it printed if it built and loaded on the old code, and failed there. It is nil otherwise.
	OldOutput *string
	// IsBlind is set if probes could not tell what it runs.
	IsBlind bool
}

// isFocus reports whether the test came with the change, or tells it from the old code.
func (t *Test) isFocus() bool { return t.IsFresh || t.IsProving }

// Definition is where and how a test is written. All but Name may be unknown.
type Definition struct {
	Name, File string
	Line       int
	// Body has no comments or layout, and FileText is all of the file.
	Body, FileText string
	Assertions     mutant.Assertions
}

// has reports whether a test is one of the definition's rows.
func (d *Definition) has(t *Test) bool { return t.Definition == d }

// names reports whether the test's name or body holds the name of a target's function.
func (d *Definition) names(t *mutant.Target) bool {
	if t.Function == nil || t.Function.Name == "" {
		return false
	}
	words := strings.FieldsFunc(d.Body, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return slices.Contains(words, t.Function.Name) || strings.Contains(d.Name, t.Function.Name)
}

// Variant is the new tree with other content in some files.
type Variant struct {
	Files map[string][]byte
	// HasOldTests puts the old tests in place of the new.
	HasOldTests bool
	IsProbed    bool
}

// Lab runs tests.
type Lab interface {
	// Run makes an attempt on a variant. Attempts in a row on one variant may share a warm runner, which needs to load only
	// the tests that are given as likely.
	Run(ctx context.Context, v *Variant, check *Check, likely []*Test, a runner.Attempt) (runner.Result, error)
}

// Study is what Measure works on.
type Study struct {
	Plan   *Plan
	Checks []*Check
	// Loss is nil unless the change took something from the old tests.
	Loss *Loss
	Lab  Lab
	// Time is the setting strength_time, and is not 0.
	Time   time.Duration
	Memory *Memory
	// Tree identifies the new tree.
	Tree string
}

// Report is what a study found.
type Report struct {
	event.Strength
	Untested []Untested
	// Unjudged are the changed functions that are neither noticed nor untested.
	Unjudged []*mutant.Target
	// Hollow are the tests to report. Idle has them all and those that are about other code, none of which proves the change.
	Hollow []Hollow
	Idle   map[*Definition]bool
	// OrderBound are the proving tests that fail when they run alone, with their output.
	OrderBound []*Test
	Weakened   []Weakened
	// Replaced are the deleted tests whose work new ones do.
	Replaced []*Test
}

// Untested is a function that can be broken with no test failing.
type Untested struct {
	*mutant.Target
	Message string
}

// Hollow is a test that notices nothing of the change.
type Hollow struct {
	*Definition
	Message, Detail string
}

// Weakened is an old test that noticed a breakage which no new test does.
type Weakened struct {
	*Test
	Mutant *mutant.Mutant
}

// clock holds the two limits of a study.
type clock struct {
	started, soft, hard time.Time
}

func newClock(limit time.Duration, checks []*Check) clock {
	now := time.Now()
	if limit != config.AutoTime {
		return clock{now, now.Add(limit), now.Add(limit)}
	}
	var plainRun time.Duration
	for _, check := range checks {
		plainRun += check.Took
	}
	limit = max(usualTime, plainRun)
	return clock{now, now.Add(limit - limit/overheadShare), now.Add(hardFactor * limit)}
}

// until does some work, and reports whether it ended before a deadline.
func until(ctx context.Context, deadline time.Time, work func(context.Context) error) (inTime bool, err error) {
	limited, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	err = work(limited)
	if err != nil && ctx.Err() == nil && errors.Is(limited.Err(), context.DeadlineExceeded) {
		return false, nil
	}
	return err == nil, err
}

// Measure makes a study. An error means that the lab failed, or that ctx ended.
func Measure(ctx context.Context, study Study) (*Report, error) {
	limits := newClock(study.Time, study.Checks)
	report := &Report{}
	c := newChangeStudy(study, report)
	inTime, err := until(ctx, limits.hard, func(ctx context.Context) error {
		if err := c.judge(ctx); err != nil {
			return err
		}
		return c.runAlone(ctx, limits.soft)
	})
	if err == nil && inTime && study.Loss != nil {
		inTime, err = until(ctx, limits.hard, func(ctx context.Context) error { return compareTests(ctx, study, limits.soft, report) })
	}
	if err == nil && inTime {
		_, err = until(ctx, limits.soft, c.tryFine)
	}
	if err != nil {
		return nil, err
	}
	c.conclude()
	report.OutOfTime = !inTime
	report.Seconds = float64(time.Since(limits.started).Milliseconds()) / 1000
	return report, nil
}

func filter[T any](list []T, keep func(T) bool) (kept []T) {
	for _, item := range list {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}
