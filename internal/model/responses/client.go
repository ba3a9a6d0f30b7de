// Package responses speaks OpenAI's Responses API, also to Azure. Nothing is
// stored on the server: reasoning comes back encrypted and is sent again.
package responses

import (
	"context"
	"net/http"
	"strings"

	"github.com/openai/openai-go/v3/option"
	sdk "github.com/openai/openai-go/v3/responses"

	"github.com/tenon/tenon/internal/model"
	"github.com/tenon/tenon/internal/model/wire"
)

// Client is a model.Model for the Responses API.
type Client struct {
	endpoint *wire.Endpoint
	send     wire.Sender
}

const route = "responses"

// New returns a client of the server at e.
func New(e *wire.Endpoint) *Client { return &Client{e, Sender(e, route)} }

// Sender posts to one route of an OpenAI-style server through OpenAI's SDK. Every route goes by the Responses
// service: importing the SDK's root package, for its general client, adds 13 MB to the binary and 1 ms to each start.
func Sender(e *wire.Endpoint, path string) wire.Sender {
	options := []option.RequestOption{option.WithBaseURL(e.BaseURL), option.WithHTTPClient(e.HTTP), option.WithMaxRetries(0)}
	if e.Key != "" {
		options = append(options, option.WithAPIKey(e.Key))
	}
	for name, value := range e.Headers {
		options = append(options, option.WithHeader(name, value))
	}
	if path != route {
		options = append(options, rerouted(path))
	}
	// The SDK's client would send the process's OpenAI key to whichever server this is; a service reads no environment.
	service := &sdk.ResponseService{Options: options}
	return func(ctx context.Context, body []byte) (res *http.Response, err error) {
		_, err = service.New(ctx, sdk.ResponseNewParams{}, option.WithRequestBody("application/json", body), option.WithResponseBodyInto(&res))
		return res, err
	}
}

func rerouted(path string) option.RequestOption {
	return option.WithMiddleware(func(r *http.Request, next option.MiddlewareNext) (*http.Response, error) {
		r.URL.Path = strings.TrimSuffix(r.URL.Path, route) + path
		if r.URL.RawPath != "" {
			r.URL.RawPath = strings.TrimSuffix(r.URL.RawPath, route) + path
		}
		return next(r)
	})
}

// Reply implements model.Model.
func (c *Client) Reply(ctx context.Context, req model.Request) (model.Reply, error) {
	return c.endpoint.Stream(ctx, req, wire.Exchange{
		Body: newRequest(req), Send: c.send, Decode: (&decoder{parts: map[int]*wire.Part{}}).decode,
	})
}
