package runner

import "slices"

// Obstacles lists, once each, what outside the tree kept the check or some of its tests from running.
func (r Result) Obstacles() []string {
	all := []string{"", r.NotSetUp, r.Obstacle}
	for _, t := range r.Tests {
		all = append(all, t.Obstacle)
	}
	for _, b := range r.Broken {
		all = append(all, b.Obstacle)
	}
	slices.Sort(all)
	return slices.Compact(all)[1:]
}

// RanNothing reports whether the check could not start, or failed before any test had a result.
func (r Result) RanNothing() bool {
	return r.NotSetUp != "" || r.ExitCode != 0 && !r.TimedOut && len(r.Tests) == 0
}
