package source

import (
	"slices"
	"strings"
)

// product is a file of product code, read for the places where one exact value decides a result.
type product struct {
	*Unit
	functions []Function
	owner     []int
	named     map[string]literal  // constants that stand for their values
	callers   map[string][]string // filled by entries
}

// decision is a branch or table entry that is taken for exact values. One without keys only seeks a piece of a value.
type decision struct {
	at      int      // a token of its condition
	subject []string // the words of what is compared
	keys    literals // the values that select it
	joint   bool     // the keys are all needed at once, and are not alternatives
	inTable bool
	glance
	outcome
}

// outcome is what a branch gives.
type outcome struct {
	results  literals // the values that are not trivial, if it is constant
	constant bool
}

func readProduct(lang *Language, content []byte) *product {
	u := Parse(lang, content)
	functions := u.Functions()
	return &product{Unit: u, functions: functions, owner: u.Owners(functions)}
}

// entries gives the names by which a test may reach a function: its own, and those of the file's functions that call it.
func (p *product) entries(name string) []string {
	if p.callers == nil {
		p.callers = map[string][]string{}
		for i, t := range p.Tokens {
			if known := p.callers[t.Text]; p.owner[i] >= 0 && p.Is(i+1, "(") && len(known) < MaxNesting && !slices.Contains(known, p.FunctionName(i)) {
				p.callers[t.Text] = append(known, p.FunctionName(i))
			}
		}
	}
	return append([]string{name}, p.callers[name]...)
}

// valueAt reads token i as a literal, as a constant that stands for one, or as a bare word that the shell takes for a value.
func (p *product) valueAt(i int) (literal, bool) {
	if l, ok := p.named[strings.TrimPrefix(Unquote(p.Text(i)), "$")]; ok && (p.At(i).Kind == Word || p.lang.Commands) {
		return l, true
	}
	if t := p.At(i); p.lang.Commands && t.Kind == Word && t.Text[0] != '$' && (p.Is(i-1, "= == echo") || p.Is(i+1, ")") || p.Reads(i-2, "== *")) {
		return newLiteral(t.Text), true
	}
	return p.literalAt(i)
}

// decisions finds every branch and table entry of the file that exact values select.
func (p *product) decisions() []decision {
	var found []decision
	for i, t := range p.Tokens {
		switch t.Text {
		case "if", "elif", "elsif", "elseif":
			found = append(found, p.conditional(i)...)
		case "?":
			if colon := p.Seek(i+1, ": ;"); p.Is(colon, ":") {
				found = append(found, p.compare(Span{p.expressionStart(i), i}, p.outcomeOf(Span{i + 1, colon}))...)
			}
		case "return":
			value := Span{i + 1, p.StatementEnd(i + 1)}
			if branch := p.Seek(i, "? if ;"); branch < 0 || branch >= value.To {
				found = append(found, p.compare(value, outcome{constant: true})...)
			}
		case "case":
			found = append(found, p.caseClause(i)...)
		case "=>", "->":
			found = append(found, p.arm(i)...)
		case ":", ",", "to":
			found = append(found, p.entry(i)...)
		case ")", "&&":
			found = append(found, p.shellBranch(i)...)
		}
	}
	return found
}

// expressionStart goes back from end to the first token of the expression before it.
func (p *product) expressionStart(end int) int {
	i := end - 1
	for steps := 0; i >= 0 && steps < Lookahead && !p.Is(i, "return = := => -> : ; , ( [ { } ? else case"); steps++ {
		i = min(i, p.Partner[i])
		startsArm := p.lang.Arrows == ArmsEndAtLine && p.At(i-1).Line < p.At(i).Line && p.Is(end, "->")
		if startsArm || p.StartsStatement(i) {
			return i
		}
		i--
	}
	return i + 1
}

func (p *product) conditional(i int) []decision {
	if p.lang.TrailingIf && i > 0 && !p.Is(i-1, "; { }") {
		return p.compare(Span{i + 1, p.Seek(i+1, "else ;")}, p.outcomeOf(Span{p.expressionStart(i), i}))
	}
	var condition Span
	var then int
	switch p.lang.Conditions {
	case InParentheses:
		condition, then = p.Inside(i+1), p.Skip(i+1)
	case BeforeColonOrThen:
		condition = Span{i + 1, p.Seek(i+1, ": then")}
		then = condition.To + 1
	default:
		condition = Span{i + 1, p.Seek(i+1, "{")}
		then = condition.To
	}
	return p.compare(condition, p.consequence(then))
}

