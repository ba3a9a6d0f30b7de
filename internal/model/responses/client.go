// Package responses speaks OpenAI's Responses API, also to Azure. [New] returns a model.Model.
// Nothing is stored on the server: reasoning comes back encrypted and is sent again.
package responses

import (
	"context"

	"github.com/tenon/tenon/internal/model"
	"github.com/tenon/tenon/internal/model/wire"
)

// Client is a model.Model for the Responses API.
type Client struct{ endpoint *wire.Endpoint }

// New returns a client of the server at e.
func New(e *wire.Endpoint) *Client {
	return &Client{endpoint: e.WithHeader("Accept", "application/json")}
}

// Reply implements model.Model.
func (c *Client) Reply(ctx context.Context, req model.Request) (model.Reply, error) {
	stream := &decoder{parts: map[int]*wire.Part{}}
	return c.endpoint.Stream(ctx, req, wire.Exchange{
		URL:          c.endpoint.URL("responses"),
		Body:         newRequest(req),
		Conversation: conversationOf(req),
		Decode:       stream.decode,
	})
}
