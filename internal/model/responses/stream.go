package responses

import (
	"encoding/json"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/model/wire"
)

var kinds = map[string]event.BlockKind{"message": event.TextBlock, "reasoning": event.ReasoningBlock, "function_call": event.CallBlock}

type streamEvent struct {
	Type     string
	Index    int `json:"output_index"`
	Delta    string
	Item     item
	Error    json.RawMessage
	Response response
}

type response struct {
	Error      json.RawMessage
	Output     []item
	Incomplete struct{ Reason string } `json:"incomplete_details"`
	Usage      struct {
		wire.Bill
		Input   int64 `json:"input_tokens"`
		Output  int64 `json:"output_tokens"`
		Details struct {
			Read  int64 `json:"cached_tokens"`
			Write int64 `json:"cache_write_tokens"`
		} `json:"input_tokens_details"`
	}
}

type decoder struct {
	// parts holds the unfinished items by their index.
	parts map[int]*wire.Part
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
	case "response.created":
		d.Alive()
	case "response.output_item.added":
		s.part(d, e.Index, e.Item)
	case "response.output_text.delta", "response.function_call_arguments.delta", "response.refusal.delta",
		"response.reasoning_summary_text.delta", "response.reasoning_text.delta":
		if p := s.parts[e.Index]; p != nil {
			d.Write(p, e.Delta)
		}
	case "response.output_item.done":
		s.finishItem(d, e.Index, e.Item)
	case "response.completed", "response.incomplete", "response.failed":
		return s.end(d, e.Type, e.Response)
	}
	return nil
}

// part returns the part for an output item, or nil for a kind that tenon does not use.
func (s *decoder) part(d *wire.Draft, index int, it item) *wire.Part {
	if kind, known := kinds[it.Type]; known && s.parts[index] == nil {
		s.parts[index] = d.Open(kind)
		s.parts[index].ID = it.CallID
		s.parts[index].Name = it.Name
	}
	return s.parts[index]
}

// finishItem replaces what was streamed with the finished item, the only copy that is sure to be whole.
func (s *decoder) finishItem(d *wire.Draft, index int, it item) {
	p := s.part(d, index, it)
	if p == nil {
		return
	}
	d.Alive()
	p.ID = it.CallID
	p.Name = it.Name
	p.Native = native{ID: it.ID, Phase: it.Phase, Summary: it.Summary, Encrypted: it.Encrypted}
	p.Text.Reset()
	p.Text.WriteString(it.Arguments)
	var summary []content
	_ = json.Unmarshal(it.Summary, &summary) // only reasoning has one
	for _, c := range append(summary, it.Content...) {
		p.Text.WriteString(c.Text)
		if c.Type == "refusal" {
			d.Stop = event.Refused
			d.Detail = c.Refusal
		}
	}
	if p.Kind == event.CallBlock && it.Status == "incomplete" {
		d.Stop = event.CutOff
	}
	// Some servers give every item the same index.
	delete(s.parts, index)
}

// end takes the stream's last event, with the usage and the reason for the end.
func (s *decoder) end(d *wire.Draft, kind string, r response) error {
	d.Usage = wire.SplitUsage(r.Usage.Input, r.Usage.Details.Read, r.Usage.Details.Write, r.Usage.Output)
	d.CostUSD = r.Usage.USD(false)
	if kind == "response.failed" {
		return wire.StreamError(r.Error)
	}
	// Some servers send their items only in this last event, or leave them unfinished until it.
	finishedOnlyHere := len(s.parts) > 0 && len(r.Output) > 0
	if len(d.Parts) == 0 || finishedOnlyHere {
		d.Parts = nil
		s.parts = map[int]*wire.Part{}
		for i, it := range r.Output {
			s.finishItem(d, i, it)
		}
	}
	d.Whole = true
	d.Over = true
	reason := r.Incomplete.Reason
	switch {
	case reason == "content_filter":
		d.Stop = event.Refused
		d.Detail = reason
	case d.Stop != "": // an item has given the reason
	case reason == "max_output_tokens":
		d.Stop = event.CutOff
	case kind == "response.incomplete":
		d.Stop = event.Garbled
		d.Detail = "the reply is incomplete: " + reason
	default:
		d.Stop = event.Finished
	}
	return nil
}
