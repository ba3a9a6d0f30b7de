package server

import (
	"slices"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/loop"
	"github.com/tenon/tenon/internal/loop/board"
	"github.com/tenon/tenon/internal/report/prose"
)

// This file adds to a receipt or a loop's report what a client needs to show it: the words that the terminal uses, and
// what this server would let a person do next.

type shownRun struct {
	event.Receipt
	Display runDisplay `json:"display"`
}

type runDisplay struct {
	Trust        string `json:"trust"`
	IfUnanswered string `json:"if_unanswered,omitempty"`
	// Seconds is the receipt's, with the time since the newest event of a run that is at work.
	Seconds float64 `json:"seconds"`
	// The rest is left out of lists. Resume is set if a resume would go on with the run, and Landing if it has a change to take.
	Resume  *resumeOffer `json:"resume,omitempty"`
	Landing *landOffer   `json:"landing,omitempty"`
}

type resumeOffer struct {
	// Spent is budget or token_limit if that has run out, so that a plain resume would end at once.
	Spent event.Cause `json:"spent,omitempty"`
	// A resume may give a budget above SpentUSD and up to MostUSD. CanRaise says whether that is more than the work has.
	SpentUSD float64 `json:"spent_usd"`
	MostUSD  float64 `json:"most_usd"`
	CanRaise bool    `json:"can_raise"`
}

type landOffer struct {
	Modes []event.MergeMode `json:"modes"`
	// Loop and Holds are those of the run's loop.Landing.
	Loop  *shownLoop `json:"loop,omitempty"`
	Holds bool       `json:"holds,omitempty"`
}

func displayOf(r event.Receipt) runDisplay {
	display := runDisplay{Trust: prose.Trust(&r), Seconds: r.Seconds}
	if r.Question != nil {
		display.IfUnanswered = prose.IfUnanswered(r.Question)
	}
	if r.Status == event.Running && r.Cause != event.CauseQueued {
		display.Seconds += max(0, time.Since(r.Updated).Seconds())
	}
	return display
}

func (s *Server) shownRunOf(r event.Receipt) shownRun {
	display := displayOf(r)
	_, isAttempt := event.WholeOf(r.Run)
	switch {
	case r.Loop != "", isAttempt:
	case r.Resumable():
		display.Resume = s.resumeOfferOf(r)
	case r.Status == event.Succeeded && len(r.Files) > 0 && r.Proof != nil && (!r.Undone || !r.ProofOutdated()):
		display.Landing = s.landOfferOf(r)
	}
	return shownRun{r, display}
}

// spentLimit returns the first of the causes that says that a limit has run out, or "".
func spentLimit(causes ...event.Cause) event.Cause {
	at := slices.IndexFunc(causes, func(c event.Cause) bool { return c == event.CauseBudget || c == event.CauseTokens })
	if at < 0 {
		return ""
	}
	return causes[at]
}

func (s *Server) landOfferOf(r event.Receipt) *landOffer {
	landing := loop.LandingOf(s.store, r)
	offer := &landOffer{Modes: s.landingModes(r), Holds: landing.Holds}
	if landing.Loop == "" {
		return offer
	}
	if shown, err := s.shownLoop(landing.Loop); err == nil {
		offer.Loop = &shown
	}
	return offer
}

type shownLoop struct {
	event.LoopReport
	Display loopDisplay `json:"display"`
}

type loopDisplay struct {
	Standing prose.Standing            `json:"standing"`
	Tally    string                    `json:"tally"`
	Obstacle string                    `json:"obstacle,omitempty"`
	Lanes    map[string]prose.Standing `json:"lanes"`
	// Hears lists the lanes that a message would reach, take up again or follow up.
	Hears  []string     `json:"hears"`
	Resume *resumeOffer `json:"resume,omitempty"`
}

func (s *Server) loopDisplayOf(b *board.Board, r event.LoopReport) loopDisplay {
	display := loopDisplay{Standing: prose.LoopStanding(r), Tally: prose.LaneTally(r), Obstacle: prose.Obstacle(r), Lanes: prose.LaneStandings(r), Hears: []string{}}
	var causes []event.Cause
	for _, lane := range r.Lanes {
		causes = append(causes, lane.Cause)
		if b.Hears(lane.ID) {
			display.Hears = append(display.Hears, lane.ID)
		}
	}
	needsOnlyAnswers := r.Status == event.Failed && display.Obstacle == "" && len(r.Lanes) > 0 && !b.HasWorkToResume()
	if r.Status == event.Running || r.Status == event.Succeeded || needsOnlyAnswers {
		return display
	}
	if b.Planning != nil {
		planner, _ := s.store.Receipt(b.Planning.PlannerRun) // one that was never stored has spent nothing
		causes = append(causes, planner.Cause)
	}
	most := loop.Ceiling(s.Settings)
	canRaise := most > max(b.Setup.MaxCostUSD, spentByLoop(r)) && r.DailyUSD == 0
	display.Resume = &resumeOffer{Spent: spentLimit(causes...), SpentUSD: spentByLoop(r), MostUSD: most, CanRaise: canRaise}
	return display
}
