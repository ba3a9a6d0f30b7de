package board

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
)

const (
	// fixPrefix begins the id of a lane that the loop adds. No backlog's id can.
	fixPrefix = "_fix-main-"
	maxFixes  = 2
)

// ErrRedMain means that a test fails on main that passed when the loop began.
var ErrRedMain = errors.New("main is red")

// ErrMainsCI means that CI fails on the remote's main.
var ErrMainsCI = errors.New("CI fails on main")

// FixesMain reports whether the loop added this lane to mend a red main.
func (l Lane) FixesMain() bool { return strings.HasPrefix(l.ID, fixPrefix) }

// HadRedMain reports whether the loop has ever added a fix.
func (b *Board) HadRedMain() bool { return slices.ContainsFunc(b.lanes, (*Lane).FixesMain) }

// Broken lists what fails at a commit of main, and reports whether that has been checked.
func (b *Board) Broken(commit string) (failures []string, checked bool) {
	failures, checked = b.broken[commit]
	return failures, checked
}

// CheckGreen returns ErrRedMain, with the first failures, for a commit that is known to be red.
func (b *Board) CheckGreen(commit string) error {
	const shown = 3
	failures := b.broken[commit]
	if len(failures) == 0 {
		return nil
	}
	return fmt.Errorf("%w at %.10s: %s", ErrRedMain, commit, strings.Join(failures[:min(len(failures), shown)], " "))
}

// Breakages describes what a proof found to work before a change and not after it.
func Breakages(p *event.Proof) (failures []string) {
	for _, f := range p.Findings {
		if f.Kind == event.Regression || f.Kind == event.BuildFailed || f.Kind == event.TimedOut {
			failures = append(failures, f.Message)
		}
	}
	return failures
}

// Fix returns the event that puts a lane to mend main before all others, or none while one is at work.
// It reports whether fixes have failed too often to try another.
func (b *Board) Fix(tip string) (planned []event.Body, exhausted bool) {
	fixes, failed := 0, 0
	for _, l := range b.lanes {
		if !l.FixesMain() {
			continue
		}
		if l.End == nil {
			return nil, false
		}
		fixes++
		if l.Status != event.LaneMerged || len(b.broken[l.End.Commit]) > 0 {
			failed++
		}
	}
	if failed >= maxFixes {
		return nil, true
	}
	fix := event.Task{
		ID:    fmt.Sprint(fixPrefix, fixes+1),
		Title: "Mend the tests that fail on " + b.Started.Main,
		Paths: []string{"."},
		Kind:  event.RefactorTask,
		Spec: fmt.Sprintf("These passed at commit %s, and fail since. Find the cause in the commits between, and mend it while keeping what those were for.\n\n- %s",
			b.Started.Base, strings.Join(b.broken[tip], "\n- ")),
	}
	return []event.Body{&event.LoopPlanned{Tasks: append([]event.Task{fix}, b.Tasks()...)}}, false
}

// dropFailedFixes counts as done the fixes that are blocked, once main is green without them.
func (b *Board) dropFailedFixes() {
	for _, l := range b.lanes {
		if l.FixesMain() && l.Status == event.LaneBlocked {
			end := l.End
			b.reopen(l)
			l.Done = true
			l.End = end
		}
	}
}

// Reverted returns the events that park a merged lane whose commit was taken back on main. Work is that commit's change.
func (l Lane) Reverted(main string, work event.Patch) []event.Body {
	why := fmt.Sprintf("its commit %.10s was reverted on %s", work.To, main)
	note := "This task was done once, and that work is in your files, but " + why + ". Find out why, and mend that."
	return []event.Body{
		&event.LaneHandedOver{Lane: l.ID, Why: event.Reverted, Work: work, Tip: l.Commit, Note: note},
		&event.LaneEnded{Lane: l.ID, Status: event.LaneBlocked, Cause: event.CauseReverted, Reason: why},
	}
}
