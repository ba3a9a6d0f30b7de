package runner

import "slices"

// Obstacles lists, once each, what outside the tree kept the check or some of its tests from running.
func (r Result) Obstacles() []string {
	all := []string{r.NotSetUp, r.Obstacle}
	for _, t := range r.Tests {
		all = append(all, t.Obstacle)
	}
	for _, b := range r.Broken {
		all = append(all, b.Obstacle)
	}
	all = slices.DeleteFunc(all, func(obstacle string) bool { return obstacle == "" })
	slices.Sort(all)
	return slices.Compact(all)
}

// RanNothing reports whether the check could not start, or failed before any test had a result.
func (r Result) RanNothing() bool {
	failedEarly := r.ExitCode != 0 && !r.TimedOut && len(r.Tests) == 0
	return r.NotSetUp != "" || failedEarly
}

// HasFailure reports whether a test failed or a unit is broken.
func (r Result) HasFailure() bool {
	return len(r.Broken) > 0 || slices.ContainsFunc(r.Tests, func(t Test) bool { return t.Status == Failed })
}
