package strength

import (
	"path"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/ecosystem/mutant"
	"github.com/tenon/tenon/internal/ecosystem/source"
	"github.com/tenon/tenon/internal/files/paths"
)

// auxiliaryNames are those of folders and files with code that projects do not test as a rule.
const auxiliaryNames = "example examples _examples demo demos sample samples bench benches benchmark benchmarks fuzz scripts tools hack migrations"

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
	p := planOf(filter(mutant.Changes(revisions), func(t *mutant.Target) bool { return mayBreak(t.File.Path) }))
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

// IsEmpty reports whether there is nothing to break.
func (p *Plan) IsEmpty() bool { return len(p.targets) == 0 }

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

// coverage knows which tests run each place.
type coverage struct {
	all, blind []*Test
	byPlace    map[mutant.Place][]*Test
	// named marks the tests that a hit gave the name of.
	named  map[mutant.Place]map[*Test]bool
	atLoad map[mutant.Place]bool
}

func newCoverage(p *Plan, checks []*Check) *coverage {
	c := &coverage{byPlace: map[mutant.Place][]*Test{}, named: map[mutant.Place]map[*Test]bool{}, atLoad: map[mutant.Place]bool{}}
	places := map[int]mutant.Place{}
	for place, number := range p.probes {
		places[number] = place
	}
	for _, check := range checks {
		c.all = append(c.all, check.Tests...)
		c.blind = append(c.blind, filter(check.Tests, func(t *Test) bool { return t.IsBlind })...)
		index := indexOf(check.Tests)
		reaching := map[mutant.Place]map[*Test]bool{}
		for _, hit := range check.Hits {
			place := places[hit.Probe]
			if reaching[place] == nil {
				reaching[place] = map[*Test]bool{}
			}
			for _, t := range index.match(hit.Unit, hit.Test) {
				reaching[place][t] = true
				if t.Name == hit.Test {
					c.markNamed(place, t)
				}
			}
			c.atLoad[place] = c.atLoad[place] || hit.AtLoad
		}
		for place, tests := range reaching {
			c.byPlace[place] = append(c.byPlace[place], filter(check.Tests, func(t *Test) bool { return tests[t] })...)
		}
	}
	delete(c.byPlace, mutant.Place{})
	return c
}

func (c *coverage) markNamed(place mutant.Place, t *Test) {
	if c.named[place] == nil {
		c.named[place] = map[*Test]bool{}
	}
	c.named[place][t] = true
}

// testIndex finds tests by their unit and name, either of which may be empty.
type testIndex map[[2]string][]*Test

func indexOf(tests []*Test) testIndex {
	index := testIndex{}
	for _, t := range tests {
		for _, key := range [][2]string{{t.Unit, t.Name}, {t.Unit, ""}, {"", t.Name}, {"", ""}} {
			index[key] = append(index[key], t)
		}
	}
	return index
}

// match returns the tests that a hit may have come from. What it names that is no test widens the match.
func (index testIndex) match(unit, name string) []*Test {
	for _, key := range [][2]string{{unit, name}, {unit, ""}, {"", name}} {
		if tests := index[key]; tests != nil && key != [2]string{} {
			return tests
		}
	}
	return index[[2]string{}]
}

// of returns the tests that may run a mutant's code.
func (c *coverage) of(m *mutant.Mutant) []*Test {
	file := m.Target.File
	mayRunFile := func(t *Test) bool {
		written := ecosystem.Dialects().Of(t.Definition.File)
		sameLanguage := file.Dialect == nil || written == nil || written.Language.Extensions == file.Dialect.Language.Extensions
		return t.isFocus() || sameLanguage && paths.Within(t.Check.Dir, file.Path)
	}
	if m.Place.File == nil {
		return filter(c.all, mayRunFile)
	}
	reaching := c.byPlace[m.Place]
	return slices.Concat(reaching, filter(c.blind, func(t *Test) bool { return mayRunFile(t) && !slices.Contains(reaching, t) }))
}