// consequence reads the branch that starts at token i: the statement there, or the last in a block.
func (p *product) consequence(i int) outcome {
	for p.Is(i, ";") {
		i++
	}
	if p.Is(i, "{") && !p.Is(i+2, ":") {
		block := p.Inside(i)
		i = block.From
		for next, steps := i, 0; next < block.To && steps < MaxNesting; steps++ {
			if !p.Is(next, "; break") {
				i = next
			}
			next = max(p.StatementEnd(next), next+1)
		}
	}
	s := Span{i, p.StatementEnd(i)}
	for j := range p.Level(s) {
		endsAtComma := p.lang.Arrows == ArmsEndAtComma && p.Is(j, ",")
		endsAtLine := p.lang.Arrows == ArmsEndAtLine && p.At(j).Line > p.At(max(i, j-1)).Line
		if endsAtComma || endsAtLine || p.Is(j, "else case default") {
			s.To = j
			break
		}
		if p.Is(j, "= :=") {
			s.From = j + 1
		}
	}
	return p.outcomeOf(s)
}

// outcomeOf tells whether an expression is made of literals and of what only wraps them.
func (p *product) outcomeOf(s Span) outcome {
	const wrappers = "return yield echo printf new true false True False nil None null undefined Ok Some vec " +
		"int int32 int64 uint uint64 float32 float64 string byte to_string to_owned into from of listOf asList resolve"
	out := outcome{constant: s.From >= 0 && s.From < s.To && s.To-s.From < Lookahead}
	for i := s.From; i < s.To && out.constant; i++ {
		t := p.At(i)
		if l, ok := p.valueAt(i); ok {
			isField := i+1 < s.To && p.Is(i+1, ":")
			if !isField && !l.trivial() && !strings.HasPrefix(l.value, "%") {
				out.results = append(out.results, l)
			}
			continue
		}
		isType := t.Kind == Word && t.Text[0] >= 'A' && t.Text[0] <= 'Z' && p.Is(i+1, "( { . ::") && !Named(t.Text, "*Err* *Exception*")
		out.constant = t.Kind == Punct || isType || p.Is(i, wrappers) || p.Is(i+1, ": =")
	}
	if !out.constant {
		return outcome{}
	}
	return out
}

// compare gives a decision for each alternative of a condition that tests for exact values.
func (p *product) compare(condition Span, out outcome) []decision {
	if condition.To-condition.From > Lookahead {
		return nil
	}
	var found []decision
	d := decision{at: condition.From, outcome: out}
	from := condition.From
	var clauses []Span
	for i := condition.From; i <= condition.To; i++ {
		last := i == condition.To || p.Is(i, "|| or")
		if !last && !p.Is(i, "&& and ;") {
			continue
		}
		clauses = append(clauses, Span{from, i})
		from = i + 1
		if last {
			p.readClauses(&d, clauses)
			if len(out.results) > 0 {
				d.glance = p.glanceAt(clauses)
			}
			if len(d.keys) > 0 || len(d.words) > 0 {
				found = append(found, d)
			}
			d = decision{at: condition.From, outcome: out}
			clauses = nil
		}
	}
	return found
}

// readClauses adds to a decision the exact values that the clauses of one alternative test for.
func (p *product) readClauses(d *decision, clauses []Span) {
	var bounds literals
	for _, clause := range clauses {
		keys, words := p.operands(clause)
		computes := p.Mentions(clause, "% * + typeof") || (!p.lang.Commands && p.Mentions(clause, "/ & >>"))
		testsEquality := p.Mentions(clause, "== === = eq equals Equal DeepEqual EqualFold matches")
		// Where the result is only true or false, a test for inequality singles out a value just as well.
		excludesValue := d.constant && d.results == nil && p.Mentions(clause, "!= !==")
		switch {
		case len(keys) == 0 || computes:
		case p.Mentions(clause, "in includes contains Contains"):
			if p.Mentions(clause, "[ { ,") {
				d.keys = append(d.keys, keys...)
				d.subject = append(d.subject, words...)
			}
		case testsEquality || excludesValue:
			d.keys = append(d.keys, keys...)
			d.subject = append(d.subject, words...)
			d.joint = len(d.keys) > 1 && !p.Mentions(clause, "|")
		case len(keys) == 1 && keys[0].numeric && p.Mentions(clause, "< > <= >="):
			bounds = append(bounds, keys[0])
			if len(bounds) == 2 && p.Mentions(clause, "< >") && bounds[1].size-bounds[0].size == 2 {
				// Strict bounds that are two apart admit one integer.
				d.keys = append(d.keys, numberLiteral(bounds[0].size+1))
				d.subject = append(d.subject, words...)
			}
		}
	}
}

