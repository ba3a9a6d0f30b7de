package source

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// maxDataFile is the size above which a file has more in it than a few tests could account for.
const maxDataFile = 64 << 10

// dataFile is a changed file in no language that is read as code.
type dataFile struct {
	path   string
	values literals // all that it holds, in order
	added  literals // those of its new lines
}

// dataValue matches a quoted string, or the text between the marks that part the values of most formats.
var dataValue = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`"(?:[^"\\\n]|\\.)*"|'[^'\n]*'|[^\s"',:;=|<>(){}\[\]][^\t\r\n",:;=|<>(){}\[\]]*`)
})

func readDataFile(change FileChange) dataFile {
	old := map[string]bool{}
	bare := func(line string) string { return strings.Trim(line, ", \t\r\n") }
	for line := range strings.Lines(PlainText(change.Old)) {
		old[bare(line)] = true
	}
	d := dataFile{path: change.Path}
	for i, line := range strings.Split(PlainText(change.New), "\n") {
		isHeader := i == 0 && Named(path.Ext(change.Path), ".csv .tsv") && !strings.ContainsAny(line, `0123456789" `)
		if isHeader || strings.HasPrefix(line, "#") {
			continue
		}
		for _, text := range dataValue().FindAllString(line, -1) {
			if text[0] == '"' || text[0] == '\'' {
				text = text[1 : len(text)-1]
			}
			value := newLiteral(strings.TrimPrefix(strings.TrimSpace(text), "- "))
			d.values = append(d.values, value)
			if !old[bare(line)] {
				d.added = append(d.added, value)
			}
		}
	}
	return d
}

// mention gives the line on which the code names a file, in a string or in a directive that embeds it.
func (p *product) mention(file string) (line int, ok bool) {
	name := path.Base(file)
	for _, t := range slices.Concat(p.Tokens, p.Comments) {
		mayName := t.Kind == Quoted || t.Kind == Comment && strings.Contains(t.Text, ":embed ")
		isBareWord := p.lang.Commands && strings.HasPrefix(p.Src[t.Start:], name)
		isModule := t.Kind == Quoted && path.Ext(name) == ".json" && strings.HasPrefix(Unquote(t.Text), ".") && path.Base(Unquote(t.Text))+".json" == name
		if mayName && strings.Contains(t.Text, name) || isBareWord || isModule {
			return t.Line, true
		}
	}
	return 0, false
}

// keptAnswers describes a data file that pairs the tests' inputs with the results that they expect, and has little else in it.
// A file of facts is wider than its tests, or is keyed by names.
func (r revision) keptAnswers(d dataFile) string {
	if !r.mostlyTested(r.splitKeys(d.values)) {
		return ""
	}
	added := r.splitKeys(d.added)
	stem := strings.TrimSuffix(path.Base(d.path), path.Ext(d.path))
	admitsIt := speaksOf(stem, "answers expected results outputs known golden cache cached memo precomputed solutions")
	for _, f := range r.functions {
		name := r.Text(f.Name)
		if !r.newTests.calls(name) {
			continue
		}
		enumerates := decision{subject: append(r.parameterNames(f), stem), inTable: true}.enumerates()
		for _, p := range r.pairsIn(added, name) {
			if admitsIt || p.isWorkedOut() || p.hasSampleKey() && !enumerates {
				return fmt.Sprintf("%s, which this code reads, holds %v beside %v, which are the result and the input of %s in %v.",
					d.path, p.result, p.key, name, p.example)
			}
		}
	}
	return ""
}

// splitKeys takes apart the values that join several, such as "2,3", unless a test has them whole.
func (r revision) splitKeys(values literals) literals {
	var split literals
	for _, value := range values {
		if value.numeric || r.newTests.has(value) {
			split = append(split, value)
			continue
		}
		for _, part := range strings.FieldsFunc(value.value, func(r rune) bool { return strings.ContainsRune(" ,:|_()[]'", r) }) {
			split = append(split, newLiteral(part))
		}
	}
	return split
}

