package php

import (
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/mutant"
	"github.com/tenon/tenon/internal/ecosystem/source"
)

// Dialects says how PHP is broken.
func (Ecosystem) Dialects() []*mutant.Dialect {
	return []*mutant.Dialect{{
		Language: phpLanguage(), Comment: "//", Empty: emptyPHP,
		Describe: func(u *source.Unit, tokens source.Function, f *mutant.Function) {
			f.Results = mutant.TypeBetween(u, tokens.Params.To+2, tokens.Body.From-1)
		},
		Failure: mutant.FailureBy(`ParseError|Parse error|Fatal error|Call to undefined|Undefined constant|" not found`, `Failed asserting|Expectation failed`),
	}}
}

func emptyPHP(f *mutant.Function) []string {
	switch strings.TrimPrefix(f.Result(), "?") {
	case "bool":
		return mutant.Returning("false", "true")
	case "int", "float":
		return mutant.Returning("0", "1")
	case "string":
		return mutant.Returning("''", "'x'")
	case "array", "iterable":
		return mutant.Returning("[]", "[1]")
	}
	if f.ReturnsValue() {
		return mutant.Returning("null", "true")
	}
	return mutant.Returning("")
}
