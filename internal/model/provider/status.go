package provider

import (
	"cmp"
	"strings"

	"github.com/tenon/tenon/internal/model/wire"
)

// Status is what is known of one provider without asking it.
type Status struct {
	Name       string `json:"name"`
	Configured bool   `json:"configured"`
	// Source is the variable or table that sets the provider up or, if none does, that would. It is never a value.
	Source  string `json:"source"`
	BaseURL string `json:"base_url,omitempty"`
	// Problem says what is wrong with a provider that the operator began to set up.
	Problem string `json:"problem,omitempty"`
}

// Status reports on every provider, in order of preference.
func (s *Set) Status() []Status {
	var all []Status
	for _, p := range s.providers {
		status := Status{Name: p.name, Configured: p.configured(), Source: cmp.Or(p.source, p.usualSetting()), BaseURL: p.endpoint.Address()}
		if p.source != "" {
			status.Problem = p.problem
		}
		if status.Configured && strings.HasPrefix(status.BaseURL, "https:") {
			if _, err := wire.Roots(s.getenv("SSL_CERT_FILE")); err != nil {
				status.Problem = err.Error()
			}
		}
		all = append(all, status)
	}
	return all
}
