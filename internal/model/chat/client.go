// Package chat speaks Chat Completions, the protocol of OpenRouter and of most
// servers that an operator runs. It sends only what all of them take, and reads all their dialects.
package chat

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/model"
	"github.com/tenon/tenon/internal/model/wire"
)

// Client is a model.Model for Chat Completions.
type Client struct {
	endpoint   *wire.Endpoint
	openRouter bool
	// oneWay is set once the server has refused reasoning_content. Later replies
	// are then not marked for replay, or every turn would cost a refused request.
	oneWay atomic.Bool
}

// New returns a client of the server at e.
func New(e *wire.Endpoint) *Client {
	openRouter := e.Provider == "openrouter" || strings.Contains(e.BaseURL, "//openrouter.ai/")
	return &Client{endpoint: e.WithHeader("Accept", "application/json"), openRouter: openRouter}
}

// Reply implements model.Model.
func (c *Client) Reply(ctx context.Context, req model.Request) (model.Reply, error) {
	stream := &decoder{calls: map[int]*wire.Part{}, reasoning: reasoning{oneWay: c.oneWay.Load()}}
	reply, err := c.endpoint.Stream(ctx, req, wire.Exchange{
		URL:    c.endpoint.URL("chat/completions"),
		Body:   newRequest(req, c.openRouter),
		Decode: stream.decode,
	})
	if refusesReasoning(err) {
		c.oneWay.Store(true)
	}
	if err == nil && !c.openRouter {
		err = c.checkTruncation(ctx, req, reply)
	}
	if err != nil {
		return model.Reply{}, err
	}
	return wire.RecoverCalls(req, reply), nil
}

// refusesReasoning tells a server that does not know the field from one that misses it.
func refusesReasoning(err error) bool {
	var fault *model.Error
	if !errors.As(err, &fault) || fault.Fault != event.FaultReasoning {
		return false
	}
	return slices.ContainsFunc([]string{"unsupported", "not permitted", "not allowed", "unknown", "unrecognized"},
		func(word string) bool { return strings.Contains(strings.ToLower(fault.Message), word) })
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
	if window := short.Telltale(); window > 0 {
		return short.Truncated(req.Model, window, reply.Usage,
			"Start the server with a larger context size (OLLAMA_CONTEXT_LENGTH, --ctx-size or --max-model-len), and set context_window to match")
	}
	return nil
}
