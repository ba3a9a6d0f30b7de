package provider

import (
	"context"
	"errors"
	"net/http"
	"regexp"
	"strings"

	"github.com/tenon/tenon/internal/model"
	"github.com/tenon/tenon/internal/model/anthropic"
	"github.com/tenon/tenon/internal/model/chat"
	"github.com/tenon/tenon/internal/model/gemini"
	"github.com/tenon/tenon/internal/model/ollama"
	"github.com/tenon/tenon/internal/model/responses"
	"github.com/tenon/tenon/internal/model/wire"
)

// connect makes the client of a provider that has no problem. It works on a copy of the endpoint, which others read.
func (s *Set) connect(p *provider) (model.Model, error) {
	e := *s.withAccount(p)
	switch p.kind {
	case kindAnthropic:
		return anthropic.New(&e), nil
	case kindResponses:
		return responses.New(&e), nil
	case kindGemini:
		return gemini.New(&e), nil
	case kindOllama:
		return ollama.New(&e), nil
	case kindBedrock:
		return s.connectBedrock(&e)
	case kindVertex:
		return s.connectVertex(&e)
	case kindAzure:
		return connectAzure(&e), nil
	}
	return chatServer{chat.New(&e), responses.New(&e)}, nil
}

// withAccount returns the provider's endpoint with the headers that say which part of an account the key acts in.
func (s *Set) withAccount(p *provider) *wire.Endpoint {
	switch {
	case p.name == "openai" && p.kind == kindResponses:
		return p.endpoint.WithHeader("OpenAI-Organization", s.getenv("OPENAI_ORG_ID")).WithHeader("OpenAI-Project", s.getenv("OPENAI_PROJECT_ID"))
	case p.kind == kindAnthropic:
		return p.endpoint.WithHeader("Anthropic-Workspace-Id", strings.TrimSpace(s.getenv("ANTHROPIC_WORKSPACE_ID")))
	}
	return p.endpoint
}

// chatServer speaks Chat Completions, and the Responses API for a model that the server has referred to it.
type chatServer struct{ chat, responses model.Model }

func (c chatServer) Reply(ctx context.Context, req model.Request) (model.Reply, error) {
	if !req.Quirks.Has(model.ResponsesOnly) {
		return c.chat.Reply(ctx, req)
	}
	reply, err := c.responses.Reply(ctx, req)
	if fault, ok := errors.AsType[*model.Error](err); ok && fault.Status == http.StatusNotFound {
		fault.Message += ". This model takes tools only through the Responses API, which its server may lack"
	}
	return reply, err
}

// connectAzure uses Azure's v1 route, which takes OpenAI's requests as they are, with a deployment as the model.
// The address may be a resource's, or that of one of its routes, as Azure's portal shows it.
func connectAzure(e *wire.Endpoint) model.Model {
	withRoute := regexp.MustCompile(`^(.*?://[^/]+.*?)(/openai(/deployments/[^/]+)?)?(/v1)?(/responses|/chat/completions)?$`)
	e.BaseURL = withRoute.ReplaceAllString(e.BaseURL, "${1}/openai/v1")
	return responses.New(e.WithKeyIn("Api-Key"))
}

// authorizedClient returns a client that lets authorize add credentials to each request just before it is sent.
func (s *Set) authorizedClient(authorize func(*http.Request) error) *http.Client {
	return wire.Client(wire.RoundTripper(func(r *http.Request) (*http.Response, error) {
		r = r.Clone(r.Context())
		if err := authorize(r); err != nil {
			return nil, err
		}
		return s.transport.RoundTrip(r)
	}))
}
