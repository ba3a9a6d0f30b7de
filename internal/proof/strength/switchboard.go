package strength

import (
	"context"
	"path"
	"regexp"
	"slices"
	"time"

	"github.com/tenon/tenon/internal/ecosystem/mutant"
	"github.com/tenon/tenon/internal/ecosystem/runner"
)

// maxRebuilds bounds how often a switched tree is built again without the mutants that the compiler refused.
const maxRebuilds = 6

// switchboard is the tree that holds every mutant which can be chosen at run time.
type switchboard struct {
	numbers map[*mutant.Mutant]int
	files   map[*mutant.File]mutant.Switched
	// built is nil until the tree is first needed.
	built    *Variant
	rebuilds int
}

func newSwitchboard(mutants []*mutant.Mutant) *switchboard {
	b := &switchboard{numbers: map[*mutant.Mutant]int{}}
	for i, m := range mutants {
		b.numbers[m] = i + 1
	}
	return b
}

func (b *switchboard) holds(m *mutant.Mutant) bool { return b.numbers[m] != 0 }

func (b *switchboard) variant(hasOldTests bool) *Variant {
	if b.built != nil {
		return b.built
	}
	b.built = &Variant{Files: map[string][]byte{}, HasOldTests: hasOldTests}
	b.files = map[*mutant.File]mutant.Switched{}
	for m := range b.numbers {
		if file := m.Target.File; b.built.Files[file.Path] == nil {
			b.files[file] = file.Switched(b.numbers)
			b.built.Files[file.Path] = b.files[file].Content
		}
	}
	return b.built
}

// dropRefused takes out the mutants at which a compiler's output points, and returns them. If it points at none, it takes out
// those with a copy of a body, and the next time all: they may still build by themselves.
func (b *switchboard) dropRefused(output string) (refused []*mutant.Mutant) {
	for file, switched := range b.files {
		place := regexp.MustCompile(`\b` + regexp.QuoteMeta(path.Base(file.Path)) + `(?::|\(|", line )(\d+)`)
		for _, found := range place.FindAllStringSubmatch(output, -1) {
			if m := switched.At(runner.Number(found[1])); m != nil && b.holds(m) {
				refused = append(refused, m)
				delete(b.numbers, m)
			}
		}
	}
	b.built = nil
	b.rebuilds++
	if len(refused) > 0 && b.rebuilds < maxRebuilds {
		return refused
	}
	before := len(b.numbers)
	for m := range b.numbers {
		if m.Kind != mutant.Emptied && m.Kind != mutant.Refilled {
			delete(b.numbers, m)
		}
	}
	if len(b.numbers) == before {
		clear(b.numbers)
	}
	return refused
}

// control runs on the switched tree, with no mutant, those of some tests of one check that have not run there yet. A test that fails
// there, perhaps only because it runs without its neighbours, says nothing of any mutant.
func (r *rig) control(ctx context.Context, tests []*Test) error {
	tests = filter(tests, func(t *Test) bool {
		_, isKnown := r.fitness[t]
		return !isKnown
	})
	for len(tests) > 0 && len(r.board.numbers) > 0 {
		check := tests[0].Check
		result, err := r.study.Lab.Run(ctx, r.board.variant(r.hasOldTests), check, r.likely, runner.Attempt{Tests: plain(tests)})
		if err != nil {
			return err
		}
		results := resultsOf(result, check.Tests)
		if output, isRefused := refusal(result); isRefused {
			for _, m := range r.board.dropRefused(output) {
				r.records[m].isUnbuilt = true
			}
			continue
		}
		r.took[check] += max(result.Took, time.Millisecond)
		check.IsWarm = result.Warm
		for t, found := range results {
			if found.Status == runner.Passed {
				r.fitness[t] = true
			}
		}
		for _, t := range tests {
			r.fitness[t] = results[t].Status == runner.Passed
		}
		break
	}
	return nil
}

// isUnfit reports whether a test has failed on the switched tree with no mutant.
func (r *rig) isUnfit(t *Test) bool {
	isFit, isKnown := r.fitness[t]
	return isKnown && !isFit
}

// refusal gives the output of a run in which the switched tree did not build or load.
func refusal(result runner.Result) (output string, isRefused bool) {
	output = result.Output
	for _, b := range result.Broken {
		output += "\n" + b.Output
	}
	nonePassed := !slices.ContainsFunc(result.Tests, func(t runner.Test) bool { return t.Status == runner.Passed })
	return output, len(result.Broken) > 0 || !result.ByTest && nonePassed
}
