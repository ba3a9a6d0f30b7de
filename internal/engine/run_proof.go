package engine

import (
	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/tool"
)

const afterOwnProof = "\nA proof ends your background processes, and gives you a new, empty $TMPDIR."

// runProof answers an author that asks for a proof of its change so far.
func (s *State) runProof(call event.Call) Effect {
	switch {
	case s.Touched():
		return Snapshot{}
	case len(s.files.changed) == 0:
		return s.answer(call, "No file has changed, so there is nothing to prove.", false)
	}
	if effect := s.prove(event.Affected); effect != nil {
		return effect
	}
	room := min(authorProofBytes, s.resultLimit(tool.RunProof)-len(afterOwnProof))
	return s.answer(call, describeProof(s.evidence.proof, room)+afterOwnProof, false)
}

// runsOwnProof reports whether a proof that is made now is one that the author asked for.
func (s *State) runsOwnProof() bool { return len(s.visit.calls) > 0 }
