package modeltest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"

	"github.com/tenon/tenon/event"
)

func (anthropicDialect) fault(x *exchange, kind FaultKind) *apiError {
	switch kind {
	case RateLimited:
		return &apiError{status: 429, kind: "rate_limit_error", message: "This request would exceed your organization's rate limit of input tokens per minute."}
	case DailyQuota:
		return &apiError{status: 429, kind: "rate_limit_error", message: "Your organization has reached its spend limit.",
			details: object{"error_code": "enforced_spend_limit_reached"}}
	case Overloaded, StreamError:
		return &apiError{status: 529, kind: "overloaded_error", message: "Overloaded"}
	case ServerError:
		return &apiError{status: 500, kind: "api_error", message: "Internal server error"}
	case BadKey:
		return &apiError{status: 401, kind: "authentication_error", message: "invalid x-api-key"}
	case Forbidden:
		return &apiError{status: 403, kind: "permission_error", message: "Your API key does not have permission to use the specified resource."}
	case NoCredit:
		return &apiError{status: 400, message: "Your credit balance is too low to access the Anthropic API."}
	case UnknownModel:
		return &apiError{status: 404, kind: "not_found_error", message: "model: " + x.Model}
	case TooLong:
		tokens, window := x.overflowSizes()
		return &apiError{rule: 16, status: 400, overflow: true, message: fmt.Sprintf("prompt is too long: %d tokens > %d maximum", tokens, window)}
	case BadSignature:
		return &apiError{status: 400, message: "messages.1.content.0: Invalid `signature` in `thinking` block"}
	}
	return &apiError{status: 400, message: "The request is invalid."}
}

func (anthropicDialect) errorBody(_ *exchange, e *apiError) object {
	detail := object{"type": cmp.Or(e.kind, "invalid_request_error"), "message": e.message}
	if e.details != nil {
		detail["details"] = e.details
	}
	return object{"type": "error", "error": detail, "request_id": "req_modeltest"}
}

// anthropicBlock is a content block, whole and as a stream builds it up.
type anthropicBlock struct {
	whole, start object
	deltas       []object
}

func anthropicBlocks(x *exchange, a *answer) []anthropicBlock {
	var blocks []anthropicBlock
	if a.reasoning != "" {
		text := a.reasoning
		display := x.body.str("thinking", "display")
		omittedByDefault := display == "" && x.model.since("claude", 407)
		if display == "omitted" || omittedByDefault {
			text = ""
		}
		signature := x.thinkingSignature(text)
		blocks = append(blocks, anthropicBlock{
			whole:  object{"type": "thinking", "thinking": text, "signature": signature},
			start:  object{"type": "thinking", "thinking": "", "signature": ""},
			deltas: append(anthropicDeltas("thinking_delta", "thinking", fragments(text)), object{"type": "signature_delta", "signature": signature}),
		})
	}
	if a.text != "" {
		blocks = append(blocks, anthropicBlock{
			whole:  object{"type": "text", "text": a.text},
			start:  object{"type": "text", "text": ""},
			deltas: anthropicDeltas("text_delta", "text", fragments(a.text)),
		})
	}
	for _, c := range a.calls {
		start := object{"type": "tool_use", "id": "toolu_" + c.id, "name": c.name, "input": object{}}
		whole := maps.Clone(start)
		parts := []string{""}
		if isJSONObject(c.args) {
			whole["input"] = json.RawMessage(c.args)
		}
		if c.args != "{}" {
			parts = append(parts, fragments(c.args)...)
		}
		blocks = append(blocks, anthropicBlock{whole, start, anthropicDeltas("input_json_delta", "partial_json", parts)})
	}
	return blocks
}

func anthropicDeltas(kind, field string, parts []string) []object {
	var deltas []object
	for _, part := range parts {
		deltas = append(deltas, object{"type": kind, field: part})
	}
	return deltas
}

func anthropicStop(a *answer) object {
	stop := object{"stop_reason": "end_turn", "stop_sequence": nil}
	switch {
	case a.windowFull:
		stop["stop_reason"] = "model_context_window_exceeded"
	case a.stop == event.CutOff:
		stop["stop_reason"] = "max_tokens"
	case a.stop == event.Refused:
		stop["stop_reason"] = "refusal"
		stop["stop_details"] = object{"type": "refusal", "category": "cyber", "explanation": "The request was declined under the usage policy."}
	case a.stop == event.Garbled:
		stop["stop_reason"] = "pause_turn"
	case len(a.calls) > 0:
		stop["stop_reason"] = "tool_use"
	}
	return stop
}

func anthropicMessage(x *exchange, a *answer, usage event.Usage) object {
	message := object{
		"id": "msg_" + a.id, "type": "message", "role": "assistant", "model": x.Model,
		"content": []object{}, "stop_reason": nil, "stop_sequence": nil,
		"usage": object{
			"input_tokens": usage.Input, "output_tokens": usage.Output,
			"cache_read_input_tokens": usage.CacheRead, "cache_creation_input_tokens": usage.CacheWrite,
			"cache_creation": object{"ephemeral_5m_input_tokens": usage.CacheWrite - a.writtenLong, "ephemeral_1h_input_tokens": a.writtenLong},
		},
	}
	if x.transformations != nil {
		message["input_transformations"] = x.transformations
	}
	return message
}

func (anthropicDialect) whole(x *exchange, a *answer) object {
	message := anthropicMessage(x, a, a.usage)
	content := []object{}
	for _, b := range anthropicBlocks(x, a) {
		content = append(content, b.whole)
	}
	message["content"] = content
	maps.Copy(message, anthropicStop(a))
	return message
}

func (d anthropicDialect) stream(x *exchange, a *answer) *stream {
	frame := sseEvent
	out := &stream{contentType: sseType, failure: func(e *apiError) []byte { return sseEvent(d.errorBody(x, e)) }}
	if x.cloud == bedrock {
		frame = bedrockChunk
		out.contentType = bedrockStreamType
		out.failure = bedrockException
	}
	out.keepAlive = frame(object{"type": "ping"})
	out.body = [][]byte{frame(object{"type": "message_start", "message": anthropicMessage(x, a, a.openingUsage())}), out.keepAlive}
	for i, b := range anthropicBlocks(x, a) {
		out.body = append(out.body, frame(object{"type": "content_block_start", "index": i, "content_block": b.start}))
		for _, delta := range b.deltas {
			out.body = append(out.body, frame(object{"type": "content_block_delta", "index": i, "delta": delta}))
		}
		out.body = append(out.body, frame(object{"type": "content_block_stop", "index": i}))
	}
	if x.cloud != bedrock {
		out.tail = [][]byte{[]byte(sseComment), frame(object{"type": "future_event"})}
	}
	// The input count is sent again to catch a client that adds up running totals.
	usage := with(object{"input_tokens": a.usage.Input, "output_tokens": a.usage.Output}, a.bill)
	out.tail = append(out.tail,
		frame(object{"type": "message_delta", "delta": anthropicStop(a), "usage": usage}),
		frame(object{"type": "message_stop"}))
	return out
}
