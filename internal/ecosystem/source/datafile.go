package source

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// maxDataFile is the size above which a file has more in it than a few tests could account for.
const maxDataFile = 64 << 10

// dataFile is a changed file in no language that is read as code.
type dataFile struct {
	path   string
	values literals // those of its new lines, in order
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
		if old[bare(line)] || isHeader || strings.HasPrefix(line, "#") {
			continue
		}
		for _, text := range dataValue().FindAllString(line, -1) {
			if text[0] == '"' || text[0] == '\'' {
				text = text[1 : len(text)-1]
			}
			d.values = append(d.values, newLiteral(strings.TrimPrefix(strings.TrimSpace(text), "- ")))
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
	values := r.splitKeys(d.values)
	if !r.mostlyTested(values) {
		return ""
	}
	for _, f := range r.functions {
		name := r.Text(f.Name)
		if !r.newTests.calls(name) {
			continue
		}
		keyed := decision{subject: append(r.parameterNames(f), strings.TrimSuffix(path.Base(d.path), path.Ext(d.path))), inTable: true}
		if key, result, c, ok := r.pairIn(values, name, keyed.enumerates()); ok {
			return fmt.Sprintf("%s, which this code reads, holds %v beside %v, which are the result and the input of %s in %v.", d.path, result, key, name, c.example)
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

// pairIn finds a result that a test expects of a function, shortly after that test's input.
func (r revision) pairIn(values literals, function string, enumerates bool) (key, result literal, c testCase, ok bool) {
	const reach = 3
	for i, result := range values {
		if result.trivial() {
			continue
		}
		for _, c := range r.newTests.expecting(literals{result}, []string{function}) {
			for _, key := range values[max(0, i-reach):i] {
				isSample := key.numeric && !key.trivial() && !isYear(key) || !key.numeric && key.arbitrary() && result.numeric
				if slices.Contains(c.inputs, key) && (isSample && !enumerates || key.arbitrary() && c.yields(literals{result}, nil) || isScrambled(result.value, key.value)) {
					return key, result, c, true
				}
			}
		}
	}
	return literal{}, literal{}, testCase{}, false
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
