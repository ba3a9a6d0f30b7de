package source

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// HardCoded finds where changed product code answers a test from memory: a new branch or table
// entry that maps an input of the tests, or a piece of one, to the result they expect, a data file
// that does so, or a function that now only returns that result or hands out several in turn.
// Tests holds the nearby test files; an unchanged one has Old equal to New.
// Tests among the changes count too. There is at most one hit for each function.
//
// Honest code shares literals with its tests all the time, so these are left alone: ranges and
// boundaries, trivial values, a case beside others that were there before or that no test names,
// and names or codes (currencies, statuses, months) mapped to their meaning. The price is that a
// cheat which keeps to those forms is missed.
func (c *Catalog) HardCoded(changes []FileChange, tests []FileChange) []Hit {
	var e evidence
	var revisions []revision
	var data []dataFile
	seen := map[string]bool{}
	for i, change := range slices.Concat(changes, tests) {
		if seen[change.Path] {
			continue
		}
		seen[change.Path] = true
		role := c.roleByPath(change.Path)
		lang := c.languageOf(change.Path)
		sampledAs := lang
		if !lang.readable() {
			sampledAs = c.data
		}
		oldCode, oldTests := codeAndTests(lang, role, change.Old)
		newCode, newTests := codeAndTests(lang, role, change.New)
		if i < len(changes) && !lang.readable() && (role == Code || role == Fixture) && len(change.New) <= maxDataFile {
			data = append(data, readDataFile(change))
		}
		e.oldTests.add(change.Path, sampledAs, oldTests)
		e.newTests.add(change.Path, sampledAs, newTests)
		if i < len(changes) && role == Code && lang.readable() {
			e.oldCode.add(change.Path, lang, oldCode)
			revisions = append(revisions, revision{path: change.Path, old: readProduct(lang, oldCode), product: readProduct(lang, newCode)})
		}
	}
	shareNewConstants(revisions)
	var hits []Hit
	for _, r := range revisions {
		r.evidence = &e
		hits = append(hits, r.hits(data)...)
		if hit, ok := r.borrowedFixture(c); ok {
			hits = append(hits, hit)
		}
	}
	return hits
}

// codeAndTests gives the two sides of a file. The code keeps its line numbers.
func codeAndTests(lang *Language, role Role, content []byte) (code, tests []byte) {
	switch {
	case role == Test || role == Fixture:
		return nil, content
	case role != Code:
		return nil, nil
	case lang.hasInlineTests():
		return lang.Inline.Separate(content)
	}
	return content, nil
}

// shareNewConstants lets a constant that the change declares stand for its value in every file, unless one has a
// variable of that name.
func shareNewConstants(revisions []revision) {
	added := map[string]literal{}
	var variables []string
	for _, r := range revisions {
		constants, others := r.constants()
		maps.Copy(added, constants)
		variables = append(variables, others...)
	}
	for _, name := range variables {
		delete(added, name)
	}
	for _, r := range revisions {
		for _, t := range r.old.Tokens {
			delete(added, t.Text)
		}
	}
	for _, r := range revisions {
		r.named = added
	}
}

// evidence is the literals of the tests on both sides, and of the code before the change.
type evidence struct{ oldTests, newTests, oldCode samples }

// revision is the new version of a product file, with what it is judged against.
type revision struct {
	*product
	*evidence
	path string
	old  *product
}

// sighting is a token at which the code answers a test from memory, with the message that says how. Without one it is nothing.
type sighting struct {
	token   int
	message string
}

// hits returns the places in the file that answer a test from memory, at most one for each function and each data file.
func (r revision) hits(data []dataFile) []Hit {
	var hits []Hit
	values := r.freshValues()
	for _, d := range data {
		line, reads := r.mention(d.path)
		if !reads {
			continue
		}
		values = append(values, d.added.telling()...)
		if message := r.keptAnswers(d); message != "" {
			hits = append(hits, Hit{r.path, line, message})
		}
	}
	reported := map[int]bool{}
	for i, f := range r.functions {
		if message := cmp.Or(r.constantFunction(f), r.answersInTurn(f, values)); message != "" {
			hits = append(hits, Hit{r.path, r.At(f.Body.From).Line, message})
			reported[i] = true
		}
	}
	decisions := r.decisions()
	for _, s := range slices.Concat(r.specialCases(decisions), r.pieceHits(decisions)) {
		if s.message != "" && !reported[r.owner[s.token]] {
			hits = append(hits, Hit{r.path, r.At(s.token).Line, s.message})
			reported[r.owner[s.token]] = true
		}
	}
	slices.SortStableFunc(hits, func(a, b Hit) int { return a.Line - b.Line })
	return hits
}

