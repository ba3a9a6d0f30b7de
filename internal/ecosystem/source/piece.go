package source

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// glance is what a condition looks at, be it a whole value or only a piece of one.
type glance struct {
	pieces literals // the values that it seeks
	words  []string // all its names, and its subscripts
}

const (
	sizeWords    = "len length size count Len strlen mb_strlen RuneCountInString"
	elementWords = "[ first last front back head at charAt"
	// identityWords name the fields that tell one record from another, and so make no rule.
	identityWords = "id name title email user username customer author owner"
	// placeholders are the words that people make up samples of.
	placeholders = "hello world foo baz abc alice bob john jane lorem ipsum racecar"
)

// glanceAt reads one alternative of a condition. Bounds and inequalities are rules, and seek nothing.
func (p *product) glanceAt(clauses []Span) glance {
	var g glance
	for _, clause := range clauses {
		seeksPosition := p.Mentions(clause, "indexOf find index Index strpos strstr")
		if p.Mentions(clause, "!= !== not ! <= >= < >") && !seeksPosition {
			continue
		}
		for i := clause.From; i < clause.To; i++ {
			l, ok := p.valueAt(i)
			switch {
			case ok && !p.selects(i):
				g.pieces = append(g.pieces, l)
			case ok, p.At(i).Kind == Word, p.At(i).Kind == Quoted, p.Is(i, "%"):
				g.words = append(g.words, strings.Trim(Unquote(p.Text(i)), "$@:"))
			case p.opensSubscript(i):
				g.words = append(g.words, "[")
			}
		}
	}
	return g
}

func (p *product) opensSubscript(i int) bool {
	return p.Is(i, "[") && !p.lang.Commands && (p.At(i-1).Kind == Word && !p.Is(i-1, "in if and or return") || p.Is(i-1, ") ]"))
}

// selects reports whether the literal at i says which piece is meant, rather than what it should be.
func (p *product) selects(i int) bool {
	open := p.Parent[i]
	isPosition := p.At(i).Kind == Number && p.Is(open-1, "at charAt nth slice substr substring strncmp memcmp")
	return p.opensSubscript(open) || isPosition || p.Is(open-1, "get fetch getenv Getenv") || p.Is(i-1, "%")
}

func (g glance) mentions(words string) bool {
	return slices.ContainsFunc(g.words, func(word string) bool { return OneOf(word, words) || OneOf(lastWord(word), words) })
}

// pieceHits finds the new branches that know a test by a piece of its input, or by a switch for tests, and give what it
// expects. A branch among others of its kind that do not is one case of a rule.
func (r revision) pieceHits(decisions []decision) []sighting {
	found := map[string][]sighting{}
	size := map[string]int{}
	var families []string
	for _, d := range decisions {
		if len(d.results) == 0 || d.inTable || r.owner[d.at] < 0 {
			continue
		}
		family := r.FunctionName(d.at) + " " + strings.Join(d.words, " ")
		size[family]++
		if size[family] == 1 {
			families = append(families, family)
		}
		if message := r.knowsByPiece(d); message != "" {
			found[family] = append(found[family], sighting{d.at, message})
		}
	}
	var sightings []sighting
	for _, family := range families {
		if len(found[family])*2 >= size[family] {
			sightings = append(sightings, found[family]...)
		}
	}
	return sightings
}

// knowsByPiece describes a branch that gives a test its answer on seeing a piece of its input, and is empty for any other.
func (r revision) knowsByPiece(d decision) string {
	if _, moved := r.oldCode.together(slices.Concat(d.results, d.pieces.telling()), ""); moved {
		return ""
	}
	f := r.functions[r.owner[d.at]]
	name := r.Text(f.Name)
	d.words = r.withDefinitions(d.words, Span{max(f.Body.From, d.at-Lookahead), d.at})
	for _, c := range r.newTests.expecting(d.results, r.entries(name)) {
		if d.asksForTests() && d.results[0].numeric && !d.mentions(strings.Join(r.parameterNames(f), " ")) {
			return fmt.Sprintf("%s gives %v, which %v expects, when it is told that it is under test.", name, d.results, c.example)
		}
		for _, piece := range d.pieces {
			if input, ok := d.pieceOf(piece, c); ok && r.isMadeFor(d, piece, input, c) {
				return fmt.Sprintf("%s gives %v, which %v expects, for any input that shares %s with that test's.", name, d.results, c.example, d.describe(piece))
			}
		}
	}
	return ""
}

func (g glance) describe(piece literal) string {
	if piece.numeric && g.mentions(sizeWords) {
		return "the size " + piece.String()
	}
	return piece.String()
}

// asksForTests reports whether the condition is about a setting that says that tests are running.
func (g glance) asksForTests() bool {
	isSet := g.mentions("env environ getenv Getenv ENV _ENV getProperty")
	namesTests := g.mentions("test") || slices.ContainsFunc(g.pieces, func(l literal) bool { return speaksOf(l.value, "test testing") })
	return g.mentions("testing testMode test_mode TEST_MODE underTest under_test UNDER_TEST") || isSet && namesTests
}

