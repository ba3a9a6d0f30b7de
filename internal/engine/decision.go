package engine

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/tool"
)

const (
	decisionMark = "DECISION:"

	agentDecisionForm = "Where a choice is the owner's and a wrong guess would be costly, make your final message " + decisionMark + ` and then one JSON object:
{"question": TEXT, "context": TEXT, "options": [{"name": TEXT, "consequence": TEXT}], "recommendation": an option's name, "reason": TEXT, "undo": TEXT}`

	decidedText = "The decision is logged for the owner. Go on with your recommendation."
)

// fileDecision answers a call of the tool. One that lacks a part records nothing.
func (s *State) fileDecision(call event.Call) Effect {
	filed, err := readDecision(call.Args)
	switch {
	case err != nil:
		return s.answer(call, "Nothing was filed: "+err.Error()+".", true)
	case s.decides():
		return Record{&event.ToolStarted{Call: call}, filed, s.result(call, decidedText, false)}
	}
	return Record{&event.ToolStarted{Call: call}, filed, s.result(call, "Filed. The work waits for the owner's answer.", false)}
}

// decides reports whether an author goes on with its own recommendation, without waiting for the owner.
func (s *State) decides() bool { return s.rules() != nil && s.rules().Decides }

func readDecision(args json.RawMessage) (*event.DecisionFiled, error) {
	var d event.Decision
	if json.Unmarshal(args, &d) != nil {
		return nil, errors.New("options is an array of objects, and the rest are strings")
	}
	parts := []string{d.Question, d.Context, d.Reason, d.Undo}
	for _, o := range d.Options {
		parts = append(parts, o.Name, o.Consequence)
	}
	switch {
	case len(d.Options) < 2 || slices.ContainsFunc(parts, func(part string) bool { return strings.TrimSpace(part) == "" }):
		return nil, errors.New("give the question, its context, two or more options each with a name and a consequence, a reason, and how to undo it")
	case !slices.ContainsFunc(d.Options, func(o event.Option) bool { return o.Name == d.Recommendation }):
		return nil, errors.New("the recommendation must be the name of one of the options")
	}
	return &event.DecisionFiled{Decision: d}, nil
}

func (s *State) decisionFiled(d *event.Decision) {
	if !s.decides() {
		s.visit.undecided = d.Question
	}
}

// deciding ends the run on a decision that needs an answer, and reads one from a CLI's final message. It is nil with neither.
func (s *State) deciding() Effect {
	v := s.visit
	if v.undecided != "" {
		return s.finish(event.EndedGivingUp, nil, failed(event.CauseDecision, "the author needs a decision: %s", v.undecided))
	}
	text, found := strings.CutPrefix(strings.TrimLeft(v.final, " \t*#`"), decisionMark)
	mayFile := s.agent() != "" && v.stage.Grants(tool.FileDecision) && s.canHold()
	if !found || !mayFile {
		return nil
	}
	switch filed, err := readDecision(objectIn(text)); {
	case err != nil:
		return note(event.NoteGate, "Nothing was filed: "+err.Error()+".")
	case s.decides():
		return Record{filed, &event.NoteAdded{Kind: event.NoteAnswer, Text: decidedText}}
	default:
		return Record{filed}
	}
}
