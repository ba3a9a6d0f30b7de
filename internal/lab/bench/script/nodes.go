package script

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/tenon/tenon/internal/config/tomldoc"
)

// reader takes values from YAML nodes. It keeps the first fault, and what it returns after that means nothing.
type reader struct {
	file string
	// errorPrefix names the step and the op that are being read, as the start of an error's text.
	errorPrefix string
	fields      int
	err         error
}

type field struct{ key, value *yaml.Node }

// record is a YAML mapping, with its merges resolved.
type record struct {
	line   int
	fields []field
}

func (r *reader) fail(line int, format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf("%s:%d: %s%s", r.file, max(line, 1), r.errorPrefix, fmt.Sprintf(format, args...))
	}
}

// document returns the root of the text's only document.
func (r *reader) document(text string) (root *yaml.Node) {
	for decoder := yaml.NewDecoder(strings.NewReader(text)); r.err == nil; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF) && root == nil:
			r.fail(1, "the file is empty; a script has name, min_actor_memory and steps")
		case errors.Is(err, io.EOF):
			return root
		case err != nil:
			r.failSyntax(text, err)
		case len(document.Content) == 0 || isNull(document.Content[0]):
		case root != nil:
			r.fail(document.Line, "a second document starts here; keep one script in a file")
		default:
			root = document.Content[0]
		}
	}
	return nil
}

func (r *reader) failSyntax(text string, err error) {
	line := 1
	problem := err.Error()
	if load, ok := errors.AsType[*yaml.LoadError](err); ok {
		line = load.Mark.Line
		problem = load.Message
	}
	fix := `indent with spaces, not tabs, and put quotes around text that has ": " or starts with a symbol`
	if strings.HasPrefix(strings.TrimSpace(text), "```") {
		fix = "remove the lines of ``` around the script"
	} else if before, _, found := strings.Cut(text, "\u00a0"); found {
		fix = fmt.Sprintf("line %d has a no-break space, as text from a web page may; use plain spaces", 1+strings.Count(before, "\n"))
	}
	r.fail(line, "this is not valid YAML: %s; %s", problem, fix)
}

func isNull(n *yaml.Node) bool { return n == nil || n.Kind == yaml.ScalarNode && n.Tag == "!!null" }

func resolved(n *yaml.Node) *yaml.Node {
	if n.Alias != nil {
		return n.Alias
	}
	return n
}

func (r *reader) record(n *yaml.Node, what string) record {
	return record{n.Line, r.fieldsOf(resolved(n), what, 0)}
}

// fieldsOf returns a mapping's own fields, and then those that it merges with << and does not override.
func (r *reader) fieldsOf(n *yaml.Node, what string, depth int) (own []field) {
	r.fields += 1 + len(n.Content)/2
	switch {
	case r.fields > maxFields || depth > maxMergeDepth:
		r.fail(n.Line, "its aliases nest more than %d deep or expand to more than %d fields; write the values out", maxMergeDepth, maxFields)
	case n.Kind != yaml.MappingNode && !isNull(n):
		r.fail(n.Line, `%s is not a mapping; write it as "field: value", with a space after the colon`, what)
	}
	var merged []field
	lines := map[string]int{}
	for i := 0; r.err == nil && i+1 < len(n.Content); i += 2 {
		f := field{resolved(n.Content[i]), resolved(n.Content[i+1])}
		if first, seen := lines[f.key.Value]; seen {
			r.fail(f.key.Line, "%.40q is already on line %d; keep one of the two", f.key.Value, first)
		}
		lines[f.key.Value] = f.key.Line
		if f.key.Tag == "!!merge" {
			merged = r.merge(f.value, depth+1)
		} else {
			own = append(own, f)
		}
	}
	for _, f := range merged {
		if _, seen := lines[f.key.Value]; !seen {
			own = append(own, f)
			lines[f.key.Value] = f.key.Line
		}
	}
	return own
}

func (r *reader) merge(n *yaml.Node, depth int) (fields []field) {
	sources := []*yaml.Node{n}
	if n.Kind == yaml.SequenceNode {
		sources = n.Content
	}
	for _, source := range sources {
		fields = append(fields, r.fieldsOf(resolved(source), "what << merges", depth)...)
	}
	return fields
}

// get returns a field's value, or nil if there is no such field.
func (rec record) get(name string) *yaml.Node {
	for _, f := range rec.fields {
		if f.key.Value == name {
			return f.value
		}
	}
	return nil
}

func (r *reader) refuseUnknown(rec record, known ...string) {
	for _, f := range rec.fields {
		if !slices.Contains(known, f.key.Value) {
			r.fail(f.key.Line, "unknown field %.40q; %s", f.key.Value, tomldoc.Advice(f.key.Value, known))
			return
		}
	}
}

// required returns a field's value, and an empty node for one that is missing.
func (r *reader) required(rec record, name string) *yaml.Node {
	n := rec.get(name)
	if n == nil {
		r.fail(rec.line, "%s is missing; add it", name)
		return &yaml.Node{}
	}
	if isNull(n) || n.Kind == yaml.ScalarNode && strings.TrimSpace(n.Value) == "" {
		r.fail(n.Line, "%s is empty; give it a value", name)
	}
	return n
}

func (r *reader) list(rec record, name string) []*yaml.Node {
	n := r.required(rec, name)
	if n.Kind != yaml.SequenceNode {
		r.fail(n.Line, `%s is not a list; start each entry with "- "`, name)
	} else if len(n.Content) == 0 {
		r.fail(n.Line, "%s is empty; add at least one", name)
	}
	return n.Content
}

// value reads a required field that is no list or mapping, from its text as it was written.
func value[T any](r *reader, rec record, name string, parse func(string) (T, error)) T {
	n := r.required(rec, name)
	if n.Kind != yaml.ScalarNode {
		r.fail(n.Line, `%s is a list or a mapping; write one value, in quotes if it has ": " or starts with a bracket`, name)
	}
	parsed, err := parse(n.Value)
	if err != nil {
		r.fail(n.Line, "%s: %v", name, err)
	}
	return parsed
}
