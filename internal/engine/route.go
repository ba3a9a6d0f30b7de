package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/blueprint"
	"github.com/tenon/tenon/internal/engine/window"
)

const (
	maxRoutingQuestions = 2
	// errorReportBytes keeps a provider's long error page from filling the report.
	errorReportBytes = 1500
)

// outOfVisits reports whether a stage has had all its visits.
func (s *State) outOfVisits(name string) bool {
	limit := s.Blueprint.Stage(name).MaxRevisits
	return limit != nil && s.visits[name] > *limit
}

func edgesOf(stage *blueprint.Stage, condition blueprint.Condition) []*blueprint.Edge {
	var edges []*blueprint.Edge
	for _, e := range stage.Edges {
		if e.Condition == condition {
			edges = append(edges, e)
		}
	}
	return edges
}

// eligible reports whether an edge may be taken: its target has a visit left, and a detour does not lead into a dead end.
func (s *State) eligible(e *blueprint.Edge) bool {
	if s.outOfVisits(e.Target) {
		return false
	}
	detour := slices.Contains([]blueprint.Condition{blueprint.OnError, blueprint.OnStuck, blueprint.OnChanges, blueprint.OnBlock}, e.Condition)
	return !detour || !s.onlyDeadEnds(s.Blueprint.Stage(e.Target))
}

// onlyDeadEnds reports whether a visit to the stage could lead nowhere.
func (s *State) onlyDeadEnds(stage *blueprint.Stage) bool {
	normal := edgesOf(stage, blueprint.Always)
	open := slices.ContainsFunc(normal, func(e *blueprint.Edge) bool {
		if e.Target == stage.Name && stage.MaxRevisits != nil {
			// The visit in question would itself be counted by then.
			return s.visits[stage.Name] < *stage.MaxRevisits
		}
		return !s.outOfVisits(e.Target)
	})
	return len(normal) > 0 && !open && !stage.AllowComplete && len(edgesOf(stage, blueprint.DeadEnd)) == 0
}

func (s *State) eligibleEdges(condition blueprint.Condition) []*blueprint.Edge {
	return slices.DeleteFunc(edgesOf(s.visit.stage, condition), func(e *blueprint.Edge) bool { return !s.eligible(e) })
}

func (s *State) firstEligible(condition blueprint.Condition) *blueprint.Edge {
	if edges := s.eligibleEdges(condition); len(edges) > 0 {
		return edges[0]
	}
	return nil
}

// route picks the way out after a normal ending or a cap.
func (s *State) route() Effect {
	if effect := s.split(); effect != nil {
		return effect
	}
	if effect := s.interact(); effect != nil {
		return effect
	}
	stage := s.visit.stage
	normal := edgesOf(stage, blueprint.Always)
	open := s.eligibleEdges(blueprint.Always)
	switch {
	case s.Touched():
		return Snapshot{}
	case len(normal) == 0:
		return s.complete()
	case len(open) == 0 && !stage.AllowComplete:
		return s.deadEnd(normal)
	case len(open) == 1 && !stage.AllowComplete:
		return s.cross(open[0])
	case len(open) == 0:
		return s.choose(normal, true)
	}
	return s.choose(open, false)
}

// choose puts the routing question and follows its answer. At a dead end the options are all spent.
func (s *State) choose(options []*blueprint.Edge, spent bool) Effect {
	v := s.visit
	switch {
	case v.exit.asked == 0:
		return note(event.NoteRouting, routingQuestion(v.stage, options))
	case v.exit.answer == nil:
		return s.prepare(event.ForRouting)
	}
	names := optionNames(v.stage, options)
	switch i := parseChoice(*v.exit.answer, names, v.stage.AllowComplete); {
	case i == len(options):
		return s.complete()
	case i < 0 && v.exit.asked < maxRoutingQuestions:
		return note(event.NoteRouting, routingRetry(names))
	case spent:
		return s.deadEnd(options)
	case i < 0:
		return s.cross(options[0], s.flag(event.FlagChoiceDefaulted, ""))
	default:
		return s.cross(options[i])
	}
}

func (s *State) deadEnd(spent []*blueprint.Edge) Effect {
	if edge := s.firstEligible(blueprint.DeadEnd); edge != nil {
		return s.cross(edge)
	}
	var names []string
	for _, e := range spent {
		names = append(names, e.Target)
	}
	return s.finish(s.visit.ending(), nil, failed(event.CauseExhausted,
		"exhausted: stage %s has nowhere left to go; no visits remain for %s", s.visit.stage.Name, strings.Join(names, ", ")))
}

func (v *visit) ending() event.Ending {
	if v.capped && !v.judged {
		return event.EndedAtCap
	}
	return event.EndedNormally
}

// complete ends the stages, unless the blueprint wants a change and there is none.
func (s *State) complete() Effect {
	if s.Blueprint.RequireChanges && len(s.files.changed) == 0 {
		return s.holdForNoChange()
	}
	return s.conclude()
}

