package provider

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
)

// minSecret is the length below which a value is a placeholder, such as the
// "none" that a local server is given. Masking it would garble ordinary words.
const minSecret = 8

// awsSecrets are credentials of a model provider only when Bedrock is in use. Otherwise a project's own tests may need them.
var awsSecrets = []string{"AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_CONTAINER_AUTHORIZATION_TOKEN"}

// SecretNames returns the variables that hold credentials, set or not. Commands must not inherit them.
// AWS's are among them once Bedrock is configured, named in the settings or passed to any other method.
func (s *Set) SecretNames() []string {
	names := []string{"TENON_TOKEN", "TENON_WEBHOOK_SECRET", "OTEL_EXPORTER_OTLP_HEADERS", "OTEL_EXPORTER_OTLP_TRACES_HEADERS", "OPENAI_ADMIN_KEY"}
	for _, b := range builtins(s.getenv) {
		names = append(names, b.keyVars...)
	}
	for _, p := range s.providers {
		names = append(names, p.keyVars...)
		inUse := p.source != "" || p.named.Load()
		if p.kind == kindBedrock && inUse {
			names = append(names, awsSecrets...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Secrets returns the values to mask in any output, longest first so that one that holds another is masked whole.
func (s *Set) Secrets() []string {
	var values []string
	for _, name := range append(s.SecretNames(), awsSecrets...) {
		values = append(values, strings.TrimSpace(s.getenv(name)))
	}
	addresses := []string{s.getenv("HTTPS_PROXY"), s.getenv("https_proxy"), s.getenv("HTTP_PROXY"), s.getenv("http_proxy")}
	for _, p := range s.providers {
		addresses = append(addresses, p.endpoint.BaseURL)
		for name, value := range p.table.Headers {
			if !publicHeader(name) {
				values = append(values, value, strings.TrimPrefix(value, "Bearer "), strings.TrimPrefix(value, "Basic "))
			}
		}
	}
	for _, address := range addresses {
		if u, err := url.Parse(address); err == nil {
			password, _ := u.User.Password()
			values = append(values, password)
		}
	}
	values = slices.DeleteFunc(values, func(v string) bool { return len(v) < minSecret })
	slices.SortFunc(values, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	return slices.Compact(values)
}

// publicHeader reports whether a header's value is no secret and may well occur in a project's files.
func publicHeader(name string) bool {
	switch strings.ToLower(name) {
	case "accept", "content-type", "user-agent", "http-referer", "x-title", "anthropic-version", "anthropic-beta":
		return true
	}
	return false
}
