package board

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tenon/tenon/event"
)

// Following is how a lane stands with its pull request.
//
// Each round of work on a pull request is a new run, which starts from main with the whole change in its files. So its proof and
// its review are of the whole change, and what it ends with is pushed as one commit on top of the pull request's head.
type Following struct {
	// Head is the newest commit of the pull request that the lane's work takes in.
	Head string
	// Pushing is the stored intent to move the pull request's branch.
	Pushing *event.LanePushing
	// Rounds counts the authors that the pull request has needed since a person last answered.
	Rounds int
	// Round is the handover that began the newest of them, and RoundFrom the number of runs that the lane had by then.
	Round     *event.LaneHandedOver
	RoundFrom int
	// WaitsFor is what the pull request waits for, or empty.
	WaitsFor string

	// pushed is the lane's commit whose files Head has.
	pushed string
	// heard are the ids of the comments that an author has been given.
	heard []string
}

func (l *Lane) published(e *event.LanePublished) {
	l.Pull = e
	if l.Head == "" {
		l.Head = l.Commit
		l.pushed = l.Commit
	}
}

func (l *Lane) adopted(e *event.LaneAdopted) {
	if l.Unpushed() && l.Round != nil {
		// The round's work is dropped, so its comments are still to be heard.
		l.heard = slices.DeleteFunc(slices.Clone(l.heard), func(id string) bool { return slices.Contains(l.Round.Comments, id) })
		l.Round = nil
	}
	l.Status = event.LaneLanding
	l.Adopted = true
	l.ownBranch = cmp.Or(e.Branch, l.ownBranch)
	l.Base = e.Base
	l.Commit = e.Commit
	if e.LaneRun != "" {
		l.Run = e.LaneRun
		l.Runs = append(l.Runs, e.LaneRun)
		l.OwnCommit = e.Commit
		l.MadeAs = e.Commit
		return
	}
	l.Head = e.Commit
	l.pushed = e.Commit
}

func (l *Lane) beginRound(e *event.LaneHandedOver) {
	if e.Why == event.Feedback {
		l.Rounds++
	}
	l.heard = slices.Concat(l.heard, e.Comments)
	l.Head = cmp.Or(e.Head, l.Head)
	l.WaitsFor = ""
	// A round that only joins others' commits to unpushed work still owes that work's answers.
	if goesOn := l.Unpushed() && l.Round != nil; !goesOn {
		l.Round = e
		l.RoundFrom = len(l.Runs)
	}
}

// Unpushed reports whether the lane has a pull request that lacks its newest work.
func (l Lane) Unpushed() bool { return l.Pull != nil && l.Commit != l.pushed }

// HasHeard reports whether an author has been given the comment.
func (l Lane) HasHeard(comment string) bool { return slices.Contains(l.heard, comment) }

// HasTriedCI reports whether an author has been given the failures of the present head, and has changed nothing.
func (l Lane) HasTriedCI() bool { return l.Round != nil && l.Round.FailedCI == l.Head && l.Rounds > 0 }

// PullBranch is the branch of the lane's pull request.
func (l Lane) PullBranch() string {
	if l.Pull == nil {
		return l.Branch()
	}
	return cmp.Or(l.Pull.Branch, l.Branch())
}

// OutOfRounds parks a lane that has had that many rounds. Otherwise it returns nil.
func (l Lane) OutOfRounds(most int, trouble string) event.Body {
	if l.Rounds < most {
		return nil
	}
	return l.Blocked(event.CauseRounds, fmt.Errorf("it has used up its %d rounds, and needs another: %s", most, trouble))
}

// Closed ends a lane whose pull request a person has closed.
func (l Lane) Closed() *event.LaneEnded {
	return &event.LaneEnded{Lane: l.ID, Status: event.LaneSkipped, Cause: event.CauseDeclined, Commit: l.Commit, Reason: "its pull request was closed"}
}

// MergeSubject is that of a round which merges main in. It is git's own.
func MergeSubject(main string) string { return "Merge branch '" + main + "'" }

// NextToMerge names another lane that has been brought up to date and is on its way to its merge, or is empty. That merge would
// leave this lane behind again.
func (b *Board) NextToMerge(besides string) string {
	for _, l := range b.lanes {
		isUnderWay := l.Status == event.LanePending || l.Status == event.LaneWorking || l.Status == event.LaneLanding
		if l.ID != besides && isUnderWay && l.Round != nil && l.Round.Why == event.Refreshed && (l.WaitsFor == "" || l.WaitsFor == WaitsForCI) {
			return l.ID
		}
	}
	return ""
}

// WaitsForCI is the WaitsFor of a lane that needs nothing else for now.
const WaitsForCI = "CI"
