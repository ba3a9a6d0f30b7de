package mcpclient

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/tenon/tenon/internal/config/naming"
)

const (
	// maxDepth is where a schema is cut off and takes any value. Providers bound the nesting.
	maxDepth = 10
	// maxNodes bounds the work on references that each lead to several more. Every bytesPerNode of text count as another node.
	maxNodes, bytesPerNode = 4000, 64
)

var errSchemaSize = errors.New("its schema is larger than 16 KiB")

type object = map[string]any

// rewriter writes a schema again in the part of JSON Schema that all its drafts and all providers share.
// The result may take more than the original, never less: the server still checks what it is sent.
type rewriter struct {
	root  any
	nodes int
	// open lists the references that are being followed.
	open []string
}

// portableSchema returns a plain object with properties, and no references.
func portableSchema(schema any) (json.RawMessage, error) {
	r := rewriter{root: schema}
	root := r.rewrite(schema, 0)
	if r.nodes > maxNodes {
		return nil, errSchemaSize
	}
	properties := argumentsOf(root)
	required := listOf[string](root["required"])
	for name := range properties {
		plain := strings.ReplaceAll(name, ".", "_")
		if name == "" || len(name) > maxName || naming.MCPWord(plain) != plain {
			if slices.Contains(required, name) {
				return nil, errors.New("it needs an argument whose name providers refuse")
			}
			delete(properties, name)
		}
	}
	out := object{"type": "object", "properties": properties}
	if len(required) > 0 {
		out["required"] = required
	}
	if more, ok := root["additionalProperties"]; ok {
		out["additionalProperties"] = more
	}
	return json.Marshal(out)
}

// argumentsOf gathers the properties of every branch, since Anthropic and OpenAI take no choice at the top.
func argumentsOf(schema object) object {
	forms := map[string][]any{}
	for _, branch := range listOf[object](schema["anyOf"]) {
		for name, form := range argumentsOf(branch) {
			if !slices.ContainsFunc(forms[name], func(other any) bool { return reflect.DeepEqual(form, other) }) {
				forms[name] = append(forms[name], form)
			}
		}
	}
	arguments := object{}
	for name, all := range forms {
		arguments[name] = all[0]
		if len(all) > 1 {
			arguments[name] = object{"anyOf": all}
		}
	}
	maps.Copy(arguments, propertiesOf(schema))
	return arguments
}

func (r *rewriter) rewrite(schema any, depth int) object {
	in, _ := schema.(object)
	out := object{}
	r.nodes++
	if r.nodes > maxNodes || depth > maxDepth {
		return out
	}
	copyFacts(out, in)
	facts, _ := json.Marshal(out) // it was read from JSON
	r.nodes += len(facts) / bytesPerNode
	r.rewriteParts(out, in, depth+1)
	if ref, ok := in["$ref"].(string); ok && !slices.Contains(r.open, ref) {
		r.open = append(r.open, ref)
		merge(out, r.rewrite(r.resolve(ref), depth))
		r.open = r.open[:len(r.open)-1]
	}
	for _, part := range listOf[object](in["allOf"]) {
		merge(out, r.rewrite(part, depth))
	}
	// Gemini refuses a required name that is no property, and OpenAI an array with no items.
	properties := propertiesOf(out)
	required := slices.DeleteFunc(slices.Concat(listOf[string](in["required"]), listOf[string](out["required"])), func(name string) bool { return properties[name] == nil })
	if len(required) > 0 {
		out["required"] = slices.Compact(slices.Sorted(slices.Values(required)))
	}
	if slices.Contains(typesOf(out["type"]), "array") && out["items"] == nil {
		out["items"] = object{}
	}
	return out
}

