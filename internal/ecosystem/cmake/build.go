package cmake

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/runner"
)

// failedBuild reads the output of a build that failed. It is empty if the build succeeded.
type failedBuild struct {
	complaints *runner.ComplaintReader
	// output leaves out the lines of progress.
	output runner.Tail
	lines  int
}

func (b *failedBuild) read(line string) {
	b.lines++
	b.complaints.Read(line)
	if !strings.HasPrefix(line, "[") {
		b.output.AddLine(line)
	}
}

func (b *failedBuild) happened() bool { return b.lines > 0 }

func (b *failedBuild) errors() []runner.Complaint {
	return slices.DeleteFunc(slices.Clone(b.complaints.Sorted()), func(c runner.Complaint) bool {
		return !runner.HasAnyPrefix(c.Text, "error", "fatal error", "undefined reference")
	})
}

// breakageOf explains a unit by its own errors, or else by those of its program's other sources, or else by all that the build said.
func (b *failedBuild) breakageOf(unit string, program []string) runner.Breakage {
	for _, files := range [][]string{{unit}, program} {
		errs := slices.DeleteFunc(b.errors(), func(c runner.Complaint) bool { return !slices.Contains(files, c.File) })
		if len(errs) == 0 {
			continue
		}
		var text strings.Builder
		for _, c := range errs {
			fmt.Fprintf(&text, "%s:%d: %s\n", c.File, c.Line, c.Text)
		}
		return runner.Breakage{Unit: unit, File: errs[0].File, Line: errs[0].Line, Output: runner.FirstPart(text.String(), runner.MaxMessage)}
	}
	return runner.Breakage{Unit: unit, Output: b.output.String()}
}

// addRest records the files with errors that are no test's source, so that a failed build never goes unseen.
func (b *failedBuild) addRest(found *runner.Results) {
	for _, c := range b.errors() {
		if !found.IsBroken(c.File) {
			found.AddBroken(b.breakageOf(c.File, nil))
		}
	}
	if b.happened() && len(found.Broken) == 0 {
		found.AddBroken(runner.Breakage{Output: b.output.String()})
	}
}
