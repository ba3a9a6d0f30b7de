package board

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
)

// Blocked ends a lane for a reason that may pass. A resume of the loop tries it again.
func (l Lane) Blocked(cause event.Cause, err error) *event.LaneEnded {
	ended := l.Parked(cause, err.Error())
	ended.Passing = true
	return ended
}

// Parked ends a lane until a person answers.
func (l Lane) Parked(cause event.Cause, reason string) *event.LaneEnded {
	return &event.LaneEnded{Lane: l.ID, Status: event.LaneBlocked, Cause: cause, Commit: l.Commit, Reason: reason}
}

// Ready ends a lane whose branch or pull request waits for a person to merge it.
func (l Lane) Ready() *event.LaneEnded {
	return &event.LaneEnded{Lane: l.ID, Status: event.LaneReady, Commit: l.Commit}
}

// Merged ends a lane whose change is on main, as that commit.
func (l Lane) Merged(commit string) *event.LaneEnded {
	return &event.LaneEnded{Lane: l.ID, Status: event.LaneMerged, Commit: commit}
}

// ParkIfSensitive parks a lane that changes these sensitive files, until a person lets that very commit through. Otherwise it returns nil.
func (l Lane) ParkIfSensitive(files []string) event.Body {
	if len(files) == 0 || l.consentedTo == l.Commit {
		return nil
	}
	return l.Parked(event.CauseSensitive, "it is approved, and changes sensitive files: "+strings.Join(files, ", "))
}

// ProvenOn reports whether the proof in the lane's receipt holds for its change on that commit of main, so that no other is needed.
func (l Lane) ProvenOn(tip string, r event.Receipt) bool {
	return tip == l.Base && l.Commit == l.OwnCommit && r.Proof.Scope == event.Full && len(l.Checks) == 0
}

// Misfit judges a change that does not fit main. It goes back to an author once, and is then parked. One that has been pushed or
// adopted has rounds of its own instead.
func (l Lane) Misfit(main, trouble, detail string) Verdict {
	const note = "This task was done once, and that work is in your files. Meanwhile %s has moved on, and %s\nMake it fit the code as it now is.\n\n%s"
	verdict := Verdict{Handover: event.Rebase, Note: fmt.Sprintf(note, main, trouble, detail)}
	switch {
	case l.Pull != nil || l.Adopted:
		verdict.Handover = event.Feedback
		verdict.Subject = MergeSubject(main)
	case l.Rebases > 0:
		return Verdict{Event: l.Parked(event.CauseConflict, main+" has moved on, and "+trouble)}
	}
	return verdict
}

// Green returns the event which says that a commit, proven by this lane on a green main, needs no other check.
// A fix was proven on a red main, and gives none.
func (l Lane) Green(commit string) []event.Body {
	if l.FixesMain() {
		return nil
	}
	return []event.Body{&event.MainChecked{Commit: commit}}
}

// Against returns what a new proof holds against a lane's change, less what was accepted in the proof of its run.
func Against(p, ofRun *event.Proof) []event.Finding {
	return slices.DeleteFunc(p.Blocking(), func(f event.Finding) bool {
		return slices.ContainsFunc(ofRun.Findings, func(old event.Finding) bool { return old.ID == f.ID && old.Accepted != nil })
	})
}

// CheckRan is an error if a proof has checks and they could not be run. An unknown state is not green, unless the user says so.
func CheckRan(p *event.Proof, required event.Verdict) error {
	if !p.Unchecked() || len(p.Checks) == 0 || required == event.RequireNone {
		return nil
	}
	why := strings.Join(p.Notes, " ")
	if at := slices.IndexFunc(p.Findings, event.Finding.LeavesUnchecked); at >= 0 {
		why = p.Findings[at].Message
	}
	return fmt.Errorf("the checks could not be run: %s", why)
}

// Merges lists the lanes that have merged, oldest first.
func (b *Board) Merges() []string { return slices.Clone(b.merges) }

// ToRelease returns the lanes that have merged, and reports whether a release is due: all have, and none was made.
func (b *Board) ToRelease() (merged []Lane, due bool) {
	lanes := b.Lanes()
	all := len(lanes)
	merged = slices.DeleteFunc(lanes, func(l Lane) bool { return l.Status != event.LaneMerged })
	return merged, len(merged) == all && !b.released
}

// Supersede returns the events that end a blocked lane because another loop lands its change.
func (b *Board) Supersede(lane, by string) []event.Body {
	item, isOpen := b.OpenItem(lane)
	if !isOpen {
		return nil
	}
	why := by + " has taken over"
	return []event.Body{
		&event.ItemAnswered{Item: item.ID, Answer: why},
		&event.LaneEnded{Lane: lane, Status: event.LaneSkipped, Cause: event.CauseDeclined, Reason: why},
	}
}
