// Package chat speaks Chat Completions, the protocol of OpenRouter and of most
// servers that an operator runs. It sends only what all of them take, and reads all their dialects.
package chat

import (
	"context"
	"strings"

	"github.com/tenon/tenon/internal/model"
	"github.com/tenon/tenon/internal/model/responses"
	"github.com/tenon/tenon/internal/model/wire"
)

// countSlack is how far below its window a server's count may be after it has cut a prompt to fit.
const countSlack = 8

// Client is a model.Model for Chat Completions.
type Client struct {
	endpoint   *wire.Endpoint
	send       wire.Sender
	openRouter bool
}

// New returns a client of the server at e.
func New(e *wire.Endpoint) *Client {
	openRouter := e.Provider == "openrouter" || strings.Contains(e.BaseURL, "//openrouter.ai/")
	return &Client{e, responses.Sender(e, "chat/completions"), openRouter}
}

// Reply implements model.Model.
func (c *Client) Reply(ctx context.Context, req model.Request) (model.Reply, error) {
	reply, err := c.endpoint.Stream(ctx, req, wire.Exchange{
		Body: newRequest(req, c.openRouter), Send: c.send, Decode: (&decoder{calls: map[int]*wire.Part{}}).decode,
	})
	if err == nil && !c.openRouter {
		err = c.checkTruncation(ctx, req, reply)
	}
	if err != nil {
		return model.Reply{}, err
	}
	return wire.RecoverCalls(req, reply), nil
}

// checkTruncation also asks in Ollama's own API, because its Chat Completions route is the usual culprit.
func (c *Client) checkTruncation(ctx context.Context, req model.Request, reply model.Reply) error {
	short, suspect := wire.MeasureShortfall(req, reply.Usage)
	if !suspect {
		return nil
	}
	if root, ok := strings.CutSuffix(c.endpoint.BaseURL, "/v1"); ok {
		if window := c.endpoint.LoadedWindow(ctx, root, wire.ModelID(req.Model)); window > 0 && short.Exceeds(window) {
			return short.Truncated(req.Model, window, reply.Usage,
				`Set kind = "ollama" and drop /v1 from base_url, so that tenon can choose the window, or raise OLLAMA_CONTEXT_LENGTH on the server`)
		}
	}
	if window := short.Telltale(countSlack); window > 0 {
		return short.Truncated(req.Model, window, reply.Usage,
			"Start the server with a larger context size (OLLAMA_CONTEXT_LENGTH, --ctx-size or --max-model-len), and set context_window to match")
	}
	return nil
}
