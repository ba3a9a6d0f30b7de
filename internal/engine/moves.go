package engine

import (
	"errors"

	"github.com/tenon/tenon/event"
)

// A move is a change to the files that no call of a model's explains, such as that of a git hook or a stray process.
//
// Before a Prove, a Commit or an End, and after a Commit, the caller notes State.Tree, ends the model's processes and
// records a last checkpoint. It then asks Unsettled, and for an End also MustLookAgain, with the tree that it noted.

// maxMoves bounds how often in a row the evidence is gathered again because the files moved.
const maxMoves = 3

// moves counts the moves since a model last had the chance to change a file, or a person stepped in.
type moves struct {
	count int
	// resumedAt is the last event with which a process took the run up. The checkpoint that
	// covers it shows what happened while nobody drove the run, which is no move.
	resumedAt int64
	// calling is set from the start of a call or of a coding CLI to its end. What others had changed before it is no move.
	calling bool
}

// applyMoves must see an event before the rest of the state does, as a checkpoint is compared with the one before.
func (s *State) applyMoves(e event.Event) {
	m := &s.moves
	workers, body := event.Unwrap(e.Body)
	switch b := body.(type) {
	case *event.RunResumed, *event.RunMoved:
		*m = moves{resumedAt: e.Seq}
	case *event.MessageReceived:
		m.count = 0
	case *event.ToolStarted, *event.AgentRequested:
		m.calling = true
	case *event.ToolFinished:
		m.calling = false
		if b.Touched || len(workers) > 0 {
			m.count = 0
		}
	case *event.AgentEnded:
		m.calling = false
		if b.Agent != event.ByCritic && b.Agent != event.ByProof { // those two never work on this machine
			m.count = 0
		}
	case *event.Checkpoint:
		changed := s.files.tree != "" && b.Tree != s.files.tree
		explained := s.Touched() || m.calling || !s.Begun() || b.Covers <= m.resumedAt
		if changed && !explained {
			m.count++
		}
	}
}

// Unsettled returns an error if the files have moved on from the tree decidedOn, and have done so too often in a row.
// The caller then fails the run with it, for event.CauseWorkspace.
func (s *State) Unsettled(decidedOn string) error {
	if s.files.tree != decidedOn && s.moves.count > maxMoves {
		return errors.New("the files keep changing after the model's commands have ended; stop whatever writes to them, or have git ignore them")
	}
	return nil
}

// MustLookAgain reports whether the caller must drop an ending and ask Next again, because it was decided on the
// tree decidedOn and the files have moved on. halted says that the failure comes from outside the engine, as a time
// limit's does. Such a failure stands whatever the files are, and so does a run that stops or waits.
func (s *State) MustLookAgain(decidedOn string, ending event.Outcome, halted bool) bool {
	if s.files.tree == decidedOn || s.Unsettled(decidedOn) != nil {
		return false
	}
	return ending.Status == event.Succeeded || ending.Status == event.Failed && !halted
}
