package taskcheck

import (
	"slices"
	"strings"
)

// link checks the tasks against each other, and spells each need as the id that it names.
func link(checkers []checker) {
	byID := make(map[string]int, len(checkers))
	for i := range checkers {
		c := &checkers[i]
		if first, taken := byID[fold(c.task.ID)]; !taken {
			byID[fold(c.task.ID)] = i
		} else if c.task.ID != "" {
			c.fail("id", c.task.ID, "the earlier task %.120q has the same id, letter case aside; give each an id of its own", checkers[first].task.Title)
		}
	}
	edges := make([][]int, len(checkers))
	for i := range checkers {
		edges[i] = resolve(checkers, i, byID)
	}
	for _, cycle := range Cycles(edges) {
		var ids []string
		for _, i := range cycle {
			ids = append(ids, checkers[i].task.ID)
		}
		checkers[cycle[0]].fail("needs", ids[1], "the needs form a cycle, %s, so none of these can start; remove one of those needs", strings.Join(ids, " -> "))
	}
}

func resolve(checkers []checker, index int, byID map[string]int) (edges []int) {
	c := &checkers[index]
	for n, need := range c.task.Needs {
		target, known := byID[fold(need)]
		switch {
		case NameFault(need) != "" || fold(need) == fold(c.task.ID):
			// Reported with the task's own fields.
		case !known:
			c.fail("needs", need, "it needs %q, but no task has that id; correct or remove the need, or add that task", need)
		default:
			c.task.Needs[n] = checkers[target].task.ID
			edges = append(edges, target)
		}
	}
	c.task.Needs = unique(c.task.Needs)
	return edges
}

// Cycles finds cycles that share no node, and at least one if there is any. edges[n] are the nodes that n points to.
// A cycle ends with the node that it starts with.
func Cycles(edges [][]int) [][]int {
	var cycles [][]int
	var trail []int
	seen := make([]bool, len(edges))
	open := make([]bool, len(edges))
	named := make([]bool, len(edges))
	var visit func(int)
	visit = func(n int) {
		if open[n] {
			if cycle := trail[slices.Index(trail, n):]; !slices.ContainsFunc(cycle, func(m int) bool { return named[m] }) {
				for _, m := range cycle {
					named[m] = true
				}
				cycles = append(cycles, append(slices.Clone(cycle), n))
			}
		}
		if seen[n] {
			return
		}
		seen[n] = true
		open[n] = true
		trail = append(trail, n)
		for _, next := range edges[n] {
			visit(next)
		}
		open[n] = false
		trail = trail[:len(trail)-1]
	}
	for n := range edges {
		visit(n)
	}
	return cycles
}
