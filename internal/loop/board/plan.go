package board

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
)

// maxDescribed is how many tasks one planner is asked the paths of.
const maxDescribed = 20

// Question is what a planner is asked next.
type Question struct {
	// IDs are the tasks that it is about, and none for a goal.
	IDs   []string
	Text  string
	Rules event.LaneRules
	// Merge returns all the tasks, with the answer worked in.
	Merge func(tasks, plan []event.Task) []event.Task
}

// Unplanned returns what the planner is to be asked next. It is nil when every task has its paths.
func (b *Board) Unplanned() *Question {
	if len(b.lanes) == 0 && b.Started.Goal != "" {
		return &Question{Text: "The goal:\n" + b.Started.Goal, Merge: func(_, plan []event.Task) []event.Task { return plan }}
	}
	q := &Question{Merge: withPaths, Text: "These tasks are given. Plan each under its own id and title, with the paths that it needs and its kind. Add none, and leave spec and needs empty."}
	for _, l := range b.lanes {
		switch {
		case l.omitted() || l.End != nil || len(l.Paths) > 0 || len(q.IDs) == maxDescribed:
		case len(l.Requirements) > 0 && l.Kind == "" && q.IDs == nil:
			return b.split(l.Task)
		default:
			q.IDs = append(q.IDs, l.ID)
			q.Text = fmt.Sprintf("%s\n\n## %s: %s\n%s", q.Text, l.ID, l.Title, l.Spec)
		}
	}
	q.Rules.Describe = q.IDs
	if q.IDs == nil {
		return nil
	}
	for _, l := range b.lanes {
		if !slices.Contains(q.IDs, l.ID) {
			q.Rules.Known = append(q.Rules.Known, l.ID)
		}
	}
	return q
}

// withPaths gives tasks the paths, and where they have none the kind, that the planner proposes.
func withPaths(tasks, plan []event.Task) []event.Task {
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
func (b *Board) split(whole event.Task) *Question {
	q := &Question{IDs: []string{whole.ID}, Text: fmt.Sprintf("The requirements to plan, as %s: %s\n\n%s", whole.ID, whole.Title, whole.Spec)}
	for _, l := range b.lanes {
		if l.ID != whole.ID {
			q.Rules.Known = append(q.Rules.Known, l.ID)
		}
		if slices.Contains(whole.Needs, l.ID) {
			q.Text += fmt.Sprintf("\n\nTask %s is done first, in %s: %s", l.ID, strings.Join(l.ownPaths(), ", "), l.Title)
		}
	}
	q.Merge = func(tasks, plan []event.Task) []event.Task {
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