// conclude ends the visit and leaves the run to the evidence.
func (s *State) conclude() Effect { return s.leave(nil, &event.StageEnded{Ending: s.visit.ending()}) }

// cross takes an edge after a normal ending or a cap, if its gate allows.
func (s *State) cross(edge *blueprint.Edge, first ...event.Body) Effect {
	return s.take(edge, s.visit.ending(), "", first...)
}

// take leaves the visit by an edge, unless its gate holds the stage or fails the run. first are events to record with the leaving.
func (s *State) take(edge *blueprint.Edge, ending event.Ending, detail string, first ...event.Body) Effect {
	if s.Touched() {
		return Snapshot{}
	}
	v := s.visit
	gate := edge.Gate
	switch {
	case gate == nil || !gate.RequireModifications || s.modified(gate):
	case v.writesDenied:
		first = append(first, s.flag(event.FlagWritesDenied, ""))
	case ending == event.EndedNormally && v.notes[event.NoteGate] < gate.MaxAttempts:
		return note(event.NoteGate, gateNote(gate))
	case gate.FailWhenExhausted:
		return s.finish(ending, first, failed(event.CauseGate, "stage %s changed no file, which the way to %s requires", v.stage.Name, edge.Target))
	default:
		first = append(first, s.flag(event.FlagGateForced, ""))
	}
	if gate != nil && gate.RequireProof {
		effect, forced := s.proofGate(edge, ending)
		if effect != nil {
			return effect
		}
		if forced {
			first = append(first, s.flag(event.FlagGateForced, ""))
		}
	}
	return s.leave(first, &event.StageEnded{Ending: ending, Detail: detail, Next: edge.Target})
}

// modified reports whether this stage has changed a file, in a way that the gate accepts.
func (s *State) modified(gate *blueprint.Gate) bool {
	v := s.visit
	if len(v.written) > 0 || s.agent() != "" && len(v.changed) > 0 {
		return true
	}
	for _, c := range v.changed {
		if c.Tracked {
			return true
		}
	}
	return slices.ContainsFunc(s.window.Entries(gate.Region), func(e *window.Entry) bool { return e.ModifiedBy == v.stage.Name })
}

// finish ends the visit and, with it, the run.
func (s *State) finish(ending event.Ending, first []event.Body, outcome event.Outcome) Effect {
	return s.leave(first, &event.StageEnded{Ending: ending, Outcome: &outcome})
}

// leave records the end of the visit, with what is noticed then.
func (s *State) leave(first []event.Body, ended *event.StageEnded) Effect {
	if s.Touched() {
		return Snapshot{}
	}
	v := s.visit
	record := Record(first)
	ended.Stage = v.stage.Name
	if ended.Ending == event.EndedNormally {
		ended.Text = v.final
	}
	if s.agent() == "" && slices.ContainsFunc(v.changed.Paths(), func(path string) bool { return !v.written[path] }) {
		record = append(record, s.flag(event.FlagShellEdits, ""))
	}
	if plan := s.planFromReply(ended.Text); plan != nil {
		record = append(record, plan)
	}
	return append(record, ended)
}

// planFromReply lets a stage that cannot write regions fill the plan with its final text.
func (s *State) planFromReply(text string) *event.RegionWritten {
	v := s.visit
	r := s.Blueprint.Region(blueprint.PlanRegion)
	if text == "" || v.stage.Fresh || !v.onlyReads() || r == nil || r.Kind != blueprint.Pinned || r.Seed != nil {
		return nil
	}
	if !s.window.Empty(r.Name) && s.planner != v.stage.Name {
		return nil
	}
	text = window.CutEnd(text, window.Bytes(r.Budget(s.limits().Window)))
	return &event.RegionWritten{Region: r.Name, Source: event.FromReply, Text: text, Replace: true}
}

// stageError takes the error edge. With none, or with one that leads where the same
// trouble has struck already, the run fails and leaves the visit open for a resume.
func (s *State) stageError(format string, args ...any) Effect {
	v := s.visit
	problem := fmt.Sprintf(format, args...)
	edge := s.firstEligible(blueprint.OnError)
	if edge != nil && !slices.ContainsFunc(s.failures, func(f *event.StageEnded) bool { return f.Stage == edge.Target }) {
		report := s.report(blueprint.ErrorReportRegion, "failed: "+window.CutMiddle(problem, errorReportBytes))
		return s.take(edge, event.EndedInError, problem, report)
	}
	if before := v.previous; before != nil && before.Ending == event.EndedInError && before.Detail != problem {
		problem = fmt.Sprintf("stage %s failed: %s\nThen stage %s failed: %s", before.Stage, before.Detail, v.stage.Name, problem)
	}
	return End(failed(event.CauseError, "%s", problem))
}
