package golang

import (
	"context"
	"regexp"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/runner"
)

func goOperands(c runner.Call) []runner.Word {
	return c.Operands("v", "x", "a", "race", "msan", "asan", "short", "cover", "json", "failfast", "fullpath", "trimpath", "benchmem", "update", "work")
}

// narrowGo runs a subtest with the whole of its top-level test, since subtests often lean on their siblings.
func narrowGo(x *runner.Execution, c runner.Call, chosen runner.Choice) runner.Narrowing {
	var edits []runner.Edit
	var words []string
	if pattern := topLevelPattern(chosen.Names()); pattern != "" && !c.HasFlag("run") {
		words = append(words, "-run="+pattern)
	}
	for _, unit := range chosen.Units() {
		words = append(words, "./"+runner.Relative(x.Dir, unit))
	}
	at := c.Words[c.Args-1].End
	for _, w := range goOperands(c) {
		edits = append(edits, runner.Remove(w))
		at = w.End
	}
	return runner.OnePass(append(edits, runner.InsertAt(at, words...))...)
}

// runRemainingGoTests runs what is left of each package whose test program died.
func runRemainingGoTests(_ context.Context, x *runner.Execution, c runner.Call, last runner.Round) [][]runner.Edit {
	if c.HasFlag("skip") {
		return nil
	}
	var passes [][]runner.Edit
	for _, unit := range last.Found.Crashed {
		var done []string
		for _, t := range last.Found.Tests {
			if t.Unit == unit && !strings.Contains(t.Name, "/") {
				done = append(done, regexp.QuoteMeta(t.Name))
			}
		}
		if len(done) > 0 && len(done) <= runner.MaxSelected && hasGoPackage(x.Tree, unit) {
			skip := runner.InsertAt(c.Words[c.Args-1].End, "-skip=^("+strings.Join(done, "|")+")$")
			passes = append(passes, append(narrowGo(x, c, runner.Choice{unit: last.Chosen[unit]}).Passes[0], skip))
		}
	}
	return passes
}
