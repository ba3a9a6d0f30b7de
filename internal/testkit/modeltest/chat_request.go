package modeltest

import (
	"cmp"
	"encoding/base64"
	"maps"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
)

type chatDialect struct{}

type chatReader struct {
	*exchange
	// open maps the id of each call that awaits its tool message to its tool.
	open map[string]string
}

func (x *exchange) vendor() Vendor {
	switch {
	case x.opts.Chat.Vendor != "":
		return x.opts.Chat.Vendor
	case strings.Contains(x.Model, "/"):
		return OpenRouter
	case x.model.since("gpt", 400):
		return OpenAI
	case strings.HasPrefix(x.Model, "deepseek-"):
		return DeepSeek
	case strings.HasPrefix(x.Model, "kimi-"):
		return Kimi
	}
	return VLLM
}

func (chatDialect) decode(x *exchange) {
	r := chatReader{exchange: x, open: map[string]string{}}
	x.streaming = x.body.get("stream").isTrue()
	limit := cmp.Or(x.body.get("max_completion_tokens"), x.body.get("max_tokens"))
	x.MaxOutput = max(0, limit.integer())
	x.Effort = cmp.Or(x.body.str("reasoning_effort"), x.body.str("reasoning", "effort"))
	r.checkEnvelope()
	switch x.vendor() {
	case OpenAI:
		r.checkOpenAIModel()
	case Mistral:
		x.checkMistral()
	}
	x.checkAlternation()
	x.readNestedTools()
	for i, message := range x.body.get("messages").list() {
		r.readMessage(i, &message)
	}
	r.checkAnswered()
	r.chooseCaching()
	if x.opts.Chat.OutputInWindow {
		x.reserved = x.MaxOutput
	}
	if keep := x.opts.Chat.KeepPromptTokens; keep > 0 {
		x.dropOldest(keep)
	}
}

func (r *chatReader) checkEnvelope() {
	if r.Model == "" || len(r.body.get("messages").list()) == 0 {
		r.refuse(0, "Missing required parameter: 'model' and a non-empty 'messages' must be given.")
	}
	if r.body.has("stream_options") && !r.streaming {
		r.refuse(25, "The 'stream_options' parameter is only allowed when 'stream' is enabled.")
	}
	for _, name := range []string{"max_completion_tokens", "store"} {
		if r.opts.Chat.OnlyMaxTokens && r.body.has(name) {
			r.refuse(0, "Unrecognized request argument supplied: %s", name)
		}
	}
}

func (r *chatReader) checkOpenAIModel() {
	r.checkOpenAIEffort()
	if r.body.has("max_tokens") && r.model.since("gpt", 500) {
		r.refuse(25, "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.")
	}
	if len(r.body.get("tools").list()) > 0 && r.model.since("gpt", 504) && r.reasons() && !r.opts.Chat.ToolsWithReasoning {
		r.refuse(27, "Function tools with reasoning_effort are not supported for %s in /v1/chat/completions. "+
			"To use function tools, use /v1/responses or set reasoning_effort to 'none'.", r.Model)
	}
}

// readNestedTools reads tools in the shape that Chat Completions and Ollama share.
func (x *exchange) readNestedTools() {
	for i, tool := range x.body.get("tools").list() {
		name := tool.str("function", "name")
		if name == "" && tool.str("type") != "custom" {
			x.refuse(0, "Missing required parameter: 'tools[%d].function.name'.", i)
		}
		if tool.get("function", "strict").isTrue() {
			x.checkStrictSchema(name, tool.get("function", "parameters"))
		}
		x.addTool(cmp.Or(name, tool.str("custom", "name")), &tool)
	}
}

func (r *chatReader) chooseCaching() {
	if r.model.maker != "claude" {
		r.cacheLikeOpenAI()
		return
	}
	r.cacheAtMarkers(r.body.get("tool_choice").canonical(), r.Effort)
}

func (r *chatReader) checkAnswered() {
	if len(r.open) > 0 {
		r.refuse(23, "An assistant message with 'tool_calls' must be followed by tool messages responding to each 'tool_call_id'. "+
			"The following tool_call_ids did not have response messages: %s", strings.Join(slices.Sorted(maps.Keys(r.open)), ", "))
		clear(r.open)
	}
}

func (r *chatReader) readMessage(i int, message *node) {
	role := message.str("role")
	if role != "tool" {
		r.checkAnswered()
	}
	if role != "assistant" && !message.has("content") {
		r.refuse(24, "Missing required parameter: 'messages[%d].content'.", i)
	}
	switch {
	case role == "system", role == "developer" && !r.opts.Chat.OnlyMaxTokens:
		r.readContent(i, message, r.addSystem)
	case role == "user":
		r.readContent(i, message, func(text string) { r.addText(event.User, text) })
	case role == "assistant":
		r.readAssistant(i, message)
	case role == "tool":
		r.readResult(message)
	default:
		r.refuse(0, "Invalid value: '%s' is not a supported role in 'messages[%d]'.", role, i)
	}
}

