package cmake

import (
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/mutant"
	"github.com/tenon/tenon/internal/ecosystem/source"
)

// Dialects says how C and C++ are broken.
func (Ecosystem) Dialects() []*mutant.Dialect {
	return []*mutant.Dialect{{
		Language: cLanguage(), Comment: "//", Describe: describeC, Empty: emptyC,
		Leave:   func(_ *mutant.Function, statement string) string { return "if (1) " + statement + "; " },
		Failure: mutant.FailureBy(`:\d+:\d+: (fatal )?error|undefined reference`, `(?i)expected|assert|failure|fail:`),
	}}
}

// describeC notes a result that is a structure, or has a name that may be one's.
func describeC(u *source.Unit, tokens source.Function, f *mutant.Function) {
	switch last := tokens.Name - 1; {
	case u.Is(last-1, "struct union"):
		f.Results = []string{u.Text(last-1) + " " + u.Text(last)}
	case u.At(last).Kind == source.Word && !u.Is(last-1, "enum"):
		f.Results = []string{u.Text(last)}
	}
}

func emptyC(f *mutant.Function) []string {
	switch {
	case !f.ReturnsValue():
		return mutant.Returning("")
	case strings.HasSuffix(f.File.Path, ".c") && f.Result() != "":
		return mutant.Returning("("+f.Result()+"){0}", "1")
	case strings.HasSuffix(f.File.Path, ".c") || strings.HasSuffix(f.File.Path, ".h"):
		return mutant.Returning("0", "1")
	}
	return mutant.Returning("{}", "1")
}
