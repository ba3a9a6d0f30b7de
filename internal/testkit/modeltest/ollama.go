package modeltest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tenon/tenon/event"
)

const (
	// ollamaDefaultWindow is what a model is loaded with unless the request sets num_ctx.
	ollamaDefaultWindow = 4096
	ollamaModelWindow   = 131_072
)

type ollamaDialect struct{}

// taggedName adds the tag that Ollama assumes for a name without one.
func taggedName(model string) string {
	if strings.Contains(model, ":") {
		return model
	}
	return model + ":latest"
}

func (o *Options) hasPulled(model string) bool {
	if o.Pulled == nil {
		return true
	}
	return slices.ContainsFunc(o.Pulled, func(name string) bool { return taggedName(name) == taggedName(model) })
}

func (d ollamaDialect) decode(x *exchange) {
	x.streaming = !x.body.get("stream").isFalse()
	x.MaxOutput = max(0, x.body.get("options", "num_predict").integer())
	x.Effort = x.body.str("think")
	switch {
	case x.Model == "":
		x.refuse(0, "model is required")
	case !x.opts.hasPulled(x.Model):
		x.fail(d.fault(x, UnknownModel))
	case len(x.body.get("tools").list()) > 0:
		x.needCapability("tools")
	}
	if x.body.get("think").isTrue() || x.Effort != "" {
		x.needCapability("thinking")
	}
	x.readNestedTools()
	var open []event.Call
	for _, message := range x.body.get("messages").list() {
		open = x.readOllamaMessage(&message, open)
	}
	x.checkAlternation()
	asked := ollamaDefaultWindow
	if n := x.body.get("options", "num_ctx").integer(); n > 0 && !x.opts.OldOllama {
		asked = n
	}
	x.window = min(asked, x.windowOr(ollamaModelWindow))
	if x.opts.OldOllama || !x.body.get("truncate").isFalse() {
		x.dropOldest(x.window)
	}
}

func (x *exchange) needCapability(name string) {
	if !slices.Contains(x.opts.Capabilities, name) {
		x.refuse(31, "%q does not support %s", x.Model, name)
	}
}

// readOllamaMessage takes and returns the calls that await a result. Ollama
// does not check the pairing; it is followed only to name each result's tool.
func (x *exchange) readOllamaMessage(message *node, open []event.Call) []event.Call {
	if message.has("content") && !message.get("content").isString() {
		x.refuse(0, "json: cannot unmarshal into Go struct field ChatRequest.messages.content of type string")
	}
	text := message.str("content")
	switch message.str("role") {
	case "system":
		x.addSystem(text)
	case "assistant":
		return x.readOllamaAssistant(message)
	case "tool":
		result := event.Result{CallID: message.str("tool_call_id"), Tool: message.str("tool_name"), Text: text}
		answered := func(c event.Call) bool { return result.CallID == "" || c.ID == result.CallID }
		if i := slices.IndexFunc(open, answered); i >= 0 {
			result.CallID = open[i].ID
			result.Tool = cmp.Or(result.Tool, open[i].Name)
			open = slices.Delete(open, i, i+1)
		}
		x.addResult(result)
	default:
		x.addText(event.User, text)
		for _, image := range message.get("images").list() {
			x.needCapability("vision")
			x.addImage("", image.str())
		}
	}
	return open
}

func (x *exchange) readOllamaAssistant(message *node) []event.Call {
	if thinking := message.str("thinking"); thinking != "" {
		x.addReasoning(thinking)
	}
	x.addText(event.Assistant, message.str("content"))
	var calls []event.Call
	for _, call := range message.get("tool_calls").list() {
		id := call.str("id")
		name := call.str("function", "name")
		args := call.get("function", "arguments")
		if args != nil && !args.isObject() {
			x.refuse(31, "json: cannot unmarshal string into Go struct field ChatRequest.messages.tool_calls.function.arguments of type api.ToolCallFunctionArguments")
		}
		x.addCall(id, name, args)
		calls = append(calls, event.Call{ID: id, Name: name})
	}
	return calls
}

func (ollamaDialect) fault(x *exchange, kind FaultKind) *apiError {
	switch kind {
	case RateLimited:
		return &apiError{status: 429, message: "too many concurrent requests"}
	case NoCredit, DailyQuota:
		return &apiError{status: 402, message: "you have reached your usage limit"}
	case Overloaded:
		return &apiError{status: 503, message: "server busy, please try again.  maximum pending requests exceeded"}
	case ServerError, StreamError:
		return &apiError{status: 500, message: "an error was encountered while running the model: unexpected EOF"}
	case BadKey:
		return &apiError{status: 401, message: "unauthorized"}
	case Forbidden:
		return &apiError{status: 403, message: "forbidden"}
	case UnknownModel:
		return &apiError{rule: 31, status: 404, message: fmt.Sprintf("model '%s' not found", x.Model)}
	case TooLong:
		return &apiError{status: 400, overflow: true, message: "the prompt is longer than the context length currently available to the model"}
	}
	return &apiError{status: 400, message: "invalid request"}
}

func (ollamaDialect) errorBody(_ *exchange, e *apiError) object { return object{"error": e.message} }

func ollamaCalls(x *exchange, a *answer) []object {
	var calls []object
	for i, c := range a.wholeCalls() {
		call := object{"function": object{"index": i, "name": c.name, "arguments": json.RawMessage(c.args)}}
		if !x.opts.OldOllama {
			call["id"] = "call_" + c.id
		}
		calls = append(calls, call)
	}
	return calls
}

func ollamaLine(x *exchange, message object) object {
	return object{
		"model": x.Model, "created_at": x.Received.UTC().Format(time.RFC3339Nano), "done": false,
		"message": with(object{"role": "assistant", "content": ""}, message),
	}
}

// ollamaLastLine ends an answer. Ollama has no way to say that a model refused.
func ollamaLastLine(x *exchange, a *answer, message object) object {
	line := with(ollamaLine(x, message), object{"done": true, "done_reason": "stop", "prompt_eval_count": a.usage.Prompt(), "eval_count": a.usage.Output})
	switch {
	case a.stop == event.CutOff:
		line["done_reason"] = "length"
	case a.stop == event.Garbled, len(a.wholeCalls()) < len(a.calls):
		line["done_reason"] = ""
	}
	if !x.opts.OldOllama {
		line["prompt_eval_cached_count"] = a.usage.CacheRead
	}
	return line
}

func (ollamaDialect) whole(x *exchange, a *answer) object {
	message := object{"content": a.text}
	if a.reasoning != "" {
		message["thinking"] = a.reasoning
	}
	if calls := ollamaCalls(x, a); calls != nil {
		message["tool_calls"] = calls
	}
	return ollamaLastLine(x, a, message)
}

func (d ollamaDialect) stream(x *exchange, a *answer) *stream {
	frame := func(data object) []byte { return append(encode(data), '\n') }
	out := &stream{contentType: "application/x-ndjson", keepAlive: []byte("\n"), failure: func(e *apiError) []byte { return frame(d.errorBody(x, e)) }}
	for _, part := range fragments(a.reasoning) {
		out.body = append(out.body, frame(ollamaLine(x, object{"thinking": part})))
	}
	for _, part := range fragments(a.text) {
		out.body = append(out.body, frame(ollamaLine(x, object{"content": part})))
	}
	for _, call := range ollamaCalls(x, a) {
		out.body = append(out.body, frame(ollamaLine(x, object{"tool_calls": []object{call}})))
	}
	out.tail = [][]byte{frame(ollamaLastLine(x, a, nil))}
	return out
}
