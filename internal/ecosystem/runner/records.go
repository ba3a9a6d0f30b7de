package runner

import (
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"slices"
)

// record is a line that a hook wrote to a file named *.records. A later record replaces one with the same ID.
type record struct {
	ID string
	// Group tells apart two runs of one file, whose tests must not be taken for duplicates.
	Group string
	// Unit and File are absolute, and Parent is an ID.
	Unit, File, Name, Parent string
	Line                     int
	// Status is a test's Status or "running", or a unit's "opened", "closed" or "broken".
	Status string
	Output string
}

// readRecords reads the records of one process.
func (r *Results) readRecords(in io.Reader) {
	r.ByTest = true
	var order []string
	tests := map[string]record{}
	open := map[string]bool{}
	EachLine(in, func(line string) {
		var rec record
		if json.Unmarshal([]byte(line), &rec) != nil {
			return
		}
		rec.Unit = r.FromTop(r.Dir, rec.Unit)
		switch rec.Status {
		case "opened":
			open[rec.Unit] = true
		case "closed":
			delete(open, rec.Unit)
		case "broken":
			delete(open, rec.Unit)
			r.AddBroken(Breakage{Unit: rec.Unit, Output: rec.Output})
		default:
			if _, seen := tests[rec.ID]; !seen {
				order = append(order, rec.ID)
			}
			tests[rec.ID] = rec
		}
	})
	r.addRecords(order, tests)
	for _, unit := range slices.Sorted(maps.Keys(open)) {
		r.AddBroken(Breakage{Unit: unit, Output: "the process ended before this file's tests did"})
	}
}

// addRecords adds a test for each record. One that never got a status has failed.
func (r *Results) addRecords(order []string, tests map[string]record) {
	namers := map[string]*Namer{} // by group
	names := map[string]string{}  // by ID
	for _, id := range order {
		rec := tests[id]
		if namers[rec.Group] == nil {
			namers[rec.Group] = r.Namer()
		}
		t := Test{Unit: cmp.Or(rec.Unit, r.Dir), File: rec.Unit, Line: rec.Line, Status: Status(rec.Status), Output: rec.Output}
		if rec.Parent != "" {
			t.Parent = names[rec.Parent]
		}
		t.Name = namers[rec.Group].Name(t.Unit, rec.Name)
		names[id] = t.Name
		if file := r.FromTop(r.Dir, rec.File); file != "" {
			t.File = file
		} else if rec.File != "" {
			t.Line = 0
		}
		if t.Status != Passed && t.Status != Skipped && t.Status != Failed {
			t.Status = Failed
			t.Output = NeverEnded
		}
		r.Add(t)
	}
}
