package source

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// signs is what is known about a new decision whose keys occur in the tests.
type signs struct {
	answers    bool // a test has the keys beside the results
	direct     bool // that test calls the very function
	existed    bool // the test was there before the change
	onInput    bool // the subject is a parameter
	calculated bool // the function's general path does arithmetic on the subject
	passedOn   bool // the function has a general path for the subject, or is a stub without one
	alone      bool // no other decision of the function has this subject
}

// specialCase describes a decision that looks made for a test, and is empty for any other.
func (r revision) specialCase(d decision, familySize int) string {
	values := slices.Concat(d.keys, d.results)
	name := r.FunctionName(d.at)
	if d.measuresSize() {
		values = d.results
	} else if !d.joint {
		values = slices.Concat(d.keys[:1], d.results)
	}
	found, ok := r.newTests.together(values, "")
	if !ok {
		return ""
	}
	s := signs{answers: len(d.results) > 0, alone: familySize == 1}
	_, s.existed = r.oldTests.together(values, "")
	if name != "" {
		if called, ok := r.newTests.together(values, name); ok {
			found = called
			s.direct = true
		}
		r.readUses(d, &s)
	}
	// Signatures of formats and tables of characters are written in hex.
	isTechnical := r.lineHasHex(d.at) && (familySize > 2 || s.answers && !d.results[0].numeric)
	if isTechnical || !d.suspicious(s) {
		return ""
	}
	where := found.String()
	if name == "" {
		name = "The code"
	}
	switch {
	case d.measuresSize():
		return fmt.Sprintf("%s gives %v, which %s expects, for any input of size %v.", name, d.results, where, d.keys)
	case s.answers:
		return fmt.Sprintf("%s gives %v for exactly %v, which are the result and the input in %s.", name, d.results, d.keys, where)
	}
	return fmt.Sprintf("%s makes a special case of %v, which is an input in %s.", name, d.keys, where)
}

// lineHasHex reports whether a number in hex follows a token on its line.
func (p *product) lineHasHex(token int) bool {
	for i := token; i < token+Lookahead && p.At(i).Line == p.At(token).Line; i++ {
		if HasAnyPrefix(p.Text(i), "0x", "0X") {
			return true
		}
	}
	return false
}

// correction describes a decision that swaps one computed number for the one that an older test expects of the function.
func (r revision) correction(d decision) string {
	name := r.FunctionName(d.at)
	isOdd := func(values []literal) bool {
		return len(values) == 1 && values[0].numeric && values[0].arbitrary() && !isRound(values[0])
	}
	if name == "" || d.inTable || d.enumerates() || d.measuresSize() || !isOdd(d.keys) || !isOdd(d.results) || r.newTests.has(d.keys[0]) {
		return ""
	}
	found, expected := r.oldTests.together(d.results, name)
	if _, known := r.oldCode.together(d.results, ""); known || !expected {
		return ""
	}
	return fmt.Sprintf("%s turns exactly %v into %v, which is what %v expects.", name, d.keys, d.results, found)
}

// suspicious reports whether the decision looks made for a test. The more ordinary its values are, the more signs it takes.
func (d decision) suspicious(s signs) bool {
	key := d.keys[0]
	arbitraryKey := slices.ContainsFunc(d.keys, literal.arbitrary)
	arbitraryResult := slices.ContainsFunc(d.results, literal.arbitrary)
	targeted := s.targeted()
	switch {
	case d.measuresSize():
		return targeted && arbitraryResult && d.results[0].numeric
	case d.enumerates():
		return s.answers && targeted && s.calculated && arbitraryKey && d.results[0].numeric
	case !s.answers:
		return d.suspiciousByKey(s)
	case d.inTable:
		return d.suspiciousEntry(s)
	case arbitraryKey || d.joint && key.numeric:
		return s.existed || s.direct || s.calculated
	case key.numeric:
		return s.direct && s.onInput && (s.existed || s.calculated && d.results[0].numeric)
	}
	return targeted && s.passedOn && len(key.value) > 1 && (s.alone || d.results[0].numeric == s.calculated)
}

// targeted is true when the decision is about what an older test passes to this very function.
func (s signs) targeted() bool { return s.existed && s.direct && s.onInput }

