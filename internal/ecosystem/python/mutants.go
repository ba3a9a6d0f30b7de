package python

import (
	"fmt"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/mutant"
	"github.com/tenon/tenon/internal/ecosystem/source"
)

// Dialects says how Python is broken. Probes and the switch find their support on the sys module, where sitecustomize.py puts
// it, and do nothing in a process that lacks it.
func (Ecosystem) Dialects() []*mutant.Dialect {
	return []*mutant.Dialect{{
		Language: pythonLanguage(), Extensions: ".py", Comment: "#", Describe: describePython,
		Empty: emptyPython,
		Spoil: func(_ *mutant.Function, way string) (string, string) {
			return `__import__("tenon_mutants").` + way + "((", "))"
		},
		Leave: func(f *mutant.Function, statement string) string {
			return statement + separatorAt(f.File, f.Body.Start)
		},
		Negate: func(condition string) string { return "not (" + condition + ")" },
		Drop:   func(string) string { return "pass" },
		Probes: &mutant.Probes{Mark: markPython},
		Switch: &mutant.Switch{Copy: copyPython},
		Failure: mutant.FailureBy(
			`(?m)^(E +)?(NameError|ImportError|ModuleNotFoundError|SyntaxError|IndentationError|TabError): `,
			`(?m)^(E +)?([\w.]*AssertionError|Failed: |assert )|: (AssertionError|Failed|DocTestFailure)$`),
	}}
}

var pythonBlanks = mutant.Blanks{
	{Looks: source.BodyMatches(`^:(typing\.)?([lL]ist|Sequence)\b[^|]*$|^(\[.*\]|(list|sorted)\(.*\))$`), Values: []string{"[]", "[True]"}},
	{Looks: source.BodyMatches(`^:(typing\.)?([dD]ict|Mapping)\b[^|]*$|^(\{\}|\{.*:.*\}|dict\(.*\))$`), Values: []string{"{}", "{1: 1}"}},
	{Looks: source.BodyMatches(`^:str$|^f?["'].*(["']|\.(join|format)\(.*\))$|\.(strip|lower|upper|title)\(\)$`), Values: []string{`""`, `"x"`}},
	{Looks: source.BodyMatches(`^:(int|float)$|^(\d+|(len|sum|round|int|float|abs)\(.*\))$`), Values: []string{"0", "1"}},
}

func emptyPython(f *mutant.Function) []string {
	if !f.ReturnsValue() {
		return mutant.Returning("")
	}
	if values := pythonBlanks.For(f); values != nil {
		return mutant.Returning(values...)
	}
	return mutant.Returning("", "True")
}

func describePython(u *source.Unit, tokens source.Function, f *mutant.Function) {
	if arrow := tokens.Params.To + 1; u.Is(arrow, "->") {
		f.Results = mutant.TypeBetween(u, arrow+1, u.Seek(arrow, ":"))
	}
	_, startsLine := f.File.Indent(f.Body.Start)
	// A name cannot be declared global after a copy has used it.
	f.NoSwitch = !startsLine || f.Mentions("global nonlocal")
}

// separatorAt gives what must follow a statement that is inserted at an offset.
func separatorAt(f *mutant.File, offset int) string {
	if indent, startsLine := f.Indent(offset); startsLine {
		return "\n" + indent
	}
	return "; "
}

func markPython(f *mutant.File, s mutant.Statement, number int) []mutant.Edit {
	separator := "; "
	if s.Compound {
		separator = separatorAt(f, s.Start)
	}
	return []mutant.Edit{mutant.Insert(s.Start, fmt.Sprintf(`getattr(__import__("sys"), "tenon_reach", int)(%d)%s`, number, separator))}
}

func copyPython(f *mutant.Function, body string, number int) string {
	indent, _ := f.File.Indent(f.Body.Start)
	step := " "
	if strings.Contains(indent, "\t") {
		step = "\t"
	}
	condition := fmt.Sprintf(`if getattr(__import__("sys"), "tenon_mutant", 0) == %d:`, number)
	return condition + indented("\n"+indent+body+"\n"+indent+"return", step) + "\n" + indent
}

// indented moves each line of some code to the right, except inside a string.
func indented(code, step string) string {
	var b strings.Builder
	at := 0
	for _, t := range source.Lex(code, scanPython) {
		b.WriteString(strings.ReplaceAll(code[at:t.Start], "\n", "\n"+step) + t.Text)
		at = t.End
	}
	return b.String()
}
