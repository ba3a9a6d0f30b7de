package modeltest

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/tenon/tenon/event"
)

// imageTokens is what any picture costs. Real costs depend on pixels, never on the file's size.
const imageTokens = 1000

// exchange is one request while it is being decoded and answered. Decoding
// goes on after a broken rule, and the first failure is the one reported.
type exchange struct {
	*Request
	opts    *Options
	dialect dialect
	cloud   cloud
	body    *node
	model   modelName
	failure *apiError

	streaming bool
	sse       bool // unset only where Gemini is to stream one JSON array
	countOnly bool

	window   int
	reserved int // output tokens that count against the window
	system   []string
	prompt   prompt
	sizes    []int // the bytes of prompt that each of Messages takes
	caching  cachePolicy
	markers  []time.Duration // the lifetime of each cache marker, in order
	// transformations lists the thinking blocks that Anthropic dropped.
	transformations []object
}

func (x *exchange) fail(e *apiError) {
	if x.failure == nil {
		x.failure = e
	}
}

// refuse fails the request with a plain 400.
func (x *exchange) refuse(rule int, format string, args ...any) {
	if x.failure == nil {
		x.failure = &apiError{rule: rule, status: http.StatusBadRequest, message: fmt.Sprintf(format, args...)}
	}
}

// windowOr returns the window that the options set, or else the usual one.
func (x *exchange) windowOr(usual int) int { return cmp.Or(x.opts.Window, usual) }

func (x *exchange) addTool(name string, definition *node) {
	x.Tools = append(x.Tools, name)
	x.prompt.add("tool", definition.canonical())
}

func (x *exchange) addSystem(text string) {
	if text != "" {
		x.system = append(x.system, text)
		x.prompt.add("system", text)
	}
}

// addBlock appends a block that the prompt has just grown by, taking size bytes.
func (x *exchange) addBlock(role event.Role, b event.Block, size int) {
	if n := len(x.Messages); n == 0 || x.Messages[n-1].Role != role {
		x.Messages = append(x.Messages, event.Message{Role: role})
		x.sizes = append(x.sizes, 0)
	}
	last := len(x.Messages) - 1
	x.Messages[last].Blocks = append(x.Messages[last].Blocks, b)
	x.sizes[last] += size
}

func (x *exchange) addText(role event.Role, text string) {
	if text != "" {
		x.addBlock(role, event.Block{Kind: event.TextBlock, Text: text}, x.prompt.add(string(role), text))
	}
}

func (x *exchange) addReasoning(text string) {
	x.addBlock(event.Assistant, event.Block{Kind: event.ReasoningBlock, Text: text}, x.prompt.add("reasoning", text))
}

// addCall takes arguments that were sent as a JSON object.
func (x *exchange) addCall(id, name string, args *node) {
	call := &event.Call{ID: id, Name: name, Args: json.RawMessage(cmp.Or(args.source(), "{}"))}
	x.addBlock(event.Assistant, event.Block{Kind: event.CallBlock, Call: call}, x.prompt.add("call", id, name, args.canonical()))
}

// addEncodedCall takes arguments that were sent as a string, and reports whether they hold a JSON object.
func (x *exchange) addEncodedCall(id, name, args string) bool {
	call := &event.Call{ID: id, Name: name, Args: json.RawMessage(args)}
	wellFormed := isJSONObject(args)
	if !wellFormed {
		call.Args = json.RawMessage("{}")
		call.Malformed = args
	}
	x.addBlock(event.Assistant, event.Block{Kind: event.CallBlock, Call: call}, x.prompt.add("call", id, name, args))
	return wellFormed
}

func isJSONObject(s string) bool {
	return strings.HasPrefix(strings.TrimSpace(s), "{") && json.Valid([]byte(s))
}

func (x *exchange) addResult(r event.Result) {
	label := "result"
	if r.Failed {
		label = "error"
	}
	x.addBlock(event.User, event.Block{Kind: event.ResultBlock, Result: &r}, x.prompt.add(label, r.CallID, r.Text))
}

func (x *exchange) addImage(mediaType, encoded string) {
	data, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil || len(data) == 0 {
		x.refuse(0, "Invalid image: the data is not valid base64.")
	}
	if mediaType == "" && x.Protocol == Ollama {
		mediaType = http.DetectContentType(data)
	}
	if !oneOf(mediaType, "image/png image/jpeg image/gif image/webp") {
		x.refuse(0, "Invalid image: media type should be 'image/jpeg', 'image/png', 'image/gif' or 'image/webp', not %q.", mediaType)
	}
	x.addPicture(&event.Image{MediaType: mediaType, Data: data}, encoded)
}

// addImageURL takes a data URL. Any other address is kept as the image's name and never fetched.
func (x *exchange) addImageURL(url string) {
	header, encoded, _ := strings.Cut(url, ";base64,")
	mediaType, inline := strings.CutPrefix(header, "data:")
	switch {
	case inline:
		x.addImage(mediaType, encoded)
	case strings.HasPrefix(url, "http"):
		x.addPicture(&event.Image{Name: url}, url)
	default:
		x.refuse(0, "Invalid image: expected a base64-encoded data URL or an http address.")
	}
}

func (x *exchange) addPicture(image *event.Image, identity string) {
	if x.opts.TextOnly {
		x.refuse(34, "%s is not a multimodal model", x.Model)
	}
	size := imageTokens * x.opts.BytesPerToken
	x.prompt.addSized(size, "image", identity)
	x.addBlock(event.User, event.Block{Kind: event.ImageBlock, Image: image}, size)
}

// dropOldest cuts the prompt down to limit tokens, as local servers do without
// a word. The system prompt, the tools and the last message stay.
func (x *exchange) dropOldest(limit int) {
	size := x.prompt.size()
	maxBytes := limit * x.opts.BytesPerToken
	if size <= maxBytes {
		return
	}
	for size > maxBytes && x.Dropped < len(x.Messages)-1 {
		size -= x.sizes[x.Dropped]
		x.Dropped++
	}
	x.Messages = x.Messages[x.Dropped:]
	x.prompt.collapse(min(size, maxBytes))
}
