package backlog

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/tenon/tenon/event"
)

// maxFaults keeps a file that is not a backlog at all from filling the screen.
const maxFaults = 100

type fault struct {
	file, text string
	line       int
}

// Fault is one of the errors that a loader joins. Its file and line may be unknown.
type Fault struct {
	File, Text string
	Line       int
}

func (f Fault) Error() string {
	if f.File == "" {
		return f.Text
	}
	return event.Place(f.File, f.Line) + ": " + f.Text
}

// faults gathers what is wrong with one or more files.
type faults struct{ list []fault }

// source is one of those files.
type source struct {
	name string
	*faults
}

// fail records a fault, of the whole file if line is 0.
func (s source) fail(line int, format string, args ...any) {
	s.list = append(s.list, fault{file: s.name, line: line, text: fmt.Sprintf(format, args...)})
}

func (f *faults) err() error {
	slices.SortStableFunc(f.list, func(a, b fault) int {
		return cmp.Or(cmp.Compare(a.file, b.file), cmp.Compare(a.line, b.line))
	})
	f.list = slices.Compact(f.list)
	var errs []error
	for _, one := range f.list[:min(len(f.list), maxFaults)] {
		errs = append(errs, Fault{File: one.file, Line: one.line, Text: one.text})
	}
	if more := len(f.list) - maxFaults; more > 0 {
		errs = append(errs, fmt.Errorf("and %d more", more))
	}
	return errors.Join(errs...)
}
