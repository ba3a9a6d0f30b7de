package wire

import (
	"bytes"
	"encoding/json"
	"errors"
)

// optionalEscapes are those that encoding/json adds or not depending on a value's history, such as
// a trip through the journal. No character is longer than its escape, so they can be replaced in place.
var optionalEscapes = map[string]string{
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

// unescape rewrites valid JSON in place without its optional escapes.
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
			if char, ok := optionalEscapes[string(src[i:i+6])]; ok {
				out = append(out, src[:i]...)
				out = append(out, char...)
				src = src[i+6:]
				continue
			}
		}
		out = append(out, src[:i+2]...)
		src = src[i+2:]
	}
}

// Unmarshal decodes an event. A field of an unexpected type is skipped like an
// unknown one, because events that tenon does not know reuse the names of fields.
func Unmarshal(data []byte, v any) error {
	err := json.Unmarshal(data, v)
	var mismatch *json.UnmarshalTypeError
	if errors.As(err, &mismatch) {
		return nil
	}
	return err
}

// Present reports whether a field was sent with a value other than null.
func Present(field json.RawMessage) bool {
	return len(field) > 0 && string(field) != "null"
}

// Unquote returns arguments that a server sent either as JSON or as a string that holds it.
func Unquote(args json.RawMessage) string {
	var text string
	if json.Unmarshal(args, &text) == nil {
		return text
	}
	return string(args)
}
