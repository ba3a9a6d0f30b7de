package provider

import (
	"net/http"
	"regexp"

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
	e := *p.endpoint
	switch p.kind {
	case kindAnthropic:
		return anthropic.New(&e), nil
	case kindResponses:
		if p.name == "openai" {
			e = *e.WithHeader("OpenAI-Organization", s.getenv("OPENAI_ORG_ID"))
			e = *e.WithHeader("OpenAI-Project", s.getenv("OPENAI_PROJECT_ID"))
		}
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
	return chat.New(&e), nil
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
