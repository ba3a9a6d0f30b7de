package loop

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/tenon/tenon/internal/loop/forge"
)

const (
	firstPoll, longestPoll = time.Second, 30 * time.Second
	// silentCI is how long a commit may have no check at all.
	silentCI = 5 * time.Minute
)

// awaitCI returns how CI ends on a commit and, unless that is green, says so in words. An outage is waited out like a slow check.
func (s *steps) awaitCI(ctx context.Context, commit string) (state forge.State, trouble string, err error) {
	limit := s.options.Settings.Loop.CITimeout
	for began, wait := time.Now(), firstPoll; ; wait = min(2*wait, longestPoll) {
		ci, err := s.forge.CI(ctx, commit)
		switch waited := time.Since(began); {
		case err != nil && (waited >= limit || !errors.Is(err, forge.ErrUnavailable)):
			return forge.None, "", err
		case err != nil:
		case ci.State == forge.Green:
			return ci.State, "", nil
		case ci.State == forge.Red:
			return ci.State, "CI failed: " + strings.Join(ci.Failed, ", "), nil
		case ci.State == forge.None && waited >= min(limit, silentCI):
			return ci.State, "no CI reported on it, which does not count as green", nil
		case waited >= limit:
			return ci.State, strings.TrimSuffix(fmt.Sprintf("CI gave no verdict within --ci-timeout %s: %s", limit, strings.Join(ci.Failed, ", ")), ": "), nil
		}
		if err := pause(ctx, wait); err != nil {
			return forge.None, "", err
		}
	}
}
