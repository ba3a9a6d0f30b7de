package source

// function is a named function or method.
type function struct {
	name   int  // the token that names it
	params span // between the parentheses
	body   span // between the braces, or the expression that stands for them
}

// functions gives the named functions in order, nested ones too.
func (u *unit) functions() []function {
	var found []function
	for i, t := range u.tokens {
		if t.kind != word && (u.lang != jvm || t.text[0] != '`') {
			continue
		}
		if f, ok := u.functionNamedAt(i); ok {
			found = append(found, f)
		}
	}
	return found
}

func (u *unit) functionNamedAt(name int) (function, bool) {
	declared := u.is(name-1, "func def fn fun function")
	open := name + 1
	switch {
	case declared && u.is(open, "[ <"):
		open = u.seek(open, "(")
	case declared && u.lang == shell && u.is(open, "{"):
		return function{name, span{}, u.inside(open)}, true
	case u.lang == script && u.is(open, "= :"):
		return u.assignedFunction(name)
	case u.lang == golang && !declared:
		if !u.is(name-1, ")") || !u.is(u.partner[name-1]-1, "func") || u.parent[name] >= 0 {
			return function{}, false
		}
	case !declared && (u.lang == python || u.lang == rust || u.is(name-1, ". new @")):
		return function{}, false
	}
	if !u.is(open, "(") || u.is(name, "if for while switch catch when with function func return synchronized try") {
		return function{}, false
	}
	body, ok := u.bodyAfter(u.skip(open), declared || u.lang == golang)
	return function{name, u.inside(open), body}, ok
}

// assignedFunction reads an arrow function or function expression that is given a name.
func (u *unit) assignedFunction(name int) (function, bool) {
	i := name + 2
	for u.is(i, "async function") {
		i++
	}
	params := span{i, i + 1}
	if u.is(i, "(") {
		params = u.inside(i)
	}
	next := u.skip(i)
	if u.is(next, ":") && u.is(i, "(") {
		next = u.seek(next, "=> { ;")
	}
	if u.is(next, "=>") {
		return function{name, params, u.blockOrExpression(next + 1)}, true
	}
	return function{name, params, u.inside(next)}, u.is(next, "{") && u.is(i-1, "function")
}

// bodyAfter finds the body that follows a parameter list. Without a keyword that declares a
// function, only a result type or a throws clause may come between.
func (u *unit) bodyAfter(i int, declared bool) (span, bool) {
	if !declared && !u.is(i, "{ : throws") {
		return span{}, false
	}
	if u.lang == python {
		colon := u.seek(i, ": ;")
		return u.blockOrExpression(colon + 1), u.is(colon, ":")
	}
	stops := "{ ; = fun"
	if !declared && u.is(i, ":") {
		stops += " ( , return"
	} else if u.lang == rust {
		stops = "{ ;"
	}
	start := u.seek(i, stops)
	for u.lang == golang && u.is(start-1, "interface struct") {
		start = u.seek(u.skip(start), stops)
	}
	if u.is(start, "=") && declared && u.lang == jvm {
		return span{start + 1, u.statementEnd(start + 1)}, true
	}
	return u.inside(start), u.is(start, "{")
}

func (u *unit) blockOrExpression(i int) span {
	if u.is(i, "{") {
		return u.inside(i)
	}
	return span{i, u.statementEnd(i)}
}

// end gives the index after the function's last token.
func (u *unit) end(f function) int {
	if u.is(f.body.from-1, "{") {
		return min(f.body.to+1, len(u.tokens))
	}
	return f.body.to
}

// owners gives for each token the index of the innermost function whose body holds it, or -1.
func (u *unit) owners(functions []function) []int {
	owners := make([]int, len(u.tokens))
	var open []int
	next := 0
	for i := range owners {
		for ; next < len(functions) && functions[next].body.from <= i; next++ {
			open = append(open, next)
		}
		for len(open) > 0 && functions[open[len(open)-1]].body.to <= i {
			open = open[:len(open)-1]
		}
		owners[i] = -1
		if len(open) > 0 {
			owners[i] = open[len(open)-1]
		}
	}
	return owners
}
