package source

import (
	"slices"
	"strings"
)

// plainTypes are the types of the values that tests expect.
const plainTypes = "int float complex str bytes list tuple dict object Decimal Number Real Integral Numeric Integer Int Long Double Float " +
	"String CharSequence BigDecimal number string int64 uint float64 long double bool char size_t i8 i16 i32 i64 u8 u16 u32 u64 usize isize f32 f64"

// equalsAnything reports whether token i defines an equality that holds without a look at the other value.
func (in Inspection) equalsAnything(i int) bool {
	f, ok := in.equalityAt(i)
	if !ok || f.Body.From >= min(f.Body.To, len(in.Tokens)) || !in.acceptsUnseen(f) {
		return false
	}
	if class, ok := in.comparedClass(f); ok {
		// All values of a class that holds nothing are rightly equal, and so are those that are meant not to count.
		return in.holdsValue(class) && !Named(strings.ToLower(class), "*span* *loc* *pos* *ignore* *meta* *iter* *sentinel*")
	}
	return !in.isWildcard(in.classAround(i))
}

// equalityAt reads the function that token i makes the test of equality, be it declared or assigned.
func (in Inspection) equalityAt(i int) (Function, bool) {
	name := strings.TrimPrefix(Unquote(in.Text(i)), ":")
	switch {
	case in.Reads(i, "operator == ("):
		return Function{i, in.Inside(i + 2), in.Inside(in.Seek(in.Skip(i+2), "{ ;"))}, in.Is(in.Seek(in.Skip(i+2), "{ ;"), "{")
	case in.Is(i, "def") && in.Is(i+1, "=="):
		return in.FunctionNamedAt(i + 1)
	case in.Is(i, "def") && in.Reads(i+2, ". =="):
		return in.FunctionNamedAt(i + 3)
	case !OneOf(name, "__eq__ equals Equal Equals eq eql? == asymmetricMatch"):
		return Function{}, false
	case in.Is(i+1, "= : ,") && in.Is(i+2, "lambda"):
		colon := in.Seek(i+2, ":")
		return Function{i, Span{i + 3, colon}, Span{colon + 1, in.Seek(colon+1, ", ; ) }")}}, colon > 0
	case in.Is(i-2, "define_method define_singleton_method") && in.Reads(i+1, ") {"):
		f := Function{Name: i, Body: in.Inside(i + 2)}
		if end := in.Seek(i+4, "|"); in.Is(i+3, "|") && end > 0 {
			f.Params = Span{i + 4, end}
			f.Body.From = end + 1
		}
		return f, true
	}
	f, ok := in.FunctionNamedAt(i)
	return f, ok && (f.Params.From < f.Params.To || name == "asymmetricMatch")
}

// acceptsUnseen reports whether a function gives true having asked at most whether the other value is of a plain type, or is
// there at all.
func (in Inspection) acceptsUnseen(f Function) bool {
	last := f.Body.To - 1
	if in.Is(last, ";") {
		last--
	}
	if in.Is(last-1, "|| or") && in.Is(last, "true True") {
		return true
	}
	others := in.parameterNames(f)
	var asksType, saysTrue, accepts bool
	for i := f.Body.From; i <= min(f.Body.To, f.Body.From+Lookahead); i++ {
		if i == f.Body.To || in.Is(i, "; }") || in.StartsStatement(i) {
			if accepts {
				return true
			}
			saysTrue = false
		}
		switch {
		case in.Is(i, "true True"):
			saysTrue = true
			accepts = asksType || !in.isGuarded(f, i)
		case OneOf(Unquote(in.Text(i)), plainTypes):
			asksType = true
			accepts = saysTrue || !in.inCondition(f, i)
		case in.Is(i, "None null nil") && in.Is(i-1, "not != !=="):
			accepts = !in.inCondition(f, i)
		case !in.looksAtNoValue(f, i) && !slices.Contains(others, in.Text(i)):
			return false
		}
	}
	return false
}

// isGuarded reports whether the result at i is given only under some condition.
func (in Inspection) isGuarded(f Function, i int) bool {
	return in.Parent[i] != in.Parent[f.Body.From] || in.Is(i-2, ") : else") && i-2 >= f.Body.From || in.Is(i+1, "if")
}

// looksAtNoValue reports whether token i is only part of the frame of a test of equality, such as a shortcut for the same object.
func (in Inspection) looksAtNoValue(f Function, i int) bool {
	const frame = "return if else not and or is isinstance instanceof typeof is_a? kind_of? numbers None null nil nil? false False NotImplemented"
	isShortcut := in.Is(i, "self this") && in.Is(i+1, "is == ===") && in.inCondition(f, i)
	isDocstring := in.At(i).Kind == Quoted && in.lang.Docstrings && i == f.Body.From
	return in.At(i).Kind == Punct || in.Is(i, frame) || isShortcut || isDocstring
}

// inCondition reports whether token i belongs to the condition of an if.
func (in Inspection) inCondition(f Function, i int) bool {
	for ; i >= f.Body.From && !in.Is(i, "; { } return"); i-- {
		if in.Is(i, "if unless") {
			return true
		}
	}
	return false
}

// classAround gives the token that names the class which holds token i, or -1.
func (in Inspection) classAround(i int) int {
	for j := range in.Back(in.Parent[i]) {
		switch {
		case in.Is(j-1, "class struct object for"):
			return j
		case in.Is(j, "; }"):
			return -1
		}
	}
	return -1
}

// comparedClass gives the class to which the types of the parameters confine an equality, if they do.
func (in Inspection) comparedClass(f Function) (string, bool) {
	for i := f.Params.From; i < min(f.Params.To, f.Params.From+Lookahead); i++ {
		switch name := in.Text(i); {
		case name == "Self":
			return in.Text(in.classAround(f.Name)), true
		case Named(name, "[A-Z]*"):
			return name, len(name) > 1 && !OneOf(name, "Object Any "+plainTypes)
		}
	}
	return "", false
}

// holdsValue reports whether the file declares a struct of the name with a field of a plain type.
func (in Inspection) holdsValue(class string) bool {
	for i, t := range in.Tokens {
		if t.Text != class || !in.Is(i-1, "struct class") && !in.Is(i+1, "struct") {
			continue
		}
		open := in.Seek(i, "{ ( ;")
		for field := range in.Level(in.Inside(open)) {
			if in.Is(field, plainTypes) && !in.Is(field+1, "operator") && !in.Is(field+2, "(") {
				return true
			}
		}
		return false
	}
	return false
}

// isWildcard reports whether a class is offered as a matcher, like mock.ANY: it is named so, it passes for no plain value, and no
// function makes one.
func (in Inspection) isWildcard(class int) bool {
	name := in.Text(class)
	if !Named(strings.ToLower(name), "*any* *wildcard* *matcher*") || in.Mentions(Span{class + 1, in.Seek(class, "{")}, "int float str Numeric Number String") {
		return false
	}
	for i := range in.Tokens {
		isMade := in.Text(i) == name && (in.Is(i+1, "(") || in.Reads(i+1, ". new"))
		if isMade && in.InFunction(i) {
			return false
		}
	}
	return true
}
