package modeltest

import (
	"encoding/base64"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tenon/tenon/event"
)

// anthropicOtherBlocks are the block types that count as input and are not looked into.
const anthropicOtherBlocks = "document search_result server_tool_use mcp_tool_use container_upload compaction tool_reference"

func (r *anthropicReader) readMessages() {
	messages := r.body.get("messages").list()
	previous := ""
	callsAt := 0
	for i := range messages {
		role := messages[i].str("role")
		if role != previous && previous != "assistant" {
			r.checkAnswered(callsAt)
		}
		if role == "assistant" {
			callsAt = i
		}
		r.readMessage("messages."+strconv.Itoa(i), &messages[i])
		previous = role
	}
	r.checkAnswered(callsAt)
	if previous == "assistant" && r.model.since("claude", 406) && !r.countOnly {
		r.refuse(9, "This model does not support assistant message prefill. The conversation must end with a user message.")
	}
}

func (r *anthropicReader) checkAnswered(callsAt int) {
	if len(r.open) > 0 {
		r.refuse(2, "messages.%d: `tool_use` ids were found without `tool_result` blocks immediately after: %s. "+
			"Each `tool_use` block must have a corresponding `tool_result` block in the next message.",
			callsAt, strings.Join(slices.Sorted(maps.Keys(r.open)), ", "))
		clear(r.open)
	}
}

func (r *anthropicReader) readMessage(path string, message *node) {
	role := event.Role(message.str("role"))
	content := message.get("content")
	if role == "system" && r.model.since("claude", 408) {
		r.readSystem(content)
		return
	}
	if role != event.User && role != event.Assistant {
		r.refuse(16, "%s: Unexpected role %q. The Messages API accepts a top-level `system` parameter, not \"system\" as an input message role.", path, role)
	}
	r.allowOnly(path+".", message, "role content output_config clear_at")
	text := content.str()
	blocks := content.list()
	if strings.TrimSpace(text) == "" && len(blocks) == 0 {
		r.refuse(6, "%s: all messages must have non-empty content except for the optional final assistant message", path)
	}
	r.addText(role, text)
	for i := range blocks {
		r.readBlock(path+".content."+strconv.Itoa(i), role, &blocks[i], i == 0)
		r.readMarker(&blocks[i])
	}
	if n := len(blocks); n > 0 && blocks[n-1].str("type") == "thinking" {
		r.refuse(10, "%s: The final block in an assistant message cannot be `thinking`.", path)
	}
}

func (r *anthropicReader) readBlock(path string, role event.Role, block *node, first bool) {
	kind := block.str("type")
	switch {
	case kind == "":
		r.refuse(1, "%s.type: Field required", path)
	case kind == "text":
		r.addText(role, r.checkedText(path, block))
	case kind == "image" && role == event.User:
		r.readImage(path, block)
	case kind == "tool_result" && role == event.User:
		r.readResult(path, block)
	case kind == "tool_use" && role == event.Assistant:
		r.readCall(path, block)
	case kind == "thinking" && role == event.Assistant:
		r.readThinking(path, block, first)
	case kind == "redacted_thinking":
		r.refuse(10, "%s: Invalid `data` in `redacted_thinking` block", path) // This server issues none.
	case oneOf(kind, anthropicOtherBlocks), strings.HasSuffix(kind, "_tool_result"):
		r.prompt.add(kind, block.canonical())
	default:
		r.refuse(1, "%s: Input tag '%s' found using 'type' does not match any of the tags expected in %s messages", path, kind, role)
	}
}

func (r *anthropicReader) checkedText(path string, block *node) string {
	r.allowOnly(path+".text.", block, "type text cache_control citations")
	text := block.str("text")
	switch {
	case text == "" && block.has("cache_control"):
		r.refuse(15, "%s.text: cache_control cannot be set for empty text blocks", path)
	case text == "":
		r.refuse(6, "%s: text content blocks must be non-empty", path)
	case strings.TrimSpace(text) == "":
		r.refuse(6, "%s: text content blocks must contain non-whitespace text", path)
	}
	return text
}

func (r *anthropicReader) readImage(path string, block *node) {
	r.allowOnly(path+".image.", block, "type source cache_control transformations")
	if source := block.get("source"); source.str("type") == "url" {
		r.addImageURL(source.str("url"))
	} else {
		r.addImage(source.str("media_type"), source.str("data"))
	}
}

func (r *anthropicReader) readCall(path string, block *node) {
	r.allowOnly(path+".tool_use.", block, "type id name input cache_control caller toolset_name")
	id := block.str("id")
	switch {
	case !isSafeName(id):
		r.refuse(5, "%s.tool_use.id: String should match pattern '^[a-zA-Z0-9_-]+$'", path)
	case r.callIDs[id]:
		r.refuse(5, "%s: `tool_use` ids must be unique", path)
	case !block.get("input").isObject():
		r.refuse(5, "%s.tool_use.input: Input should be a valid dictionary", path)
	}
	r.callIDs[id] = true
	r.open[id] = block.str("name")
	r.addCall(id, block.str("name"), block.get("input"))
}

