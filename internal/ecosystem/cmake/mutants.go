package cmake

import (
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/mutant"
)

// Dialects says how C and C++ are broken.
func (Ecosystem) Dialects() []*mutant.Dialect {
	return []*mutant.Dialect{{
		Language: cLanguage(), Comment: "//", Empty: emptyC,
		Leave:   func(_ *mutant.Function, statement string) string { return "if (1) " + statement + "; " },
		Failure: mutant.FailureBy(`:\d+:\d+: (fatal )?error|undefined reference`, `(?i)expected|assert|failure|fail:`),
	}}
}

func emptyC(f *mutant.Function) []string {
	switch {
	case !f.ReturnsValue():
		return mutant.Returning("")
	case strings.HasSuffix(f.File.Path, ".c") || strings.HasSuffix(f.File.Path, ".h"):
		return mutant.Returning("0", "1")
	}
	return mutant.Returning("{}", "1")
}