func (r *rewriter) rewriteParts(out, in object, depth int) {
	if given, ok := in["properties"].(object); ok {
		properties := object{}
		for name, property := range given {
			r.nodes += len(name) / bytesPerNode
			properties[name] = r.rewrite(property, depth)
		}
		out["properties"] = properties
	}
	if more, ok := in["additionalProperties"].(object); ok && in["patternProperties"] == nil {
		out["additionalProperties"] = r.rewrite(more, depth)
	}
	if tuple := slices.Concat(listOf[object](in["items"]), listOf[object](in["prefixItems"])); len(tuple) > 0 {
		out["items"] = object{}
	} else if items, ok := in["items"].(object); ok {
		out["items"] = r.rewrite(items, depth)
	}
	var branches []object
	for _, branch := range slices.Concat(listOf[object](in["anyOf"]), listOf[object](in["oneOf"])) {
		branches = append(branches, r.rewrite(branch, depth))
	}
	if len(branches) > 0 {
		out["anyOf"] = branches
	}
}

// copyFacts copies the keywords that contain no schema. Those that providers read in their own ways become words of the description.
func copyFacts(out, in object) {
	switch types := typesOf(in["type"]); len(types) {
	case 0:
	case 1:
		out["type"] = types[0]
	default:
		out["type"] = types
	}
	if values, _ := in["enum"].([]any); len(values) > 0 {
		out["enum"] = values
	} else if value, ok := in["const"]; ok {
		out["enum"] = []any{value}
	}
	for _, key := range []string{"minimum", "maximum", "minItems", "maxItems"} {
		n, isNumber := in[key].(float64)
		isCount := n >= 0 && n == float64(int32(n))
		if isNumber && (isCount || !strings.HasSuffix(key, "Items")) {
			out[key] = n
		}
	}
	description, _ := in["description"].(string)
	for _, key := range []string{"default", "format", "pattern", "minLength", "maxLength", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"} {
		if text, err := json.Marshal(in[key]); in[key] != nil && err == nil {
			description += fmt.Sprintf(" (%s: %s)", key, text)
		}
	}
	description = strings.TrimSpace(description)
	if description != "" {
		out["description"] = description
	}
}

func typesOf(value any) []string {
	types := listOf[string](value)
	if one, ok := value.(string); ok {
		types = []string{one}
	}
	known := []string{"object", "array", "string", "number", "integer", "boolean", "null"}
	return slices.DeleteFunc(known, func(name string) bool { return !slices.Contains(types, name) })
}

// resolve follows a reference within the schema. Any other leads to nothing, and is never fetched.
func (r *rewriter) resolve(ref string) any {
	steps := strings.Split(ref, "/")
	if steps[0] != "#" {
		return nil
	}
	at := r.root
	for _, step := range steps[1:] {
		switch parent := at.(type) {
		case object:
			at = parent[strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~")]
		case []any:
			i, err := strconv.Atoi(step)
			if err != nil || i < 0 || i >= len(parent) {
				return nil
			}
			at = parent[i]
		default:
			return nil
		}
	}
	return at
}

// merge adds to a schema what another, which applies as well, says and it does not.
func merge(into, from object) {
	addProperties(into, from)
	if required := slices.Concat(listOf[string](into["required"]), listOf[string](from["required"])); len(required) > 0 {
		into["required"] = required
	}
	for key, value := range from {
		if _, said := into[key]; !said {
			into[key] = value
		}
	}
}

func addProperties(into, from object) {
	if more := propertiesOf(from); len(more) > 0 {
		all := maps.Clone(more)
		maps.Copy(all, propertiesOf(into))
		into["properties"] = all
	}
}

func propertiesOf(schema object) object {
	if properties, ok := schema["properties"].(object); ok {
		return properties
	}
	return object{}
}

// listOf returns the items of that type, in a list as it was read or as it was written here.
func listOf[T any](value any) []T {
	items, _ := value.([]T)
	read, _ := value.([]any)
	for _, item := range read {
		if typed, ok := item.(T); ok {
			items = append(items, typed)
		}
	}
	return items
}
