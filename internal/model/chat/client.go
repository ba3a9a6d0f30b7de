// Package chat speaks Chat Completions, the protocol of OpenRouter and of most
// servers that an operator runs. It sends only what all of them take, and reads all their dialects.
// [New] returns a model.Model.
package chat

import (
	"context"
	"strings"

	"github.com/tenon/tenon/internal/model"
	"github.com/tenon/tenon/internal/model/wire"
)

// Client is a model.Model for Chat Completions.
type Client struct {
	endpoint   *wire.Endpoint
	openRouter bool
}

// New returns a client of the server at e.
func New(e *wire.Endpoint) *Client {
	openRouter := e.Provider == "openrouter" || strings.Contains(e.BaseURL, "//openrouter.ai/")
	return &Client{endpoint: e.WithHeader("Accept", "application/json"), openRouter: openRouter}
}

// Reply implements model.Model.
func (c *Client) Reply(ctx context.Context, req model.Request) (model.Reply, error) {
	stream := &decoder{calls: map[int]*wire.Part{}, openRouter: c.openRouter}
	reply, err := c.endpoint.Stream(ctx, req, wire.Exchange{
		URL:          c.endpoint.URL("chat/completions"),
		Body:         newRequest(req, c.openRouter),
		Conversation: conversationOf(req, c.openRouter),
		Decode:       stream.decode,
	})
	if err == nil && !c.openRouter {
		err = c.checkTruncation(ctx, req, reply)
	}
	if err != nil {
		return model.Reply{}, err
	}
	return wire.RecoverCalls(req, reply), nil
}

// checkTruncation returns an overflow if the server silently dropped part of the request. The usual
// culprit is Ollama's Chat Completions route, so it first asks for the window in Ollama's own API.
func (c *Client) checkTruncation(ctx context.Context, req model.Request, reply model.Reply) error {
	short, suspect := wire.MeasureShortfall(req, reply.Usage)
	if !suspect {
		return nil
	}
	if root, ok := strings.CutSuffix(c.endpoint.BaseURL, "/v1"); ok {
		window := c.endpoint.LoadedWindow(ctx, root, wire.ModelID(req.Model))
		if window > 0 && short.Exceeds(window) {
			return short.Truncated(req.Model, window, reply.Usage,
				`Set kind = "ollama" and drop /v1 from base_url, so that tenon can choose the window, or raise OLLAMA_CONTEXT_LENGTH on the server`)
		}
	}
	if window := short.InferWindow(); window > 0 {
		return short.Truncated(req.Model, window, reply.Usage,
			"Start the server with a larger context size (OLLAMA_CONTEXT_LENGTH, --ctx-size or --max-model-len), and set context_window to match")
	}
	return nil
}
