package schedule

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestEachTaskThatWaitsIsToldWhy(t *testing.T) {
	start, waits := Next([]Task{
		{ID: "broke", Status: Failed, Paths: []string{"."}},
		{ID: "merging", Status: Landing, Paths: []string{"cart"}},
		{ID: "far", Needs: []string{"near"}},
		{ID: "near", Needs: []string{"broke"}},
		{ID: "later", Needs: []string{"merging"}},
		{ID: "nested", Paths: []string{"Cart/a.go"}},
		{ID: "sibling", Paths: []string{"cartography"}},
		{ID: "extra", Paths: []string{"docs"}},
	}, 1)
	want := []Wait{
		{"far", "it needs broke, which did not land", true},
		{"near", "it needs broke, which did not land", true},
		{"later", "it needs merging", false},
		{"nested", "merging holds cart", false},
		{"extra", "every lane is busy", false},
	}
	if !slices.Equal(start, []string{"sibling"}) || !reflect.DeepEqual(waits, want) {
		t.Errorf("got %v and %+v", start, waits)
	}
}

func drawTasks(t *rapid.T) []Task {
	tasks := make([]Task, rapid.IntRange(1, 20).Draw(t, "tasks"))
	paths := rapid.SampledFrom([]string{".", "a", "a/b", "a/b/c.go", "a/bc", "A/B", "d", "d/e", "f", "g", "h"})
	for i := range tasks {
		tasks[i] = Task{ID: fmt.Sprint("t", i), Paths: rapid.SliceOfN(paths, 0, 3).Draw(t, "paths")}
		tasks[i].Locks = rapid.SliceOfN(rapid.SampledFrom([]string{"db", "gpu"}), 0, 1).Draw(t, "locks")
		for range min(i, rapid.IntRange(0, 2).Draw(t, "needs")) {
			tasks[i].Needs = append(tasks[i].Needs, fmt.Sprint("t", rapid.IntRange(0, i-1).Draw(t, "need")))
		}
	}
	return rapid.Permutation(tasks).Draw(t, "order")
}

// collide is Overlap, said another way.
func collide(a, b Task) bool {
	for _, x := range a.Paths {
		for _, y := range b.Paths {
			xs, ys := strings.Split(strings.ToLower(x), "/"), strings.Split(strings.ToLower(y), "/")
			if n := min(len(xs), len(ys)); x == "." || y == "." || slices.Equal(xs[:n], ys[:n]) {
				return true
			}
		}
	}
	return len(a.Locks) > 0 && slices.Equal(a.Locks, b.Locks)
}

func having(tasks []Task, statuses ...Status) (found []*Task) {
	for i, t := range tasks {
		if slices.Contains(statuses, t.Status) {
			found = append(found, &tasks[i])
		}
	}
	return found
}

func TestNoOverlapNoTaskBeforeItsNeedsAndNoDeadlock(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tasks, slots := drawTasks(t), rapid.IntRange(0, 5).Draw(t, "slots")
		byID := map[string]*Task{}
		for i := range tasks {
			byID[tasks[i].ID] = &tasks[i]
		}
		for {
			start, _ := Next(tasks, slots)
			for _, id := range start {
				checkStart(t, tasks, byID, byID[id], slots)
				byID[id].Status = Running
			}
			if again, _ := Next(tasks, slots); again != nil {
				t.Fatalf("%v could have started too", again)
			}
			busy := having(tasks, Running, Landing)
			if busy == nil {
				break
			}
			next := rapid.SampledFrom(busy).Draw(t, "moves on")
			next.Status = rapid.SampledFrom([]Status{next.Status + 1, next.Status + 1, Done, Failed}).Draw(t, "to")
		}
		_, waits := Next(tasks, slots)
		for _, w := range waits {
			if !w.Never || !slices.ContainsFunc(byID[w.ID].Needs, func(id string) bool { return byID[id].Status != Done }) {
				t.Fatalf("nothing runs, and %+v", w)
			}
		}
	})
}

func checkStart(t *rapid.T, tasks []Task, byID map[string]*Task, task *Task, slots int) {
	if task.Status != Pending || slots > 0 && len(having(tasks, Running)) >= slots {
		t.Fatalf("%s starts twice, or with no slot", task.ID)
	}
	for _, need := range task.Needs {
		if byID[need].Status != Done {
			t.Fatalf("%s starts before %s", task.ID, need)
		}
	}
	for _, other := range having(tasks, Running, Landing) {
		if collide(*task, *other) {
			t.Fatalf("%+v starts beside %+v", task, other)
		}
	}
}
