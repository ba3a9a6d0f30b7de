package provider

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/model"
	"github.com/tenon/tenon/internal/model/wire"
)

const (
	// hostedIdle outlasts reasoning that the provider does not stream.
	hostedIdle = 10 * time.Minute
	// localIdle also outlasts the loading of a model and the reading of a long prompt without a GPU.
	localIdle = 20 * time.Minute
)

// provider is a builtin with the operator's table and variables applied.
type provider struct {
	builtin
	table    config.Provider
	endpoint *wire.Endpoint
	// source is the variable or table with which the operator set it up, if any.
	source string
	// problem says why no request can be made.
	problem string
	// named is set once one of its models has been asked for.
	named   atomic.Bool
	client  func() (model.Model, error)
	adapter *adapter
}

// resolve applies the operator's table and variables to a builtin. idle is the setting for all providers, or 0.
func resolve(b builtin, table config.Provider, hasTable bool, idle time.Duration, getenv func(string) string) *provider {
	p := &provider{builtin: b, table: table, adapter: newAdapter()}
	p.kind = cmp.Or(table.Kind, b.kind)
	if table.APIKeyEnv != "" {
		p.keyVars = []string{table.APIKeyEnv}
	}
	e := &wire.Endpoint{Provider: p.name, Headers: table.Headers, Idle: cmp.Or(table.IdleTimeout, idle, hostedIdle)}
	if p.local() {
		e.Idle = cmp.Or(table.IdleTimeout, idle, localIdle)
	}
	p.endpoint = e
	e.KeySource, e.Key = config.FirstSet(getenv, p.keyVars)
	e.Bearer = e.Key != "" && e.KeySource == b.tokenVar
	p.resolveURL(getenv)

	enableVar, value := config.FirstSet(getenv, b.enableVars)
	// To Ollama, "0" is an address.
	turnedOff := strings.EqualFold(value, "false") || (value == "0" && p.kind != kindOllama)
	if turnedOff {
		enableVar = ""
	}
	p.source = cmp.Or(e.KeySource, enableVar)
	if p.source == "" && hasTable {
		p.source = p.tableName()
	}
	p.problem = cmp.Or(p.kindProblem(), p.keyProblem(), p.urlProblem(), p.headerProblem())
	return p
}

// resolveURL finds the address. As with every setting, the environment beats the table.
func (p *provider) resolveURL(getenv func(string) string) {
	e := p.endpoint
	e.URLSource, e.BaseURL = config.FirstSet(getenv, p.urlVars)
	if e.BaseURL == "" {
		e.URLSource = "base_url in " + p.tableName()
		e.BaseURL = cmp.Or(p.table.BaseURL, p.url)
		if p.table.BaseURL == "" && len(p.urlVars) > 0 {
			e.URLSource = p.urlVars[0]
		}
	}
	if p.kind == kindOllama && e.BaseURL != "" {
		e.BaseURL = ollamaURL(e.BaseURL)
	}
	// Paths are added to the address, so a query or a fragment cannot stay in it.
	if end := strings.IndexAny(e.BaseURL, "?#"); end >= 0 {
		e.BaseURL = e.BaseURL[:end]
	}
	e.BaseURL = strings.TrimRight(e.BaseURL, "/")
}

// ollamaURL reads an address as Ollama's own client does. The server shares
// the variable, so it may be an address to listen on, which means this machine.
func ollamaURL(address string) string {
	address = strings.Trim(address, `"'`)
	scheme, rest, hasScheme := strings.Cut(address, "://")
	if !hasScheme {
		scheme = "http"
		rest = address
	}
	if ip := net.ParseIP(rest); ip != nil && ip.To4() == nil {
		rest = "[" + rest + "]"
	}
	u, err := url.Parse(scheme + "://" + rest)
	if err != nil {
		return address
	}
	host := u.Hostname()
	port := u.Port()
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	if port == "" && !hasScheme {
		port = "11434"
	}
	u.Host = strings.TrimSuffix(net.JoinHostPort(host, port), ":")
	return u.String()
}

func (p *provider) tableName() string { return "[providers." + p.name + "]" }

func (p *provider) configured() bool { return p.source != "" && p.problem == "" }

// local reports whether the operator may run the server, so that its models are whatever it lists.
func (p *provider) local() bool {
	return p.kind == kindOllama || (p.custom && p.kind == kindChat)
}

// usualSetting names what an operator would usually set to use the provider.
func (p *provider) usualSetting() string {
	if slices.Contains(p.keyVars, "GEMINI_API_KEY") {
		return "GEMINI_API_KEY"
	}
	if len(p.keyVars) > 0 {
		return p.keyVars[0]
	}
	if len(p.enableVars) > 0 {
		return p.enableVars[0]
	}
	return p.tableName()
}

func (p *provider) kindProblem() string {
	kinds := []string{kindChat, kindAnthropic, kindResponses, kindGemini, kindOllama}
	isBuiltinCloud := !p.custom && p.kind == p.name // bedrock, vertex and azure are kinds of their own
	if slices.Contains(kinds, p.kind) || isBuiltinCloud {
		return ""
	}
	return fmt.Sprintf("kind in %s is %q; it must be one of %s", p.tableName(), p.kind, strings.Join(kinds, ", "))
}

func (p *provider) keyProblem() string {
	e := p.endpoint
	// A gateway given in a table may take its credentials from headers, or need none.
	isGateway := p.table.BaseURL != "" && len(p.table.Headers) > 0
	optional := p.custom || len(p.enableVars) > 0 || isGateway
	required := p.table.APIKeyEnv != "" || !optional
	switch {
	case e.Key == "" && required:
		return p.usualSetting() + " is not set"
	case !httpguts.ValidHeaderFieldValue(e.Key):
		return e.KeySource + " holds a line break or another control character"
	}
	return ""
}

// urlProblem says what is wrong with the address. It clears a malformed one, which may contain a password and must not be shown.
func (p *provider) urlProblem() string {
	e := p.endpoint
	if e.BaseURL == "" {
		if p.kind == kindBedrock { // the region, which a profile may hold, decides it
			return ""
		}
		return e.URLSource + " is not set"
	}
	if !isWebURL(e.BaseURL) {
		e.BaseURL = ""
		return e.URLSource + " is not a URL that begins with http:// or https://"
	}
	return ""
}

func isWebURL(address string) bool {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" {
		return false
	}
	return u.Scheme == "http" || u.Scheme == "https"
}

func (p *provider) headerProblem() string {
	for name, value := range p.table.Headers {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return fmt.Sprintf("the header %q in %s is not valid HTTP", name, p.tableName())
		}
	}
	return ""
}
