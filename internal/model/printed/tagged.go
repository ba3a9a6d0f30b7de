package printed

import (
	"encoding/json"
	"strings"

	"github.com/tenon/tenon/event"
)

// readTagged reads <function=NAME><parameter=KEY>value</parameter></function>
// at the start of text. Its length is 0 if any part is missing.
func readTagged(text string, tools []event.ToolSpec) (calls []Call, length int) {
	name, rest, ok := strings.Cut(strings.TrimPrefix(text, "<function="), ">")
	name = strings.Trim(name, `"' `)
	if !ok || name == "" {
		return nil, 0
	}
	var schema struct{ Properties map[string]struct{ Type any } }
	if tool := offered(tools, name); tool != nil {
		_ = json.Unmarshal(tool.Schema, &schema) // without a type, a value stays a string
	}
	var fields []string
	for {
		rest = strings.TrimLeft(rest, " \t\r\n")
		if after, closed := strings.CutPrefix(rest, "</function>"); closed {
			return []Call{{name, "{" + strings.Join(fields, ",") + "}"}}, len(text) - len(after)
		}
		var key, value string
		key, value, rest, ok = readParameter(rest)
		if !ok {
			return nil, 0
		}
		fields = append(fields, quote(key)+":"+convert(value, schema.Properties[key].Type))
	}
}

func readParameter(text string) (key, value, rest string, ok bool) {
	rest, opened := strings.CutPrefix(text, "<parameter=")
	key, rest, named := strings.Cut(rest, ">")
	value, rest, closed := strings.Cut(rest, "</parameter>")
	// One line break on each side belongs to the format; any other space belongs to the value.
	value = strings.TrimSuffix(strings.TrimPrefix(value, "\n"), "\n")
	return strings.Trim(key, `"' `), value, rest, opened && named && closed
}

// convert returns value as JSON of the schema's type, or as a string if it is not of that type.
func convert(value string, schemaType any) string {
	if list, ok := schemaType.([]any); ok && len(list) > 0 {
		schemaType = list[0]
	}
	literal := strings.TrimSpace(value)
	if schemaType == "boolean" {
		literal = strings.ToLower(literal)
	}
	typeName, known := schemaType.(string)
	if known && typeName != "string" && json.Valid([]byte(literal)) {
		return literal
	}
	return quote(value)
}

func quote(text string) string {
	quoted, _ := json.Marshal(text) // a string always encodes
	return string(quoted)
}
