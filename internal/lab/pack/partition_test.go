package pack

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestPartitionsAreFullAndNeverOver(t *testing.T) {
	const limit = 921_600
	content := make([]byte, limit)
	// Costs near the limit's halves and thirds make exact fits common.
	costs := rapid.OneOf(rapid.IntRange(20, limit), rapid.SampledFrom([]int{limit, limit - 20, 20, 21, limit / 2, limit/2 + 1, limit / 3}))
	rapid.Check(t, func(t *rapid.T) {
		var all []*file
		var paths, placed []string
		costOf := map[string]int{}
		for i, cost := range rapid.SliceOf(costs).Draw(t, "costs") {
			path := fmt.Sprintf("a/b/%04d", i)
			all, paths, costOf[path] = append(all, &file{path: path, content: content[:cost-len("a__b__0000")]}), append(paths, path), cost
		}
		before := limit
		for i, m := range partition(all) {
			size := 0
			for _, path := range m.Files {
				size += costOf[path]
			}
			if m.Index != i || m.SizeBytes != size || size > limit || before+costOf[m.Files[0]] <= limit {
				t.Fatalf("partition %d, after one of %d bytes: %+v", i, before, m)
			}
			before, placed = size, append(placed, m.Files...)
		}
		if !slices.Equal(placed, paths) {
			t.Fatalf("placed %v of %v", placed, paths)
		}
	})
}

func TestExactly900KiBFits(t *testing.T) {
	text := prompted("p.md")
	alone := 921_600 - len("roles__p.md")
	together := alone - len("roles__executor.toml") - len(text)
	s := newRig(t, files{executor: text})
	for size, want := range map[int]int{together: 1, together + 1: 2, alone: 2} {
		s.write(files{"app/roles/p.md": strings.Repeat("x", size)})
		s.pack("out")
		same(t, len(s.manifest("out").ConfigMaps), want)
	}
	s.write(files{"app/roles/p.md": strings.Repeat("x", alone+1)})
	s.refused("out", `"p.md" is unshardable`)
}
