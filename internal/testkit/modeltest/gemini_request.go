package modeltest

import (
	"cmp"
	"encoding/base64"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
)

const (
	// geminiSchemaFields is the subset of OpenAPI that "parameters" may use.
	geminiSchemaFields = "type format title description nullable enum items properties required anyOf default example " +
		"minItems maxItems minProperties maxProperties minLength maxLength pattern minimum maximum propertyOrdering"
	skipSignature = "skip_thought_signature_validator"
)

type geminiDialect struct{}

type geminiReader struct {
	*exchange
	// open holds the calls of the last model turn, which the next turn answers in order.
	open []*node
}

func (geminiDialect) decode(x *exchange) {
	r := geminiReader{exchange: x}
	camelCaseKeys(x.body)
	config := x.body.get("generationConfig")
	x.MaxOutput = max(0, config.get("maxOutputTokens").integer())
	x.Effort = config.str("thinkingConfig", "thinkingLevel")
	if config.has("thinkingConfig", "thinkingBudget") && x.model.since("gemini", 400) {
		x.refuse(30, "thinking_budget is not supported for this model. Use thinking_level instead.")
	}
	r.readTools()
	for _, part := range x.body.get("systemInstruction", "parts").list() {
		x.addSystem(part.str("text"))
	}
	contents := x.body.get("contents").list()
	if len(contents) == 0 {
		x.refuse(28, "* GenerateContentRequest.contents: contents is not specified")
	}
	current := currentTurn(contents)
	for i := range contents {
		r.readContent(i, contents, i > current)
	}
	r.checkResponseCount(0)
	x.caching = cachePolicy{scope: x.Model, minimum: 4096, lifetime: shortLifetime}
}

// camelCaseKeys respells keys such as function_call, since Google's APIs take both spellings. It leaves the client's own data as it is.
func camelCaseKeys(n *node) {
	for i := range n.items {
		item := &n.items[i]
		words := strings.Split(item.key, "_")
		for j, word := range words {
			if j > 0 && word != "" {
				words[j] = strings.ToUpper(word[:1]) + word[1:]
			}
		}
		item.key = strings.Join(words, "")
		if !oneOf(item.key, "args response properties parametersJsonSchema") {
			camelCaseKeys(item)
		}
	}
}

func (r *geminiReader) readTools() {
	for _, tool := range r.body.get("tools").list() {
		for _, function := range tool.get("functionDeclarations").list() {
			if function.has("parameters") && function.has("parametersJsonSchema") {
				r.refuse(30, "parameters and parameters_json_schema cannot both be set in the declaration of %s.", function.str("name"))
			}
			r.checkSchema(function.get("parameters"))
			r.addTool(function.str("name"), &function)
		}
	}
}

func (r *geminiReader) checkSchema(schema *node) {
	if schema == nil {
		return
	}
	if key, found := schema.unknownKey(geminiSchemaFields); found {
		r.refuse(30, "Invalid JSON payload received. Unknown name %q at 'tools.function_declarations.parameters': Cannot find field.", key)
	}
	r.checkSchema(schema.get("items"))
	for _, inner := range slices.Concat(schema.get("properties").fields(), schema.get("anyOf").list()) {
		r.checkSchema(&inner)
	}
}

// currentTurn returns the index of the last user content that is not an answer to calls.
func currentTurn(contents []node) int {
	for i := len(contents) - 1; i >= 0; i-- {
		if contents[i].str("role") != "model" && countResponses(&contents[i]) == 0 {
			return i
		}
	}
	return -1
}

func countResponses(content *node) int {
	n := 0
	for _, part := range content.get("parts").list() {
		if part.has("functionResponse") {
			n++
		}
	}
	return n
}

func (r *geminiReader) checkResponseCount(n int) {
	if n != len(r.open) {
		r.refuse(28, "Please ensure that the number of function response parts is equal to the number of function call parts of the function call turn.")
	}
}

