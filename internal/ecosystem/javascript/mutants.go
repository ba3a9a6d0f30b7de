package javascript

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/mutant"
	"github.com/tenon/tenon/internal/ecosystem/source"
)

// Dialects says how JavaScript and TypeScript are broken. Probes and the switch find their support on the process object, where
// preload.cjs puts it, and do nothing in a process that lacks it. They use no syntax that an old compiler would refuse.
func (Ecosystem) Dialects() []*mutant.Dialect {
	return []*mutant.Dialect{{
		Language: scriptLanguage(), Comment: "//", Functions: scriptFunctions, Describe: describeScript, Empty: emptyScript, Spoil: spoilScript,
		Leave:  func(_ *mutant.Function, statement string) string { return "if (Number(1)) " + statement + "; " },
		Probes: &mutant.Probes{Mark: markScript},
		Switch: &mutant.Switch{Copy: copyScript, Support: mutant.Support{InFile: withoutTypeChecks}},
		Failure: mutant.FailureBy(
			`\A\W*(ReferenceError|SyntaxError)|Cannot find (module|package)|error TS\d+`,
			`\A[^\n]*(Assertion|expect\(|[eE]xpected|[sS]napshot)|ERR_ASSERTION|Difference|operator: `),
	}}
}

func isTypeScript(f *mutant.File) bool { return strings.Contains(path.Ext(f.Path), "ts") }

// ofAnyType writes a value so that it fits wherever it stands.
func ofAnyType(f *mutant.File, value, typeName string) string {
	if isTypeScript(f) {
		return "(" + value + " as " + typeName + ")"
	}
	return value
}

func describeScript(u *source.Unit, tokens source.Function, f *mutant.Function) {
	end := tokens.Body.From
	for u.Is(end-1, "{ =>") {
		end--
	}
	if open, ok := parametersBefore(u, end); ok {
		f.Results = mutant.TypeBetween(u, u.Skip(open)+1, end)
	}
}

var scriptBlanks = mutant.Blanks{
	{Looks: source.BodyMatches(`^:[^|]*\[\]$|^\[.*\]$|\.(map|filter|sort|split|flatMap)\([^.]*(\.[^(]*)?\)$`), Values: []string{"[]", "[true]"}},
	{Looks: source.BodyMatches(`^\{.*\}$`), Values: []string{"({})"}},
	{Looks: source.BodyMatches("^:string$|^[\"'`].*[\"'`]$|\\.(join|trim|toLowerCase|toUpperCase|toFixed)\\([^()]*\\)$"), Values: []string{`""`, `"x"`}},
	{Looks: source.BodyMatches(`^:number$|^(\d+|Math\.\w+\(.*\))$`), Values: []string{"0", "1"}},
}

// spoilScript writes the whole rule in place: each number, text and truth value is changed, also in arrays, plain objects and promises.
func spoilScript(_ *mutant.Function, way string) (before, after string) {
	if way == "reordered" {
		return "(function (v) { return Array.isArray(v) ? v.slice().reverse() : v })((", "))"
	}
	const change = `(function change(v, depth) { if (typeof v === "boolean") return !v; if (typeof v === "number" || typeof v === "string") return v + 1; ` +
		`if (v instanceof Promise) return v.then(function (value) { return change(value, depth) }); ` +
		`if (!v || depth > 4 || !Array.isArray(v) && v.constructor !== Object) return v; var copy = Array.isArray(v) ? [] : {}; ` +
		`Object.keys(v).forEach(function (key) { copy[key] = change(v[key], depth + 1) }); return copy })((`
	return change, "), 0)"
}

func emptyScript(f *mutant.Function) []string {
	values := []string{"undefined"}
	if f.ReturnsValue() {
		values = slices.Clone(scriptBlanks.For(f))
	}
	if values == nil {
		values = []string{"undefined", "true"}
	}
	for i, value := range values {
		values[i] = ofAnyType(f.File, value, "never")
	}
	if f.IsExpression {
		return values
	}
	return mutant.Returning(values...)
}

func markScript(f *mutant.File, s mutant.Statement, number int) []mutant.Edit {
	call := fmt.Sprintf("(%[1]s.process && %[1]s.process.tenonReach || Number)(%d, globalThis)", ofAnyType(f, "globalThis", "any"), number)
	if s.Form == mutant.Expression {
		return []mutant.Edit{mutant.Insert(s.Start, call+" < 0 ? "+ofAnyType(f, "0", "never")+" : ")}
	}
	return mutant.InBraces(s, "void "+call+";")
}

func copyScript(f *mutant.Function, body string, number int) string {
	condition := fmt.Sprintf("globalThis.process && globalThis.process.tenonMutant === %d", number)
	if f.IsExpression {
		return fmt.Sprintf("%s ? (%s) :\n", condition, body)
	}
	return fmt.Sprintf("if (%s) { %s\n;return }\n", condition, body)
}

