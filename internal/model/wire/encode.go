package wire

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tenon/tenon/event"
)

// needless are the escapes that encoding/json adds or not depending on a
// value's history, such as a trip through the journal. None is shorter than its character.
var needless = map[string]string{
	`\u003c`: "<", `\u003e`: ">", `\u0026`: "&", `\u2028`: "\u2028", `\u2029`: "\u2029", `\ufffd`: "\ufffd",
}

// Encode returns compact JSON that is the same for a value and for its copy read back from JSON.
func Encode(v any) ([]byte, error) {
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(v); err != nil {
		return nil, err
	}
	return unescape(bytes.TrimSuffix(buf.Bytes(), []byte("\n"))), nil
}

// unescape rewrites valid JSON in place without its needless escapes.
func unescape(src []byte) []byte {
	if !bytes.Contains(src, []byte(`\u`)) {
		return src
	}
	out := src[:0]
	for {
		i := bytes.IndexByte(src, '\\')
		if i < 0 {
			return append(out, src...)
		}
		if src[i+1] == 'u' {
			if char, ok := needless[string(src[i:i+6])]; ok {
				out = append(append(out, src[:i]...), char...)
				src = src[i+6:]
				continue
			}
		}
		out = append(out, src[:i+2]...)
		src = src[i+2:]
	}
}

// Args returns a call's arguments as an object, which is empty for a malformed call.
func Args(c *event.Call) json.RawMessage {
	if !Present(c.Args) {
		return json.RawMessage("{}")
	}
	return c.Args
}

// ArgsText returns a call's arguments for protocols that carry them in a string.
func ArgsText(c *event.Call) string {
	text, err := Encode(Args(c))
	if err != nil {
		return "{}"
	}
	return string(text)
}

// CallName returns a name that every provider takes, even if the model made up one that is not.
func CallName(name string) string {
	name = strings.Map(func(r rune) rune {
		if unsafeInName(r) {
			return '_'
		}
		return r
	}, name)
	return name[:min(len(name), 64)]
}

// ResultText returns a result's text, which is never blank.
func ResultText(r *event.Result) string {
	if Blank(r.Text) {
		return "(no output)"
	}
	return r.Text
}

// FlaggedText is ResultText for protocols that have no field for a failure.
func FlaggedText(r *event.Result) string {
	if r.Failed {
		return "Error: " + ResultText(r)
	}
	return ResultText(r)
}

// Blank reports whether text holds only white space. Providers refuse such blocks.
func Blank(text string) bool { return strings.TrimSpace(text) == "" }

// DataURL returns an image as a URL that holds it.
func DataURL(img *event.Image) string {
	return "data:" + img.MediaType + ";base64," + base64.StdEncoding.EncodeToString(img.Data)
}

// Readable returns m as the named model may see it: whole if that model wrote it, and otherwise portable.
func Readable(m event.Message, name string) event.Message {
	if m.Role != event.Assistant || m.Model == name {
		return m
	}
	return m.Portable()
}

// Native decodes what a provider attached to b. It returns the zero value when there is nothing.
func Native[T any](b event.Block) T {
	var native T
	if len(b.Native) > 0 {
		_ = json.Unmarshal(b.Native, &native) // what cannot be read is not replayed
	}
	return native
}

// Effort returns the level among those offered that is nearest to the one
// wanted, the lower of two equally near. It is empty if none is wanted or offered.
func Effort(wanted string, offered ...string) string {
	scale := []string{"low", "medium", "high", "xhigh", "max"}
	at := slices.Index(scale, wanted)
	for distance := 0; at >= 0 && distance < len(scale); distance++ {
		for _, i := range []int{at - distance, at + distance} {
			if i >= 0 && i < len(scale) && slices.Contains(offered, scale[i]) {
				return scale[i]
			}
		}
	}
	return ""
}

var versionPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:-[a-z]+)?-(\d)(?:[.-](\d{1,2}))?(?:[^\d]|$)`)
})

// Version returns the generation of a model of that family as 100*major + minor:
// 406 for "claude-opus-4-6" and 602 for "gpt-6.2-sol". It is 0 for any other model.
func Version(id, family string) int {
	_, rest, _ := strings.Cut(id, family)
	m := versionPattern().FindStringSubmatch(rest)
	if m == nil || strings.HasPrefix(rest, "-oss") {
		return 0
	}
	major, _ := strconv.Atoi(m[1])
	minor, _ := strconv.Atoi(m[2])
	return 100*major + minor
}

// FunctionTool is a tool as Chat Completions and Ollama describe it.
type FunctionTool struct {
	Type     string `json:"type"`
	Function struct {
		Name        string          `json:"name"`
		Description string          `json:"description,omitempty"`
		Parameters  json.RawMessage `json:"parameters"`
	} `json:"function"`
}

// FunctionTools converts specs.
func FunctionTools(specs []event.ToolSpec) []FunctionTool {
	tools := make([]FunctionTool, len(specs))
	for i, spec := range specs {
		tools[i].Type = "function"
		f := &tools[i].Function
		f.Name = spec.Name
		f.Description = spec.Description
		f.Parameters = spec.Schema
	}
	return tools
}

// Unquote returns arguments that a server sent either as JSON or as a string that holds it.
func Unquote(args json.RawMessage) string {
	var text string
	if json.Unmarshal(args, &text) == nil {
		return text
	}
	return string(args)
}
