package modeltest

import (
	"fmt"
	"net/http"
	"strconv"

	"github.com/tenon/tenon/event"
)

func (chatDialect) fault(x *exchange, kind FaultKind) *apiError {
	switch {
	case kind == TooLong:
		return chatOverflow(x)
	case x.vendor() == OpenRouter && (kind == NoCredit || kind == DailyQuota):
		return &apiError{status: 402, message: "Insufficient credits. Add more and try again."}
	case x.vendor() == OpenRouter && kind == BadSignature:
		return anthropicDialect{}.fault(x, kind)
	}
	return openAIFault(x, kind)
}

func chatOverflow(x *exchange) *apiError {
	tokens, window := x.overflowSizes()
	e := &apiError{status: 400, overflow: true}
	switch x.vendor() {
	case OpenAI:
		e.code = "context_length_exceeded"
		e.message = fmt.Sprintf("This model's maximum context length is %d tokens. However, your messages resulted in %d tokens.", window, tokens)
	case OpenRouter:
		e.message = fmt.Sprintf("This endpoint's maximum context length is %d tokens. However, you requested about %d tokens.", window, tokens)
	case LlamaCpp:
		e.kind = "exceed_context_size_error"
		e.details = object{"n_prompt_tokens": tokens, "n_ctx": window}
		e.message = fmt.Sprintf("request (%d tokens) exceeds the available context size (%d tokens), try increasing it", tokens, window)
	case LMStudio:
		e.message = fmt.Sprintf("The number of tokens to keep from the initial prompt is greater than the context length (n_keep: %d >= n_ctx: %d).", tokens, window)
	case Groq:
		e.message = "Please reduce the length of the messages or completion."
	case Mistral:
		e.message = fmt.Sprintf("Prompt contains %d tokens and 0 draft tokens, too large for model with %d maximum context length", tokens, window)
	case Kimi:
		e.message = fmt.Sprintf("Invalid request: Your request exceeded model token limit: %d (requested: %d)", window, tokens)
	case XAI:
		e.message = fmt.Sprintf("This model's maximum prompt length is %d but the request contains %d tokens.", window, tokens)
	case Copilot:
		e.message = fmt.Sprintf("prompt token count of %d exceeds the limit of %d", tokens, window)
	case MiniMax:
		e.message = "invalid params, context window exceeds limit (2013)"
	case OllamaMLX:
		e.message = fmt.Sprintf("input length (%d tokens) exceeds the model's maximum context length (%d tokens)", tokens, window)
	default:
		e.message = fmt.Sprintf("This model's maximum context length is %d tokens. However, you requested %d tokens (%d in the messages, %d in the completion).",
			window, tokens, tokens-x.reserved, x.reserved)
	}
	return e
}

func (chatDialect) errorBody(x *exchange, e *apiError) object {
	switch x.vendor() {
	case OpenRouter:
		if e.status != http.StatusBadRequest || e.overflow {
			return object{"error": object{"code": e.status, "message": e.message}}
		}
		upstream := object{"raw": string(encode(openAIErrorBody(e))), "provider_name": "Upstream"}
		return object{"error": object{"code": e.status, "message": "Provider returned error", "metadata": upstream}}
	case LlamaCpp:
		sizes, _ := e.details.(object)
		detail := with(openAIErrorBody(e)["error"].(object), sizes)
		detail["code"] = e.status
		return object{"error": detail}
	}
	return openAIErrorBody(e)
}

func (x *exchange) chatReportsUsage() bool {
	asked := x.body.get("stream_options", "include_usage").isTrue()
	sentUnasked := !x.streaming || x.opts.Chat.UsageInChoice || x.vendor() == OpenRouter
	return !x.opts.Chat.NoUsage && (asked || sentUnasked)
}

func chatUsage(a *answer) object {
	return with(object{
		"prompt_tokens": a.usage.Prompt(), "completion_tokens": a.usage.Output, "total_tokens": a.usage.Total(),
		"prompt_tokens_details":     object{"cached_tokens": a.usage.CacheRead, "cache_write_tokens": a.usage.CacheWrite},
		"completion_tokens_details": object{"reasoning_tokens": a.reasoningTokens},
	}, a.bill)
}

func chatFinish(x *exchange, a *answer) string {
	switch {
	case a.stop == event.CutOff:
		return "length"
	case a.stop == event.Refused:
		return "content_filter"
	case a.stop == event.Garbled:
		return "error"
	case len(a.calls) > 0 && !x.opts.Chat.StopWithCalls:
		return "tool_calls"
	}
	return "stop"
}

