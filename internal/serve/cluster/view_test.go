package cluster

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/tenon/tenon/internal/engine/schedule"
	"github.com/tenon/tenon/internal/loop/board"
)

func TestTheSchedulerPicksTheSameFromAViewThatNamesNoPath(t *testing.T) {
	paths := rapid.SliceOfN(rapid.SampledFrom([]string{".", "src", "SRC", "src/x", "src/xy", "src/x/y.go", "top/x"}), 0, 2)
	rapid.Check(t, func(t *rapid.T) {
		whole := board.View{Slots: rapid.IntRange(1, 4).Draw(t, "slots")}
		for i := range rapid.IntRange(1, 12).Draw(t, "tasks") {
			task := schedule.Task{ID: fmt.Sprint(i), Paths: paths.Draw(t, "paths"), Status: schedule.Status(rapid.IntRange(0, 4).Draw(t, "status"))}
			if need := rapid.IntRange(0, 20).Draw(t, "need"); need < i {
				task.Needs = []string{fmt.Sprint(need)}
			}
			task.Locks = rapid.SliceOfN(rapid.SampledFrom([]string{"port", "PORT", "disk"}), 0, 1).Draw(t, "locks")
			whole.Tasks = append(whole.Tasks, task)
		}
		v := viewForHistory(whole, "salt")
		want, _ := schedule.Next(whole.Tasks, whole.Slots)
		if got, _ := schedule.Next(v.Tasks, v.Slots); !slices.Equal(got, want) {
			t.Errorf("picked %v, want %v", got, want)
		}
		if text := strings.ToLower(fmt.Sprint(v.Tasks)); strings.ContainsAny(text, "sxptk") {
			t.Errorf("a name is in %s", text)
		}
	})
}