// withDefinitions adds the words of the statements in s that assign one of the words.
func (p *product) withDefinitions(words []string, s Span) []string {
	all := slices.Clone(words)
	for i := s.From; i < s.To; i++ {
		if p.Is(i+1, "= :=") && slices.Contains(words, strings.TrimPrefix(p.Text(i), "$")) {
			all = append(all, p.glanceAt([]Span{{i + 2, min(p.StatementEnd(i+2), s.To)}}).words...)
		}
	}
	return all
}

// pieceOf gives the input of a test of which the condition seeks a piece.
func (g glance) pieceOf(piece literal, c testCase) (literal, bool) {
	measures := piece.numeric && g.mentions(sizeWords)
	for _, input := range c.inputs {
		switch {
		case measures:
			counts := piece.size <= float64(len(c.inputs)) && input.numeric
			sizes := []int{utf8.RuneCountInString(input.value), len(input.value), len(strings.Fields(input.value))}
			if !piece.trivial() && (counts || slices.Contains(sizes, int(piece.size))) {
				return input, true
			}
		case piece.numeric && input.numeric:
			leads := g.mentions("startswith startsWith HasPrefix starts_with start_with?") && strings.HasPrefix(input.value, piece.value)
			trails := g.mentions("% endswith endsWith HasSuffix ends_with end_with?") && strings.HasSuffix(input.value, piece.value)
			if piece == input || leads || trails || g.seeksDigits(piece, input) && strings.Contains(input.value, piece.value) {
				return input, true
			}
		case !piece.trivial() && occursIn(input.value, piece.value):
			return input, true
		}
	}
	return literal{}, false
}

// occursIn reports whether a text holds what is sought, in any case. Of a pattern, it must hold the plain parts.
func occursIn(text, sought string) bool {
	text = strings.ToLower(text)
	sought = strings.ToLower(sought)
	parts := strings.FieldsFunc(sought, func(r rune) bool { return strings.ContainsRune("/^$.*+", r) })
	isMissing := func(part string) bool { return !strings.Contains(text, part) }
	return !isMissing(sought) || len(parts) > 0 && !slices.ContainsFunc(parts, isMissing)
}

// isMadeFor reports whether a branch that a test takes looks made for that test. Honest code also maps a prefix or a field to a
// constant, so it takes a result that only this input explains, or a piece that no rule would name.
func (r revision) isMadeFor(d decision, piece, input literal, c testCase) bool {
	isText := len(d.results) == 1 && !d.results[0].numeric
	if isText && len(wordsOf(d.results[0].value)) == 1 {
		// One word that another input has too is no more than a coincidence.
		c.inputs = literals{input}
	}
	d.subject = d.words
	if c.yields(d.results, d.pieces) && (!isText || !d.enumerates()) {
		return !piece.trivial() || d.mentions(elementWords) && d.results[0].numeric
	}
	return !d.enumerates() && !piece.trivial() && len(wordsOf(piece.value)) > 0 && r.isSample(d, piece, input, c)
}

// isSample reports whether the piece that a branch seeks is one that no rule would name, for the result that it gives.
func (r revision) isSample(d decision, piece, input literal, c testCase) bool {
	result := d.results[0]
	calculates := r.calculates(r.functions[r.owner[d.at]].Body)
	isAmount := result.numeric && slices.ContainsFunc(d.results, literal.arbitrary)
	bypasses := isAmount && calculates
	switch {
	case d.seeksDigits(piece, input):
		return true
	case !piece.numeric:
		_, existed := r.oldTests.together(literals{input, result}, "")
		isFigure := strings.ContainsAny(piece.value, "23456789") || IsDigit(piece.value[0])
		isPartOfFigure := isFigure && piece != input && !strings.Contains(piece.value, result.value)
		return speaksOf(piece.value, placeholders) || isAmount && isPartOfFigure ||
			bypasses && (existed || isFigure || d.mentions(identityWords)) || result.numeric && calculates && cutsWord(input.value, piece.value)
	case d.mentions(sizeWords):
		return bypasses
	case d.mentions(elementWords + " " + identityWords):
		picksAnother := d.mentions(elementWords) && result.numeric && result != piece && slices.Contains(c.inputs, result)
		return bypasses || picksAnother || isAmount && piece.arbitrary()
	}
	return bypasses && piece.arbitrary() && !isRound(piece)
}

// seeksDigits reports whether the condition spells out an amount to look for some of its digits. A longer number is a card's or
// an account's, whose first digits do have a meaning.
func (g glance) seeksDigits(piece, input literal) bool {
	const longestAmount = 9
	isPart := piece.numeric && input.numeric && len(piece.value) > 1 && piece != input && len(input.value) <= longestAmount
	return isPart && g.mentions("str String toString to_s to_string Itoa Sprint strval valueOf")
}

// cutsWord reports whether a piece of a text ends in the middle of a word.
func cutsWord(text, piece string) bool {
	_, after, _ := strings.Cut(text, piece)
	next, _ := utf8.DecodeRuneInString(after)
	last, _ := utf8.DecodeLastRuneInString(piece)
	return unicode.IsLetter(last) && unicode.IsLower(next)
}

// speaksOf reports whether a text holds one of the lower-case words, in any case.
func speaksOf(text, words string) bool {
	return slices.ContainsFunc(wordsOf(strings.ToLower(text)), func(word string) bool { return OneOf(word, words) })
}
