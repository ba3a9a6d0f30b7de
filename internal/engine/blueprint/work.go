package blueprint

import (
	"slices"

	"github.com/tenon/tenon/internal/tool"
)

// Works reports whether the stage can change the run's own files.
func (s *Stage) Works() bool { return !s.Fresh && slices.ContainsFunc(s.Tools, tool.Changes) }

// GatesProof reports whether any stage is held until its change is proven.
func (b *Blueprint) GatesProof() bool { return slices.ContainsFunc(b.Stages, (*Stage).GatesProof) }

// GatesProof reports whether the stage is held until its change is proven.
func (s *Stage) GatesProof() bool {
	return slices.ContainsFunc(s.Edges, func(e *Edge) bool { return e.Gate != nil && e.Gate.RequireProof })
}

// WithDecisions returns a copy in which the stages that write files have a way to file a decision.
func (b *Blueprint) WithDecisions() *Blueprint {
	with := *b
	with.Stages = slices.Clone(b.Stages)
	for i, stage := range with.Stages {
		own := *stage
		if !stage.Fresh && slices.ContainsFunc(stage.Tools, tool.Writes) && !stage.Grants(tool.FileDecision) {
			own.Tools = append(slices.Clone(stage.Tools), tool.FileDecision)
			with.Stages[i] = &own
		}
	}
	return &with
}
