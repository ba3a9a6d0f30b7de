package mutant

import (
	"github.com/tenon/tenon/internal/ecosystem/source"
)

const (
	// compoundWords start a statement that holds others, and clauseWords go on with one.
	compoundWords = "if unless for foreach while until do loop switch try begin with unsafe synchronized"
	clauseWords   = "else elif elsif elseif except catch finally rescue ensure"
	// infixWords join what stands before them to what follows, even across a line break.
	infixWords = "in of instanceof as satisfies new await typeof void delete extends keyof"
	// maxDepth bounds how deeply nested statements are read.
	maxDepth = 100
)

// outliner finds the functions and statements of a file from its tokens. Where it is in doubt it joins two statements into
// one, which costs precision and breaks nothing.
type outliner struct {
	*source.Unit
	file    *File
	grammar source.Grammar
	// bodies maps the first token of each function's body to the token after its last.
	bodies map[int]int
	depth  int
}

func outlineByTokens(f *File) {
	o := &outliner{Unit: f.unit, file: f, grammar: f.Dialect.Language.Grammar, bodies: map[int]int{}}
	functions := o.Functions()
	if f.Dialect.Functions != nil {
		functions = f.Dialect.Functions(f.unit)
	}
	for _, found := range functions {
		o.bodies[found.Body.From] = found.Body.To
	}
	for _, found := range functions {
		o.addFunction(found)
	}
}

func (o *outliner) addFunction(found source.Function) {
	hasBlock := o.Is(found.Body.From-1, "{") || o.grammar.Conditions == source.BeforeColonOrThen
	body := source.Span{From: o.afterPreamble(found.Body), To: found.Body.To}
	fn := &Function{Start: o.At(found.Name).Start, Body: o.bytesOf(body), IsExpression: !hasBlock}
	switch name := o.At(found.Name); {
	case name.Text == "[":
		fn.Name = o.file.Slice(o.bytesOf(source.Span{From: found.Name, To: o.Skip(found.Name)}))
	case name.Kind != source.Punct && name.Text != "function":
		fn.Name = source.Unquote(name.Text)
	}
	if fn.Body.End <= fn.Body.Start {
		return
	}
	fn.File = o.file
	if o.file.Dialect.Describe != nil {
		o.file.Dialect.Describe(o.Unit, found, fn)
	}
	o.file.Functions = append(o.file.Functions, fn)
	switch {
	case fn.IsExpression:
		o.add(body, Statement{Form: Expression})
	case !o.grammar.Commands:
		o.block(body)
	}
}

// afterPreamble skips what must open a body: a docstring or a directive, declarations of scope, a call of another constructor.
func (o *outliner) afterPreamble(body source.Span) int {
	at := body.From
	for at < body.To {
		end := o.simpleEnd(at, body.To)
		isDirective := o.At(at).Kind == source.Quoted && (o.grammar.Docstrings || source.HasAnyPrefix(source.Unquote(o.Text(at)), "use "))
		isLoneString := isDirective && (end == at+1 || o.Is(at+1, ";"))
		callsConstructor := o.Is(at, "super this") && o.Is(at+1, "(") && o.Skip(at+1)+1 >= end
		declaresScope := o.Is(at, "global nonlocal") && o.grammar.Docstrings
		if !isLoneString && !callsConstructor && !declaresScope && !o.Is(at, ";") {
			break
		}
		at = end
	}
	return at
}

// bytesOf gives the bytes that some tokens take up.
func (o *outliner) bytesOf(s source.Span) Span {
	if s.From >= min(s.To, len(o.Tokens)) {
		return Span{}
	}
	return Span{o.At(s.From).Start, o.At(min(s.To, len(o.Tokens)) - 1).End}
}

func (o *outliner) add(tokens source.Span, s Statement) {
	s.Span = o.bytesOf(tokens)
	if s.End > s.Start {
		o.file.Statements = append(o.file.Statements, s)
	}
}