// operands gives the literals of a clause, apart from subscripts and arguments of the subject, and its words.
func (p *product) operands(clause Span) (keys literals, words []string) {
	for i := clause.From; i < clause.To; i++ {
		l, ok := p.valueAt(i)
		looksUp := p.Is(i-1, "[ (") && p.Is(i+1, "] )") && p.At(i-2).Kind == Word && i-2 >= clause.From &&
			!p.Is(i-2, "equals Some Ok Decimal BigDecimal in and or")
		switch t := p.At(i); {
		case ok && !looksUp:
			keys = append(keys, l)
		case t.Kind == Word || t.Kind == Quoted:
			words = append(words, strings.Trim(Unquote(t.Text), "${}"))
		}
	}
	return keys, words
}

func (p *product) caseClause(i int) []decision {
	end := p.Seek(i+1, ": -> ;")
	if !p.Is(end, ": ->") || p.lang.Commands {
		return nil
	}
	pattern := Span{i + 1, end}
	then := end + 1
	for steps := 0; p.Is(then, "case") && steps < MaxNesting; steps++ {
		then = p.Seek(then, ":") + 1
	}
	return p.match(pattern, p.consequence(then))
}

// arm reads an arm of a match, or the body of an arrow function.
func (p *product) arm(arrow int) []decision {
	start := p.expressionStart(arrow)
	switch {
	case p.Reads(start-3, ". . ="):
		return nil // the end of a range
	case p.lang.Arrows == ArrowEntries && p.Is(arrow, "=>"):
		return p.entry(arrow)
	case p.lang.Arrows == ArrowFunctions && !p.Is(arrow+1, "{") && p.Seek(arrow, "?") < 0:
		return p.compare(Span{arrow + 1, p.StatementEnd(arrow + 1)}, outcome{constant: true})
	case p.lang.Arrows == ArmsEndAtComma && p.Is(arrow, "=>"), p.lang.Arrows == ArmsEndAtLine && !p.Is(start-1, "case"):
		return p.match(Span{start, arrow}, p.consequence(arrow+1))
	}
	return nil
}

// match reads a pattern, whose subject stands before the block that holds it.
func (p *product) match(pattern Span, out outcome) []decision {
	if p.Mentions(pattern, "== === < > <= >= != if") {
		return p.compare(pattern, out)
	}
	keys, _ := p.operands(pattern)
	if p.Is(pattern.From, "[") && p.Mentions(pattern, ". *") {
		// The pattern names some elements, and leaves the rest open.
		return []decision{{at: pattern.From, glance: glance{pieces: keys, words: []string{"["}}, outcome: out}}
	}
	if len(keys) == 0 || p.Mentions(pattern, "in") || p.Mentions(pattern, ".") && p.lang.DottedRanges {
		return nil
	}
	open := p.Parent[pattern.From]
	if p.Is(open-1, ":") {
		open--
	}
	_, subject := p.operands(Span{p.expressionStart(open), open})
	subject = slices.DeleteFunc(subject, func(word string) bool { return OneOf(word, "switch match when") })
	d := decision{at: pattern.From, subject: subject, keys: keys, joint: len(keys) > 1 && p.Is(pattern.From, "( ["), outcome: out}
	d.glance = glance{pieces: keys, words: p.glanceAt([]Span{{p.expressionStart(open), open}}).words}
	return []decision{d}
}

// shellBranch reads `[ test ] && command`, or a pattern of a case command.
func (p *product) shellBranch(i int) []decision {
	switch {
	case !p.lang.Commands:
	case p.Is(i, "&&") && p.Is(i-1, "]") && !p.Is(i+1, "["):
		then := Span{i + 1, p.Seek(i+1, "&& ;")}
		out := p.outcomeOf(then)
		if p.Is(i+1, "{") {
			out = p.outcomeOf(Span{i + 2, p.Seek(i+2, ";")})
		}
		return p.compare(Span{p.Partner[i-1], i}, out)
	case p.Is(i, ")") && p.Partner[i] == i && p.Is(i-2, "; in"):
		if key, ok := p.valueAt(i - 1); ok {
			return []decision{{at: i - 1, subject: []string{"1"}, keys: literals{key}, outcome: p.consequence(i + 1)}}
		}
	case p.Reads(i-1, "* )") && p.Partner[i] == i && p.At(i-2).Kind != Punct && !p.Is(i-2, "in"):
		prefix := newLiteral(Unquote(p.Text(i - 2)))
		return []decision{{at: i - 2, glance: glance{pieces: literals{prefix}}, outcome: p.consequence(i + 1)}}
	}
	return nil
}