func (r *chatReader) readContent(i int, message *node, addText func(string)) {
	addText(message.str("content"))
	for _, part := range message.get("content").list() {
		kind := part.str("type")
		switch {
		case kind == "text":
			addText(part.str("text"))
		case kind == "image_url" && message.str("role") == "user":
			r.addImageURL(part.str("image_url", "url"))
		default:
			r.refuse(0, "Invalid value: '%s' is not a supported content type in 'messages[%d]'.", kind, i)
		}
		r.readMarker(&part)
	}
}

func (r *chatReader) readAssistant(i int, message *node) {
	calls := message.get("tool_calls")
	switch {
	case calls != nil && len(calls.list()) == 0:
		r.refuse(24, "Invalid 'messages[%d].tool_calls': empty array. Expected an array with minimum length 1.", i)
	case calls == nil && !message.has("content"):
		r.refuse(24, "Assistant message must contain either 'content' or 'tool_calls'!")
	}
	r.readReasoning(i, message)
	r.readContent(i, message, func(text string) { r.addText(event.Assistant, text) })
	for j, call := range calls.list() {
		id := call.str("id")
		name := call.str("function", "name")
		args := call.get("function", "arguments")
		_, repeated := r.open[id]
		wellFormed := r.addEncodedCall(id, name, args.str())
		switch {
		case id == "" || repeated:
			r.refuse(23, "Invalid 'messages[%d].tool_calls[%d].id': each call needs an id of its own.", i, j)
		case len(id) > 40 && r.vendor() == OpenAI:
			r.refuse(25, "Invalid 'messages[%d].tool_calls[%d].id': string too long. Expected a string with maximum length 40, but got a string with length %d instead.", i, j, len(id))
		case !args.isString():
			r.refuse(24, "Invalid type for 'messages[%d].tool_calls[%d].function.arguments': expected a string.", i, j)
		case !wellFormed && r.vendor() != OpenAI:
			r.refuse(24, "Failed to parse tool call arguments as JSON in 'messages[%d].tool_calls[%d]'.", i, j)
		}
		r.open[id] = name
	}
}

// deepSeekThinks reports whether the request is in DeepSeek's thinking mode.
func (x *exchange) deepSeekThinks() bool {
	mode := x.body.str("thinking", "type")
	byDefault := mode == "" && x.Model != "deepseek-chat"
	return x.vendor() == DeepSeek && (mode == "enabled" || byDefault)
}

// detailSignature signs the text of one of OpenRouter's reasoning_details.
func detailSignature(text string) string {
	return base64.StdEncoding.EncodeToString([]byte(sign("detail", text)))
}

func (r *chatReader) readReasoning(i int, message *node) {
	sent := message.has("reasoning_content")
	switch {
	case !sent && message.has("tool_calls") && r.vendor() == Kimi:
		r.refuse(26, "thinking is enabled but reasoning_content is missing in assistant tool call message at index %d", i)
	case !sent && (message.has("tool_calls") || r.body.has("tools")) && r.deepSeekThinks():
		r.refuse(26, "The `reasoning_content` in the thinking mode must be passed back to the API.")
	case sent && r.opts.Chat.RefuseReasoning:
		r.refuse(26, "'messages.%d': property 'reasoning_content' is unsupported", i)
	}
	text := cmp.Or(message.str("reasoning_content"), message.str("reasoning"))
	if r.opts.Chat.PlainReasoning {
		text = message.str("reasoning")
	}
	if details := message.get("reasoning_details").list(); len(details) > 0 {
		var joined strings.Builder
		signature := ""
		for _, detail := range details {
			joined.WriteString(detail.str("text"))
			signature = cmp.Or(detail.str("signature"), signature)
		}
		text = joined.String()
		if signature != detailSignature(text) {
			r.refuse(10, "messages.%d.content.0: Invalid `signature` in `thinking` block", i)
		}
	}
	if text != "" {
		r.addReasoning(text)
	}
}

func (r *chatReader) readResult(message *node) {
	id := message.str("tool_call_id")
	tool, isOpen := r.open[id]
	if !isOpen {
		r.refuse(23, "Invalid parameter: messages with role 'tool' must be a response to a preceding message with 'tool_calls'.")
	}
	delete(r.open, id)
	r.addResult(event.Result{CallID: id, Tool: tool, Text: joinTexts(message.get("content"))})
	for _, part := range message.get("content").list() {
		// LiteLLM passes a part's marker on where it stands, and Claude refuses it there.
		if part.has("cache_control") && r.vendor() != OpenRouter {
			r.refuse(15, "cache_control may not be specified within `tool_result.content`. Instead, place it directly on `tool_result`")
		}
		r.readMarker(&part)
	}
	r.readMarker(message)
}
