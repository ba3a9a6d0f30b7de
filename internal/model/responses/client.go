// Package responses speaks OpenAI's Responses API, also to Azure. Nothing is
// stored on the server: reasoning comes back encrypted and is sent again.
package responses

import (
	"context"
	"net/http"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"github.com/tenon/tenon/internal/model"
	"github.com/tenon/tenon/internal/model/wire"
)

// Client is a model.Model for the Responses API.
type Client struct {
	endpoint *wire.Endpoint
	send     wire.Sender
}

// New returns a client of the server at e.
func New(e *wire.Endpoint) *Client { return &Client{e, Sender(e, "responses")} }

// Sender posts to one route of an OpenAI-style server through OpenAI's SDK.
func Sender(e *wire.Endpoint, path string) wire.Sender {
	options := []option.RequestOption{option.WithBaseURL(e.BaseURL), option.WithHTTPClient(e.HTTP), option.WithMaxRetries(0)}
	if e.Key != "" {
		options = append(options, option.WithAPIKey(e.Key))
	}
	for name, value := range e.Headers {
		options = append(options, option.WithHeader(name, value))
	}
	// The SDK's constructor would send the process's OpenAI key to whichever server this is.
	sdk := &openai.Client{Options: options}
	return func(ctx context.Context, body []byte) (res *http.Response, err error) {
		err = sdk.Post(ctx, path, body, &res)
		return res, err
	}
}

// Reply implements model.Model.
func (c *Client) Reply(ctx context.Context, req model.Request) (model.Reply, error) {
	return c.endpoint.Stream(ctx, req, wire.Exchange{
		Body: newRequest(req), Send: c.send, Decode: (&decoder{parts: map[int]*wire.Part{}}).decode,
	})
}
