package provider

import (
	"net/url"
	"strings"

	"github.com/tenon/tenon/internal/model/hosting"
	"github.com/tenon/tenon/internal/model/ollama"
)

// selfHosts reports whether the user runs that model, so that nobody bills for it. A private address may also be
// a gateway's to a hosted model. Then the model's name decides, and for a name that says nothing, whether the server has a login.
func (p *provider) selfHosts(id string) bool {
	address, err := url.Parse(p.endpoint.BaseURL)
	switch {
	case p.kind == kindOllama:
		return !ollama.Hosted(id) && !strings.HasSuffix(p.endpoint.BaseURL, "ollama.com")
	case err != nil || !hosting.IsPrivate(address.Hostname()):
		return false
	case p.custom:
		return hosting.HasOpenWeights(id) || !hosting.HasClosedWeights(id) && address.User == nil && !p.sendsSecret()
	}
	// Servers of open models imitate these two, and are reached by changing their address.
	return (p.name == "openai" || p.name == "anthropic") && hosting.HasOpenWeights(id)
}

// sendsSecret reports whether requests carry a real key, or a header that may be one.
func (p *provider) sendsSecret() bool {
	for name, value := range p.table.Headers {
		if !publicHeader(name) && len(value) >= minSecret {
			return true
		}
	}
	return len(p.endpoint.Key) >= minSecret
}
