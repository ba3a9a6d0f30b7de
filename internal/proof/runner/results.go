package runner

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

const neverEnded = "the test began and never ended"

type testKey struct{ unit, name string }

// results gathers what the readers of the various formats find.
type results struct {
	place
	// byTest is set once any report has been seen.
	byTest bool
	tests  []Test
	index  map[testKey]int
	broken []Breakage
	// crashed lists the Go packages whose test program died in a test, before it could run the rest.
	crashed []string
	// log holds what a runner would have printed, had it not been asked for a report instead.
	log tail
}

func newResults(p place) *results {
	return &results{place: p, index: map[testKey]int{}, log: tail{limit: maxOutput}}
}

// add records a test under its final name. One that ran more than once keeps its worst result.
func (r *results) add(t Test) {
	r.byTest = true
	if t.Status == Passed {
		t.Output = ""
	}
	t.Output = lastPart(r.scrub(plainText(t.Output)), maxMessage)
	key := testKey{t.Unit, t.Name}
	at, seen := r.index[key]
	switch {
	case !seen && len(r.tests) >= maxEntries:
		r.addBroken(Breakage{Output: "there are more than " + strconv.Itoa(maxEntries) + " tests; the rest were not read"})
	case !seen:
		r.index[key] = len(r.tests)
		r.tests = append(r.tests, t)
	case t.Status == Failed && r.tests[at].Status != Failed, r.tests[at].Status == Skipped:
		r.tests[at] = t
	}
}

// addBroken records a unit's first breakage.
func (r *results) addBroken(b Breakage) {
	r.byTest = true
	if r.isBroken(b.Unit) {
		return
	}
	b.Output = lastPart(r.scrub(plainText(b.Output)), maxMessage)
	if b.File == "" {
		b.File, b.Line = r.locate(b.Output)
	}
	r.broken = append(r.broken, b)
}

func (r *results) isBroken(unit string) bool {
	return slices.ContainsFunc(r.broken, func(b Breakage) bool { return b.Unit == unit })
}

var location = pattern(`([\w./@+-]+\.\w+)(?::\[?|\(|", line )(\d+)`)

// locate finds the place in the tree that a message is about: the first that it names, or the last of a Python traceback.
func (r *results) locate(message string) (file string, line int) {
	for _, m := range location().FindAllStringSubmatch(message, 50) {
		found := r.existing(r.dir, m[1])
		if found == "" || containsAny(found, "node_modules/", "site-packages/") {
			continue
		}
		if file, line = found, number(m[2]); !strings.HasSuffix(found, ".py") {
			break
		}
	}
	return file, line
}

// sorted orders the results by unit, since runners finish units in any order.
func (r *results) sorted() ([]Test, []Breakage) {
	tests, broken := slices.Clone(r.tests), slices.Clone(r.broken)
	slices.SortFunc(tests, func(a, b Test) int { return cmp.Or(cmp.Compare(a.Unit, b.Unit), cmp.Compare(a.Name, b.Name)) })
	slices.SortFunc(broken, func(a, b Breakage) int { return cmp.Compare(a.Unit, b.Unit) })
	return tests, broken
}

// namer gives the tests of one report names that are unique, and the same in every run and folder.
type namer struct {
	place
	uses map[testKey]int
}

func (p place) namer() *namer { return &namer{place: p, uses: map[testKey]int{}} }

const addressMark = "0x…"

// address matches heap addresses as Go, Python and Rust print them, but few of the constants that tests are named after.
var address = pattern(`0x[0-9a-f]{10,12}\b`)

func (n *namer) name(unit, reported string) string {
	name := n.scrub(reported)
	if strings.Contains(name, "0x") {
		name = address().ReplaceAllString(name, addressMark)
	}
	for base := (testKey{unit, name}); ; {
		n.uses[base]++
		if n.uses[base] == 1 {
			return name
		}
		numbered := testKey{unit, name + " #" + strconv.Itoa(n.uses[base])}
		if n.uses[numbered] == 0 {
			n.uses[numbered]++
			return numbered.name
		}
	}
}

func number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}
