package source

import (
	"slices"
	"strings"
)

// product is a file of product code, read for the places where one exact value decides a result.
type product struct {
	*unit
	functions []function
	owner     []int
	named     map[string]literal // constants that stand for their values
}

// decision is a branch or table entry that is taken for exact values.
type decision struct {
	at      int      // a token of its condition
	subject []string // the words of what is compared
	keys    literals // the values that select it
	joint   bool     // the keys are all needed at once, and are not alternatives
	inTable bool
	outcome
}

// outcome is what a branch gives.
type outcome struct {
	results  literals // the values that are not trivial, if it is constant
	constant bool
}

func readProduct(file string, content []byte) *product {
	u := parse(languageOf(file), content)
	functions := u.functions()
	return &product{unit: u, functions: functions, owner: u.owners(functions)}
}

func (p *product) valueAt(i int) (literal, bool) {
	if l, ok := p.named[strings.TrimPrefix(unquote(p.text(i)), "$")]; ok && (p.at(i).kind == word || p.lang == shell) {
		return l, true
	}
	if t := p.at(i); p.lang == shell && t.kind == word && t.text[0] != '$' && (p.is(i-1, "= == echo") || p.is(i+1, ")")) {
		return newLiteral(t.text), true
	}
	return p.literalAt(i)
}

