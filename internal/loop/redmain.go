package loop

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/run"
)

const (
	// fixPrefix begins the id of a lane that the loop adds. No backlog's id can.
	fixPrefix = "_fix-main-"
	maxFixes  = 2
)

var errRedMain = errors.New("main is red")

func (l *lane) fixesMain() bool { return strings.HasPrefix(l.ID, fixPrefix) }

// mainTip is the remote's where changes land by pull request.
func (l *Loop) mainTip(ctx context.Context, s *event.LoopStarted) (tip string, err error) {
	if opensPulls(s.Merge) {
		return l.repo.Fetch(ctx, l.Run.Settings.Loop.Remote, s.Main)
	}
	if tip, err = l.tip(ctx, s.Main); err == nil && tip == "" && s.Portable {
		err = fmt.Errorf("workers start from the remote's %s, and it has none; push it", s.Main)
	} else if err == nil && tip == "" {
		err = fmt.Errorf("the branch %s has no commit; commit the project first", s.Main)
	}
	return tip, err
}

// checkMain returns main's commit, with errRedMain if a test fails there that passed when the loop began.
func (l *Loop) checkMain(ctx context.Context) (string, error) {
	l.judging.Lock()
	defer l.judging.Unlock()
	started := l.board.Started
	tip, err := l.mainTip(ctx, started)
	if err != nil {
		return "", err
	}
	if known := look(l, func(b *Board) bool { _, known := b.broken[tip]; return known }); !known {
		broken, err := l.brokenBy(ctx, event.Patch{From: started.Base, To: tip})
		if err != nil {
			return "", fmt.Errorf("%s has moved, and could not be checked: %w", started.Main, err)
		}
		parked, err := l.parkReverted(ctx, tip)
		if err == nil {
			err = l.record(append(parked, &event.MainChecked{Commit: tip, Broken: broken})...)
		}
		if err != nil {
			return "", err
		}
	}
	if broken := look(l, func(b *Board) []string { return b.broken[tip] }); len(broken) > 0 {
		return tip, fmt.Errorf("%w at %.10s: %s", errRedMain, tip, strings.Join(broken[:min(len(broken), 3)], " "))
	}
	return tip, nil
}

// brokenBy describes what passes before a patch and not after it.
func (l *Loop) brokenBy(ctx context.Context, patch event.Patch) (broken []string, err error) {
	p, err := run.Judge(ctx, l.host, l.Run, l.dir, patch)
	if err != nil {
		return nil, err
	}
	for _, f := range p.Findings {
		if slices.Contains([]event.FindingKind{event.Regression, event.BuildFailed, event.TimedOut}, f.Kind) {
			broken = append(broken, f.Message)
		}
	}
	return broken, l.notRun(p)
}

// mendMain adds a fix or, once two have failed, reverts a merge. It returns how main then stands.
func (l *Loop) mendMain(ctx context.Context, tip string, red error) (string, error) {
	if exhausted, err := l.addFix(tip); !exhausted || err != nil {
		return tip, errors.Join(red, err)
	}
	if l.pastMending != tip {
		reverted, err := l.revertOffender(ctx, tip)
		if err != nil {
			return tip, errors.Join(red, err)
		}
		if reverted {
			return l.checkMain(ctx)
		}
		l.pastMending = tip
	}
	return tip, fmt.Errorf("%w\nTwo fixes failed, and it stays red without any one of the loop's merges. Mend it, and resume the loop", red)
}

// addFix puts a lane that mends main before all others, unless one is at work or two have failed to.
func (l *Loop) addFix(tip string) (exhausted bool, err error) {
	err = l.decide(nil, func(b *Board) (planned []event.Body) {
		planned, exhausted = b.fix(tip)
		return planned
	})
	return exhausted, err
}

func (b *Board) fix(tip string) (planned []event.Body, exhausted bool) {
	fixes := slices.DeleteFunc(slices.Clone(b.lanes), func(other *lane) bool { return !other.fixesMain() })
	failed := slices.DeleteFunc(slices.Clone(fixes), func(fix *lane) bool {
		return fix.status == event.LaneMerged && len(b.broken[fix.end.Commit]) == 0
	})
	if atWork := slices.ContainsFunc(fixes, func(fix *lane) bool { return fix.end == nil }); atWork || len(failed) >= maxFixes {
		return nil, !atWork
	}
	fix := event.Task{
		ID: fmt.Sprint(fixPrefix, len(fixes)+1), Title: "Mend the tests that fail on " + b.Started.Main, Paths: []string{"."}, Kind: event.RefactorTask,
		Spec: fmt.Sprintf("These passed at commit %s, and fail since. Find the cause in the commits between, and mend it while keeping what those were for.\n\n- %s",
			b.Started.Base, strings.Join(b.broken[tip], "\n- ")),
	}
	return []event.Body{&event.LoopPlanned{Tasks: append([]event.Task{fix}, b.tasks()...)}}, false
}
