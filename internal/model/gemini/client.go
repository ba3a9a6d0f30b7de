// Package gemini speaks the Gemini API, also through Vertex AI.
//
// Google's SDK is not linked in. It brings gRPC and, with it, templates that stop
// the linker from dropping unused methods, which doubles the program's memory.
// The tests of package provider check that requests are the same as the SDK's.
package gemini

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/tenon/tenon/internal/model"
	"github.com/tenon/tenon/internal/model/wire"
)

// Client is a model.Model for Gemini.
type Client struct {
	endpoint *wire.Endpoint
	// models is the URL to which a model's name is added.
	models string
	vertex bool
}

// New returns a client of the Gemini API.
func New(e *wire.Endpoint) *Client {
	keyed := e.WithHeader("X-Goog-Api-Key", e.Key)
	keyed.Key = ""
	return &Client{endpoint: keyed, models: e.BaseURL + "/v1beta/models/"}
}

// NewVertex returns a client of Vertex AI. BaseURL ends with the project's location, and e.HTTP adds the token.
func NewVertex(e *wire.Endpoint) *Client {
	return &Client{endpoint: e, models: e.BaseURL + "/publishers/google/models/", vertex: true}
}

// Reply implements model.Model.
func (c *Client) Reply(ctx context.Context, req model.Request) (model.Reply, error) {
	id := strings.TrimPrefix(wire.ModelID(req.Model), "models/")
	return c.endpoint.Stream(ctx, req, wire.Exchange{
		Body: newRequest(req, c.vertex), Decode: decode,
		Send: func(ctx context.Context, body []byte) (*http.Response, error) {
			return c.endpoint.Do(ctx, c.models+url.PathEscape(id)+":streamGenerateContent?alt=sse", body)
		},
	})
}
