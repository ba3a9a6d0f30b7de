package engine

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/taskcheck"
	"github.com/tenon/tenon/internal/tool"
)

// maxBadPlans is how many wrong or missing plans fail a run.
const maxBadPlans = 5

const agentPlanForm = `You have no plan tool. In its place, make your final message exactly one JSON object, and nothing else:
{"tasks": [{"id": TEXT, "title": TEXT, "spec": TEXT, "paths": [PATH], "needs": [ID], "kind": "code" or "refactor" or "docs" or "tutorial", "concern": TEXT if the task is risky}]}`

// takePlan answers a call of the plan tool. A wrong plan is sent back, and records nothing.
func (s *State) takePlan(call event.Call) Effect {
	given, err := s.readPlan(call.Args)
	if err != nil {
		return s.answer(call, "The plan was not taken. Mend this and call plan again:\n"+err.Error(), true)
	}
	return Record{&event.ToolStarted{Call: call}, given, s.result(call, "Recorded.", false)}
}

func (s *State) readPlan(args json.RawMessage) (*event.PlanGiven, error) {
	var sent struct {
		Tasks []struct {
			ID, Title, Spec string
			Concern         string
			Paths, Needs    []string
			Kind            event.TaskKind
		}
	}
	if json.Unmarshal(args, &sent) != nil || len(sent.Tasks) == 0 {
		return nil, errors.New("tasks is an array of one or more objects; in each, paths and needs are arrays of strings and the rest are strings")
	}
	rules := s.Started.Lane
	if rules == nil {
		rules = &event.LaneRules{}
	}
	var tasks []event.Task
	var faults []error
	for _, t := range sent.Tasks {
		tasks = append(tasks, event.Task{ID: t.ID, Title: t.Title, Spec: t.Spec, Paths: t.Paths, Needs: t.Needs, Kind: t.Kind, Concern: t.Concern})
		if len(t.Paths) == 0 {
			faults = append(faults, fmt.Errorf(`%s has no paths; name the files and folders that it may change, or "." for all`, t.ID))
		}
	}
	faults = append(faults, checkDescribed(tasks, rules.Describe))
	for _, id := range rules.Known {
		tasks = append(tasks, event.Task{ID: id, Title: "A task that is planned already"})
	}
	err := errors.Join(taskcheck.Check(tasks), errors.Join(faults...))
	return &event.PlanGiven{Tasks: tasks[:len(sent.Tasks)]}, err
}

func checkDescribed(tasks []event.Task, wanted []string) error {
	var ids []string
	for _, t := range tasks {
		ids = append(ids, t.ID)
	}
	if wanted != nil && !slices.Equal(slices.Sorted(slices.Values(ids)), slices.Sorted(slices.Values(wanted))) {
		return fmt.Errorf("the plan must hold exactly these ids: %s", strings.Join(wanted, ", "))
	}
	return nil
}

// planning is nil while a planner's stage should simply go on.
func (s *State) planning() Effect {
	v := s.visit
	switch {
	case !v.stage.Grants(tool.Plan):
		return nil
	case v.planned:
		return s.route()
	case v.badPlans+v.notes[event.NotePlan] >= maxBadPlans:
		return s.finish(event.EndedGivingUp, nil, failed(event.CausePlan, "the planner gave no usable plan in %d tries", maxBadPlans))
	case !v.replied || v.capped:
		return nil
	case s.agent() == "":
		return note(event.NotePlan, "No plan was recorded. Give it by calling plan.")
	}
	given, err := s.readPlan(objectIn(v.final))
	if err != nil {
		return note(event.NotePlan, "The plan was not taken. Mend this and give it again:\n"+err.Error())
	}
	return Record{given}
}

// objectIn returns the JSON object that a CLI's message ends with, less any fence, or nil.
func objectIn(text string) json.RawMessage {
	text = strings.TrimSpace(strings.TrimSuffix(strings.TrimSpace(text), "```"))
	const mostTries = 100
	for range mostTries {
		start := strings.IndexByte(text, '{')
		if start < 0 {
			break
		}
		if object := []byte(text[start:]); json.Valid(object) {
			return object
		}
		text = text[start+1:]
	}
	return nil
}
