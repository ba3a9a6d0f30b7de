// Package hosting has the signs by which a model that the user runs is told from one that somebody bills for.
// It goes by names alone, and looks none up.
package hosting

import (
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// IsPrivate reports whether a host is this machine or one on a private network.
func IsPrivate(host string) bool {
	host = strings.ToLower(strings.TrimSuffix(host, "."))
	if ip, err := netip.ParseAddr(host); err == nil {
		ip = ip.Unmap()
		shared := netip.MustParsePrefix("100.64.0.0/10") // as Tailscale uses
		return ip.IsLoopback() || ip.IsUnspecified() || ip.IsPrivate() || ip.IsLinkLocalUnicast() || shared.Contains(ip)
	}
	suffixes := []string{".localhost", ".local", ".lan", ".internal", ".home.arpa", ".svc", ".ts.net"}
	isBare := host != "" && !strings.Contains(host, ".")
	return isBare || slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(host, suffix) })
}

// HasOpenWeights reports whether a model's name is that of a family which people serve on their own machines.
func HasOpenWeights(model string) bool { return openFamilies().MatchString(model) }

// HasClosedWeights reports whether a model's name is that of a family which only its maker's partners serve.
func HasClosedWeights(model string) bool { return closedFamilies().MatchString(model) }

var openFamilies = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)codestral|deepseek|devstral|gemma|glm|gpt-oss|granite|kimi|llama|minimax|mistral|nemotron|phi-?\d|qwen`)
})

var closedFamilies = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)claude|opus|sonnet|haiku|gemini|grok|codex|gpt-?\d|\bo\d\b`)
})
