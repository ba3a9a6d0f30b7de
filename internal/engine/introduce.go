package engine

import (
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/window"
)

// adoptedSummaryBytes bounds the words of the best attempt's author.
const adoptedSummaryBytes = 4000

// Introduce fetches the change's patch for the author who goes on from the best attempt: what State.Introduced returns.
type Introduce struct{}

func (Introduce) effect() {}

// owesIntroduction reports whether the visit's author would work on an attempt's change that it has never seen.
func (s *State) owesIntroduction() bool {
	return s.contest.unintroduced && !s.visit.stage.Fresh && len(s.files.changed) > 0
}

// Introduced turns the change's patch into the note from which an author goes on.
func (s *State) Introduced(patch string) *event.NoteAdded {
	best := s.contest.attempts[0]
	parts := []string{"Another author made the change that the files hold. You go on from it. Do not take its words for fact."}
	if best.Summary != "" {
		parts = append(parts, "It said:\n"+window.CutMiddle(best.Summary, adoptedSummaryBytes))
	}
	if hasPassed(best) {
		parts = append(parts, "Those words will describe the change in its commit. In your final message, say only what you changed, and what is still left.")
	} else {
		parts = append(parts, "It did not finish: "+best.Reason)
	}
	parts = append(parts, "The change so far:\n"+window.CutMiddle(patch, handoverDiffBytes))
	return &event.NoteAdded{Kind: event.NoteAdopted, Text: strings.Join(parts, "\n\n")}
}
