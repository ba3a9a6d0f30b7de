// Package anthropic speaks the Messages API: to Anthropic, to a gateway, or
// through Amazon Bedrock and Google Vertex AI.
package anthropic

import (
	"context"
	"net/http"
	"net/url"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"

	"github.com/tenon/tenon/internal/model"
	"github.com/tenon/tenon/internal/model/wire"
)

const (
	// apiVersion is older than the SDK's because gateways know it. The body is valid under both.
	apiVersion = "2023-06-01"
	// vertexVersion goes in the body, as in the SDK's vertex package, which is
	// not used because it links in all of Google's API transport.
	vertexVersion = "2026-10-21"
)

// Client is a model.Model for the Messages API.
type Client struct {
	endpoint *wire.Endpoint
	// post hides the SDK's client from the linker, which keeps every service of a type that an interface can reach: 20 MB.
	post   func(ctx context.Context, path string, body []byte) (*http.Response, error)
	vertex bool
}

// New returns a client of Anthropic's own API or of a server that copies it.
func New(e *wire.Endpoint) *Client {
	options := []option.RequestOption{option.WithHeader("anthropic-version", apiVersion)}
	switch {
	case e.Bearer:
		options = append(options, option.WithAuthToken(e.Key))
	case e.Key != "":
		options = append(options, option.WithHeader("x-api-key", e.Key))
	}
	return NewPlatform(e, options...)
}

// NewVertex returns a client of Vertex AI. BaseURL ends with the project's location, and e.HTTP adds the token.
func NewVertex(e *wire.Endpoint) *Client {
	c := NewPlatform(e, option.WithHeaderDel("anthropic-version"))
	c.vertex = true
	return c
}

// NewPlatform returns a client that the options authenticate, such as Bedrock's.
func NewPlatform(e *wire.Endpoint, options ...option.RequestOption) *Client {
	options = append(options, option.WithBaseURL(e.BaseURL), option.WithHTTPClient(e.HTTP),
		option.WithMaxRetries(0), option.WithStreamIdleTimeout(0), option.WithoutOpenTelemetry())
	for name, value := range e.Headers {
		options = append(options, option.WithHeader(name, value))
	}
	// The SDK's constructor would read the process's environment and link in every service.
	client := &sdk.Client{Options: options}
	return &Client{endpoint: e, post: func(ctx context.Context, path string, body []byte) (res *http.Response, err error) {
		err = client.Post(ctx, path, body, &res)
		return res, err
	}}
}

// Reply implements model.Model.
func (c *Client) Reply(ctx context.Context, req model.Request) (model.Reply, error) {
	body := newRequest(req)
	path := "v1/messages"
	if c.vertex {
		path = "publishers/anthropic/models/" + url.PathEscape(body.Model) + ":streamRawPredict"
		body.Model = ""
		body.Version = vertexVersion
	}
	return c.endpoint.Stream(ctx, req, wire.Exchange{
		Body:   body,
		Decode: (&decoder{parts: map[int]*wire.Part{}}).decode,
		Send:   func(ctx context.Context, body []byte) (*http.Response, error) { return c.post(ctx, path, body) },
	})
}
