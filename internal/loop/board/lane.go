package board

import (
	"cmp"
	"slices"
	"time"

	"github.com/tenon/tenon/event"
)

// Lane is one task, and how far it has got. Its slices are only ever replaced or appended to, so a copy is safe to read.
type Lane struct {
	event.Task
	Status event.LaneStatus
	// Runs are all that it has had. Run is the one to go on with, or empty when a new one is due.
	Runs []string
	Run  string
	// Base is the commit that Run starts from, and Commit its approved result.
	Base, Commit string
	// Handover is why that run is not the first.
	Handover *event.LaneHandedOver
	// Rebases counts how often it went back to an author for not fitting main.
	Rebases int
	// Salvaged is set if an author died, and its work went on to a review.
	Salvaged bool
	// Merging is the stored intent to move main, and Pull the pull request. End is nil while it is under way.
	Merging *event.LaneMerging
	Pull    *event.LanePublished
	End     *event.LaneEnded
	// Adopted is set while Commit is no run's of the loop. OwnCommit is the last that the lane put on its own branch.
	Adopted   bool
	OwnCommit string
	// MadeAs is the commit of the single run that the lane lands, if it does.
	MadeAs string
	// ownBranch is set if the lane has taken over a pull request, whose branch an older loop may hold here.
	ownBranch string
	Following
	// Accepted lists the ids and kinds of the findings that a person has accepted. Waived is set once one has lifted what its kind requires.
	Accepted []string
	Waived   bool
	// Answer is what a person said to the author, until it has been dealt with.
	Answer     string
	AnsweredAt time.Time

	// conflicted is set while it is parked, or just answered, for not fitting main.
	conflicted bool
	// waiverIsNew is set from a person's waiver until the lane's work has been judged under it.
	waiverIsNew bool
	// claimed are the files outside its paths that it was allowed to change.
	claimed []string
	// decisionsFiled counts the run's decisions that are in the inbox.
	decisionsFiled int
	// consentedTo is the commit that a person let through although it changes a sensitive file.
	consentedTo string
}

func (l *Lane) started(e *event.LaneStarted) {
	if l.Run != e.LaneRun {
		l.Runs = append(l.Runs, e.LaneRun)
		l.decisionsFiled = 0
	}
	l.Status = event.LaneWorking
	l.Run = e.LaneRun
	l.Base = e.Base
	if e.Work != nil {
		edited := *l.Handover
		edited.Work = *e.Work
		l.Handover = &edited
	}
}

func (l *Lane) handedOver(e *event.LaneHandedOver) {
	if e.Why == event.Feedback || e.Why == event.Refreshed {
		l.beginRound(e)
	}
	l.Adopted = false
	l.waiverIsNew = false
	l.Status = event.LanePending
	l.Handover = e
	l.Run = ""
	l.Commit = ""
	l.Merging = nil
	l.Answer = ""
	l.claimed = nil
	l.conflicted = false
	switch e.Why {
	case event.Reverted:
		l.Pull = nil
		l.Following = Following{}
	case event.Salvage:
		l.Salvaged = true
	case event.Rebase:
		l.Rebases++
	}
}

// Branch is the name of the lane's.
func (l Lane) Branch() string { return cmp.Or(l.ownBranch, "tenon/"+l.ID) }

// Patch is the lane's approved change.
func (l Lane) Patch() event.Patch { return event.Patch{From: l.Base, To: l.Commit} }

// LastRun is the newest of its runs, or "".
func (l Lane) LastRun() string {
	if len(l.Runs) == 0 {
		return ""
	}
	return l.Runs[len(l.Runs)-1]
}

// Landed reports whether its change is merged, or ready to be.
func (l Lane) Landed() bool { return l.Status == event.LaneReady || l.Status == event.LaneMerged }

// JudgedOnly reports whether the lane's run is the critic's, which has no author.
func (l Lane) JudgedOnly() bool {
	return l.Handover != nil && slices.Contains([]event.Handover{event.Salvage, event.Unreviewed, event.Refreshed, event.Waived}, l.Handover.Why)
}

// omitted tasks are not worked. They are on the board for those that need them.
func (l *Lane) omitted() bool { return l.Done || l.Cuttable }

// ownPaths are the task's, or the whole tree if it names none.
func (l *Lane) ownPaths() []string {
	if len(l.Paths) == 0 {
		return []string{"."}
	}
	return l.Paths
}

// heldPaths are those that no other lane may change while this one is at work.
func (l *Lane) heldPaths() []string {
	if len(l.claimed) == 0 {
		return l.ownPaths()
	}
	return slices.Concat(l.ownPaths(), l.claimed)
}

// allowedPaths are those that its run may change. Reviewers and others' commits do not keep to a task's paths, and a waiver lifts them.
func (l *Lane) allowedPaths() []string {
	if l.Round != nil || l.Waived {
		return []string{"."}
	}
	return l.ownPaths()
}

func (l *Lane) kind() event.TaskKind { return cmp.Or(l.Kind, event.CodeTask) }
