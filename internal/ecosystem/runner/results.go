package runner

import (
	"cmp"
	"io"
	"path"
	"slices"
	"strconv"
)

// NeverEnded is the output of a test during which its process died.
const NeverEnded = "the test began and never ended"

type testKey struct{ unit, name string }

// Results gathers what the readers of the various formats find.
type Results struct {
	Place
	table Table
	// ByTest is set once any report has been seen.
	ByTest bool
	Tests  []Test
	index  map[testKey]int
	Broken []Breakage
	// Crashed lists the units whose test program died in a test during this round, before it could run the rest.
	Crashed []string
	// Log holds what a runner would have printed, had it not been asked for a report instead.
	Log Tail
}

func (t Table) newResults(p Place) *Results {
	return &Results{Place: p, table: t, index: map[testKey]int{}, Log: Tail{limit: MaxOutput}}
}

// Add records a test under its final name. One that ran more than once keeps its worst result.
func (r *Results) Add(t Test) {
	r.ByTest = true
	if t.Status == Passed {
		t.Output = ""
	}
	t.Output = LastPart(r.Scrub(plainText(t.Output)), MaxMessage)
	key := testKey{t.Unit, t.Name}
	at, seen := r.index[key]
	switch {
	case !seen && len(r.Tests) >= MaxEntries:
		r.AddBroken(Breakage{Output: "there are more than " + strconv.Itoa(MaxEntries) + " tests; the rest were not read"})
	case !seen:
		r.index[key] = len(r.Tests)
		r.Tests = append(r.Tests, t)
	case t.Status == Failed && r.Tests[at].Status != Failed, r.Tests[at].Status == Skipped:
		r.Tests[at] = t
	}
}

// AddBroken records a unit's first breakage.
func (r *Results) AddBroken(b Breakage) {
	r.ByTest = true
	if r.IsBroken(b.Unit) {
		return
	}
	b.Output = LastPart(r.Scrub(plainText(b.Output)), MaxMessage)
	if b.File == "" {
		b.File, b.Line = r.locate(b.Output)
	}
	r.Broken = append(r.Broken, b)
}

// IsBroken reports whether a breakage of the unit has been recorded.
func (r *Results) IsBroken(unit string) bool {
	return slices.ContainsFunc(r.Broken, func(b Breakage) bool { return b.Unit == unit })
}

var location = Pattern(`([\w./@+-]+\.\w+)(?::\[?|\(|", line )(\d+)`)

// locate finds the place in the tree that a message is about: the first that it names, or the last where stack traces end with it.
func (r *Results) locate(message string) (file string, line int) {
	for _, m := range location().FindAllStringSubmatch(message, 50) {
		found := r.Existing(r.Dir, m[1])
		if found == "" || r.table.isLibraryFile(found) {
			continue
		}
		file, line = found, Number(m[2])
		if !r.table.any(func(kit Kit) bool { return slices.Contains(kit.InnermostLast, path.Ext(found)) }) {
			break
		}
	}
	return file, line
}

// Sorted orders the results by unit, since runners finish units in any order.
func (r *Results) Sorted() ([]Test, []Breakage) {
	tests := slices.Clone(r.Tests)
	broken := slices.Clone(r.Broken)
	slices.SortFunc(tests, func(a, b Test) int { return cmp.Or(cmp.Compare(a.Unit, b.Unit), cmp.Compare(a.Name, b.Name)) })
	slices.SortFunc(broken, func(a, b Breakage) int { return cmp.Compare(a.Unit, b.Unit) })
	return tests, broken
}

// ReadLog reads a file as if a hook had left it after a run of the job.
func (t Table) ReadLog(job Job, name string, log io.Reader) ([]Test, []Breakage) {
	found := t.newResults(job.place(job.Scratch))
	if read := t.logReader(name); read != nil {
		read(found, log)
	}
	return found.Sorted()
}
