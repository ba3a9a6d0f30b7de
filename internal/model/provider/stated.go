package provider

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tenon/tenon/internal/model"
	"github.com/tenon/tenon/internal/model/anthropic"
	"github.com/tenon/tenon/internal/model/wire"
)

const (
	// listingWait is how long a run's start waits for a provider to describe a model.
	listingWait = 3 * time.Second
	// leastStated is below any real limit. Servers send smaller figures in place of none.
	leastStated = 256
)

// listing is a model as a provider describes it. Each provider fills in a few of the fields.
type listing struct {
	ID string
	// Meta is llama.cpp's. Its older releases give only the length that the model was trained for, which is not the window.
	Meta    llamaSettings
	OwnedBy string `json:"owned_by"`

	MaxModelLen      int `json:"max_model_len"`      // vLLM, SGLang
	ContextLength    int `json:"context_length"`     // OpenRouter
	ContextWindow    int `json:"context_window"`     // Groq
	MaxContextLength int `json:"max_context_length"` // Mistral
	MaxInputTokens   int `json:"max_input_tokens"`   // Anthropic, LiteLLM
	InputTokenLimit  int // Gemini

	MaxCompletionTokens int `json:"max_completion_tokens"` // Groq
	MaxOutputTokens     int `json:"max_output_tokens"`     // LiteLLM
	MaxTokens           int `json:"max_tokens"`            // Anthropic
	OutputTokenLimit    int // Gemini
	TopProvider         struct {
		MaxCompletionTokens int `json:"max_completion_tokens"`
	} `json:"top_provider"` // OpenRouter

	// template is llama.cpp's chat template, which it gives on a route of its own.
	template string
}

type llamaSettings struct {
	Window int `json:"n_ctx"`
}

func (l listing) limits() limits {
	return limits{
		window: likely(cmp.Or(l.MaxModelLen, l.ContextLength, l.ContextWindow, l.MaxContextLength, l.MaxInputTokens, l.InputTokenLimit, l.Meta.Window)),
		output: likely(cmp.Or(l.MaxCompletionTokens, l.MaxOutputTokens, l.MaxTokens, l.OutputTokenLimit, l.TopProvider.MaxCompletionTokens)),
	}
}

func (l listing) quirks() model.Quirks {
	if strings.Contains(l.template, "must alternate") {
		return model.StrictTurns
	}
	return 0
}

// likely returns a stated limit, or 0 if it cannot be one.
func likely(tokens int) int {
	if tokens < leastStated {
		return 0
	}
	return tokens
}

// askAbout asks the provider to describe a model. Many cannot, so a failure only leaves the listing empty.
func (s *Set) askAbout(ctx context.Context, p *provider, id string) listing {
	ctx, cancel := context.WithTimeout(ctx, listingWait)
	defer cancel()
	e := s.withAccount(p)
	var one listing
	switch p.kind {
	case kindAnthropic:
		_ = anthropic.WithHeaders(e).Query(ctx, e.URL("v1/models/"+url.PathEscape(id)), nil, &one)
	case kindGemini:
		id = strings.TrimPrefix(id, "models/")
		_ = e.WithKeyIn("X-Goog-Api-Key").Query(ctx, e.URL("v1beta/models/"+url.PathEscape(id)), nil, &one)
	case kindChat, kindResponses:
		return findListed(ctx, e, id)
	}
	return one
}

// findListed finds a model in the list of a server that copies OpenAI's API.
func findListed(ctx context.Context, e *wire.Endpoint, id string) listing {
	var list struct{ Data []listing }
	_ = e.Query(ctx, e.URL("models"), nil, &list)
	i := slices.IndexFunc(list.Data, func(l listing) bool {
		return l.ID == id || (len(list.Data) == 1 && l.OwnedBy == "llamacpp") // which answers to any name
	})
	if i < 0 {
		return listing{}
	}
	found := list.Data[i]
	if found.OwnedBy == "llamacpp" {
		props := struct {
			Settings *llamaSettings `json:"default_generation_settings"`
			Template *string        `json:"chat_template"`
		}{&found.Meta, &found.template}
		_ = e.Query(ctx, strings.TrimSuffix(e.BaseURL, "/v1")+"/props", nil, &props)
	}
	return found
}
