package gemini

import (
	"encoding/json"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/model"
	"github.com/tenon/tenon/internal/model/wire"
)

var stops = map[string]event.Stop{
	"STOP": event.Finished, "MAX_TOKENS": event.CutOff, "CONTINUATION": event.CutOff,

	"SAFETY": event.Refused, "RECITATION": event.Refused, "BLOCKLIST": event.Refused, "PROHIBITED_CONTENT": event.Refused,
	"SPII": event.Refused, "LANGUAGE": event.Refused, "MODEL_ARMOR": event.Refused, "ESCALATION": event.Refused,
	"IMAGE_SAFETY": event.Refused, "IMAGE_PROHIBITED_CONTENT": event.Refused, "PUP_LIMITED_DISABLED": event.Refused,

	"MALFORMED_FUNCTION_CALL": event.Garbled, "UNEXPECTED_TOOL_CALL": event.Garbled,
	"MALFORMED_RESPONSE": event.Garbled, "TOO_MANY_TOOL_CALLS": event.Garbled,
}

type chunk struct {
	Error      json.RawMessage
	Candidates []struct {
		Content                     content
		FinishReason, FinishMessage string
	}
	PromptFeedback struct{ BlockReason string }
	UsageMetadata  struct {
		PromptTokenCount, CachedContentTokenCount, CandidatesTokenCount, ThoughtsTokenCount int64
	}
}

func decode(d *wire.Draft, data []byte) error {
	var c chunk
	if err := wire.Unmarshal(data, &c); err != nil {
		return err
	}
	if wire.Present(c.Error) {
		return wire.StreamError(data)
	}
	u := c.UsageMetadata
	output := u.CandidatesTokenCount + u.ThoughtsTokenCount
	if counted := wire.SplitUsage(u.PromptTokenCount, u.CachedContentTokenCount, 0, output); counted != nil {
		d.Usage = counted
	}
	if reason := c.PromptFeedback.BlockReason; reason != "" {
		d.Stop = event.Refused
		d.Detail = "the prompt was blocked: " + reason
		d.Whole = true
	}
	if len(c.Candidates) == 0 {
		return nil
	}
	candidate := c.Candidates[0]
	for _, p := range candidate.Content.Parts {
		addPart(d, p)
	}
	switch reason := candidate.FinishReason; reason {
	case "", "FINISH_REASON_UNSPECIFIED":
	case "MISSING_THOUGHT_SIGNATURE":
		return &model.Error{Fault: event.FaultReasoning, Message: "Gemini missed the signature of an earlier thought"}
	default:
		d.Stop = stops[reason]
		d.Detail = strings.TrimSuffix(reason+": "+candidate.FinishMessage, ": ")
		d.Whole = true
	}
	return nil
}

// addPart adds a call or a piece of text to the draft, and notes the signature that came with it.
func addPart(d *wire.Draft, p part) {
	if p.Call != nil {
		call := d.Open(event.CallBlock)
		call.ID = p.Call.ID
		call.Name = p.Call.Name
		if p.Call.ID != "" || p.Signature != "" {
			call.Native = native{ID: p.Call.ID, Signature: p.Signature}
		}
		d.Write(call, string(p.Call.Args))
		return
	}
	var text string
	if p.Text != nil {
		text = *p.Text
	}
	if text == "" && p.Signature == "" {
		return
	}
	kind := event.TextBlock
	if p.Thought {
		kind = event.ReasoningBlock
	}
	block := d.Last(kind)
	from := block.Text.Len()
	d.Write(block, text)
	if p.Signature != "" {
		n, _ := block.Native.(native)
		block.Native = native{Signed: append(n.Signed, span{from, block.Text.Len(), p.Signature})}
	}
}