func (p *product) decisions() []decision {
	var found []decision
	for i, t := range p.tokens {
		switch t.text {
		case "if", "elif":
			found = append(found, p.conditional(i)...)
		case "?":
			if colon := p.seek(i+1, ": ;"); p.is(colon, ":") {
				found = append(found, p.compare(span{p.expressionStart(i), i}, p.outcomeOf(span{i + 1, colon}))...)
			}
		case "return":
			if value := (span{i + 1, p.statementEnd(i + 1)}); p.seek(i, "? if ;") < 0 || p.seek(i, "? if ;") >= value.to {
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
	for steps := 0; i >= 0 && steps < lookahead && !p.is(i, "return = := => -> : ; , ( [ { } ? else case"); steps++ {
		if i = min(i, p.partner[i]); p.startsStatement(i) || p.lang == jvm && p.at(i-1).line < p.at(i).line && p.is(end, "->") {
			return i
		}
		i--
	}
	return i + 1
}

func (p *product) conditional(i int) []decision {
	if p.lang == python && i > 0 && !p.is(i-1, "; { }") {
		return p.compare(span{i + 1, p.seek(i+1, "else ;")}, p.outcomeOf(span{p.expressionStart(i), i}))
	}
	var condition span
	var then int
	switch p.lang {
	case script, jvm:
		condition, then = p.inside(i+1), p.skip(i+1)
	case python, shell:
		condition = span{i + 1, p.seek(i+1, ": then")}
		then = condition.to + 1
	default:
		condition = span{i + 1, p.seek(i+1, "{")}
		then = condition.to
	}
	return p.compare(condition, p.consequence(then))
}

// consequence reads the branch that starts at token i: the statement there, or the last in a block.
func (p *product) consequence(i int) outcome {
	for p.is(i, ";") {
		i++
	}
	if p.is(i, "{") && !p.is(i+2, ":") {
		block := p.inside(i)
		i = block.from
		for next, steps := i, 0; next < block.to && steps < maxNesting; steps++ {
			if !p.is(next, "; break") {
				i = next
			}
			next = max(p.statementEnd(next), next+1)
		}
	}
	s := span{i, p.statementEnd(i)}
	for j := range p.level(s) {
		if p.is(j, "else case default") || p.is(j, ",") && p.lang == rust || p.lang == jvm && p.at(j).line > p.at(max(i, j-1)).line {
			s.to = j
			break
		}
		if p.is(j, "= :=") {
			s.from = j + 1
		}
	}
	return p.outcomeOf(s)
}

// outcomeOf tells whether an expression is made of literals and of what only wraps them.
func (p *product) outcomeOf(s span) outcome {
	const wrappers = "return yield echo printf new true false True False nil None null undefined Ok Some vec " +
		"int int32 int64 uint uint64 float32 float64 string byte to_string to_owned into from of listOf asList resolve"
	out := outcome{constant: s.from >= 0 && s.from < s.to && s.to-s.from < lookahead}
	for i := s.from; i < s.to && out.constant; i++ {
		t := p.at(i)
		if l, ok := p.valueAt(i); ok {
			if isField := i+1 < s.to && p.is(i+1, ":"); !isField && !l.trivial() && !strings.HasPrefix(l.value, "%") {
				out.results = append(out.results, l)
			}
			continue
		}
		isType := t.kind == word && t.text[0] >= 'A' && t.text[0] <= 'Z' && p.is(i+1, "( { . ::") && !named(t.text, "*Err* *Exception*")
		out.constant = t.kind == punct || isType || p.is(i, wrappers) || p.is(i+1, ": =")
	}
	if !out.constant {
		return outcome{}
	}
	return out
}

// compare gives a decision for each alternative of a condition that tests for exact values.
func (p *product) compare(condition span, out outcome) []decision {
	if condition.to-condition.from > lookahead {
		return nil
	}
	var found []decision
	d, from := decision{at: condition.from, outcome: out}, condition.from
	var clauses []span
	for i := condition.from; i <= condition.to; i++ {
		last := i == condition.to || p.is(i, "|| or")
		if !last && !p.is(i, "&& and ;") {
			continue
		}
		clauses, from = append(clauses, span{from, i}), i+1
		if last {
			if p.readClauses(&d, clauses); len(d.keys) > 0 {
				found = append(found, d)
			}
			d, clauses = decision{at: condition.from, outcome: out}, nil
		}
	}
	return found
}

func (p *product) readClauses(d *decision, clauses []span) {
	var bounds literals
	for _, clause := range clauses {
		keys, words := p.operands(clause)
		switch {
		case len(keys) == 0 || p.mentions(clause, "% * + typeof") || p.lang != shell && p.mentions(clause, "/ & >>"):
		case p.mentions(clause, "in includes contains Contains"):
			if p.mentions(clause, "[ { ,") {
				d.keys, d.subject = append(d.keys, keys...), append(d.subject, words...)
			}
		case p.mentions(clause, "== === = eq equals Equal DeepEqual EqualFold matches") || d.constant && d.results == nil && p.mentions(clause, "!= !=="):
			d.keys, d.subject = append(d.keys, keys...), append(d.subject, words...)
			d.joint = len(d.keys) > 1 && !p.mentions(clause, "|")
		case len(keys) == 1 && keys[0].numeric && p.mentions(clause, "< > <= >="):
			if bounds = append(bounds, keys[0]); len(bounds) == 2 && p.mentions(clause, "< >") && bounds[1].size-bounds[0].size == 2 {
				// Strict bounds that are two apart admit one integer.
				d.keys, d.subject = append(d.keys, numberLiteral(bounds[0].size+1)), append(d.subject, words...)
			}
		}
	}
}

// operands gives the literals of a clause, apart from subscripts and arguments of the subject, and its words.
func (p *product) operands(clause span) (keys literals, words []string) {
	for i := clause.from; i < clause.to; i++ {
		l, ok := p.valueAt(i)
		looksUp := p.is(i-1, "[ (") && p.is(i+1, "] )") && p.at(i-2).kind == word && i-2 >= clause.from &&
			!p.is(i-2, "equals Some Ok Decimal BigDecimal in and or")
		switch t := p.at(i); {
		case ok && !looksUp:
			keys = append(keys, l)
		case t.kind == word || t.kind == quoted:
			words = append(words, strings.Trim(unquote(t.text), "${}"))
		}
	}
	return keys, words
}

func (p *product) caseClause(i int) []decision {
	end := p.seek(i+1, ": -> ;")
	if !p.is(end, ": ->") || p.lang == shell {
		return nil
	}
	pattern := span{i + 1, end}
	then := end + 1
	for steps := 0; p.is(then, "case") && steps < maxNesting; steps++ {
		then = p.seek(then, ":") + 1
	}
	return p.match(pattern, p.consequence(then))
}

// arm reads an arm of Rust's match or Kotlin's when, or the body of an arrow function.
func (p *product) arm(arrow int) []decision {
	start := p.expressionStart(arrow)
	switch {
	case p.lang == script && !p.is(arrow+1, "{") && p.seek(arrow, "?") < 0:
		return p.compare(span{arrow + 1, p.statementEnd(arrow + 1)}, outcome{constant: true})
	case p.lang == rust && p.is(arrow, "=>"), p.lang == jvm && !p.is(start-1, "case"):
		return p.match(span{start, arrow}, p.consequence(arrow+1))
	}
	return nil
}

// match reads a pattern, whose subject stands before the block that holds it.
func (p *product) match(pattern span, out outcome) []decision {
	if p.mentions(pattern, "== === < > <= >= != if") {
		return p.compare(pattern, out)
	}
	keys, _ := p.operands(pattern)
	if len(keys) == 0 || p.mentions(pattern, "in") || p.mentions(pattern, ".") && p.lang == rust {
		return nil
	}
	open := p.parent[pattern.from]
	if p.is(open-1, ":") {
		open--
	}
	_, subject := p.operands(span{p.expressionStart(open), open})
	subject = slices.DeleteFunc(subject, func(word string) bool { return oneOf(word, "switch match when") })
	return []decision{{at: pattern.from, subject: subject, keys: keys, joint: len(keys) > 1 && p.is(pattern.from, "( ["), outcome: out}}
}

// shellBranch reads `[ test ] && command`, or a pattern of a case command.
func (p *product) shellBranch(i int) []decision {
	switch {
	case p.lang != shell:
	case p.is(i, "&&") && p.is(i-1, "]") && !p.is(i+1, "["):
		then := span{i + 1, p.seek(i+1, "&& ;")}
		out := p.outcomeOf(then)
		if p.is(i+1, "{") {
			out = p.outcomeOf(span{i + 2, p.seek(i+2, ";")})
		}
		return p.compare(span{p.partner[i-1], i}, out)
	case p.is(i, ")") && p.partner[i] == i && p.is(i-2, "; in"):
		if key, ok := p.valueAt(i - 1); ok {
			return []decision{{at: i - 1, subject: []string{"1"}, keys: literals{key}, outcome: p.consequence(i + 1)}}
		}
	}
	return nil
}
