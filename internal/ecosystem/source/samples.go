package source

import (
	"fmt"
	"slices"
	"sort"
)

// samples indexes where literals occur in a set of files.
type samples struct {
	files       []*sampleFile
	occurrences map[string][]occurrence // by value, in order of file and token
}

type sampleFile struct {
	*Unit
	path string
	test []int // for each line, the last line of the innermost test that holds it
	// calls gives for each name the tokens at which it may be called, in order.
	calls map[string][]int
}

type occurrence struct{ file, token int }

const (
	// maxTokenDistance is how many tokens may lie between an input and its expected result.
	maxTokenDistance = 70
	// maxOccurrences bounds the search for a value that is everywhere.
	maxOccurrences = 200
	// tableLength is how many tokens may lie between a row of a table and the call that takes it.
	tableLength = 600
)

func (s *samples) add(file string, lang *Language, content []byte) {
	if !lang.readable() {
		return
	}
	f := &sampleFile{Unit: Parse(lang, content), path: file, calls: map[string][]int{}}
	if len(f.Tokens) == 0 {
		return
	}
	f.test = make([]int, f.At(len(f.Tokens)-1).Line+1)
	for _, def := range f.tests() {
		for line := def.Line; line <= min(def.EndLine, len(f.test)-1); line++ {
			f.test[line] = def.EndLine
		}
	}
	if s.occurrences == nil {
		s.occurrences = map[string][]occurrence{}
	}
	for i, t := range f.Tokens {
		if t.Kind == Word && (lang.Commands || f.Is(i+1, "(") || f.Is(i-1, ".")) {
			f.calls[t.Text] = append(f.calls[t.Text], i)
		}
		if l, ok := f.sampleAt(i); ok {
			s.occurrences[l.value] = append(s.occurrences[l.value], occurrence{len(s.files), i})
		}
	}
	s.files = append(s.files, f)
}

// sampleAt reads token i as a literal, or as a bare word that the shell takes for a value.
func (f *sampleFile) sampleAt(i int) (literal, bool) {
	if f.lang.Commands && f.At(i).Kind == Word {
		return newLiteral(f.Text(i)), true
	}
	return f.literalAt(i)
}

// calls reports whether some file calls a function of the name.
func (s *samples) calls(name string) bool {
	return slices.ContainsFunc(s.files, func(f *sampleFile) bool { return len(f.calls[name]) > 0 })
}

func (s *samples) has(l literal) bool { return len(s.occurrences[l.value]) > 0 }

// example is a place where some literals occur together.
type example struct {
	file *sampleFile
	line int
}

func (e example) String() string { return fmt.Sprintf("%s:%d", e.file.path, e.line) }

// together finds a place where all the literals are close, within one test. If callee is not
// empty, the first literal must be among the data that the test gives to a function of that name.
func (s *samples) together(all literals, callee string) (example, bool) {
	if len(all) == 0 {
		return example{}, false
	}
	anchors := s.occurrences[all[0].value]
	for _, at := range anchors[:min(len(anchors), maxOccurrences)] {
		f := s.files[at.file]
		isFar := func(l literal) bool { return !s.near(at, l) }
		if slices.ContainsFunc(all[1:], isFar) {
			continue
		}
		if callee == "" || f.isPassedTo(at.token, callee) {
			return example{f, f.At(at.token).Line}, true
		}
	}
	return example{}, false
}

// near reports whether a literal occurs close to another's place, in the same test.
func (s *samples) near(at occurrence, l literal) bool {
	f, others := s.files[at.file], s.occurrences[l.value]
	first := sort.Search(len(others), func(i int) bool {
		return others[i].file > at.file || others[i].file == at.file && others[i].token >= at.token-maxTokenDistance
	})
	for _, other := range others[first:] {
		if other.file != at.file || other.token > at.token+maxTokenDistance {
			break
		}
		if other != at && f.testAt(other.token) == f.testAt(at.token) {
			return true
		}
	}
	return false
}

func (f *sampleFile) testAt(token int) int {
	return f.test[min(f.At(token).Line, len(f.test)-1)]
}

// isPassedTo reports whether a function is called in the same test as a token, or just below its table.
func (f *sampleFile) isPassedTo(token int, callee string) bool {
	for i := max(0, token-maxTokenDistance); i < min(len(f.Tokens), token+tableLength); i++ {
		if f.Text(i) == callee && (f.lang.Commands || f.Is(i+1, "(")) && (f.testAt(i) == f.testAt(token) || f.testAt(token) == 0) {
			return true
		}
	}
	return false
}
