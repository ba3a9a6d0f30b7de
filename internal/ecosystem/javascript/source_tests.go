package javascript

import (
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/source"
)

const (
	scriptSuiteWords = "describe suite context xdescribe xcontext fdescribe"
	scriptTestWords  = "it test tape specify serial xit xtest xspecify fit"
	// Any other word after a dot makes a hook, a macro, or a call on a variable that is named test.
	scriptModifiers     = "only skip todo concurrent sequential serial parallel shuffle failing fails fail fixme slow ignore describe cb " + scriptModifierCalls
	scriptModifierCalls = "each for skipIf runIf todoIf if"

	scriptDisabling = `^(\. \w+ )*\. (skip|fails|failing|todo) |^\( , (async )?function \( \w* ?\) \{ (return )?this \. skip \( \)`
)

// scriptTests gives the tests in s. One that is skipped by its keyword or by a suite reads as if it were marked .skip.
func scriptTests(u *source.Unit, s source.Span, suites []string, skipped bool) []source.TestDef {
	var defs []source.TestDef
	for i := s.From; i < s.To && len(suites) < source.MaxNesting; i++ {
		isKeyword := u.Is(i, scriptSuiteWords) || u.Is(i, scriptTestWords)
		isOtherMethod := u.Is(i-1, ".") && !u.Is(i-2, "t st test tape tap Deno")
		if !isKeyword || isOtherMethod {
			continue
		}
		open := callAfterModifiers(u, i+1)
		modifiers := source.Span{From: i + 1, To: open}
		isSuite := u.Is(i, scriptSuiteWords) || u.Is(i+2, "describe")
		if !u.Is(open, "(") || u.At(open+1).Kind != source.Quoted && !isSuite {
			continue
		}
		names := append(slices.Clone(suites), scriptTitle(u, open+1))
		args := u.Inside(open)
		skips := skipped || u.Text(i)[0] == 'x' || isSuite && u.Mentions(modifiers, "skip")
		if !isSuite {
			def := u.TestDef(strings.Join(names, " > "), source.Span{From: i + 1, To: args.To + 1}, open+1)
			if skips {
				def.Body = ". skip " + def.Body
			}
			defs = append(defs, def)
		}
		defs = append(defs, scriptTests(u, args, names, skips)...)
		i = args.To
	}
	return defs
}

// scriptTitle reads the title at i. What is joined to it and is no string becomes a placeholder.
func scriptTitle(u *source.Unit, i int) string {
	title := source.Title(u.Text(i))
	for ; u.Is(i+1, "+"); i += 2 {
		if u.At(i+2).Kind != source.Quoted {
			return title + "${}"
		}
		title += source.Title(u.Text(i + 2))
	}
	return title
}

// callAfterModifiers steps over the likes of .skip and .each(table).
func callAfterModifiers(u *source.Unit, i int) int {
	for steps := 0; u.Is(i, ".") && u.Is(i+1, scriptModifiers) && steps < source.MaxNesting; steps++ {
		i += 2
		if u.Is(i-1, scriptModifierCalls) {
			i = u.Skip(i)
		}
	}
	return i
}