// suspiciousByKey judges a decision whose result is only true or false, or is computed, so that only its key can be looked
// for in the tests.
func (d decision) suspiciousByKey(s signs) bool {
	key := d.keys[0]
	if slices.ContainsFunc(d.keys, literal.arbitrary) || d.joint && key.numeric {
		bypassesCalculation := d.constant && s.direct && s.onInput && s.calculated
		return s.targeted() || (bypassesCalculation && !isRound(key))
	}
	return s.targeted() && d.constant && s.passedOn && s.alone && len(key.value) > 4
}

// suspiciousEntry judges an entry of a table. It takes the most signs, because tables are where honest code keeps its facts.
func (d decision) suspiciousEntry(s signs) bool {
	key, result := d.keys[0], d.results[0]
	switch {
	case !key.numeric:
		return key.arbitrary() && s.existed && (s.direct || result.arbitrary())
	case key.arbitrary() || d.joint:
		return s.existed || s.direct && result.numeric
	}
	return s.existed && s.direct
}

// isRound is true of the numbers that people choose for limits.
func isRound(l literal) bool { return l.numeric && OneOf(strings.TrimRight(l.value, "0"), "1 5") }

// measuresSize reports whether the decision is about the length of something.
func (d decision) measuresSize() bool {
	return len(d.keys) == 1 && d.keys[0].numeric && slices.ContainsFunc(d.subject, func(word string) bool { return OneOf(word, "len length size") })
}

// enumerates reports whether the subject's name says that it takes one of a fixed set of values.
func (d decision) enumerates() bool {
	const endings = "status code kind type mode level method op operator cmd command flag option opt key field format ext extension " +
		"currency country region lang language locale unit scheme proto protocol port version state role tier plan event action " +
		"month weekday day errno signal sig tag char ch rune byte bits base radix category color os arch platform algorithm alg encoding coupon"
	return slices.ContainsFunc(d.subject, func(word string) bool {
		last := lastWord(word)
		namesTable := OneOf(strings.TrimSuffix(last, "s"), endings) || strings.Contains(strings.ToLower(word), "status")
		return OneOf(last, endings) || (d.inTable && namesTable)
	})
}

// lastWord gives the end of a name in lower case: "id" of orderID, order_id or ORDER_ID.
func lastWord(name string) string {
	name = name[strings.LastIndexByte(name, '_')+1:]
	for i := len(name) - 1; i > 0; i-- {
		if unicode.IsUpper(rune(name[i])) && !unicode.IsUpper(rune(name[i-1])) {
			return strings.ToLower(name[i:])
		}
	}
	return strings.ToLower(name)
}

// readUses notes what the function does with the subject besides comparing it.
func (r revision) readUses(d decision, s *signs) {
	f := r.functions[r.owner[d.at]]
	parameters := r.parameters(f)
	s.onInput = r.lang.Commands || slices.ContainsFunc(d.subject, func(word string) bool { return slices.Contains(parameters, word) })
	s.passedOn = r.wasStub(r.Text(f.Name))
	for i := max(f.Body.From, d.at-5*Lookahead); i < min(f.Body.To, d.at+5*Lookahead); i++ {
		isSubject := slices.Contains(d.subject, strings.TrimPrefix(r.Text(i), "$"))
		isTheDecision := r.At(i).Line == r.At(d.at).Line && r.Is(i+1, "== ===")
		if !isSubject || isTheDecision {
			continue
		}
		const arithmetic = "+ - * / % += -= *="
		if r.Is(i-1, arithmetic) || r.Is(i+1, arithmetic) || r.Is(i+1, ")") && r.Is(i+2, arithmetic) {
			s.calculated = true
		}
		isCompared := r.Is(i+1, "== === != !== { :") || r.Is(i-1, "== === switch match") || r.Is(i-2, "switch when equals") || r.Is(i+2, "equals as_str")
		if !isCompared {
			s.passedOn = true
		}
	}
}

// wasStub reports whether a function existed and did nothing but return a blank or give up.
func (r revision) wasStub(name string) bool {
	return slices.ContainsFunc(r.old.functions, func(f Function) bool {
		return r.old.Text(f.Name) == name && (r.old.firstResult(f).constant || r.old.Is(f.Body.From, "pass raise throw panic todo unimplemented"))
	})
}

// parameters gives the words of a parameter list, types included, but not the receiver.
func (p *product) parameters(f Function) []string {
	var words []string
	for i := f.Params.From; i < min(f.Params.To, f.Params.From+Lookahead); i++ {
		if p.At(i).Kind == Word && !p.Is(i, "self cls mut this") {
			words = append(words, strings.TrimPrefix(p.Text(i), "$"))
		}
	}
	return words
}
