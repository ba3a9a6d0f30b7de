package tool

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/tenon/tenon/event"
)

// Param is one argument that a tool takes.
type Param struct {
	Name        string
	Type        Type
	Need        Need
	Description string
	// Schema, if set, is sent in place of Type and Description. It is for the nested arguments of the engine's tools.
	Schema string
}

// Type is the type of an argument.
type Type int

// The types. An Integer is never negative.
const (
	String Type = iota
	Integer
	Boolean
	Strings
)

// Need says whether an argument may be left out.
type Need int

// The needs.
const (
	Optional Need = iota
	Required
	// NonEmpty is Required, and refuses an empty string or list too.
	NonEmpty
)

var schemaOfType = map[Type]string{
	String:  `"type":"string"`,
	Integer: `"type":"integer"`,
	Boolean: `"type":"boolean"`,
	Strings: `"type":"array","items":{"type":"string"}`,
}

var nameOfType = map[Type]string{String: "a string", Integer: "a positive whole number", Boolean: "true or false", Strings: "a list of strings"}

func (p Param) schema() string {
	switch {
	case p.Schema != "":
		return p.Schema
	case p.Description != "":
		return "{" + schemaOfType[p.Type] + `,"description":` + quote(p.Description) + "}"
	}
	return "{" + schemaOfType[p.Type] + "}"
}

// Args are the arguments of a call, each of the type of its Param. An absent one reads as zero.
type Args struct {
	values map[string]any
	// Ignored names, in order, the arguments that were sent and that the tool does not have.
	Ignored []string
}

// String returns an argument of that type.
func (a Args) String(name string) string { return valueOf[string](a, name) }

// Integer returns an argument of that type.
func (a Args) Integer(name string) int { return valueOf[int](a, name) }

// Boolean returns an argument of that type.
func (a Args) Boolean(name string) bool { return valueOf[bool](a, name) }

// Strings returns an argument of that type.
func (a Args) Strings(name string) []string { return valueOf[[]string](a, name) }

func valueOf[T any](a Args, name string) T {
	value, _ := a.values[name].(T)
	return value
}

// argument returns a Definition's Subject for a tool whose calls are about that one argument.
func argument(name string) func(Args) string {
	return func(a Args) string { return a.String(name) }
}

// parseArgs reads a call's arguments, forgiving the slips whose meaning is
// plain. On an error, the arguments before the bad one are still set.
func parseArgs(params []Param, call event.Call) (Args, error) {
	a := Args{values: map[string]any{}}
	var sent map[string]json.RawMessage
	if call.Malformed != "" || len(call.Args) > 0 && json.Unmarshal(call.Args, &sent) != nil {
		return a, fmt.Errorf("the arguments must be one JSON object: %s", signature(params))
	}
	maps.DeleteFunc(sent, func(_ string, raw json.RawMessage) bool { return string(raw) == "null" })
	for _, name := range slices.Sorted(maps.Keys(sent)) {
		if !slices.ContainsFunc(params, func(p Param) bool { return p.Name == name }) {
			a.Ignored = append(a.Ignored, name)
		}
	}
	for _, p := range params {
		value, err := p.parse(sent[p.Name])
		a.values[p.Name] = value
		if err != nil {
			return a, fmt.Errorf("%q %w. Nothing was done. The arguments are %s", p.Name, err, signature(params))
		}
	}
	return a, nil
}

// signature writes a tool's arguments as in {path, offset?}.
func signature(params []Param) string {
	names := make([]string, len(params))
	for i, p := range params {
		names[i] = p.Name
		if p.Need == Optional {
			names[i] += "?"
		}
	}
	return "{" + strings.Join(names, ", ") + "}"
}

// parse reads one argument, which is nil if it was not sent. The error ends a sentence that begins with its name.
func (p Param) parse(raw json.RawMessage) (any, error) {
	switch {
	case raw == nil && p.Need != Optional:
		return nil, errors.New("is missing")
	case raw == nil:
		return nil, nil
	case p.Type == Strings:
		return p.parseList(raw)
	case raw[0] == '{' || raw[0] == '[':
		return nil, fmt.Errorf("must be %s, not an object or a list", nameOfType[p.Type])
	}
	// A bare number or boolean stands for its own spelling.
	text := string(raw)
	if raw[0] == '"' {
		if err := json.Unmarshal(raw, &text); err != nil {
			return nil, err
		}
	}
	if p.Need == NonEmpty && text == "" {
		return nil, errors.New("is empty")
	}
	value, ok := p.Type.fromText(text)
	if !ok {
		return nil, fmt.Errorf("must be %s", nameOfType[p.Type])
	}
	return value, nil
}

// parseList reads a list of strings. It also takes one that was sent inside a string, and one item with no list around it.
func (p Param) parseList(raw json.RawMessage) (list []string, err error) {
	var text string
	switch {
	case json.Unmarshal(raw, &text) != nil:
		if json.Unmarshal(raw, &list) != nil {
			return list, fmt.Errorf("must be %s", nameOfType[Strings])
		}
	case text != "" && json.Unmarshal([]byte(text), &list) != nil:
		list = []string{text}
	}
	if p.Need == NonEmpty && len(list) == 0 {
		return nil, errors.New("is empty")
	}
	return list, nil
}

// fromText reads a single value. For a number or a boolean, a word such as "none" stands for no value.
func (t Type) fromText(text string) (value any, ok bool) {
	if t == String {
		return text, true
	}
	text = strings.ToLower(strings.TrimSpace(text))
	if text == "" || text == "null" || text == "none" {
		return nil, true
	}
	if t == Boolean {
		on, err := strconv.ParseBool(text)
		return on, err == nil
	}
	n, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(n) || n < 0 {
		return nil, false
	}
	return int(min(math.Ceil(n), math.MaxInt32)), true
}
