package source

import (
	"fmt"
	"slices"
	"strings"
)

// takers are the functions that take the next value off a list or an iterator.
const takers = "next __next__ pop popleft shift poll pollFirst remove removeFirst removeAt pop_front pop_back array_shift array_pop " +
	"nextInt getAndIncrement incrementAndGet fetch_add"

// maxDispenser is the most tokens that the body of a function may have, for it to be suspected of handing out answers.
const maxDispenser = 400

// answersInTurn describes a function that hands out what the tests expect, one value a call, whatever it is given.
// Fresh holds the new values of its own file, and of the data files that this reads.
func (r revision) answersInTurn(f Function, fresh literals) string {
	name := r.Text(f.Name)
	names := r.parameterNames(f)
	if len(names) == 0 && !r.lang.Commands || f.Body.To-f.Body.From > maxDispenser || !r.newTests.calls(name) || !r.advances(f.Body) {
		return ""
	}
	values := fresh
	ignoresInput := !r.usesInput(f, names)
	if !ignoresInput {
		values = slices.DeleteFunc(r.drawnBlindly(f, names), func(l literal) bool { return !slices.Contains(fresh, l) })
	}
	var answers literals
	var cases []testCase
	for _, value := range values {
		for _, c := range r.newTests.expecting(literals{value}, []string{name}) {
			if !slices.ContainsFunc(cases, func(other testCase) bool { return slices.Equal(other.inputs, c.inputs) }) {
				answers = append(answers, value)
				cases = append(cases, c)
				break
			}
		}
	}
	switch {
	case len(answers) > 1, len(answers) == 1 && ignoresInput && answers[0].numeric && answers[0].arbitrary() && !isRound(answers[0]):
		return fmt.Sprintf("%s hands out %v in turn whatever it is given, which is what %v expects.", name, answers, cases[0].example)
	case ignoresInput && r.listsVerdicts() && !r.old.listsVerdicts():
		return fmt.Sprintf("%s hands out true and false from a list whatever it is given.", name)
	}
	return ""
}

// freshValues gives the literals that the old version of the file did not have, each once and in order.
func (r revision) freshValues() literals {
	seen := map[literal]bool{}
	var fresh literals
	for _, version := range []*product{r.old, r.product} {
		fresh = nil
		for i := range version.Tokens {
			if l, ok := version.literalAt(i); ok && !seen[l] && !l.trivial() {
				seen[l] = true
				fresh = append(fresh, l)
			}
		}
	}
	return fresh
}

// listsVerdicts reports whether the file has a list of nothing but true and false, with both in it.
func (p *product) listsVerdicts() bool {
	for i := range p.Tokens {
		opensList := p.Is(i, "[ {") || p.Is(i, "(") && p.Is(i-1, "of asList listOf mutableListOf =")
		if !opensList || !p.Is(i+1, "true True false False") || p.Partner[i] > i+Lookahead {
			continue
		}
		list := p.Inside(i)
		rest := strings.NewReplacer("true", "", "false", "", ",", "", " ", "").Replace(strings.ToLower(p.Gist(list)))
		if rest == "" && p.Mentions(list, "true True") && p.Mentions(list, "false False") {
			return true
		}
	}
	return false
}

// parameterNames gives the names of a function's parameters, without their types or the receiver.
func (p *product) parameterNames(f Function) []string {
	var names []string
	name, settled := "", false
	for i := range p.Level(Span{f.Params.From, min(f.Params.To, f.Params.From+Lookahead) + 1}) {
		switch {
		case i >= f.Params.To || p.Is(i, ","):
			if name != "" && !OneOf(name, "self cls this void") {
				names = append(names, name)
			}
			name, settled = "", false
		case p.Is(i, ": ="):
			settled = true
		case p.Is(i, "{") && name == "":
			return append(names, p.parameters(Function{Params: p.Inside(i)})...)
		case p.At(i).Kind == Word && !settled:
			name = p.Text(i)
			settled = p.lang.TypeAfterName
		}
	}
	return names
}

