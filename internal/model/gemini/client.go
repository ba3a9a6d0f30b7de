// Package gemini speaks the Gemini API. [New] returns a model.Model for Google's
// own service, and [NewVertex] one for Vertex AI.
package gemini

import (
	"context"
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
	return &Client{endpoint: e.WithKeyIn("X-Goog-Api-Key"), models: e.URL("v1beta/models/")}
}

// NewVertex returns a client of Vertex AI. BaseURL ends with the project's location, and e.HTTP adds the token.
func NewVertex(e *wire.Endpoint) *Client {
	return &Client{endpoint: e, models: e.URL("publishers/google/models/"), vertex: true}
}

// Reply implements model.Model.
func (c *Client) Reply(ctx context.Context, req model.Request) (model.Reply, error) {
	id := strings.TrimPrefix(wire.ModelID(req.Model), "models/")
	return c.endpoint.Stream(ctx, req, wire.Exchange{
		URL:          c.models + url.PathEscape(id) + ":streamGenerateContent?alt=sse",
		Body:         newRequest(req),
		Conversation: conversationOf(req, c.vertex),
		Decode:       decode,
	})
}
