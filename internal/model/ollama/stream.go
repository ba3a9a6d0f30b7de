package ollama

import (
	"encoding/json"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/model/wire"
)

var stops = map[string]event.Stop{"stop": event.Finished, "length": event.CutOff}

type chunk struct {
	Error   json.RawMessage
	Message message
	Done    bool
	Reason  string `json:"done_reason"`
	Prompt  int64  `json:"prompt_eval_count"`
	Cached  int64  `json:"prompt_eval_cached_count"`
	Output  int64  `json:"eval_count"`
}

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
		d.Usage = wire.SplitUsage(c.Prompt, c.Cached, 0, c.Output)
	}
	return nil
}
