package javascript

import (
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/proof/source"
)

func scriptTests(u *source.Unit, s source.Span, suites []string) []source.TestDef {
	const suiteWords, testWords = "describe suite context xdescribe fdescribe", "it test specify xit fit xtest"
	var defs []source.TestDef
	for i := s.From; i < s.To && len(suites) < source.MaxNesting; i++ {
		if !u.Is(i, suiteWords) && !u.Is(i, testWords) || u.Is(i-1, ".") && !u.Is(i-2, "t test Deno") {
			continue
		}
		open := callAfterModifiers(u, i+1)
		if !u.Is(open, "(") || u.At(open+1).Kind != source.Quoted && !u.Is(i, suiteWords) {
			continue
		}
		names, args := append(slices.Clone(suites), source.Unquote(u.Text(open+1))), u.Inside(open)
		if u.Is(i, testWords) && !u.Is(i+2, "describe") {
			defs = append(defs, u.TestDef(strings.Join(names, " > "), source.Span{From: i + 1, To: args.To + 1}, open+1))
		}
		defs = append(defs, scriptTests(u, args, names)...)
		i = args.To
	}
	return defs
}

// callAfterModifiers steps over the likes of .skip and .each(table).
func callAfterModifiers(u *source.Unit, i int) int {
	for steps := 0; u.Is(i, ".") && steps < source.MaxNesting; steps++ {
		if i += 2; u.Is(i-1, "each for skipIf runIf") {
			i = u.Skip(i)
		}
	}
	return i
}
