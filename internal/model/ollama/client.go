// Package ollama speaks Ollama's own API, the only one of its two that can set the context window.
// [New] returns a model.Model, which can also ask the server about its models.
package ollama

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/model"
	"github.com/tenon/tenon/internal/model/wire"
)

// Client is a model.Model for one Ollama server.
type Client struct{ endpoint *wire.Endpoint }

// New returns a client of the server at e.
func New(e *wire.Endpoint) *Client { return &Client{e} }

// Reply implements model.Model.
func (c *Client) Reply(ctx context.Context, req model.Request) (model.Reply, error) {
	req.Window = cmp.Or(req.Window, DefaultWindow)
	reply, err := c.endpoint.Stream(ctx, req, wire.Exchange{
		URL:          c.endpoint.URL("api/chat"),
		Body:         newRequest(req),
		Conversation: conversationOf(req),
		Split:        wire.SplitLines,
		Decode:       decode,
	})
	var fault *model.Error
	if errors.As(err, &fault) {
		// Ollama answers 500 when it cannot read the call that the model wrote.
		if strings.Contains(fault.Message, "error parsing tool call") {
			return model.Reply{Message: event.Message{Role: event.Assistant, Model: req.Model}, Stop: event.Garbled, Detail: fault.Message}, nil
		}
		return model.Reply{}, withPullHint(fault, req.Model)
	}
	if err == nil {
		err = c.checkTruncation(ctx, req, reply)
	}
	if err != nil {
		return model.Reply{}, err
	}
	return wire.RecoverCalls(req, reply), nil
}

// checkTruncation returns an overflow if the server silently dropped part of the request, as older ones do
// although told not to. They also leave cached tokens out of their count, so a low one needs confirming.
func (c *Client) checkTruncation(ctx context.Context, req model.Request, reply model.Reply) error {
	short, suspect := wire.MeasureShortfall(req, reply.Usage)
	if !suspect {
		return nil
	}
	window := cmp.Or(c.endpoint.LoadedWindow(ctx, c.endpoint.BaseURL, wire.ModelID(req.Model)), short.InferWindow())
	smallerThanAsked := window < req.Window && window < short.Sent
	truncated := smallerThanAsked || short.Exceeds(window)
	if window == 0 || !truncated {
		return nil
	}
	return short.Truncated(req.Model, window, reply.Usage,
		"Update Ollama, and raise context_window in [providers."+c.endpoint.Provider+"] (sent as num_ctx) or OLLAMA_CONTEXT_LENGTH on the server")
}
