package engine

import (
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/blueprint"
)

// A served planner's stages may be done by peers. Each invocation is a job of its own, under the peer's own blueprint.

const earlierWorkNote = "The files already hold earlier work on this task. Go on from it."

// peerPrompt is a job's task. A critic gets nothing that a model wrote; an executor also hears why the work came back.
func (s *State) peerPrompt() string {
	var parts []string
	for _, entry := range s.shared().Entries(blueprint.TaskRegion) {
		parts = append(parts, entry.Text)
	}
	v := s.visit
	if v.stage.Fresh {
		return strings.Join(parts, "\n\n")
	}
	if len(s.files.changed) > 0 {
		parts = append(parts, earlierWorkNote+" "+s.changedFiles())
	}
	if v.previous != nil && s.Blueprint.Stage(v.previous.Stage).Fresh {
		parts = append(parts, s.feedback(v.previous))
	}
	for _, note := range s.conversation().unsent {
		if note.Kind != event.NoteInstructions && note.Region == "" {
			parts = append(parts, note.Text)
		}
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")
}

// Peer names the server that has a job of this run's open, or is empty.
func (s *State) Peer() string {
	if r := s.agents.request; r != nil && event.IsPeer(r.Agent) {
		return r.Agent
	}
	return ""
}

// leavesReviewToOthers reports whether an executor's job or an attempt is over because the stage that follows is a review.
func (s *State) leavesReviewToOthers(next string) bool {
	isPartOfAnotherRun := s.Setup.Role == event.ByExecutor || s.Started.AttemptOf != ""
	return isPartOfAnotherRun && s.Blueprint.Stage(next).Reviews()
}
