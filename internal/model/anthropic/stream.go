package anthropic

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/model/wire"
)

var stops = map[string]event.Stop{
	"end_turn": event.Finished, "stop_sequence": event.Finished, "tool_use": event.Finished,
	"max_tokens": event.CutOff, "refusal": event.Refused,
}

type streamEvent struct {
	Type    string
	Index   int
	Message struct{ Usage *usage }
	Usage   *usage
	Error   json.RawMessage
	Block   struct {
		Type, Text, Thinking, Signature, Data, ID, Name string
		Input                                           json.RawMessage
		Specific                                        json.RawMessage `json:"provider_specific_fields"`
	} `json:"content_block"`
	Delta struct {
		Text, Thinking, Signature string
		PartialJSON               string                                 `json:"partial_json"`
		StopReason                string                                 `json:"stop_reason"`
		StopDetails               struct{ Category, Explanation string } `json:"stop_details"`
	}
}

// usage holds running totals, of which an event may send only some.
type usage struct {
	wire.Bill
	Input      *int64 `json:"input_tokens"`
	CacheRead  *int64 `json:"cache_read_input_tokens"`
	CacheWrite *int64 `json:"cache_creation_input_tokens"`
	Output     *int64 `json:"output_tokens"`
}

type decoder struct {
	parts map[int]*wire.Part
	total event.Usage
}

func (s *decoder) decode(d *wire.Draft, data []byte) error {
	var e streamEvent
	if err := wire.Unmarshal(data, &e); err != nil {
		return err
	}
	if e.Type == "error" || wire.Present(e.Error) {
		return wire.StreamError(data)
	}
	switch e.Type {
	case "message_start":
		d.Alive()
		s.count(d, e.Message.Usage)
	case "content_block_start":
		s.open(d, &e)
	case "content_block_delta":
		if p := s.parts[e.Index]; p != nil {
			d.Write(p, cmp.Or(e.Delta.Text, e.Delta.Thinking, e.Delta.PartialJSON))
			if reasoning, ok := p.Native.(*native); ok {
				reasoning.Signature += e.Delta.Signature
			}
		}
	case "message_delta":
		s.count(d, e.Usage)
		if e.Usage != nil {
			d.CostUSD = e.Usage.USD(false) // only gateways send one, and only here is it final
		}
		return recordStop(d, &e)
	case "message_stop":
		d.Whole = true
		d.Over = true
	}
	return nil
}

func (s *decoder) open(d *wire.Draft, e *streamEvent) {
	var p *wire.Part
	b := e.Block
	switch b.Type {
	case "text":
		p = d.Open(event.TextBlock)
		d.Write(p, b.Text)
	case "thinking", "redacted_thinking":
		p = d.Open(event.ReasoningBlock)
		p.Native = &native{Signature: b.Signature, Redacted: b.Data}
		d.Write(p, b.Thinking)
	case "tool_use":
		p = d.Open(event.CallBlock)
		p.ID = b.ID
		p.Name = b.Name
		if bytes.Contains(b.Specific, []byte("signature")) {
			p.Native = native{Specific: b.Specific}
		}
		// Anthropic sends a placeholder here, but some gateways send the whole input.
		var input map[string]json.RawMessage
		if err := json.Unmarshal(b.Input, &input); err == nil && len(input) > 0 {
			d.Write(p, string(b.Input))
		}
	}
	s.parts[e.Index] = p
}

// count updates the usage with the totals that an event sent.
func (s *decoder) count(d *wire.Draft, u *usage) {
	if u == nil {
		return
	}
	overwrite := func(total, sent *int64) {
		if sent != nil {
			*total = max(*sent, 0)
		}
	}
	overwrite(&s.total.Input, u.Input)
	overwrite(&s.total.CacheRead, u.CacheRead)
	overwrite(&s.total.CacheWrite, u.CacheWrite)
	overwrite(&s.total.Output, u.Output)
	if s.total.Total() > 0 {
		d.Usage = &s.total
	}
}

// recordStop notes why the reply ended.
func recordStop(d *wire.Draft, e *streamEvent) error {
	reason := e.Delta.StopReason
	details := e.Delta.StopDetails
	if reason == "model_context_window_exceeded" {
		return wire.WindowFilled()
	}
	if reason != "" {
		d.Stop = stops[reason]
		d.Detail = cmp.Or(strings.Trim(details.Category+": "+details.Explanation, ": "), reason)
	}
	return nil
}
