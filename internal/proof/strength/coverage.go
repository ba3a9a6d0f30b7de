package strength

import (
	"maps"
	"slices"

	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/ecosystem/mutant"
	"github.com/tenon/tenon/internal/files/paths"
)

// coverage knows which tests run each place.
type coverage struct {
	all, blind []*Test
	byPlace    map[mutant.Place][]*Test
	// named marks the tests that a hit gave the name of.
	named  map[mutant.Place]map[*Test]bool
	atLoad map[mutant.Place]bool
	// answers caches what of returns.
	answers map[where][]*Test
}

type where struct {
	file  *mutant.File
	place mutant.Place
}

func newCoverage(p *Plan, checks []*Check) *coverage {
	c := &coverage{byPlace: map[mutant.Place][]*Test{}, named: map[mutant.Place]map[*Test]bool{}, atLoad: map[mutant.Place]bool{}, answers: map[where][]*Test{}}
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

// Reaching returns the tests that may have fired a probe, and those for which that cannot be told.
func (c *Check) Reaching() []*Test {
	index := indexOf(c.Tests)
	isMatched := map[[2]string]bool{}
	reaches := map[*Test]bool{}
	for _, hit := range c.Hits {
		if key := [2]string{hit.Unit, hit.Test}; !isMatched[key] {
			isMatched[key] = true
			maps.Copy(reaches, setOf(index.match(hit.Unit, hit.Test)))
		}
	}
	return filter(c.Tests, func(t *Test) bool { return reaches[t] || t.IsBlind })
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

// of returns the tests that may run a mutant's code. The caller must not change the list.
func (c *coverage) of(m *mutant.Mutant) []*Test {
	at := where{m.Target.File, m.Place}
	if _, isKnown := c.answers[at]; !isKnown {
		unknown := c.blind
		if m.Place.File == nil {
			unknown = c.all
		}
		reaching := setOf(c.byPlace[m.Place])
		c.answers[at] = slices.Concat(c.byPlace[m.Place], filter(unknown, func(t *Test) bool { return !reaching[t] && t.mayRun(at.file) }))
	}
	return c.answers[at]
}

// mayRun guesses, with no probe to tell, whether a test runs a file.
func (t *Test) mayRun(file *mutant.File) bool {
	written := ecosystem.Dialects().Of(t.Definition.File)
	sameLanguage := file.Dialect == nil || written == nil || written.Language.Extensions == file.Dialect.Language.Extensions
	return t.isFocus() || sameLanguage && paths.Within(t.Check.Dir, file.Path)
}
