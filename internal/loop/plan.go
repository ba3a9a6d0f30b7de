package loop

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/run"
)

// maxDescribed is how many tasks one planner is asked the paths of.
const maxDescribed = 20

// plan has the planner turn a goal and requirements into tasks, and propose the paths of tasks that have none.
func (l *Loop) plan(ctx context.Context) error {
	for {
		started := look(l, func(b *Board) *event.PlannerStarted { return b.planning })
		due := look(l, (*Board).unplanned)
		if due == nil {
			return nil
		}
		if started == nil || l.plannerGaveUp(started.PlannerRun) {
			id, err := l.host.Store.NewID()
			started = (&event.PlannerStarted{PlannerRun: id, For: due.ids})
			if err != nil || l.record(started) != nil {
				return errors.Join(err, context.Cause(ctx))
			}
		}
		receipt, err := l.finishRun(ctx, started.PlannerRun, l.plannerOptions(), nil, func() (run.Task, error) {
			due.rules.Loop = l.board.ID
			return run.Task{Text: due.text, Dir: l.dir, Blueprint: l.planner(), Lane: &run.Lane{Run: started.PlannerRun, Rules: due.rules, Base: l.board.Started.Base}}, nil
		})
		if err == nil && receipt.Status != event.Succeeded {
			err = fmt.Errorf("run %s: %s", receipt.Run, receipt.Reason)
		}
		if err != nil {
			return fmt.Errorf("there is no plan: %w", err)
		}
		if err := l.record(&event.LoopPlanned{Tasks: due.merge(look(l, (*Board).tasks), receipt.Plan)}); err != nil {
			return err
		}
	}
}

// plannerGaveUp reports whether an earlier stretch's planner failed for good, so that a resume asks a new one.
func (l *Loop) plannerGaveUp(id string) bool {
	receipt, err := l.host.Store.Receipt(id)
	return err == nil && receipt.Status == event.Failed && !receipt.Resumable()
}

func (l *Loop) plannerOptions() run.Options {
	o := l.Run
	o.Settings.Require = ""
	return o
}

// question is what a planner is asked next.
type question struct {
	ids   []string
	text  string
	rules event.LaneRules
	// merge returns all the tasks, with the answer worked in.
	merge func(tasks, plan []event.Task) []event.Task
}

// unplanned is nil when every task has its paths.
func (b *Board) unplanned() *question {
	if len(b.lanes) == 0 && b.Started.Goal != "" {
		return &question{text: "The goal:\n" + b.Started.Goal, merge: func(_, plan []event.Task) []event.Task { return plan }}
	}
	q := &question{merge: describe, text: "These tasks are given. Plan each under its own id and title, with the paths that it needs and its kind. Add none, and leave spec and needs empty."}
	for _, l := range b.lanes {
		switch {
		case l.omitted() || len(l.Paths) > 0 || len(q.ids) == maxDescribed:
		case len(l.Requirements) > 0 && l.Kind == "" && q.ids == nil:
			return b.split(l.Task)
		default:
			q.ids = append(q.ids, l.ID)
			q.text = fmt.Sprintf("%s\n\n## %s: %s\n%s", q.text, l.ID, l.Title, l.Spec)
		}
	}
	q.rules.Describe = q.ids
	if q.ids == nil {
		return nil
	}
	for _, l := range b.lanes {
		if !slices.Contains(q.ids, l.ID) {
			q.rules.Known = append(q.rules.Known, l.ID)
		}
	}
	return q
}

func describe(tasks, plan []event.Task) []event.Task {
	for _, proposed := range plan {
		t := &tasks[slices.IndexFunc(tasks, func(t event.Task) bool { return t.ID == proposed.ID })]
		t.Paths = proposed.Paths
		t.Concern = proposed.Concern
		if t.Kind == "" {
			t.Kind = proposed.Kind
		}
	}
	return tasks
}

// split asks for the tasks that fulfil some requirements. They take the place of the one that stood for those.
func (b *Board) split(whole event.Task) *question {
	q := &question{ids: []string{whole.ID}, text: fmt.Sprintf("The requirements to plan, as %s: %s\n\n%s", whole.ID, whole.Title, whole.Spec)}
	for _, l := range b.lanes {
		if l.ID != whole.ID {
			q.rules.Known = append(q.rules.Known, l.ID)
		}
		if slices.Contains(whole.Needs, l.ID) {
			q.text += fmt.Sprintf("\n\nTask %s is done first, in %s: %s", l.ID, strings.Join(l.paths(), ", "), l.Title)
		}
	}
	q.merge = func(tasks, plan []event.Task) []event.Task {
		var ids []string
		for _, t := range plan {
			ids = append(ids, t.ID)
		}
		for i, t := range plan {
			// The graph of requirements orders the plan among the other tasks, which also keeps it free of cycles.
			own := slices.DeleteFunc(slices.Clone(t.Needs), func(id string) bool { return !slices.Contains(ids, id) })
			plan[i].Needs = slices.Concat(whole.Needs, own)
			plan[i].Requirements = whole.Requirements
			plan[i].Spec = t.Spec + "\n\n" + partOf(len(plan)) + "\n\n" + whole.Spec
		}
		for i, t := range tasks {
			if at := slices.Index(t.Needs, whole.ID); at >= 0 {
				tasks[i].Needs = slices.Concat(t.Needs[:at], ids, t.Needs[at+1:])
			}
		}
		at := slices.IndexFunc(tasks, func(t event.Task) bool { return t.ID == whole.ID })
		return slices.Concat(tasks[:at], plan, tasks[at+1:])
	}
	return q
}

func partOf(tasks int) string {
	if tasks == 1 {
		return "The change must meet these requirements and their acceptance criteria."
	}
	return "This is one of several tasks for these requirements. It must meet the criteria that concern its part."
}

// Plan returns the tasks as they are planned so far.
func (l *Loop) Plan() []event.Task { return look(l, (*Board).tasks) }
