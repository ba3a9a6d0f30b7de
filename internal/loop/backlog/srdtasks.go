package backlog

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/taskcheck"
)

// Tasks cuts each SRD's chain of items into tasks that weigh at most maxWeight, or one task if that is 0. An item
// that is heavier is a task alone. Each task comes after those that it needs, and has no paths or kind yet.
func (s *Specs) Tasks(maxWeight int) ([]event.Task, error) {
	if maxWeight < 0 {
		return nil, fmt.Errorf("the greatest weight of a task is %d; give a number above 0, or 0 for no limit", maxWeight)
	}
	before := s.predecessors()
	// last has the latest task of each SRD that is not done.
	last := make([]string, len(s.SRDs))
	placed := make([]bool, len(s.SRDs))
	var tasks []event.Task
	for range s.SRDs {
		next := s.nextReady(before, placed)
		if next < 0 {
			return nil, errors.New("the SRDs form a cycle; remove a dependency, or change a release")
		}
		placed[next] = true
		d := &s.SRDs[next]
		var needs []string
		for _, i := range before[next] {
			needs = append(needs, last[i])
		}
		for from := 0; from < len(d.Items); {
			if len(tasks) == taskcheck.MaxTasks {
				return nil, fmt.Errorf("the SRDs make more than %d tasks; raise the greatest weight of a task, or load fewer SRDs", taskcheck.MaxTasks)
			}
			to := from + d.countFitting(d.Items[from:], maxWeight)
			task := d.task(from, to)
			if !task.Done {
				task.Needs = needs
				needs = []string{task.ID}
				last[next] = task.ID
			}
			tasks = append(tasks, task)
			from = to
		}
	}
	if err := Check(tasks); err != nil {
		return nil, err
	}
	return tasks, nil
}

// nextReady picks the lowest id among the SRDs that are not placed yet, and whose predecessors all are.
func (s *Specs) nextReady(before [][]int, placed []bool) int {
	next := -1
	for i := range s.SRDs {
		if placed[i] || next >= 0 && s.SRDs[next].ID < s.SRDs[i].ID {
			continue
		}
		if !slices.ContainsFunc(before[i], func(p int) bool { return !placed[p] }) {
			next = i
		}
	}
	return next
}

// countFitting counts the leading items that together weigh at most maxWeight, and are all finished or all not. It takes at least one.
func (d *SRD) countFitting(items []Item, maxWeight int) int {
	weight := 0
	for n, item := range items {
		weight += item.Weight
		if n > 0 && maxWeight > 0 && weight > maxWeight || d.finished(item) != d.finished(items[0]) {
			return n
		}
	}
	return len(items)
}

func (d *SRD) task(from, to int) event.Task {
	items := d.Items[from:to]
	t := event.Task{ID: items[0].Node, Title: cmp.Or(d.Title, d.ID), Spec: d.brief(from, to), Done: d.finished(items[0])}
	span := items[0].ID
	if len(items) > 1 {
		t.ID += "-to-" + items[len(items)-1].ID
		span += " to " + items[len(items)-1].ID
	}
	if taskcheck.NameFault(t.ID) != "" {
		t.ID = slug(t.ID)
	}
	if len(items) < len(d.Items) {
		t.Title += " (" + span + ")"
	}
	for _, item := range items {
		t.Requirements = append(t.Requirements, item.Node)
	}
	return t
}

// brief is the spec of the task for some items. It stands alone, as a reviewer is shown nothing else.
func (d *SRD) brief(from, to int) string {
	var out strings.Builder
	fmt.Fprintf(&out, "Meet the requirements below, from the SRD %s.", d.ID)
	if from > 0 {
		fmt.Fprintf(&out, " Its items up to %s are the work of earlier tasks, and must go on holding.", d.Items[from-1].ID)
	}
	if to < len(d.Items) {
		fmt.Fprintf(&out, " Its items from %s on are for later tasks.", d.Items[to].ID)
	}
	section := func(title, text string) {
		if text != "" {
			fmt.Fprintf(&out, "\n\n### %s\n\n%s", title, strings.TrimSpace(text))
		}
	}
	section("Problem", d.Problem)
	section("Goals", statementList(d.Goals))
	section("Non-goals", statementList(d.NonGoals))
	section("Builds on", dependencyList(d.DependsOn))
	section("Requirements", itemList(d.Items[from:to]))
	section("Acceptance criteria", d.criterionList(from, to))
	return out.String()
}

func bullet(id, text string) string {
	if id != "" {
		text = id + ": " + text
	}
	return "- " + strings.ReplaceAll(text, "\n", "\n  ") + "\n"
}

func statementList(statements []Statement) string {
	var out strings.Builder
	for _, s := range statements {
		out.WriteString(bullet(s.ID, s.Text))
	}
	return out.String()
}

func dependencyList(dependencies []Dependency) string {
	var out strings.Builder
	for _, dep := range dependencies {
		text := dep.SRD
		if len(dep.Symbols) > 0 {
			text += ", for " + strings.Join(dep.Symbols, ", ")
		}
		out.WriteString(bullet("", text))
	}
	return out.String()
}

func itemList(items []Item) string {
	var out strings.Builder
	for i, item := range items {
		if i == 0 || item.Group != items[i-1].Group || item.GroupTitle != items[i-1].GroupTitle {
			fmt.Fprintf(&out, "\n%s\n\n", strings.TrimSpace(item.Group+" "+item.GroupTitle))
		}
		out.WriteString(bullet(item.ID, item.Text))
	}
	return out.String()
}

// criterionList lists the criteria for some of the SRD's items. One that traces to no item goes to the SRD's last task.
func (d *SRD) criterionList(from, to int) string {
	place := make(map[string]int, len(d.Items))
	for i, item := range d.Items {
		place[item.ID] = i
	}
	var out strings.Builder
	for _, c := range d.Criteria {
		mine := slices.DeleteFunc(slices.Clone(c.Traces), func(id string) bool { return place[id] < from || place[id] >= to })
		later := slices.DeleteFunc(slices.Clone(c.Traces), func(id string) bool { return place[id] < to })
		switch {
		case len(c.Traces) == 0 && to == len(d.Items):
			out.WriteString(bullet(c.ID, c.Text))
		case len(mine) > 0 && len(later) > 0:
			out.WriteString(bullet(c.ID, fmt.Sprintf("%s (for %s; the part that rests on %s is for a later task)", c.Text, strings.Join(mine, ", "), strings.Join(later, ", "))))
		case len(mine) > 0:
			out.WriteString(bullet(c.ID, fmt.Sprintf("%s (for %s)", c.Text, strings.Join(mine, ", "))))
		}
	}
	return out.String()
}
