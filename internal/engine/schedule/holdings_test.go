package schedule

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// firstConflict is Holdings.Conflict, by comparing each pair.
func firstConflict(holders []Task, t Task) string {
	for _, holder := range holders {
		for _, held := range holder.Paths {
			if slices.ContainsFunc(t.Paths, func(wanted string) bool { return Overlap(held, wanted) }) {
				return holder.ID + " holds " + describe(held)
			}
		}
		for _, held := range holder.Locks {
			if slices.Contains(t.Locks, held) {
				return holder.ID + " holds the lock " + held
			}
		}
	}
	return ""
}

func TestAConflictIsTheFirstThatComparingEachPairFinds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tasks := drawTasks(t)
		var held Holdings
		for i, task := range tasks {
			if got, want := held.Conflict(task), firstConflict(tasks[:i], task); got != want {
				t.Fatalf("%+v: got %q, want %q", task, got, want)
			}
			held.Add(task)
		}
	})
}

func TestStartsPicksWhatNextDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tasks := drawTasks(t)
		for i := range tasks {
			tasks[i].Status = rapid.SampledFrom([]Status{Pending, Pending, Pending, Running, Landing, Done, Failed}).Draw(t, "status")
		}
		slots := rapid.IntRange(0, 5).Draw(t, "slots")
		want, _ := Next(tasks, slots)
		if got := Starts(tasks, slots); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}
