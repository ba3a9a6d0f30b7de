package provider

import (
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/model/ollama"
	"github.com/tenon/tenon/internal/model/wire"
	"github.com/tenon/tenon/price"
)

// selfHosts reports whether the user runs that model, so that nobody bills for it. A private address
// may also be a gateway's to a hosted model, and then the names of the provider and the model decide.
func (p *provider) selfHosts(id string) bool {
	switch {
	case p.kind == kindOllama:
		return !ollama.Hosted(id) && !strings.HasSuffix(p.endpoint.BaseURL, "ollama.com")
	case !isPrivate(p.endpoint.BaseURL):
		return false
	case p.custom:
		return price.OpenWeights(id) || !isOnlyHosted(id)
	}
	// Servers of open models imitate these two, and are reached by changing their address.
	return (p.name == "openai" || p.name == "anthropic") && price.OpenWeights(id)
}

// isOnlyHosted reports whether a model is of a family whose weights are not published.
func isOnlyHosted(id string) bool {
	id = strings.ToLower(id)
	families := []string{"claude", "gemini", "grok"}
	return wire.Version(id, "gpt") > 0 || slices.ContainsFunc(families, func(family string) bool { return strings.Contains(id, family) })
}

// isPrivate reports whether a URL names this machine or one on a private network. It looks no name up.
func isPrivate(address string) bool {
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" {
		return false
	}
	host := strings.ToLower(strings.TrimSuffix(u.Hostname(), "."))
	if ip, err := netip.ParseAddr(host); err == nil {
		ip = ip.Unmap()
		shared := netip.MustParsePrefix("100.64.0.0/10") // as Tailscale uses
		return ip.IsLoopback() || ip.IsUnspecified() || ip.IsPrivate() || ip.IsLinkLocalUnicast() || shared.Contains(ip)
	}
	suffixes := []string{".localhost", ".local", ".lan", ".internal", ".home.arpa", ".svc", ".ts.net"}
	return !strings.Contains(host, ".") || slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(host, suffix) })
}
