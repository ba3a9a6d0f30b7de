package blueprint

import (
	"fmt"
	"slices"
	"strings"
)

// checkGraph reports what only shows in the stages taken together.
func (d *decoder) checkGraph() {
	b := d.blueprint
	if d.brokenGraph || b.Stage(b.Entry) == nil {
		return
	}
	next := map[string][]string{}
	for _, s := range b.Stages {
		next[s.Name] = slices.Concat(s.targets(), d.workerStages[s.Name])
	}
	reached := reachable(next, b.Entry)
	reached[b.Entry] = true
	completes := false
	for _, s := range b.Stages {
		if !reached[s.Name] {
			d.Warn(b.Places[stagePath(s.Name)], "unreachable", fmt.Sprintf("no path leads here from %q", b.Entry), "add an edge to the stage, or remove it")
		} else if s.canComplete() {
			completes = true
		}
	}
	if !completes {
		d.Error(b.Places[stagePath(b.Entry)], "no-completion", "no stage that a run can reach is able to complete it",
			"set allow_complete = true on a stage, or give one an empty transitions table")
	}
	d.checkCycles()
}

// checkCycles warns once of each group of stages that could pass a run around for ever.
func (d *decoder) checkCycles() {
	b := d.blueprint
	next := map[string][]string{}
	for _, s := range b.Stages {
		if s.MaxRevisits == nil {
			next[s.Name] = s.targets()
		}
	}
	reach := map[string]map[string]bool{}
	for name := range next {
		reach[name] = reachable(next, name)
	}
	for _, s := range b.Stages {
		var cycle []string
		for _, other := range b.Stages {
			if reach[s.Name][other.Name] && reach[other.Name][s.Name] {
				cycle = append(cycle, other.Name)
			}
		}
		if len(cycle) > 1 && cycle[0] == s.Name {
			d.Warn(b.Places[stagePath(s.Name)], "unbounded-cycle", "only the budget ends the cycle of "+strings.Join(cycle, ", "), "give one of these stages max_revisits")
		}
	}
}

// reachable returns the stages that lie one or more edges from start.
func reachable(next map[string][]string, start string) map[string]bool {
	seen := map[string]bool{}
	for queue := []string{start}; len(queue) > 0; queue = queue[1:] {
		for _, name := range next[queue[0]] {
			if !seen[name] {
				seen[name] = true
				queue = append(queue, name)
			}
		}
	}
	return seen
}

func (s *Stage) targets() []string {
	names := make([]string, len(s.Edges))
	for i, e := range s.Edges {
		names[i] = e.Target
	}
	return names
}

func (s *Stage) targetsOn(condition Condition) []string {
	var names []string
	for _, e := range s.Edges {
		if e.Condition == condition {
			names = append(names, e.Target)
		}
	}
	return names
}

func (s *Stage) canComplete() bool {
	return s.AllowComplete || len(s.targetsOn(Always))+len(s.targetsOn(OnApproval)) == 0
}
