package loop

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/files/pause"
	"github.com/tenon/tenon/internal/loop/board"
	"github.com/tenon/tenon/internal/loop/forge"
)

const (
	firstPoll, longestPoll = time.Second, 30 * time.Second
	// silentCI is how long a commit may have no check at all.
	silentCI = 5 * time.Minute
)

// ciWatch times the readings of CI on one commit. The zero value has seen none.
type ciWatch struct {
	commit string
	// began is when the commit was first seen or last seen green, and greenSince when the present run of green readings began.
	began, greenSince time.Time
}

// observe takes a reading, and reports whether CI has had its say. The trouble is empty if that is green. Green must last,
// since a workflow may be started only after another check has passed. An outage is waited out like a slow check.
func (w *ciWatch) observe(commit string, ci forge.CI, settings config.Loop, longestSilence time.Duration) (trouble string, isSettled bool) {
	now := time.Now()
	if w.commit != commit {
		*w = ciWatch{commit: commit, began: now}
	}
	if ci.State == forge.Green {
		w.began = now
		if w.greenSince.IsZero() {
			w.greenSince = now
		}
		return "", now.Sub(w.greenSince) >= settings.CISettle
	}
	w.greenSince = time.Time{}
	failed := strings.Join(ci.Failed, ", ")
	switch waited := now.Sub(w.began); {
	case ci.State == forge.Red:
		return "CI failed: " + failed, true
	case ci.State == forge.None && waited >= min(settings.CITimeout, longestSilence):
		return "no CI reported on it, which does not count as green", true
	case waited >= settings.CITimeout:
		return strings.TrimSuffix(fmt.Sprintf("CI gave no verdict within %s (the setting ci_timeout): %s", settings.CITimeout, failed), ": "), true
	}
	return "", false
}

// awaitCI returns how CI ends on a commit and, unless that is green, says so in words.
func (s *steps) awaitCI(ctx context.Context, commit string, longestSilence time.Duration) (state forge.State, trouble string, err error) {
	settings := s.options.Settings.Loop
	var watch ciWatch
	for began, wait := time.Now(), firstPoll; ; wait = min(2*wait, longestPoll) {
		ci, err := s.forge.CI(ctx, commit)
		if err != nil && (time.Since(began) >= settings.CITimeout || !errors.Is(err, forge.ErrUnavailable)) {
			return forge.None, "", err
		}
		if err == nil {
			if trouble, isSettled := watch.observe(commit, ci, settings, longestSilence); isSettled {
				return ci.State, trouble, nil
			}
		}
		if err := pause.For(ctx, wait); err != nil {
			return forge.None, "", err
		}
	}
}

// mainsCI reads CI on the remote's main.
func (s *steps) mainsCI(ctx context.Context) (tip string, ci forge.CI, err error) {
	if tip, err = s.mainTip(ctx); err != nil {
		return "", ci, err
	}
	ci, err = s.forge.CI(ctx, tip)
	return tip, ci, err
}

// checkMainsCI returns board.ErrMainsCI if a new lane would be paid for and could then not be merged.
func (s *steps) checkMainsCI(ctx context.Context, tip string) error {
	if s.started.Merge != event.MergePRAuto {
		return nil
	}
	ci, err := s.forge.CI(ctx, tip)
	if err != nil || ci.State != forge.Red {
		return err
	}
	return fmt.Errorf("%w, at %.10s: %s. No pull request could pass that, so no lane is started. Mend it and resume, or start a loop with --merge pr",
		board.ErrMainsCI, tip, strings.Join(ci.Failed, ", "))
}
