// Package provider routes a "provider/model" name to the client that speaks to
// that provider, and knows which providers the operator has set up.
//
//	models := provider.New(settings, os.Getenv)
//	reply, err := models.Reply(ctx, model.Request{Model: "anthropic/claude-opus-5-5", ...})
package provider

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/model"
	"github.com/tenon/tenon/internal/model/wire"
	"github.com/tenon/tenon/internal/sandbox/secret"
	"github.com/tenon/tenon/price"
)

// Set is all providers, built in and custom. It is a model.Model, and safe for concurrent use.
type Set struct {
	// providers are in order of preference.
	providers []*provider
	prices    price.Overrides
	getenv    func(string) string
	transport *wire.Transport
}

// New reads the settings and the environment. It touches neither network nor disk.
func New(settings config.Settings, getenv func(string) string) *Set {
	s := &Set{prices: price.Overrides{}, getenv: getenv, transport: wire.NewTransport(getenv)}
	for name, p := range settings.Prices {
		s.prices[canonicalName(name)] = p
	}
	tables := map[string]config.Provider{}
	for _, name := range slices.Sorted(maps.Keys(settings.Providers)) {
		tables[canonicalName(name)] = settings.Providers[name]
	}
	for _, b := range builtins(getenv) {
		table, ok := tables[b.name]
		s.providers = append(s.providers, resolve(b, table, ok, settings.IdleTimeout, getenv))
		delete(tables, b.name)
	}
	for _, name := range slices.Sorted(maps.Keys(tables)) {
		s.providers = append(s.providers, resolve(builtin{name: name, custom: true}, tables[name], true, settings.IdleTimeout, getenv))
	}
	for _, name := range []string{settings.Model, settings.DefaultModel} {
		providerName, _, _ := strings.Cut(name, "/")
		if p := s.find(providerName); p != nil {
			p.named.Store(true)
		}
	}
	masker := secret.NewMasker(s.Secrets()...)
	client := wire.Client(s.transport)
	for _, p := range s.providers {
		p.endpoint.Masker = masker
		p.endpoint.HTTP = client
		p.client = sync.OnceValues(func() (model.Model, error) { return s.connect(p) })
	}
	return s
}

// canonicalName replaces the alias "google" with "gemini" in the name of a provider or of a model.
func canonicalName(name string) string {
	if name == "google" || strings.HasPrefix(name, "google/") {
		return "gemini" + strings.TrimPrefix(name, "google")
	}
	return name
}

func (s *Set) find(name string) *provider {
	name = canonicalName(name)
	for _, p := range s.providers {
		if p.name == name {
			return p
		}
	}
	return nil
}

// Configured reports whether the operator has set the provider up.
func (s *Set) Configured(providerName string) bool {
	p := s.find(providerName)
	return p != nil && p.configured()
}

// Check says what keeps a model that was asked for by name from being used.
// Ollama, Bedrock and Vertex AI need not be Configured for that. The error is a *model.Error.
func (s *Set) Check(name string) error {
	_, err := s.route(name)
	return err
}

// route returns the provider of "provider/model" if that can be used, and notes that it was asked for.
func (s *Set) route(name string) (*provider, error) {
	providerName, id, _ := strings.Cut(name, "/")
	if providerName == "" || id == "" || strings.ContainsAny(name, " \t\r\n") {
		return nil, failure(event.FaultModel, "the model %q is not of the form PROVIDER/MODEL; try %q", name, s.suggest(name))
	}
	p := s.find(providerName)
	if p == nil {
		var known []string
		for _, p := range s.providers {
			known = append(known, p.name)
		}
		return nil, failure(event.FaultModel, "unknown provider %q in %q; the providers are %s. Add another with a [providers.%s] table in config.toml",
			providerName, name, strings.Join(known, ", "), providerName)
	}
	p.named.Store(true)
	if p.problem != "" {
		return nil, failure(event.FaultAccess, "cannot use %s: %s", name, p.problem)
	}
	return p, nil
}

// suggest guesses the full name that a malformed one was meant to be.
func (s *Set) suggest(name string) string {
	name = strings.Join(strings.Fields(name), "")
	name = strings.Trim(name, "/")
	if p := s.find(name); p != nil {
		return p.name + "/" + cmp.Or(p.best, "MODEL")
	}
	switch {
	case strings.Contains(name, "/"):
		return name
	case strings.HasPrefix(name, "claude-"):
		return "anthropic/" + name
	case strings.Contains(name, ":"):
		return "ollama/" + name
	case strings.HasPrefix(name, "gpt-"):
		return "openai/" + name
	case strings.HasPrefix(name, "gemini-"):
		return "gemini/" + name
	}
	return "anthropic/" + s.find("anthropic").best
}

// Reply implements model.Model.
func (s *Set) Reply(ctx context.Context, req model.Request) (model.Reply, error) {
	p, err := s.route(req.Model)
	if err != nil {
		return model.Reply{}, err
	}
	client, err := p.client()
	if err != nil {
		return model.Reply{}, p.endpoint.Classify(req.Model, err)
	}
	return p.adapter.reply(ctx, client, req)
}

func failure(fault event.Fault, format string, args ...any) error {
	return &model.Error{Fault: fault, Message: fmt.Sprintf(format, args...)}
}
