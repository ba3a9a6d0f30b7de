package shell

import "github.com/tenon/tenon/internal/ecosystem/mutant"

// Dialects says how shell scripts are broken. Their functions are only emptied and taken back.
func (Ecosystem) Dialects() []*mutant.Dialect {
	return []*mutant.Dialect{{
		Language: shellLanguage(), Comment: "#",
		Empty:   func(*mutant.Function) []string { return mutant.Returning("0") },
		Failure: mutant.FailureBy(`(?i)syntax error|: (command )?not found`, ""),
	}}
}
