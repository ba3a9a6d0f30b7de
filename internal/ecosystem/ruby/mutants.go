package ruby

import "github.com/tenon/tenon/internal/ecosystem/mutant"

// Dialects says how Ruby is broken.
func (Ecosystem) Dialects() []*mutant.Dialect {
	return []*mutant.Dialect{{
		Language: rubyLanguage(), Extensions: ".rb", Comment: "#",
		Empty: func(f *mutant.Function) []string {
			if f.IsExpression {
				return []string{"nil", "true"}
			}
			return mutant.Returning("nil", "true")
		},
		Drop:    func(string) string { return "nil" },
		Failure: mutant.FailureBy(`SyntaxError|LoadError|\bNameError`, `(?i)expected|assertion|nothing was raised`),
	}}
}