// withoutTypeChecks lets a runner that checks types accept the copies.
func withoutTypeChecks(f *mutant.File) []mutant.Edit {
	start := len(f.Text) - len(strings.TrimPrefix(f.Text, source.ByteOrderMark))
	if strings.HasPrefix(f.Text[start:], "#!") {
		start = source.SizeThrough(f.Text, start, "\n")
	}
	return []mutant.Edit{mutant.Insert(start, "// @ts-nocheck\n")}
}

// scriptFunctions finds the functions that have a name, and those without one that lie in no other. Any other is a callback,
// and counts as part of the function around it.
func scriptFunctions(u *source.Unit) (found []source.Function) {
	outermostEnd := 0
	for at := range u.Tokens {
		f, ok := functionWithBodyAt(u, at)
		if ok && (isName(u, f.Name) || at >= outermostEnd && u.Is(f.Body.From-1, "{")) {
			found = append(found, f)
			outermostEnd = max(outermostEnd, f.Body.To)
		}
	}
	return found
}

// isName reports whether a token names a function: it is a word, a string, or the bracket that opens a computed name.
func isName(u *source.Unit, at int) bool {
	kind := u.At(at).Kind
	return kind == source.Word && !u.Is(at, "function") || kind == source.Quoted || u.Is(at, "[")
}

// functionWithBodyAt reads the function whose body follows an arrow, or opens with a brace.
func functionWithBodyAt(u *source.Unit, at int) (source.Function, bool) {
	isArrow := u.Is(at, "=>")
	if !isArrow && (!u.Is(at, "{") || u.Is(at-1, "=> : | & < , ( ? = extends")) {
		return source.Function{}, false
	}
	start, ok := parametersBefore(u, at)
	if isArrow && !ok {
		start = at - 1
	}
	if u.Is(start-1, ">") {
		for before := range u.Back(start - 1) {
			if u.Is(before, "<") && (u.At(before-1).Kind != source.Word || u.At(before-2).Kind == source.Word || u.Is(before-2, "{ } ; *")) {
				start = before
				break
			}
		}
	}
	if isArrow {
		return arrowFunction(u, start, at)
	}
	f := source.Function{Name: start - 1, Body: u.Inside(at)}
	if u.Is(f.Name, "*") {
		f.Name--
	}
	if u.Is(f.Name, "function") {
		f.Name = nameAssignedTo(u, f.Name, f.Name)
		return f, ok
	}
	if u.Is(f.Name, "]") {
		f.Name = u.Partner[f.Name]
	}
	isHeader := u.Is(f.Name, "if for while switch with await") || u.Is(f.Name, "catch") && u.Is(f.Name-1, "}")
	return f, ok && isName(u, f.Name) && !isHeader && !u.Is(f.Name-1, ". new extends case")
}

// parametersBefore finds the parameter list that a body or an arrow follows, perhaps with a result type between.
func parametersBefore(u *source.Unit, at int) (open int, ok bool) {
	for before := range u.Back(at) {
		switch {
		case u.Is(before, ")") && (before == at-1 || u.Is(before+1, ":")):
			return u.Partner[before], true
		case u.Is(before, "; = ? => class interface enum namespace else try do finally") || source.BracketStep(u.At(before)) > 0, u.StartsStatement(before + 1):
			return 0, false
		}
	}
	return 0, false
}

// arrowFunction tells a function from a type that looks like one: that follows a colon or the word "type".
func arrowFunction(u *source.Unit, start, arrow int) (source.Function, bool) {
	f := source.Function{Name: nameAssignedTo(u, start, arrow), Body: u.Inside(arrow + 1)}
	if u.Is(f.Name-1, "type") {
		return f, false
	}
	if u.Is(arrow+1, "{") {
		return f, !u.Is(arrow+3, ": ?")
	}
	f.Body = source.Span{From: arrow + 1, To: u.StatementEnd(arrow + 1)}
	if comma := u.Seek(arrow+1, ","); comma >= 0 && comma < f.Body.To {
		f.Body.To = comma
	}
	return f, u.Is(start-1, "=") && !u.Is(start-2, ">") || u.Reads(start-2, "= async")
}

// nameAssignedTo finds the name that a function which starts at a token is assigned to, or else gives the fallback.
func nameAssignedTo(u *source.Unit, start, fallback int) int {
	if u.Is(start-1, "async") {
		start--
	}
	switch {
	case u.Is(start-1, ":") && u.Is(start-3, "{ ,"):
		return start - 2
	case !u.Is(start-1, "=") || u.Is(u.Parent[max(start, 0)], "("):
		return fallback
	}
	name := start - 2
	for before := range u.Back(start - 1) {
		if u.Is(before, "const let var type") {
			return before + 1
		}
		if u.Is(before, "; = {") || u.StartsStatement(before) {
			break
		}
	}
	return name
}