func (o *outliner) block(s source.Span) {
	o.depth++
	if o.depth < maxDepth {
		for at := s.From; at < s.To; {
			at = max(o.statement(at, s.To, InBlock), at+1)
		}
	}
	o.depth--
}

// statement reads the statement at a token, and returns the token after it.
func (o *outliner) statement(at, limit int, form Form) int {
	first := o.At(at)
	opensExpression := first.Kind != source.Punct || o.Is(at, "( [ * & ! + - #")
	followsDecorator := o.grammar.Docstrings && o.Is(at, "def class async")
	if !opensExpression || followsDecorator || o.Is(at, clauseWords) {
		form = Continued
	}
	switch {
	case o.Is(at, ";"):
		return at + 1
	case o.Is(at, "{"):
		o.body(at, limit)
		return o.Skip(at)
	case o.isCompound(at, limit):
		return o.compound(at, limit, form)
	case o.Is(at, "case default") && o.grammar.Conditions != source.BeforeColonOrThen && !o.file.Dialect.BlocksAreValues:
		if colon := o.Seek(at, ": -> ;"); o.Is(colon, ":") {
			return colon + 1
		}
		form = Continued
	}
	end := o.simpleEnd(at, limit)
	o.add(source.Span{From: at, To: end}, Statement{Form: form})
	o.nested(source.Span{From: at, To: end})
	return end
}

func (o *outliner) isCompound(at, limit int) bool {
	if o.grammar.Conditions == source.BeforeColonOrThen {
		colon := o.Seek(at, ": ;")
		return o.Is(at, "if for while try with def elif else except finally") || o.Is(colon, ":") && colon+1 < limit && o.opensImpliedBlock(colon+1)
	}
	isMatch := o.file.Dialect.BlocksAreValues && o.Is(at, "match")
	return isMatch || (o.Is(at, compoundWords) || o.Is(at, clauseWords)) && !o.Is(at+1, ". =")
}

func (o *outliner) opensImpliedBlock(at int) bool {
	return o.Is(at, "{") && o.At(at).Start == o.At(at).End
}

// simpleEnd returns the token after a statement that holds no other.
func (o *outliner) simpleEnd(from, limit int) int {
	for at := from; at < limit; at = o.Skip(at) {
		if o.Is(at, ";") {
			return at + 1
		}
		continues := o.Is(at, infixWords) && !o.Is(at, "new await typeof void delete") || o.Is(at-1, infixWords) || source.HasAnyPrefix(o.Text(at), "`")
		if at > from && o.StartsStatement(at) && !continues {
			return at
		}
	}
	return limit
}

// compound reads a statement such as an if with all its clauses, and returns the token after it.
func (o *outliner) compound(from, limit int, form Form) int {
	if o.Is(from, "case") {
		form = Continued
	}
	index := len(o.file.Statements)
	o.file.Statements = append(o.file.Statements, Statement{Form: form, Compound: true})
	condition, end := o.clause(from, limit)
	for end < limit && (o.Is(end, clauseWords) || o.Is(from, "do") && o.Is(end, "while") && o.Is(end-1, "}") && o.Is(from+1, "{") && o.Skip(from+1) == end) {
		start := end
		var next Span
		next, end = o.clause(start, limit)
		o.add(source.Span{From: start, To: end}, Statement{Form: Continued, Compound: true, Condition: next})
	}
	o.file.Statements[index].Span = o.bytesOf(source.Span{From: from, To: end})
	o.file.Statements[index].Condition = condition
	return end
}

