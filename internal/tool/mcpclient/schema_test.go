package mcpclient

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
)

var schemas = []struct{ name, given, want string }{
	{"none", `null`, `{"properties":{},"type":"object"}`},
	{"draft 7", `{"$schema":"x","type":"object","required":["a","gone"],"properties":{"a":{"type":"string","format":"uri","description":"Where"},"b":{"const":1},"c":true,"$d":{}}}`,
		`{"properties":{"a":{"description":"Where (format: \"uri\")","type":"string"},"b":{"enum":[1]},"c":{}},"required":["a"],"type":"object"}`},
	{"arrays", `{"properties":{"a":{"type":["null","array","set"]},"b":{"type":"array","items":[{"type":"string"}],"minItems":-1,"required":true}}}`,
		`{"properties":{"a":{"items":{},"type":["array","null"]},"b":{"items":{},"type":"array"}},"type":"object"}`},
	{"a choice at the top", `{"oneOf":[{"properties":{"kind":{"const":"a"},"x":{}},"required":["x"]},{"properties":{"kind":{"const":"b"}}}]}`,
		`{"properties":{"kind":{"anyOf":[{"enum":["a"]},{"enum":["b"]}]},"x":{}},"type":"object"}`},
	{"references", `{"$ref":"#/$defs/n","$defs":{"n":{"allOf":[{"properties":{"next":{"$ref":"#/$defs/n"}},"required":["next"]},{"properties":{"far":{"$ref":"other.json"}}}]}}}`,
		`{"properties":{"far":{},"next":{}},"required":["next"],"type":"object"}`},
	{"a needed name that is refused", `{"properties":{"a b":{}},"required":["a b"]}`, "it needs an argument whose name providers refuse"},
	{"a long text that is referred to often", `{"anyOf":[` + strings.Repeat(`{"$ref":"#/d"},`, 500) + `{}],"d":{"description":"` + strings.Repeat("x", 2000) + `"}}`, errSchemaSize.Error()},
	{"references that multiply", multiplying(), errSchemaSize.Error()},
}

func multiplying() string {
	var defs []string
	for i := range 60 {
		defs = append(defs, fmt.Sprintf(`"%d":{"allOf":[{"$ref":"#/$defs/%d"},{"$ref":"#/$defs/%[2]d"}]}`, i, i+1))
	}
	return `{"$ref":"#/$defs/0","$defs":{` + strings.Join(defs, ",") + `}}`
}

func TestSchemasBecomePortable(t *testing.T) {
	for _, c := range schemas {
		var given any
		if err := json.Unmarshal([]byte(c.given), &given); err != nil {
			t.Fatal(c.name, err)
		}
		got, err := portableSchema(given)
		if err != nil {
			got = []byte(err.Error())
		}
		if string(got) != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.name, got, c.want)
		}
	}
}

func FuzzSchema(f *testing.F) {
	for _, c := range schemas {
		f.Add(c.given)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var given any
		if json.Unmarshal([]byte(text), &given) != nil {
			return
		}
		schema, err := portableSchema(given)
		if err != nil {
			return
		}
		var root struct {
			Type       string
			Properties map[string]object
			Required   []string
		}
		if err := json.Unmarshal(schema, &root); err != nil || root.Type != "object" || root.Properties == nil {
			t.Fatalf("%s: %v", schema, err)
		}
		for _, name := range root.Required {
			if root.Properties[name] == nil {
				t.Errorf("%s requires %q", schema, name)
			}
		}
	})
}
