package provider

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/model/ollama"
)

const nothingConfigured = "no model provider is set up. Set one of ANTHROPIC_API_KEY, OPENAI_API_KEY, GEMINI_API_KEY and " +
	"OPENROUTER_API_KEY; or set OLLAMA_HOST (such as 127.0.0.1:11434) for a local model; " +
	"or add a [providers.NAME] table to config.toml for another server"

// Defaults returns the best model for coding of each configured provider, best first, and then those
// for a key that is not paid for. Local servers are asked for theirs only when no hosted provider is configured.
func (s *Set) Defaults(ctx context.Context) ([]string, error) {
	var best, free []string
	for _, p := range s.providers {
		if p.configured() && p.best != "" {
			best = append(best, p.name+"/"+p.best)
		}
		if p.configured() && p.bestFree != "" {
			free = append(free, p.name+"/"+p.bestFree)
		}
	}
	if len(best) > 0 {
		return slices.Concat(best, free), nil
	}
	var names []string
	var problems []error
	for _, p := range s.providers {
		if p.source == "" {
			continue
		}
		id, err := s.discover(ctx, p)
		if err != nil {
			problems = append(problems, err)
			continue
		}
		names = append(names, p.name+"/"+id)
	}
	switch {
	case len(names) > 0:
		return names, nil
	case len(problems) > 0:
		return nil, cmp.Or(ctx.Err(), errors.Join(problems...))
	}
	return nil, failure(event.FaultAccess, nothingConfigured)
}

// discover finds a model of a provider that has no known best one.
func (s *Set) discover(ctx context.Context, p *provider) (string, error) {
	switch {
	case p.problem != "":
		return "", failure(event.FaultAccess, "cannot use %s: %s", p.name, p.problem)
	case p.kind == kindOllama:
		return ollama.New(p.endpoint).Best(ctx)
	case p.kind == kindChat:
		return firstListed(ctx, p)
	}
	return "", failure(event.FaultModel, "%s has no default model. Name the model, as %s/MODEL", p.name, p.name)
}

// firstListed returns the first model that a chat server lists, preferring one made for code.
func firstListed(ctx context.Context, p *provider) (string, error) {
	var list struct{ Data []struct{ ID string } }
	if err := p.endpoint.Query(ctx, p.endpoint.URL("models"), nil, &list); err != nil {
		fault := p.endpoint.Classify("the model list of "+p.name, err)
		fault.Message += ". Or name the model, as " + p.name + "/MODEL"
		return "", fault
	}
	var ids []string
	for _, m := range list.Data {
		if isChatModel(m.ID) {
			ids = append(ids, m.ID)
		}
	}
	if len(ids) == 0 {
		return "", failure(event.FaultModel, "%s lists no chat model. Load one, or name the model, as %s/MODEL", p.name, p.name)
	}
	if i := slices.IndexFunc(ids, ollama.ForCode); i >= 0 {
		return ids[i], nil
	}
	return ids[0], nil
}

// isChatModel guesses from its name whether a listed model is one to converse with.
func isChatModel(id string) bool {
	for _, otherUse := range []string{"embed", "rerank", "whisper", "tts"} {
		if strings.Contains(strings.ToLower(id), otherUse) {
			return false
		}
	}
	return id != ""
}
