package proof

import (
	"testing"

	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/ecosystem/source"
)

func TestWithoutAnOldResultALinterIsHeldToTheChangedLines(t *testing.T) {
	changed := &file{FileChange: source.FileChange{
		Path: "a.go",
		Old:  []byte("kept\ncopied\n"),
		New:  []byte("added\nkept\ncopied\ncopied\n"),
	}}
	j := &judgment{lineage: &lineage{change: &change{}}}
	j.byPath = map[string]*file{"a.go": changed}
	for _, c := range []struct {
		name   string
		check  runner.Check
		line   int
		counts bool
	}{
		{"an added line", runner.Check{Kind: runner.KindLint}, 1, true},
		{"a line that only moved", runner.Check{Kind: runner.KindLint}, 2, false},
		{"a copy of an old line", runner.Check{Kind: runner.KindLint}, 4, true},
		{"the whole file", runner.Check{Kind: runner.KindLint}, 0, true},
		{"a line past the end", runner.Check{Kind: runner.KindLint}, 9, true},
		{"a build, on a line that only moved", runner.Check{Kind: runner.KindBuild}, 2, true},
	} {
		s := &suite{check: c.check, old: &outcome{}, new: &outcome{}}
		s.old.NotSetUp = "its settings cannot be read"
		s.new.Complaints = []runner.Complaint{{File: "a.go", Line: c.line, Text: "bad"}}
		if counts := len(j.newComplaints(s)) == 1; counts != c.counts {
			t.Errorf("%s: the complaint counts = %t, want %t", c.name, counts, c.counts)
		}
	}
}