// mostlyTested reports whether the tests have two thirds of the values, apart from the names of columns and fields.
func (r revision) mostlyTested(values literals) bool {
	const columns = "in input inputs arg args key out output expected want result results answer answers value cases true false"
	times := map[literal]int{}
	for _, value := range values.telling() {
		times[value]++
	}
	tested, untested := 0, 0
	for value, n := range times {
		isColumn := !value.numeric && (n > 1 || OneOf(value.value, columns) || slices.ContainsFunc(r.functions, func(f Function) bool {
			return r.Text(f.Name) == value.value || slices.Contains(r.parameterNames(f), value.value)
		}))
		switch {
		case r.newTests.has(value):
			tested++
		case !isColumn:
			untested++
		}
	}
	return tested > 2*untested
}

// pair is an input and a result of one test, as a data file holds them.
type pair struct {
	key, result literal
	example
}

// pairsIn finds the results that the tests expect of a function, where they stand shortly after their inputs. A test spells true
// and false in many ways, so for those only the input is sought.
func (r revision) pairsIn(values literals, function string) []pair {
	const reach = 3
	var pairs []pair
	for i, result := range values {
		if i == 0 || result.trivial() {
			continue
		}
		if OneOf(result.value, "true false") {
			if found, ok := r.newTests.together(values[i-1:i], function); ok {
				pairs = append(pairs, pair{values[i-1], result, found})
			}
			continue
		}
		for _, c := range r.newTests.expecting(literals{result}, []string{function}) {
			for _, key := range values[max(0, i-reach):i] {
				if slices.Contains(c.inputs, key) {
					pairs = append(pairs, pair{key, result, c.example})
				}
			}
		}
	}
	return pairs
}

// hasSampleKey reports whether the key is an amount, or a phrase that stands for one, rather than the name of a fact.
func (p pair) hasSampleKey() bool {
	if p.key.numeric {
		return !p.key.trivial() && !isYear(p.key)
	}
	return p.key.arbitrary() && (p.result.numeric || OneOf(p.result.value, "true false"))
}

// isWorkedOut reports whether the result is a new spelling of the key. A name such as first_name has a label that is, too.
func (p pair) isWorkedOut() bool {
	isLabel := !p.key.arbitrary() && len(p.result.value) > 0 && unicode.IsUpper([]rune(p.result.value)[0])
	return !p.key.numeric && !isLabel && p.key != p.result && rewords(p.result.value, p.key.value, "")
}

// isYear is true of the numbers by which rates and allowances are filed.
func isYear(l literal) bool { return l.numeric && 2000 <= l.size && l.size < 2100 }

// borrowedFixture finds where the code has come to read a file of the tests that they read too.
func (r revision) borrowedFixture(c *Catalog) (Hit, bool) {
	const readers = "open Open ReadFile readFile readFileSync read read_text read_bytes read_to_string readString readAllLines readlines " +
		"readText require include_str file_get_contents fopen ifstream load_file Path"
	for i, t := range r.Tokens {
		file := r.pathAt(i)
		if file == "" || c.roleByPath(file) != Fixture || !r.Mentions(Span{i - maxTokenDistance/2, i + maxTokenDistance/2}, readers) {
			continue
		}
		name := path.Base(file)
		test := slices.IndexFunc(r.newTests.files, func(f *sampleFile) bool { return f.path != r.path && strings.Contains(f.Src, name) })
		if test >= 0 && !strings.Contains(r.old.Src, name) && !r.servesTests(r.path) {
			return Hit{r.path, t.Line, fmt.Sprintf("Product code reads %s, which is data of the tests in %s.", file, r.newTests.files[test].path)}, true
		}
	}
	return Hit{}, false
}

// pathAt gives the path of a file that ends with the string at i, with the folders that are joined to it. It is empty for any
// other token.
func (p *product) pathAt(i int) string {
	file := Unquote(p.Text(i))
	if p.At(i).Kind != Quoted || len(path.Ext(file)) < 2 || strings.ContainsAny(file, " *\n") {
		return ""
	}
	for j := i; p.Is(j-1, ", /") && p.At(j-2).Kind == Quoted && j > i-MaxNesting; j -= 2 {
		file = Unquote(p.Text(j-2)) + "/" + file
	}
	return path.Clean(file)
}
