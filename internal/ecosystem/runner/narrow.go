package runner

import (
	"context"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// MaxSelected bounds the names put on a command line. Beyond it, running more is quicker anyway.
const MaxSelected = 400

// Choice maps each selected unit to the names of its selected tests, or to none for all of them.
type Choice map[string][]string

func choose(s Selection) Choice {
	chosen := Choice{}
	whole := slices.Clone(s.Units)
	for _, t := range s.Tests {
		chosen[t.Unit] = append(chosen[t.Unit], t.Name)
		// A runner does not know a test by a name that the Namer altered.
		if len(s.Tests) > MaxSelected || ContainsAny(t.Name, addressMark, volatileMark, " #", "(whole file)") {
			whole = append(whole, t.Unit)
		}
	}
	for _, unit := range whole {
		chosen[unit] = nil
	}
	return chosen
}

// Units lists the chosen units in order.
func (c Choice) Units() []string { return slices.Sorted(maps.Keys(c)) }

// Names lists the selected tests, for a runner that has one filter for all units. It is empty if any unit is wanted whole.
func (c Choice) Names() []string {
	var all []string
	for _, names := range c {
		if len(names) == 0 {
			return nil
		}
		all = append(all, names...)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// Narrowing is how a selection is run.
type Narrowing struct {
	// Passes holds the edits for each run of the command. There is none if no selected unit exists.
	Passes [][]Edit
	// SkipsOthers is set if the runner will report the tests that were not selected as skipped.
	SkipsOthers bool
}

// OnePass runs the command once, with the edits.
func OnePass(edits ...Edit) Narrowing { return Narrowing{Passes: [][]Edit{edits}} }

// soleCall returns the command's one runner, if it is known to run in the check's own folder.
func (x *Execution) soleCall() (Call, bool) {
	calls := CallsOfRunners(x.Calls)
	moves := slices.ContainsFunc(x.Calls, func(c Call) bool { return OneOf(c.Name(), "cd", "pushd") })
	if len(calls) != 1 || x.Wrapped || moves || calls[0].HasFlag("C") {
		return Call{}, false
	}
	return calls[0], true
}

// narrow works out how to run only what was chosen, if that can be done.
func (x *Execution) narrow(ctx context.Context, chosen Choice) (Narrowing, bool) {
	c, ok := x.soleCall()
	r := x.table.Runner(c.Runner)
	if !ok || r.Narrow == nil || len(chosen) == 0 || len(chosen) > MaxSelected {
		return Narrowing{}, false
	}
	hasUnit := r.HasUnit
	if hasUnit == nil {
		hasUnit = Exists
	}
	chosen = maps.Clone(chosen)
	maps.DeleteFunc(chosen, func(unit string, _ []string) bool { return !hasUnit(x.Tree, unit) })
	if len(chosen) == 0 {
		return Narrowing{}, true
	}
	return r.Narrow(ctx, x, c, chosen)
}

// remainingPasses returns the passes that run what the last round left hidden.
func (x *Execution) remainingPasses(ctx context.Context, last Round) [][]Edit {
	c, ok := x.soleCall()
	remainingPasses := x.table.Runner(c.Runner).RunRemaining
	if !ok || remainingPasses == nil || x.Exit.TimedOut {
		return nil
	}
	return remainingPasses(ctx, x, c, last)
}

// WriteSelection leaves the choice among the hooks, as selection.json: the names of the chosen tests by their unit's
// absolute path. An empty list stands for all of a unit's tests.
func (x *Execution) WriteSelection(chosen Choice) error {
	data, err := json.Marshal(x.byPath(chosen))
	if err != nil {
		return err
	}
	return os.WriteFile(x.Hook("selection.json"), data, 0o600)
}

func (x *Execution) byPath(chosen Choice) map[string][]string {
	byPath := map[string][]string{}
	for unit, names := range chosen {
		byPath[filepath.Join(x.Job.Root, unit)] = append([]string{}, names...)
	}
	return byPath
}

// NarrowInHook is a Runner.Narrow for a runner whose hook reads the file that WriteSelection leaves.
func NarrowInHook(_ context.Context, x *Execution, _ Call, chosen Choice) (Narrowing, bool) {
	return OnePass(), x.WriteSelection(chosen) == nil
}

// trim drops what a runner reported beyond the choice.
func (n Narrowing) trim(result *Result, chosen Choice) {
	result.Narrowed = true
	result.Tests = slices.DeleteFunc(result.Tests, func(t Test) bool {
		names, ok := chosen[t.Unit]
		skippedByFilter := n.SkipsOthers && t.Status == Skipped && !slices.Contains(names, t.Name)
		return !ok || skippedByFilter
	})
}