// clause reads a keyword, its header and its body. It returns the condition, if it is an if, and the token after the body.
func (o *outliner) clause(at, limit int) (condition Span, end int) {
	if o.Reads(at, "else if") || o.Reads(at, "for await") {
		at++
	}
	header := source.Span{From: at + 1, To: at + 1}
	body := at + 1
	switch o.grammar.Conditions {
	case source.InParentheses:
		if o.Is(body, "(") && !o.Is(at, "else do") {
			header = o.Inside(body)
			body = o.Skip(body)
		}
	case source.BeforeBrace:
		body = o.Seek(body, "{ ;")
		for body >= 0 && o.Is(o.Skip(body), "= in") { // those braces were a pattern's
			body = o.Seek(o.Skip(body), "{ ;")
		}
		header.To = body
	case source.BeforeColonOrThen:
		header.To = o.Seek(body, ": ;")
		body = header.To + 1
	}
	if body <= at || body >= limit {
		return Span{}, limit
	}
	if o.Is(at, "if unless elif elsif elseif") && !o.Mentions(header, "let") {
		condition = o.bytesOf(header)
	}
	if o.Is(at, "match") && o.file.Dialect.BlocksAreValues {
		o.arms(o.Inside(body))
		return condition, o.Skip(body)
	}
	return condition, o.body(body, limit)
}

// body reads the block or the lone statement at a token, unless it is a function's, and returns the token after it.
func (o *outliner) body(at, limit int) int {
	if end, isFunction := o.bodies[at]; isFunction && !o.Is(at-1, "{") {
		return end
	}
	if !o.Is(at, "{") {
		o.depth++
		defer func() { o.depth-- }()
		if o.depth >= maxDepth {
			return limit
		}
		return o.statement(at, limit, Lone)
	}
	if _, isFunction := o.bodies[at+1]; !isFunction {
		o.block(o.Inside(at))
	}
	return o.Skip(at)
}

// arms reads the arms of a match. One without braces runs to the last comma before the next arrow.
func (o *outliner) arms(s source.Span) {
	var arrows []int
	for at := range o.Level(s) {
		if o.Is(at, "=>") {
			arrows = append(arrows, at)
		}
	}
	for i, arrow := range arrows {
		arm := source.Span{From: arrow + 1, To: s.To}
		if i+1 < len(arrows) {
			arm.To = arrows[i+1]
		}
		if o.Is(arm.From, "{") {
			o.block(o.Inside(arm.From))
			continue
		}
		end := -1
		for at := range o.Level(arm) {
			if o.Is(at, ",") {
				end = at
			}
		}
		if i+1 == len(arrows) && end != s.To-1 {
			end = s.To
		}
		if end > arm.From {
			o.add(source.Span{From: arm.From, To: end}, Statement{Form: Expression})
			o.nested(source.Span{From: arm.From, To: end})
		}
	}
}

// nested reads the blocks inside an expression, such as those of closures.
func (o *outliner) nested(s source.Span) {
	for at := s.From; at < s.To; {
		_, opensFunction := o.bodies[at+1]
		switch {
		case o.Is(at, "{") && opensFunction:
			at = o.Skip(at)
		case o.file.Dialect.BlocksAreValues && o.Is(at, "!") && o.At(at-1).Kind == source.Word && o.At(at-1).End == o.At(at).Start:
			at = o.Skip(at + 1) // a macro's arguments need not be code
		case o.file.Dialect.BlocksAreValues && o.Is(at, "if match") && o.depth < maxDepth:
			at = max(o.compound(at, s.To, Continued), at+1)
		case o.Is(at, "{") && o.opensClosure(at):
			o.block(o.Inside(at))
			at = o.Skip(at)
		default:
			at++
		}
	}
}

func (o *outliner) opensClosure(brace int) bool {
	if o.file.Dialect.BlocksAreValues {
		return o.Is(brace-1, "| || else loop move async unsafe")
	}
	afterParameters := o.Is(brace-1, ")") && (o.Is(o.Partner[brace-1]-1, "function use") || o.Is(o.Partner[brace-1]-2, "function"))
	isArrow := o.Is(brace-1, "=> ->") && !o.Is(brace+2, ": ?")
	return afterParameters || isArrow || o.file.Slice(o.bytesOf(source.Span{From: brace, To: brace + 1})) == "do"
}