func (r *geminiReader) readContent(i int, contents []node, inCurrentTurn bool) {
	content := &contents[i]
	role := event.User
	switch content.str("role") {
	case "model":
		role = event.Assistant
	case "user", "":
	default:
		r.refuse(0, "Please use a valid role: user, model.")
	}
	parts := content.get("parts").list()
	if len(parts) == 0 {
		r.refuse(28, "* GenerateContentRequest.contents[%d].parts: contents.parts must not be empty.", i)
	}
	r.checkResponseCount(countResponses(content))
	for j := range parts {
		part := &parts[j]
		r.checkSignature(part)
		if part.has("functionCall") && len(r.open) == 0 {
			followsUser := role == event.Assistant && i > 0 && contents[i-1].str("role") != "model"
			r.checkFirstCall(i, part, followsUser, inCurrentTurn)
		}
		r.readPart(i, role, part)
	}
}

func (r *geminiReader) checkFirstCall(i int, part *node, followsUser, inCurrentTurn bool) {
	if !followsUser {
		r.refuse(28, "Please ensure that function call turn comes immediately after a user turn or after a function response turn.")
	}
	if inCurrentTurn && r.model.since("gemini", 300) && part.str("thoughtSignature") == "" {
		r.refuse(29, "Function call is missing a thought_signature in functionCall parts. This is required for tools to work correctly. "+
			"Additional data, function call `default_api:%s` , position %d.", part.str("functionCall", "name"), i+1)
	}
}

// thoughtSignature signs a part: a call by its tool's name, any other by the empty name.
func thoughtSignature(tool string) string {
	return base64.StdEncoding.EncodeToString([]byte(sign("thought", tool)))
}

// checkSignature takes either base64 alphabet, and the skip value as it stands or encoded, as the real server does.
func (r *geminiReader) checkSignature(part *node) {
	standard := func(s string) string { return strings.ReplaceAll(strings.ReplaceAll(s, "-", "+"), "_", "/") }
	signature := standard(part.str("thoughtSignature"))
	if signature == "" || signature == thoughtSignature(part.str("functionCall", "name")) {
		return
	}
	if signature != standard(skipSignature) && signature != base64.StdEncoding.EncodeToString([]byte(skipSignature)) {
		r.refuse(29, "Corrupted thought signature.")
	}
}

func (r *geminiReader) readPart(i int, role event.Role, part *node) {
	switch {
	case part.has("functionCall"):
		call := part.get("functionCall")
		badArgs := call.has("args") && !call.get("args").isObject()
		if badArgs || call.has("thoughtSignature") {
			r.refuse(0, "Invalid JSON payload received at 'contents[%d].parts.function_call'.", i)
		}
		r.open = append(r.open, call)
		r.addCall(call.str("id"), call.str("name"), call.get("args"))
	case part.has("functionResponse"):
		r.readResponse(i, part.get("functionResponse"))
	case part.has("inlineData"):
		r.addImage(part.str("inlineData", "mimeType"), part.str("inlineData", "data"))
	case part.get("thought").isTrue():
		r.addReasoning(part.str("text"))
	case part.has("text"), part.has("thoughtSignature"):
		r.addText(role, part.str("text"))
	default:
		r.refuse(28, "* GenerateContentRequest.contents[%d].parts.data: required oneof field 'data' must have one initialized field", i)
	}
}

func (r *geminiReader) readResponse(i int, response *node) {
	id := response.str("id")
	name := response.str("name")
	body := response.get("response")
	at := slices.IndexFunc(r.open, func(call *node) bool {
		return call.str("name") == name && cmp.Or(call.str("id"), id) == id
	})
	if at < 0 || !body.isObject() {
		r.refuse(28, "* GenerateContentRequest.contents[%d].parts.function_response: it needs a response object, and the name and id of a function call.", i)
		return
	}
	r.open = slices.Delete(r.open, at, at+1)
	result := event.Result{CallID: id, Tool: name, Text: body.source(), Failed: body.has("error")}
	if value := cmp.Or(body.get("error"), body.get("output")); value.isString() {
		result.Text = value.str()
	}
	r.addResult(result)
}
