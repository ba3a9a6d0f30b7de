package source

import (
	"slices"
	"strings"
)

// Function is a named function or method.
type Function struct {
	Name   int  // the token that names it
	Params Span // between the parentheses
	Body   Span // between the braces, or the expression that stands for them
}

// Functions gives the named functions in order, nested ones too.
func (u *Unit) Functions() []Function {
	var found []Function
	for i, t := range u.Tokens {
		if t.Kind != Word && t.Text[0] != '`' {
			continue
		}
		if f, ok := u.FunctionNamedAt(i); ok {
			found = append(found, f)
		}
	}
	return found
}

// FunctionNamedAt reads the function that the token at name names, if it names one.
func (u *Unit) FunctionNamedAt(name int) (Function, bool) {
	if u.lang.FunctionAt == nil {
		return Function{}, false
	}
	return u.lang.FunctionAt(u, name)
}

// AfterTypeParameters gives the place where the parameters of the function at name should open.
func (u *Unit) AfterTypeParameters(name int) int {
	if u.Is(name+1, "[ <") {
		return u.Seek(name+1, "(")
	}
	return name + 1
}

// DeclaredFunction reads a function with braces, whose name follows a keyword.
func (u *Unit) DeclaredFunction(name int) (Function, bool) {
	open := u.AfterTypeParameters(name)
	start := u.Seek(u.Skip(open), "{ ; =")
	return Function{name, u.Inside(open), u.Inside(start)}, u.Is(open, "(") && u.Is(start, "{")
}

// BareFunction reads a function that no keyword declares. Only a result type or a throws clause
// may come between its parameters and its braces.
func (u *Unit) BareFunction(name int) (Function, bool) {
	open := name + 1
	if !u.Is(open, "(") || u.Is(name-1, ". new @") || u.Is(name, "if for while switch catch when with function return synchronized try") {
		return Function{}, false
	}
	after := u.Skip(open)
	if !u.Is(after, "{ : throws") {
		return Function{}, false
	}
	stops := "{ ; = fun"
	if u.Is(after, ":") {
		stops += " ( , return"
	}
	start := u.Seek(after, stops)
	return Function{name, u.Inside(open), u.Inside(start)}, u.Is(start, "{")
}

// Method is a function that lies in no other.
type Method struct {
	Function
	path []string // the classes around it, outermost first, and then its name
}

// QualifiedName joins the method's classes and its name.
func (m Method) QualifiedName(separator string) string { return strings.Join(m.path, separator) }

// Methods gives the functions that lie in no other, in order.
func (u *Unit) Methods() []Method {
	functions := u.Functions()
	owners := u.Owners(functions)
	classes := map[int]string{}
	for i := range u.Tokens {
		if u.Is(i, "class object") && !u.Is(i-1, ". ::") {
			classes[u.Seek(i, "{ ;")] = u.Text(i + 1)
		}
	}
	var methods []Method
	for _, f := range functions {
		if owners[f.Name] >= 0 {
			continue
		}
		names := []string{Unquote(u.Text(f.Name))}
		for open := u.Parent[f.Name]; open >= 0 && classes[open] != "" && len(names) <= MaxNesting; open = u.Parent[open] {
			names = append(names, classes[open])
		}
		slices.Reverse(names)
		methods = append(methods, Method{f, names})
	}
	return methods
}

// BlockOrExpression gives the inside of the block at i, or else the expression that starts there.
func (u *Unit) BlockOrExpression(i int) Span {
	if u.Is(i, "{") {
		return u.Inside(i)
	}
	return Span{i, u.StatementEnd(i)}
}

// End gives the index after the function's last token.
func (u *Unit) End(f Function) int {
	if u.Is(f.Body.From-1, "{") {
		return min(f.Body.To+1, len(u.Tokens))
	}
	return f.Body.To
}

// Owners gives for each token the index of the innermost function whose body holds it, or -1.
func (u *Unit) Owners(functions []Function) []int {
	owners := make([]int, len(u.Tokens))
	var open []int
	next := 0
	for i := range owners {
		for ; next < len(functions) && functions[next].Body.From <= i; next++ {
			open = append(open, next)
		}
		for len(open) > 0 && functions[open[len(open)-1]].Body.To <= i {
			open = open[:len(open)-1]
		}
		owners[i] = -1
		if len(open) > 0 {
			owners[i] = open[len(open)-1]
		}
	}
	return owners
}
