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
	"github.com/tenon/tenon/internal/config/naming"
)

// args holds the arguments of any tool that a Box runs. An absent one is zero.
type args struct {
	tool                   string
	path, content          string
	oldStr, newStr         string
	pattern, glob, command string
	offset, limit, timeout int
	replaceAll             bool
	paths                  []string
	url                    string
	// ignored names the arguments that the tool does not have.
	ignored []string
}

type need int

const (
	optional need = iota
	required
	nonEmpty
)

// param binds an argument's name to the *string, *[]string, *int or *bool that receives it.
type param struct {
	name string
	into any
	need need
}

// params lists the tool's arguments, its subject first.
func (a *args) params() []param {
	switch a.tool {
	case ReadFile:
		return []param{{"path", &a.path, nonEmpty}, {"offset", &a.offset, optional}, {"limit", &a.limit, optional}}
	case ListDir:
		return []param{{"path", &a.path, optional}}
	case Search:
		return []param{{"pattern", &a.pattern, nonEmpty}, {"path", &a.path, optional}, {"glob", &a.glob, optional}}
	case WriteFile:
		return []param{{"path", &a.path, nonEmpty}, {"content", &a.content, required}}
	case EditFile:
		return []param{{"path", &a.path, nonEmpty}, {"old_str", &a.oldStr, required}, {"new_str", &a.newStr, required}, {"replace_all", &a.replaceAll, optional}}
	case ReadFiles:
		return []param{{"paths", &a.paths, nonEmpty}}
	case SubmitOutput:
		return []param{{"content", &a.content, nonEmpty}, {"artifacts", &a.paths, optional}}
	case WebFetch:
		return []param{{"url", &a.url, nonEmpty}, {"offset", &a.offset, optional}}
	case CurrentTime, LocaleInfo:
		return []param{}
	case Bash:
		return []param{{"command", &a.command, nonEmpty}, {"timeout_seconds", &a.timeout, optional}}
	}
	return nil
}

// Subject returns the path, pattern or command that a call is about, or "" if it has none.
func Subject(call event.Call) string {
	if naming.IsMCPTool(call.Name) {
		return string(call.Args)
	}
	a, _ := parseArgs(call)
	switch a.tool {
	case Bash:
		return a.command
	case ReadFiles:
		return strings.Join(a.paths, " ")
	case WebFetch:
		return a.url
	case Search:
		return a.pattern
	case ListDir:
		if a.path == "" {
			return "."
		}
	}
	return a.path
}

// parseArgs reads a call's arguments, forgiving the slips whose meaning is
// plain. On an error, the arguments before the bad one are still set.
func parseArgs(call event.Call) (args, error) {
	a := args{tool: Canonical(call.Name)}
	params := a.params()
	if params == nil {
		return a, errors.New("there is no such tool here")
	}
	var sent map[string]json.RawMessage
	if call.Malformed != "" || len(call.Args) > 0 && json.Unmarshal(call.Args, &sent) != nil {
		return a, fmt.Errorf("the arguments must be one JSON object: %s", signature(params))
	}
	maps.DeleteFunc(sent, func(_ string, raw json.RawMessage) bool { return string(raw) == "null" })
	for name := range sent {
		if !slices.ContainsFunc(params, func(p param) bool { return p.name == name }) {
			a.ignored = append(a.ignored, name)
		}
	}
	slices.Sort(a.ignored)
	for _, p := range params {
		if err := p.set(sent[p.name]); err != nil {
			return a, fmt.Errorf("%q %w. Nothing was done. The arguments are %s", p.name, err, signature(params))
		}
	}
	return a, nil
}

func (a args) ignoredNote() string {
	if len(a.ignored) == 0 {
		return ""
	}
	return fmt.Sprintf("\n[Unknown arguments were ignored: %s. %s takes %s.]",
		clip(strings.Join(a.ignored, ", "), 80), a.tool, signature(a.params()))
}

func signature(params []param) string {
	names := make([]string, len(params))
	for i, p := range params {
		names[i] = p.name
		if p.need == optional {
			names[i] += "?"
		}
	}
	return "{" + strings.Join(names, ", ") + "}"
}

func (p param) set(raw json.RawMessage) error {
	if raw == nil {
		if p.need != optional {
			return errors.New("is missing")
		}
		return nil
	}
	if into, ok := p.into.(*[]string); ok {
		return p.setList(raw, into)
	}
	if raw[0] == '{' || raw[0] == '[' {
		return fmt.Errorf("must be %s, not an object or a list", p.kind())
	}
	// A bare number or boolean stands for its own spelling.
	text := string(raw)
	if raw[0] == '"' {
		if err := json.Unmarshal(raw, &text); err != nil {
			return err
		}
	}
	if p.need == nonEmpty && text == "" {
		return errors.New("is empty")
	}
	if !p.store(text) {
		return fmt.Errorf("must be %s", p.kind())
	}
	return nil
}

// setList also takes a list that was sent inside a string, and one item with no list around it.
func (p param) setList(raw json.RawMessage, into *[]string) error {
	var text string
	switch {
	case json.Unmarshal(raw, &text) != nil:
		if json.Unmarshal(raw, into) != nil {
			return errors.New("must be a list of strings")
		}
	case text != "" && json.Unmarshal([]byte(text), into) != nil:
		*into = []string{text}
	}
	if p.need == nonEmpty && len(*into) == 0 {
		return errors.New("is empty")
	}
	return nil
}

func (p param) store(text string) bool {
	if into, ok := p.into.(*string); ok {
		*into = text
		return true
	}
	text = strings.ToLower(strings.TrimSpace(text))
	if text == "" || text == "null" || text == "none" {
		return true
	}
	switch into := p.into.(type) {
	case *int:
		n, err := strconv.ParseFloat(text, 64)
		if err != nil || math.IsNaN(n) || n < 0 {
			return false
		}
		*into = int(min(math.Ceil(n), math.MaxInt32))
	case *bool:
		value, err := strconv.ParseBool(text)
		*into = value
		return err == nil
	}
	return true
}

func (p param) kind() string {
	switch p.into.(type) {
	case *int:
		return "a positive whole number"
	case *bool:
		return "true or false"
	}
	return "a string"
}