func chatCall(x *exchange, i int, c answerCall, args string) object {
	call := object{"id": "call_" + c.id, "type": "function", "function": object{"name": c.name, "arguments": args}}
	switch {
	case x.opts.Chat.MissingIDs:
		delete(call, "id")
	case x.opts.Chat.RepeatedIDs:
		call["id"] = "call_" + strconv.Itoa(i)
	}
	return call
}

// chatReasoning returns the fields that carry reasoning. OpenAI never shows it.
func chatReasoning(x *exchange, text, signature string) object {
	switch x.vendor() {
	case OpenAI:
		return object{}
	case OpenRouter:
		detail := object{"type": "reasoning.text", "text": text, "format": "anthropic-claude-v1", "index": 0}
		if signature != "" {
			detail["signature"] = signature
		}
		return object{"reasoning": text, "reasoning_details": []object{detail}}
	}
	if x.opts.Chat.PlainReasoning {
		return object{"reasoning": text}
	}
	return object{"reasoning_content": text}
}

func chatEnvelope(x *exchange, a *answer, kind string, choices ...object) object {
	return object{"id": "chatcmpl-" + a.id, "object": kind, "created": x.Received.Unix(), "model": x.Model, "choices": append([]object{}, choices...)}
}

func (chatDialect) whole(x *exchange, a *answer) object {
	message := object{"role": "assistant", "content": nil}
	if a.text != "" || len(a.calls) == 0 {
		message["content"] = a.text
	}
	if a.reasoning != "" || x.deepSeekThinks() {
		message = with(message, chatReasoning(x, a.reasoning, detailSignature(a.reasoning)))
	}
	var calls []object
	for i, c := range a.calls {
		calls = append(calls, chatCall(x, i, c, c.args))
		message["tool_calls"] = calls
	}
	body := chatEnvelope(x, a, "chat.completion", object{"index": 0, "message": message, "finish_reason": chatFinish(x, a)})
	if x.chatReportsUsage() {
		body["usage"] = chatUsage(a)
	}
	return body
}

func chatDeltas(x *exchange, a *answer) []object {
	deltas := []object{{"role": "assistant", "content": ""}}
	if x.deepSeekThinks() {
		deltas[0]["reasoning_content"] = ""
	}
	for _, part := range fragments(a.reasoning) {
		deltas = append(deltas, chatReasoning(x, part, ""))
	}
	if a.reasoning != "" && x.vendor() == OpenRouter {
		deltas = append(deltas, chatReasoning(x, "", detailSignature(a.reasoning)))
	}
	for _, part := range fragments(a.text) {
		deltas = append(deltas, object{"content": part})
	}
	return append(deltas, chatCallDeltas(x, a)...)
}

func chatCallDeltas(x *exchange, a *answer) []object {
	var deltas, whole []object
	for i, c := range a.calls {
		index := object{"index": i}
		if x.opts.Chat.IndexZero {
			index["index"] = 0
		}
		whole = append(whole, with(index, chatCall(x, i, c, c.args)))
		deltas = append(deltas, object{"tool_calls": []object{with(index, chatCall(x, i, c, ""))}})
		for _, part := range fragments(c.args) {
			deltas = append(deltas, object{"tool_calls": []object{with(index, object{"function": object{"arguments": part}})}})
		}
	}
	if x.opts.Chat.WholeCalls && len(whole) > 0 {
		return []object{{"tool_calls": whole}}
	}
	return deltas
}

func (d chatDialect) stream(x *exchange, a *answer) *stream {
	chunk := func(choices ...object) object { return chatEnvelope(x, a, "chat.completion.chunk", choices...) }
	out := &stream{contentType: sseType, keepAlive: []byte(sseComment), failure: func(e *apiError) []byte { return sseData(d.errorBody(x, e)) }}
	out.body = [][]byte{out.keepAlive}
	for _, delta := range chatDeltas(x, a) {
		out.body = append(out.body, sseData(chunk(object{"index": 0, "delta": delta, "finish_reason": nil})))
	}
	last := object{"index": 0, "delta": object{}, "finish_reason": chatFinish(x, a)}
	usage := object{"usage": chatUsage(a)}
	switch {
	case !x.chatReportsUsage():
		out.tail = [][]byte{sseData(chunk(last))}
	case x.opts.Chat.UsageInChoice:
		out.tail = [][]byte{sseData(chunk(with(last, usage)))}
	default:
		out.tail = [][]byte{sseData(chunk(last)), sseData(with(chunk(), usage))}
	}
	if !x.opts.Chat.NoDone {
		out.tail = append(out.tail, []byte("data: [DONE]\n\n"))
	}
	return out
}
