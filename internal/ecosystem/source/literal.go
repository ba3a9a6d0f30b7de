package source

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// literal is a number or string, spelled so that 38, 38.0, 0x26, 38L and "38" are equal.
type literal struct {
	value   string
	numeric bool
	size    float64 // a number's absolute value
}

// literalAt reads token i as a literal, with the sign that precedes it.
func (u *Unit) literalAt(i int) (literal, bool) {
	t := u.At(i)
	switch {
	case t.Kind == Number:
		operand := u.At(i - 2)
		isValue := operand.Kind != Punct && !OneOf(operand.Text, "return case echo else")
		subtracts := isValue || BracketStep(operand) < 0
		if u.Is(i-1, "-") && !subtracts {
			return newLiteral("-" + bareNumber(t.Text)), true
		}
		return newLiteral(bareNumber(t.Text)), true
	case t.Kind == Quoted && (u.lang.Interpolates == nil || !u.lang.Interpolates(t.Text)):
		return newLiteral(strings.TrimSuffix(Unquote(t.Text), `\n`)), true
	}
	return literal{}, false
}

// bareNumber drops digit separators and type suffixes, and gives integers in base ten.
func bareNumber(text string) string {
	text = strings.ReplaceAll(text, "_", "")
	if n, err := strconv.ParseInt(strings.TrimRight(text, "Lln"), 0, 64); err == nil {
		return strconv.FormatInt(n, 10)
	}
	if i := strings.IndexAny(text, "iufFdDLln"); i > 0 && !strings.ContainsAny(text, "xX") {
		return text[:i]
	}
	return text
}

func newLiteral(text string) literal {
	if digits := strings.TrimPrefix(text, "-"); digits != "" && IsDigit(digits[0]) && len(digits) < 30 {
		if n, err := strconv.ParseFloat(text, 64); err == nil {
			return literal{strconv.FormatFloat(n, 'f', -1, 64), true, math.Abs(n)}
		}
	}
	return literal{value: text}
}

// trivial reports whether the value is 0, 1, -1 or blank. All code has those for its edge cases.
func (l literal) trivial() bool {
	if l.numeric {
		return l.size == 0 || l.size == 1
	}
	return strings.TrimSpace(l.value) == ""
}

// arbitrary reports whether the value looks like somebody's sample. The others could be part of a design: small counts, the
// limits of machine types, names, keywords and symbols.
func (l literal) arbitrary() bool {
	if l.numeric {
		isFraction := l.size != math.Trunc(l.size)
		isUsual := l.size <= 12 || OneOf(l.value, "16 32 64 127 128 255 256 65535")
		return isFraction || !isUsual
	}
	words := wordsOf(l.value)
	if len(words) < 2 {
		return len(words) == 1 && len(l.value) > 2 && IsDigit(words[0][0])
	}
	return strings.ContainsAny(l.value, " ,@=?!") || IsDigit(words[0][0])
}

func (l literal) String() string {
	if l.numeric {
		return l.value
	}
	if runes := []rune(l.value); len(runes) > 40 {
		return strconv.Quote(string(runes[:40]) + "…")
	}
	return strconv.Quote(l.value)
}

type literals []literal

// telling gives the values that are not trivial.
func (ls literals) telling() literals { return slices.DeleteFunc(slices.Clone(ls), literal.trivial) }

func (ls literals) String() string {
	var texts []string
	for _, l := range ls[:min(len(ls), 6)] {
		texts = append(texts, l.String())
	}
	return strings.Join(texts, ", ")
}

// constants gives the names that are assigned once, and then a literal, and the other names that are assigned.
func (u *Unit) constants() (values map[string]literal, variables []string) {
	values = map[string]literal{}
	assigned := map[string]int{}
	for i := range u.Tokens {
		isArgument := u.Parent[i] >= 0 && u.Is(u.Parent[i], "(") && !u.Is(u.Parent[i]-1, "const var")
		if isArgument || !u.Is(i, "= := += -= *= ++") {
			continue
		}
		name := u.assignedName(i)
		value := i + 1
		if u.Is(value, "-") {
			value++
		}
		assigned[name]++
		if l, ok := u.literalAt(value); ok && u.StatementEnd(i+1) == value+1 {
			values[name] = l
		}
	}
	for name, times := range assigned {
		if _, ok := values[name]; !ok || times > 1 {
			delete(values, name)
			variables = append(variables, name)
		}
	}
	return values, variables
}

// assignedName steps back from an equals sign, over a type if there is one.
func (u *Unit) assignedName(equals int) string {
	switch {
	case u.Is(equals-2, ":"):
		return u.Text(equals - 3)
	case u.Is(equals-2, "|") && u.Is(equals-4, ":"):
		return u.Text(equals - 5)
	case u.lang.TypeAfterName && u.Is(equals-3, "const var") && !u.Is(equals-2, "("):
		return u.Text(equals - 2)
	case u.Reads(equals-3, ": & str"):
		return u.Text(equals - 4)
	}
	return u.Text(equals - 1)
}

func numberLiteral(n float64) literal { return newLiteral(strconv.FormatFloat(n, 'f', -1, 64)) }
