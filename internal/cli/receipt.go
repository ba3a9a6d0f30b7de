package cli

import (
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/loop"
	"github.com/tenon/tenon/internal/report/prose"
)

// showReceipt prints the receipt of a stored run, whose change may have been landed since.
func (a *app) showReceipt(r event.Receipt) {
	steps := a.nextSteps(r)
	if loop := loop.LandingOf(a.store(), r).Loop; loop != "" {
		steps = prose.LandingSteps(r, loop)
	}
	writeReceipt(a.terminal.Out, r, steps)
}

// stepsAfterDriving are the next steps of a run that this process has just brought to rest.
func (s *session) stepsAfterDriving(r event.Receipt) []prose.Step {
	switch {
	case s.landsAtOnce(r):
		return prose.LandingSteps(r, "")
	case s.line.is("demo") && r.Status == event.Succeeded:
		return []prose.Step{
			{Command: "tenon init", Why: "in a project of yours: can tenon run its tests?"},
			{Command: "tenon diff " + r.Run, Why: "see the change"},
		}
	}
	return s.nextSteps(r)
}

// nextSteps looks at the remote only for a run that has a change to land.
func (a *app) nextSteps(r event.Receipt) []prose.Step {
	return prose.NextSteps(r, r.Status == event.Succeeded && len(r.Files) > 0 && a.host.IsOnGitHub(r.Run))
}

// warnOfUnaccepted says so if this command line names a finding that the run's proof does not have, or that cannot be accepted.
func (s *session) warnOfUnaccepted(r event.Receipt) {
	if r.Proof != nil {
		s.host.WarnOfUnaccepted(r.Proof, strings.Fields(strings.NewReplacer(",", " ", "_", "-").Replace(strings.ToLower(s.host.Flags["accept"]))))
	}
}
