package modeltest

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
)

// afterReasoning is put in the id of an item that followed reasoning, after the id of its answer.
// A later request thus shows by itself which reasoning item must come with it.
const afterReasoning = "r"

type responsesDialect struct{}

type responsesReader struct {
	*exchange
	// open maps the call_id of each call that awaits its output to its tool.
	open      map[string]string
	reasoning map[string]bool
}

func (responsesDialect) decode(x *exchange) {
	r := responsesReader{x, map[string]string{}, map[string]bool{}}
	x.streaming = x.body.get("stream").isTrue()
	x.MaxOutput = max(0, x.body.get("max_output_tokens").integer())
	x.Effort = x.body.str("reasoning", "effort")
	r.checkEnvelope()
	x.checkOpenAIEffort()
	r.readTools()
	x.addSystem(x.body.str("instructions"))
	x.addText(event.User, x.body.str("input"))
	items := x.body.get("input").list()
	for i := range items {
		r.readItem(i, items)
	}
	if len(r.open) > 0 {
		x.refuse(17, "No tool output found for function call %s.", slices.Min(slices.Collect(maps.Keys(r.open))))
	}
	x.cacheLikeOpenAI()
}

func (r *responsesReader) checkEnvelope() {
	for _, name := range []string{"model", "input"} {
		if !r.body.has(name) {
			r.refuse(0, "Missing required parameter: '%s'.", name)
		}
	}
	for _, name := range []string{"messages", "max_tokens", "max_completion_tokens", "reasoning_effort"} {
		if r.body.has(name) {
			r.refuse(0, "Unknown parameter: '%s'.", name)
		}
	}
	if r.body.has("max_output_tokens") && r.MaxOutput < 16 {
		r.refuse(21, "Invalid 'max_output_tokens': integer below minimum value. Expected a value >= 16, but got %d instead.", r.MaxOutput)
	}
}

func (r *responsesReader) readTools() {
	for i, tool := range r.body.get("tools").list() {
		name := tool.str("name")
		if tool.str("type") == "function" && name == "" {
			r.refuse(21, "Missing required parameter: 'tools[%d].name'.", i)
		}
		if tool.get("strict").isTrue() {
			r.checkStrictSchema(name, tool.get("parameters"))
		}
		r.addTool(cmp.Or(name, tool.str("type")), &tool)
	}
}

func (r *responsesReader) readItem(i int, items []node) {
	item := &items[i]
	for _, field := range []string{"id", "call_id"} {
		if n := len(item.str(field)); n > 64 {
			r.refuse(20, "Invalid 'input[%d].%s': string too long. Expected a string with maximum length 64, but got a string with length %d instead.", i, field, n)
		}
	}
	switch kind := cmp.Or(item.str("type"), "message"); kind {
	case "message":
		r.checkReasoningKept(kind, item.str("id"))
		r.readMessage(i, item)
	case "reasoning":
		r.readReasoning(i, item)
		if i+1 == len(items) || !isModelOutput(&items[i+1]) {
			r.refuse(18, "Item '%s' of type 'reasoning' was provided without its required following item.", item.str("id"))
		}
	case "function_call":
		r.readCall(i, item)
	case "function_call_output":
		r.readOutput(i, item)
	default:
		r.prompt.add(kind, item.canonical())
	}
}

func isModelOutput(item *node) bool {
	return item.str("role") == "assistant" || strings.HasSuffix(item.str("type"), "_call")
}

// checkReasoningKept refuses an item that keeps its id after its reasoning was dropped.
func (r *responsesReader) checkReasoningKept(kind, id string) {
	_, rest, _ := strings.Cut(id, "_")
	answer, _, tied := strings.Cut(rest, afterReasoning)
	issuedHere := len(answer) >= 12 && strings.Trim(answer, "0123456789abcdef") == ""
	if tied && issuedHere && !r.reasoning["rs_"+answer] {
		r.refuse(18, "Item '%s' of type '%s' was provided without its required 'reasoning' item: 'rs_%s'.", id, kind, answer)
	}
}

