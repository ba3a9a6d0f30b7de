package run

import (
	"strings"

	"github.com/tenon/tenon/event"
)

// recordProtection records what became of the changes to protected files. A run that has lost one of them fails,
// whatever it had achieved.
func (r *Run) recordProtection(outcome event.Outcome) (event.Outcome, error) {
	var flags []event.Body
	var lost []string
	for _, f := range r.site.TakeProtectionFlags() {
		flags = append(flags, &f)
		if f.Flag == event.FlagDataLost {
			lost = append(lost, f.Subject)
		}
	}
	hasFailed := outcome.Status == event.Failed || outcome.Status == event.Stopped
	if len(lost) > 0 && !hasFailed {
		names := strings.Join(lost[:min(len(lost), namedLosses)], ", ")
		outcome = event.Outcome{Status: event.Failed, Cause: event.CauseWorkspace, Reason: names + " was damaged while a command ran, and could not be put back"}
	}
	return outcome, r.record(flags...)
}
