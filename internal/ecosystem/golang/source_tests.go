package golang

import (
	"strings"
	"unicode"

	"github.com/tenon/tenon/internal/ecosystem/source"
)

func goTests(u *source.Unit) []source.TestDef {
	var defs []source.TestDef
	for _, f := range u.Functions() {
		name := u.Text(f.Name)
		if u.Parent[f.Name] < 0 && isGoTestName(name) && !u.Mentions(f.Params, "M") {
			defs = append(defs, goTestDef(u, name, source.Span{From: f.Name, To: u.End(f)}, f.Name))
			defs = append(defs, goSubtests(u, f.Body, name, 0)...)
		}
	}
	return defs
}

func isGoTestName(name string) bool {
	for _, prefix := range [...]string{"Test", "Example", "Fuzz", "Benchmark"} {
		if rest, ok := strings.CutPrefix(name, prefix); ok {
			return rest == "" || !unicode.IsLower([]rune(rest)[0])
		}
	}
	return false
}

func goSubtests(u *source.Unit, s source.Span, parent string, depth int) []source.TestDef {
	var defs []source.TestDef
	for i := s.From; i < s.To && depth < source.MaxNesting; i++ {
		if u.Reads(i, ". Run (") && u.At(i+3).Kind == source.Quoted && u.Is(i+4, ",") {
			name := parent + "/" + strings.ReplaceAll(source.Unquote(u.Text(i+3)), " ", "_")
			args := u.Inside(i + 2)
			defs = append(defs, goTestDef(u, name, args, i+3))
			defs = append(defs, goSubtests(u, args, name, depth+1)...)
			i = args.To
		}
	}
	return defs
}

// goTestDef counts directives as part of a test, since an example's expected output is one.
func goTestDef(u *source.Unit, title string, s source.Span, name int) source.TestDef {
	def := u.TestDef(title, s, name)
	def.Body += u.Directives(u.At(s.From).Start, u.At(s.To-1).End)
	return def
}

// findGoTest takes brackets for part of a subtest's name, and only slashes for levels.
func findGoTest(defs []source.TestDef, reported string) (source.TestDef, bool) {
	return source.FindByName(defs, reported, func(name string) string { return name[:max(strings.LastIndex(name, "/"), 0)] })
}
