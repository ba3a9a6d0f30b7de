package dotenv

import "github.com/tenon/tenon/internal/sandbox/secret"

// Secrets returns the values to mask, longest first so that one that holds another is masked whole.
func Secrets(variables []Variable) []string {
	var entries []string
	for _, v := range variables {
		entries = append(entries, v.Name+"="+v.Value)
	}
	return secret.Values(entries)
}