func (r *responsesReader) readMessage(i int, item *node) {
	role := item.str("role")
	textType := "input_text"
	add := func(text string) { r.addText(event.Role(role), text) }
	switch role {
	case "system", "developer":
		add = r.addSystem
	case "assistant":
		textType = "output_text"
	case "user":
	default:
		r.refuse(0, "Invalid value: '%s'. Supported values are: 'assistant', 'system', 'developer', and 'user'.", role)
	}
	if !item.has("content") {
		r.refuse(0, "Missing required parameter: 'input[%d].content'.", i)
	}
	add(item.str("content"))
	for _, part := range item.get("content").list() {
		kind := part.str("type")
		switch {
		case kind == textType:
			add(part.str("text"))
		case kind == "refusal" && role == "assistant":
			add(part.str("refusal"))
		case kind == "input_image" && role == "user":
			r.addImageURL(part.str("image_url"))
		case kind == "input_file" && role == "user":
			r.prompt.add(kind, part.canonical())
		default:
			r.refuse(21, "Invalid value: '%s'. Supported values in input[%d] include: '%s'.", kind, i, textType)
		}
	}
}

func (r *responsesReader) readReasoning(i int, item *node) {
	id := item.str("id")
	encrypted := item.str("encrypted_content")
	switch {
	case !item.get("summary").isArray():
		r.refuse(19, "Missing required parameter: 'input[%d].summary'.", i)
	case encrypted == "" && r.body.get("store").isFalse():
		r.fail(&apiError{rule: 19, status: http.StatusNotFound,
			message: fmt.Sprintf("Item with id '%s' not found. Items are not persisted when `store` is set to false. Try again with `store` set to true, or remove this item from your input.", id)})
	case encrypted != "" && !isEncryptedContent(encrypted, id):
		e := openAIFault(r.exchange, BadSignature)
		e.rule = 19
		r.fail(e)
	}
	r.reasoning[id] = true
	r.addReasoning(joinTexts(item.get("summary")))
}

// isEncryptedContent reports whether this server issued the content, and for that item if it kept its id.
func isEncryptedContent(encrypted, id string) bool {
	_, issuedFor := cutLast(encrypted, "=")
	return encrypted == encryptedReasoning(issuedFor) && (id == "" || id == issuedFor)
}

// encryptedReasoning is the encrypted_content of the reasoning item with that id.
func encryptedReasoning(id string) string {
	return base64.URLEncoding.EncodeToString([]byte(sign("reasoning", id))) + "=" + id
}

// joinTexts returns a string, or the text of each part of a list.
func joinTexts(content *node) string {
	if content.isString() {
		return content.str()
	}
	var texts []string
	for _, part := range content.list() {
		if part.has("text") {
			texts = append(texts, part.str("text"))
		}
	}
	return strings.Join(texts, "\n")
}

func (r *responsesReader) readCall(i int, item *node) {
	id := item.str("id")
	callID := item.str("call_id")
	if item.has("id") && !strings.HasPrefix(id, "fc") {
		r.refuse(20, "Invalid 'input[%d].id': '%s'. Expected an ID that begins with 'fc'.", i, id)
	}
	if callID == "" || !item.get("arguments").isString() {
		r.refuse(0, "Invalid 'input[%d]': 'call_id' and 'arguments' are required and must be strings.", i)
	}
	r.checkReasoningKept("function_call", id)
	r.open[callID] = item.str("name")
	r.addEncodedCall(callID, item.str("name"), item.str("arguments"))
}

func (r *responsesReader) readOutput(i int, item *node) {
	id := item.str("call_id")
	tool, isOpen := r.open[id]
	if !isOpen {
		r.refuse(17, "No tool call found for function call output with call_id %s.", id)
	}
	if !item.has("output") {
		r.refuse(17, "Missing required parameter: 'input[%d].output'.", i)
	}
	delete(r.open, id)
	r.addResult(event.Result{CallID: id, Tool: tool, Text: joinTexts(item.get("output"))})
}