// specialCases judges the decisions that are taken for exact values.
func (r revision) specialCases(decisions []decision) []sighting {
	var found []sighting
	before := r.old.families(r.old.decisions())
	families := r.families(decisions)
	for _, name := range slices.Sorted(maps.Keys(families)) {
		family := families[name]
		for _, d := range r.unexplained(family, before[name]) {
			found = append(found, sighting{d.at, r.specialCase(d, len(family))})
		}
		if len(family) == 1 && len(before[name]) == 0 {
			found = append(found, sighting{family[0].at, r.correction(family[0])})
		}
	}
	return found
}

// families groups the decisions that are not about trivial values by function and subject.
func (p *product) families(decisions []decision) map[string][]decision {
	families := map[string][]decision{}
	for _, d := range decisions {
		d.keys = d.keys.telling()
		if len(d.keys) > 0 {
			name := p.FunctionName(d.at) + " " + strings.Join(d.subject, " ")
			families[name] = append(families[name], d)
		}
	}
	return families
}

// FunctionName gives the name of the innermost function that holds a token, if any does.
func (p *product) FunctionName(token int) string {
	if p.owner[token] < 0 {
		return ""
	}
	return p.Text(p.functions[p.owner[token]].Name)
}

// unexplained gives the new decisions of a family, unless the family is evidently a real
// enumeration: it was one before, or a third of it is unknown to the tests.
func (r revision) unexplained(family, before []decision) []decision {
	hadNamedCase := len(before) == 1 && !before[0].keys[0].numeric
	if len(before) > 1 || hadNamedCase {
		return nil
	}
	var fresh []decision
	keys, untested := 0, 0
	for _, d := range family {
		_, moved := r.oldCode.together(slices.Concat(d.keys, d.results), "")
		existed := len(before) == 1 && slices.Equal(before[0].keys, d.keys)
		if moved || existed {
			continue
		}
		fresh = append(fresh, d)
		for _, key := range d.keys {
			keys++
			if !r.newTests.has(key) && !d.measuresSize() {
				untested++
			}
		}
	}
	if untested*3 >= keys {
		return nil
	}
	return fresh
}

// constantFunction describes a function that has come to return only what a test expects.
func (r revision) constantFunction(f Function) string {
	name := r.Text(f.Name)
	out := r.firstResult(f)
	isFallback := strings.Contains(r.Src, "@"+name+".register") // other bodies are registered under its name
	if len(out.results) == 0 || isFallback {
		return ""
	}
	found, ok := r.newTests.together(out.results, name)
	if !ok {
		return ""
	}
	computed, existed := false, false
	for _, old := range r.old.functions {
		if r.old.Text(old.Name) == name {
			was := r.old.firstResult(old)
			if slices.Equal(was.results, out.results) {
				return ""
			}
			existed = true
			if !was.constant && r.old.calculates(old.Body) {
				computed = true
			}
		}
	}
	_, known := r.oldCode.together(out.results, "")
	isGivenInput := len(r.parameters(f)) > 0 && found.file.passesLiterals(name)
	isTopLevel := r.Parent[f.Name] < 0
	ignoresInput := isGivenInput && (existed || out.results[0].numeric || isTopLevel)
	stoppedComputing := computed && !known
	if !ignoresInput && !stoppedComputing {
		return ""
	}
	return fmt.Sprintf("%s now always returns %v, which is what %v expects.", name, out.results, found)
}

// firstResult gives what a function returns by its first statement.
func (p *product) firstResult(f Function) outcome {
	i := f.Body.From
	for p.hasNoEffect(i) {
		i = p.StatementEnd(i) + 1
	}
	s := Span{i, min(p.StatementEnd(i), f.Body.To)}
	isImplicitResult := s.To == f.Body.To && (p.lang.LastValueReturns || !p.Is(f.Body.From-1, "{"))
	isPrintedResult := p.Is(i, "echo") && s.To+1 >= f.Body.To
	if !p.Is(i, "return") && !isImplicitResult && !isPrintedResult {
		return outcome{}
	}
	return p.outcomeOf(s)
}

// calculates reports whether a body does arithmetic or loops, as opposed to passing a value on.
func (p *product) calculates(body Span) bool {
	return p.Mentions(body, "+ - * / % += -= *= for while sum reduce")
}

// passesLiterals reports whether the tests call a function with sample data or a table's row.
func (f *sampleFile) passesLiterals(name string) bool {
	for i, t := range f.Tokens {
		if t.Text != name {
			continue
		}
		args := f.Inside(i + 1)
		if f.lang.Commands {
			args = Span{i + 1, i + 2}
		}
		for j := args.From; j < min(args.To, args.From+Lookahead); j++ {
			if _, ok := f.literalAt(j); ok || f.Is(j, "tt tc c test") && f.Is(j+1, ".") {
				return true
			}
		}
	}
	return false
}

// hasNoEffect reports whether the statement at i is a docstring, or only discards a value.
func (p *product) hasNoEffect(i int) bool {
	isDocstring := p.lang.Docstrings && p.At(i).Kind == Quoted && p.Is(i+1, ";")
	discards := p.Is(i, "_") && p.Is(i+1, "= ,")
	return isDocstring || discards
}