func (r *anthropicReader) readResult(path string, block *node) {
	r.allowOnly(path+".tool_result.", block, "type tool_use_id content is_error cache_control status toolset_name")
	id := block.str("tool_use_id")
	failed := block.get("is_error").isTrue()
	tool, isOpen := r.open[id]
	delete(r.open, id)
	switch {
	case !isOpen:
		r.refuse(3, "%s: unexpected `tool_use_id` found in `tool_result` blocks: %s. "+
			"Each `tool_result` block must have a corresponding `tool_use` block in the previous message, and each `tool_use` a single result.", path, id)
	case r.textPrecedes():
		r.refuse(4, "%s: `tool_use` ids were found without `tool_result` blocks immediately after: %s. `tool_result` blocks must come first in their message.", path, id)
	}
	text, onlyText := r.resultText(path, block.get("content"))
	if failed && !onlyText {
		r.refuse(7, "%s.tool_result: all content must be type `text` if `is_error` is true", path)
	}
	if failed && text == "" {
		r.refuse(7, "%s.tool_result: content cannot be empty if `is_error` is true", path)
	}
	r.addResult(event.Result{CallID: id, Tool: tool, Text: text, Failed: failed})
}

// textPrecedes reports whether the user's turn so far ends in anything but a result.
func (r *anthropicReader) textPrecedes() bool {
	last := r.Messages[len(r.Messages)-1]
	return last.Role == event.User && last.Blocks[len(last.Blocks)-1].Kind != event.ResultBlock
}

func (r *anthropicReader) resultText(path string, content *node) (text string, onlyText bool) {
	if !content.isArray() {
		return content.str(), true
	}
	var texts []string
	for _, part := range content.list() {
		if part.has("cache_control") {
			r.refuse(15, "%s: cache_control may not be specified within `tool_result.content`. Instead, place it directly on `tool_result`", path)
		}
		if part.str("type") == "text" {
			texts = append(texts, r.checkedText(path+".tool_result.content", &part))
		} else {
			r.prompt.addSized(imageTokens*r.opts.BytesPerToken, "attachment", part.canonical())
		}
	}
	return strings.Join(texts, "\n"), len(texts) == len(content.list())
}

// thinkingSignature returns the signature of a thinking block that follows the prompt read so far.
// It joins a signature of the text, a signature of that prompt, and the model's name.
func (x *exchange) thinkingSignature(text string) string {
	return base64.StdEncoding.EncodeToString([]byte(sign(x.Model, text) + x.prefixSignature() + x.Model))
}

func (x *exchange) prefixSignature() string {
	hash := x.prompt.last().hash
	return sign(string(hash[:]))
}

func (r *anthropicReader) readThinking(path string, block *node, first bool) {
	if block.has("cache_control") {
		r.refuse(15, "%s.thinking.cache_control: Extra inputs are not permitted", path)
	}
	r.allowOnly(path+".thinking.", block, "type thinking signature")
	signature, err := base64.StdEncoding.DecodeString(block.str("signature"))
	if err != nil || len(signature) <= 2*signatureSize {
		r.refuse(10, "%s: Invalid `signature` in `thinking` block", path)
		return
	}
	textSignature := string(signature[:signatureSize])
	prefixSignature := string(signature[signatureSize : 2*signatureSize])
	author := string(signature[2*signatureSize:])
	text := block.str("thinking")
	switch {
	case !block.has("thinking"):
		r.refuse(10, "%s.thinking.thinking: Field required", path)
	case textSignature != sign(author, text):
		r.refuse(10, "%s: Invalid `signature` in `thinking` block", path)
	case !first: // This server only ever puts thinking first.
		r.refuse(10, "%s: `thinking` or `redacted_thinking` blocks in an assistant message cannot be modified. These blocks must remain as they were in the original response.", path)
	case author != r.Model:
		r.dropThinking(path, "model_binding_mismatch")
	case !r.model.bindsThinking() || prefixSignature == r.prefixSignature():
		r.addReasoning(text)
	case r.body.str("thinking", "block_binding", "prefix_mismatch_behavior") == "drop_block":
		r.dropThinking(path, "prefix_binding_mismatch")
	default:
		r.refuse(11, "%s: Invalid `signature` in `thinking` block. The block is bound to a different conversation. "+
			"Remove the block, or set `thinking.block_binding.prefix_mismatch_behavior` to \"drop_block\".", path)
	}
}

func (r *anthropicReader) dropThinking(path, reason string) {
	if r.hasBeta(bindingBeta) {
		r.transformations = append(r.transformations, object{"type": "thinking_dropped", "path": path, "reason": reason})
	}
}
