// Package anthropic speaks the Messages API: to Anthropic, to a gateway, or
// through Amazon Bedrock and Google Vertex AI.
//
// [New], [NewBedrock] and [NewVertex] each return a model.Model. The three hosts take the
// same messages, and differ in the URL, in where the version goes, and in how events are framed.
package anthropic

import (
	"context"
	"net/url"

	"github.com/tenon/tenon/internal/model"
	"github.com/tenon/tenon/internal/model/wire"
)

// The versions are older than the newest, which gateways do not know and Bedrock refuses for Claude 4.6 and before.
// The body is valid under both. The clouds take theirs in the body.
const (
	apiVersion     = "2023-06-01"
	bedrockVersion = "bedrock-2023-05-31"
	vertexVersion  = "vertex-2023-10-16"
)

// Client is a model.Model for the Messages API.
type Client struct {
	endpoint *wire.Endpoint
	// forHost adapts a request's body to the host, and says where it goes and how the reply is framed.
	forHost func(body *request) wire.Exchange
}

func newClient(e *wire.Endpoint, forHost func(*request) wire.Exchange) *Client {
	return &Client{endpoint: e.WithHeader("Accept", "application/json"), forHost: forHost}
}

// WithHeaders returns a copy of e that sends the key and the version as every route of Anthropic's own API wants them.
func WithHeaders(e *wire.Endpoint) *wire.Endpoint {
	return e.WithKeyIn("X-Api-Key").WithHeader("Anthropic-Version", apiVersion)
}

// New returns a client of Anthropic's own API or of a server that copies it.
func New(e *wire.Endpoint) *Client {
	e = WithHeaders(e)
	return newClient(e, func(body *request) wire.Exchange {
		return wire.Exchange{URL: e.URL("v1/messages"), Body: body}
	})
}

// NewVertex returns a client of Vertex AI. BaseURL ends with the project's location, and e.HTTP adds the token.
func NewVertex(e *wire.Endpoint) *Client {
	return newClient(e, func(body *request) wire.Exchange {
		path := "publishers/anthropic/models/" + url.PathEscape(body.Model) + ":streamRawPredict"
		body.Model = ""
		body.Version = vertexVersion
		return wire.Exchange{URL: e.URL(path), Body: body}
	})
}

// Reply implements model.Model.
func (c *Client) Reply(ctx context.Context, req model.Request) (model.Reply, error) {
	stream := &decoder{parts: map[int]*wire.Part{}}
	exchange := c.forHost(newRequest(req))
	exchange.Conversation = conversationOf(req)
	exchange.Decode = stream.decode
	return c.endpoint.Stream(ctx, req, exchange)
}
