// Package ollama speaks Ollama's own API, the only one of its two that can set the context window.
package ollama

import (
	"cmp"
	"context"
	"encoding/json"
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
		URL:    c.endpoint.URL("api/chat"),
		Body:   newRequest(req),
		Split:  wire.SplitLines,
		Decode: decode,
	})
	if fault := (*model.Error)(nil); errors.As(err, &fault) {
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

// checkTruncation is for older servers, which truncate although told not to.
// They also leave cached tokens out of their count, so a low one needs confirming.
func (c *Client) checkTruncation(ctx context.Context, req model.Request, reply model.Reply) error {
	short, suspect := wire.MeasureShortfall(req, reply.Usage)
	if !suspect {
		return nil
	}
	window := cmp.Or(c.endpoint.LoadedWindow(ctx, c.endpoint.BaseURL, wire.ModelID(req.Model)), short.Telltale())
	smallerThanAsked := window < req.Window && window < short.Sent
	if window == 0 || !smallerThanAsked && !short.Exceeds(window) {
		return nil
	}
	return short.Truncated(req.Model, window, reply.Usage,
		"Update Ollama, and raise context_window in [providers."+c.endpoint.Provider+"] (sent as num_ctx) or OLLAMA_CONTEXT_LENGTH on the server")
}

type chunk struct {
	Error   json.RawMessage
	Message message
	Done    bool
	Reason  string `json:"done_reason"`
	Prompt  int64  `json:"prompt_eval_count"`
	Cached  int64  `json:"prompt_eval_cached_count"`
	Output  int64  `json:"eval_count"`
}

var stops = map[string]event.Stop{"stop": event.Finished, "length": event.CutOff}

func decode(d *wire.Draft, data []byte) error {
	var c chunk
	if err := wire.Unmarshal(data, &c); err != nil {
		return err
	}
	if wire.Present(c.Error) {
		return wire.StreamError(data)
	}
	d.Append(event.ReasoningBlock, c.Message.Thinking)
	d.Append(event.TextBlock, c.Message.Content)
	for _, call := range c.Message.ToolCalls {
		p := d.Open(event.CallBlock)
		p.ID = call.ID
		p.Name = call.Function.Name
		d.Write(p, wire.Unquote(call.Function.Arguments))
	}
	if c.Done {
		d.Whole = true
		d.Over = true
		d.Stop = stops[c.Reason]
		d.Detail = c.Reason
		d.Usage = wire.Disjoint(c.Prompt, c.Cached, 0, c.Output)
	}
	return nil
}