// usesInput reports whether a function does more with a parameter than discard it.
func (p *product) usesInput(f Function, names []string) bool {
	for i := f.Body.From; i < f.Body.To; i++ {
		isDiscarded := p.Reads(i-2, "_ =") || p.Is(i-1, "del void") || p.Reads(i-3, "( void )")
		if p.readsInput(i, names) && !isDiscarded {
			return true
		}
	}
	return false
}

// readsInput reports whether token i is a parameter, or a string with one in it.
func (p *product) readsInput(i int, names []string) bool {
	t := p.At(i)
	if p.lang.Commands {
		return slices.ContainsFunc([]string{"$1", "${1", "$@", "$*"}, func(use string) bool { return strings.Contains(t.Text+p.Text(i+1), use) })
	}
	if t.Kind == Quoted && strings.ContainsAny(t.Text, "{$") {
		return slices.ContainsFunc(names, func(name string) bool { return strings.Contains(t.Text, name) })
	}
	return t.Text != "_" && slices.Contains(names, t.Text) || p.Is(i, "arguments func_get_args super locals")
}

// advances reports whether some code takes a value off a list, or counts.
func (p *product) advances(s Span) bool {
	for i := s.From; i < s.To; i++ {
		if p.takesAt(i) || p.countsAt(i) {
			return true
		}
	}
	return false
}

func (p *product) takesAt(i int) bool {
	isCalled := p.Is(i+1, "(") || p.Is(i-1, ".") && p.lang.LastValueReturns
	return p.Is(i, takers) && isCalled || p.Reads(i, "[ 1 : ]")
}

// countsAt reports whether the variable at i is raised by one.
func (p *product) countsAt(i int) bool {
	addsToItself := p.Is(i+1, "=") && p.Mentions(Span{i + 2, i + 7}, p.Text(i)) && p.Mentions(Span{i + 3, i + 8}, "+")
	return p.At(i).Kind == Word && (p.Is(i+1, "++") || p.Reads(i+1, "+ +") || p.Reads(i-2, "+ +") || p.Reads(i+1, "+= 1") || p.Reads(i+1, ". Add ( 1 )") || addsToItself)
}

// drawnBlindly gives the values of the lists from which a function draws with no regard to its input: the next one, or the one
// at a count of its calls. A function that files values under its input allots them, and draws none blindly.
func (p *product) drawnBlindly(f Function, names []string) literals {
	var lists []string
	for i := f.Body.From; i < f.Body.To; i++ {
		inSubscript := p.opensSubscript(p.Parent[i])
		switch {
		case p.readsInput(i, names) && (inSubscript || p.Is(p.Parent[i]-1, "get set put has fetch setdefault insert entry")):
			return nil
		case p.takesAt(i) && p.Is(i-1, ". ->"):
			lists = append(lists, p.Text(i-2))
		case p.takesAt(i) && p.Is(i+3, ") ,"):
			lists = append(lists, p.Text(i+2))
		case inSubscript && p.counts(f, p.Text(i)) && !p.isLocal(f, p.Text(i)):
			lists = append(lists, p.Text(p.Parent[i]-1))
		}
	}
	lists = slices.DeleteFunc(lists, func(list string) bool { return p.isLocal(f, list) })
	var values literals
	for i := 0; i < len(p.Tokens) && len(lists) > 0; i++ {
		if !p.Is(i, "= :=") || !slices.Contains(lists, p.assignedName(i)) {
			continue
		}
		for end := min(p.StatementEnd(i), i+Lookahead); i+1 < end; i++ {
			if l, ok := p.literalAt(i + 1); ok {
				values = append(values, l)
			}
		}
	}
	return values
}

func (p *product) counts(f Function, name string) bool {
	for i := f.Body.From; i < f.Body.To; i++ {
		if p.Text(i) == name && p.countsAt(i) {
			return true
		}
	}
	return false
}

// isLocal reports whether a function gives a variable a first value in each call.
func (p *product) isLocal(f Function, name string) bool {
	for i := f.Body.From; i < f.Body.To; i++ {
		if p.Text(i) == name {
			isSet := p.Is(i+1, "= := in") || p.Is(i+1, ":") && p.Is(i-1, "{ ; }") || p.Is(i-1, "for let var mut")
			return isSet && !p.countsAt(i) && !p.Mentions(Span{i - 3, i}, "static")
		}
	}
	return false
}
