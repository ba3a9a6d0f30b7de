package chat

import (
	"bytes"
	"cmp"
	"encoding/json"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/model/wire"
)

var stops = map[string]event.Stop{
	"stop": event.Finished, "tool_calls": event.Finished, "function_call": event.Finished, "eos": event.Finished,
	"length": event.CutOff, "model_length": event.CutOff, "content_filter": event.Refused,
}

type chunk struct {
	Error   json.RawMessage
	Usage   *usage
	Choices []struct {
		Delta delta
		// Message takes the place of Delta when a server does not stream.
		Message      *delta
		FinishReason string `json:"finish_reason"`
		Error        json.RawMessage
		Usage        *usage
	}
}

type delta struct {
	// Content is a string or, from a few servers, a list of parts.
	Content          any
	Refusal          string
	Reasoning        string
	ReasoningContent string           `json:"reasoning_content"`
	ReasoningText    string           `json:"reasoning_text"`
	ReasoningDetails []map[string]any `json:"reasoning_details"`
	ThinkingBlocks   []thinkingBlock  `json:"thinking_blocks"`
	ToolCalls        []fragment       `json:"tool_calls"`
}

type fragment struct {
	Index    int
	ID       string
	Extra    json.RawMessage `json:"extra_content"`
	Specific json.RawMessage `json:"provider_specific_fields"`
	Function struct {
		Name      string
		Arguments json.RawMessage
	}
}

type usage struct {
	wire.Bill
	Prompt     int64 `json:"prompt_tokens"`
	Completion int64 `json:"completion_tokens"`
	Total      int64 `json:"total_tokens"`
	CacheHit   int64 `json:"prompt_cache_hit_tokens"`
	Details    struct {
		Read  int64 `json:"cached_tokens"`
		Write int64 `json:"cache_write_tokens"`
	} `json:"prompt_tokens_details"`
}

type decoder struct {
	// calls holds the latest call at each index.
	calls      map[int]*wire.Part
	reasoning  reasoning
	refusal    string
	openRouter bool
}

func (s *decoder) decode(d *wire.Draft, data []byte) error {
	if string(data) == "[DONE]" {
		d.Whole = true
		d.Over = true
		return nil
	}
	var c chunk
	if err := wire.Unmarshal(data, &c); err != nil {
		return err
	}
	s.record(d, c.Usage)
	if wire.Present(c.Error) {
		return wire.StreamError(data)
	}
	if len(c.Choices) == 0 {
		return nil
	}
	choice := &c.Choices[0]
	s.record(d, choice.Usage)
	if wire.Present(choice.Error) {
		return wire.StreamError(choice.Error)
	}
	if choice.FinishReason == "error" {
		return wire.StreamError([]byte("the server ended the reply with an error"))
	}
	s.add(d, cmp.Or(choice.Message, &choice.Delta))
	if choice.FinishReason == "" {
		return nil
	}
	if choice.FinishReason == "model_context_window_exceeded" {
		return wire.WindowFilled()
	}
	d.Whole = true
	// Some servers follow a real reason with "stop", which must not replace it.
	if d.Stop == "" || d.Stop == event.Finished {
		d.Stop = stops[choice.FinishReason]
		d.Detail = choice.FinishReason
	}
	return nil
}

func (s *decoder) add(d *wire.Draft, delta *delta) {
	s.reasoning.add(d, delta)
	switch content := delta.Content.(type) {
	case string:
		d.Append(event.TextBlock, content)
	case []any:
		for _, piece := range content {
			fields, _ := piece.(map[string]any)
			text, _ := fields["text"].(string)
			d.Append(event.TextBlock, text)
		}
	}
	for _, f := range delta.ToolCalls {
		s.addFragment(d, f)
	}
	if delta.Refusal != "" {
		d.Alive()
		s.refusal += delta.Refusal
		d.Stop = event.Refused
		d.Detail = s.refusal
	}
}

func (s *decoder) addFragment(d *wire.Draft, f fragment) {
	p := s.calls[f.Index]
	args := wire.Unquote(f.Function.Arguments)
	if p == nil || startsAnother(p, f, args) {
		p = d.Open(event.CallBlock)
		s.calls[f.Index] = p
	}
	p.ID = cmp.Or(p.ID, f.ID)
	p.Name = cmp.Or(p.Name, f.Function.Name)
	if wire.Present(f.Extra) {
		p.Native = native{Extra: f.Extra}
	} else if bytes.Contains(f.Specific, []byte("signature")) {
		p.Native = native{Specific: f.Specific}
	}
	d.Write(p, args)
}

// startsAnother reports whether a fragment begins a new call at the index of p. Some servers give all
// calls one index, and perhaps one id or none. Others repeat a call's id and name in every fragment.
func startsAnother(p *wire.Part, f fragment, args string) bool {
	name := f.Function.Name
	if name == "" {
		return false
	}
	otherID := f.ID != "" && p.ID != "" && f.ID != p.ID
	otherName := p.Name != "" && name != p.Name
	if otherID || otherName {
		return true
	}
	// A second call of the same tool shows only in that the first one's arguments are complete.
	mayBeFirstFragment := f.ID == "" || strings.HasPrefix(args, "{")
	return mayBeFirstFragment && json.Valid([]byte(p.Text.String()))
}

// record gives the draft the counts and the cost, unless the counts are missing or all zero.
func (s *decoder) record(d *wire.Draft, u *usage) {
	if u == nil {
		return
	}
	cacheRead := max(u.Details.Read, u.CacheHit)
	// Some servers count reasoning in the total but not in the completion.
	output := max(u.Completion, u.Total-u.Prompt)
	if counted := wire.SplitUsage(u.Prompt, cacheRead, u.Details.Write, output); counted != nil {
		d.Usage = counted
		d.CostUSD = u.USD(s.openRouter)
	}
}
