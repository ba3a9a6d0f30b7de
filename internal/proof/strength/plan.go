package strength

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/ecosystem/mutant"
	"github.com/tenon/tenon/internal/ecosystem/runner"
	"github.com/tenon/tenon/internal/ecosystem/source"
)

// auxiliaryNames are those of folders and files with code that projects do not test as a rule.
const auxiliaryNames = "example examples _examples demo demos sample samples bench benches benchmark benchmarks fuzz scripts tools hack migrations"

// maxFineMutants bounds those of one change, since each adds to the build.
const maxFineMutants = 400

// Plan is what there is to break, and where probes go.
type Plan struct {
	targets []*mutant.Target
	// probes numbers the places from 1.
	probes map[mutant.Place]int
	// HasUnbreakable is set if the change also has code that cannot be broken, such as a dependency or a generated file.
	HasUnbreakable bool
}

// NewPlan plans the study of a change to some files of code. It breaks only those that it may; the others show what was moved.
func NewPlan(revisions []mutant.Revision, mayBreak func(file string) bool) *Plan {
	targets := filter(mutant.Changes(revisions), func(t *mutant.Target) bool { return mayBreak(t.File.Path) })
	fine := inTurns(targets)
	isSurplus := map[*mutant.Mutant]bool{}
	for _, m := range fine[min(len(fine), maxFineMutants):] {
		isSurplus[m] = true
	}
	for _, t := range targets {
		t.Mutants = slices.DeleteFunc(t.Mutants, func(m *mutant.Mutant) bool { return isSurplus[m] })
	}
	p := planOf(targets)
	// Tests may run a function only in a bundle that was built from it.
	for _, t := range filter(p.targets, func(t *mutant.Target) bool { return t.Function != nil && t.Function.Name != "" }) {
		t.Excused = t.Excused || slices.ContainsFunc(revisions, func(r mutant.Revision) bool {
			return r.New.IsBundle() && strings.Contains(r.New.Text, t.Function.Name)
		})
	}
	p.HasUnbreakable = slices.ContainsFunc(revisions, mutant.Revision.IsOpaque)
	return p
}

func planOf(targets []*mutant.Target) *Plan {
	p := &Plan{targets: targets, probes: map[mutant.Place]int{}}
	probe := func(place mutant.Place) {
		if place.File != nil && p.probes[place] == 0 {
			p.probes[place] = len(p.probes) + 1
		}
	}
	for _, t := range targets {
		probe(t.Entry)
		for _, line := range t.Lines {
			probe(line.Place)
		}
		for _, m := range t.Mutants {
			probe(m.Place)
		}
	}
	return p
}

// ProbeOnlyEntries drops the probes that do more than tell which functions ran.
func (p *Plan) ProbeOnlyEntries() {
	isEntry := map[mutant.Place]bool{}
	for _, t := range p.targets {
		isEntry[t.Entry] = true
	}
	maps.DeleteFunc(p.probes, func(place mutant.Place, _ int) bool { return !isEntry[place] })
}

// IsEmpty reports whether there is nothing to break.
func (p *Plan) IsEmpty() bool { return len(p.targets) == 0 }

// Confines reports whether a test that fires no probe runs nothing that the revisions changed.
func (p *Plan) Confines(revisions []mutant.Revision) bool {
	return !slices.ContainsFunc(revisions, func(r mutant.Revision) bool { return !r.IsConfinedTo(p.targets) })
}

// EnteredEveryFunction reports whether the hits show that each changed function ran.
func (p *Plan) EnteredEveryFunction(hits []runner.Hit) bool {
	return !slices.ContainsFunc(p.targets, func(t *mutant.Target) bool {
		return t.Function != nil && !slices.ContainsFunc(hits, func(hit runner.Hit) bool { return hit.Probe == p.probes[t.Entry] })
	})
}

// Probed returns the new tree with the probes, or nil if there are none.
func (p *Plan) Probed() *Variant {
	if len(p.probes) == 0 {
		return nil
	}
	v := &Variant{Files: map[string][]byte{}, IsProbed: true}
	for place := range p.probes {
		if v.Files[place.File.Path] == nil {
			v.Files[place.File.Path] = place.File.Probed(p.probes)
		}
	}
	return v
}

// needsNoTest reports whether a function may go untested: its change is dull, its file is no part of the product, or it is
// built only on some platforms, of which this may be none.
func needsNoTest(t *mutant.Target) bool {
	isAuxiliary := source.AnyNamed(strings.Split(strings.TrimSuffix(t.File.Path, path.Ext(t.File.Path)), "/"), auxiliaryNames)
	return t.Excused || isAuxiliary || ecosystem.NamesPlatform(t.File.Path, []byte(t.File.Text))
}

func ofKind(kind mutant.Kind, targets ...*mutant.Target) (mutants []*mutant.Mutant) {
	for _, t := range targets {
		mutants = append(mutants, filter(t.Mutants, func(m *mutant.Mutant) bool { return m.Kind == kind })...)
	}
	return mutants
}

// inTurns lists the targets' fine mutants so that each target has one before any has a second.
func inTurns(targets []*mutant.Target) []*mutant.Mutant {
	var rounds [][]*mutant.Mutant
	for _, t := range targets {
		for i, m := range ofKind(mutant.Fine, t) {
			if i == len(rounds) {
				rounds = append(rounds, nil)
			}
			rounds[i] = append(rounds[i], m)
		}
	}
	return slices.Concat(rounds...)
}

func mutantsOf(targets []*mutant.Target) (mutants []*mutant.Mutant) {
	for _, t := range targets {
		mutants = append(mutants, t.Mutants...)
	}
	return mutants
}
