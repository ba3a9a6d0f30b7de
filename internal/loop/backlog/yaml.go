package backlog

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/tenon/tenon/internal/files/textfile"
)

const (
	maxYAMLBytes = 1 << 20
	// maxExpansion bounds a file's nodes plus its text with each alias written out, which stops an alias bomb.
	maxExpansion = 4 * maxYAMLBytes
)

var (
	yamlError  = pattern(`(?s)^(?:yaml: )?(?:.*?line (\d+)(?:, column \d+)?: )?(.*)$`)
	wholeFence = pattern("(?s)^(\n*)```\\w*(\n.*\n)```[ \n]*$")
	lineStart  = pattern(`(?m)^\s*(?:-\s+)?(?:[\w.-]+\s*:\s*)?`)
)

// yamlFile reads values from the nodes of one file, and records a fault for each that has the wrong shape.
type yamlFile struct{ source }

type pair struct {
	key   string
	line  int
	value *yaml.Node
}

// mapping is the pairs of a YAML mapping, in their order.
type mapping []pair

// documents returns the root of each document that is not empty. If there is none, it has recorded why.
func (f yamlFile) documents() []*yaml.Node {
	text, err := textfile.Read(f.name, maxYAMLBytes)
	if err != nil {
		source{faults: f.faults}.fail(0, "%v", err)
		return nil
	}
	return f.documentsIn(text)
}

func (f yamlFile) documentsIn(text string) []*yaml.Node {
	roots, ok := f.decode(text)
	if ok && len(roots) == 0 {
		f.fail(0, "the file is empty; fill it in, or remove it")
	}
	return roots
}

func (f yamlFile) decode(text string) ([]*yaml.Node, bool) {
	var roots []*yaml.Node
	sizes, total := map[*yaml.Node]int{}, 0
	text = undoPasting(text)
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return roots, true
		} else if err != nil {
			f.syntaxFault(text, err)
			return nil, false
		}
		total += expansion(&document, sizes)
		if total > maxExpansion {
			f.fail(document.Line, "its aliases refer to themselves or expand to more than %d MiB; write the values out", maxExpansion>>20)
			return nil, false
		}
		if len(document.Content) > 0 && !isNull(document.Content[0]) {
			roots = append(roots, document.Content[0])
		}
	}
}

// undoPasting undoes what copying from a web page or a chat does to YAML, and keeps the lines where they are.
func undoPasting(text string) string {
	if m := wholeFence().FindStringSubmatch(text); m != nil {
		text = m[1] + m[2]
	}
	if !strings.Contains(text, "\u00a0") {
		return text
	}
	return lineStart().ReplaceAllStringFunc(text, func(start string) string { return strings.ReplaceAll(start, "\u00a0", " ") })
}

func (f yamlFile) syntaxFault(text string, err error) {
	m := yamlError().FindStringSubmatch(err.Error())
	number, _ := strconv.Atoi(m[1])
	for i, raw := range strings.Split(text, "\n") {
		indent := raw[:len(raw)-len(strings.TrimLeftFunc(raw, isBlank))]
		if i+1 >= number && i <= number && indent != raw && strings.Trim(indent, " ") != "" {
			f.fail(i+1, "this line is indented with a tab or a special space, which YAML forbids; use plain spaces")
			return
		}
	}
	f.fail(max(number, 1), `this is not valid YAML: %s; check the indents from here on, and put quotes around text that has ": " or starts with a symbol`, m[2])
}

// expansion returns a node's size with each alias written out, up to just over maxExpansion. Sizes remembers those of
// anchors.
func expansion(n *yaml.Node, sizes map[*yaml.Node]int) int {
	if n.Alias != nil {
		return expansion(n.Alias, sizes)
	}
	if size, known := sizes[n]; known {
		return size
	}
	if n.Anchor != "" {
		// This is the answer if the node turns out to hold itself.
		sizes[n] = maxExpansion + 1
	}
	size := 1 + len(n.Value)
	for _, child := range n.Content {
		size = min(size+expansion(child, sizes), maxExpansion+1)
	}
	if n.Anchor != "" {
		sizes[n] = size
	}
	return size
}

func deref(n *yaml.Node) *yaml.Node {
	if n != nil && n.Alias != nil {
		return n.Alias
	}
	return n
}

func isNull(n *yaml.Node) bool { return n == nil || n.Kind == yaml.ScalarNode && n.Tag == "!!null" }

func isMapping(n *yaml.Node) bool { return n != nil && n.Kind == yaml.MappingNode }

// text gives a scalar as it was written, so that the version 01.10 does not become a number.
func (f yamlFile) text(n *yaml.Node, what string) string {
	if isNull(n) {
		return ""
	}
	if n.Kind != yaml.ScalarNode {
		f.fail(n.Line, `%s is a list or a mapping; write it as text, in quotes if it has ": " or starts with a bracket`, what)
	}
	return strings.TrimSpace(n.Value)
}

// list returns the entries of a sequence that are not null. A lone value counts as a list of one.
func list(n *yaml.Node) []*yaml.Node {
	if isNull(n) {
		return nil
	}
	if n.Kind != yaml.SequenceNode {
		return []*yaml.Node{n}
	}
	var entries []*yaml.Node
	for _, entry := range n.Content {
		entry = deref(entry)
		if !isNull(entry) {
			entries = append(entries, entry)
		}
	}
	return entries
}

func (f yamlFile) mapping(n *yaml.Node, what string) mapping {
	if !isMapping(n) {
		if !isNull(n) {
			f.fail(n.Line, `%s is not a mapping; write it as lines of "key: value"`, what)
		}
		return nil
	}
	var own, merged mapping
	seen := map[string]int{}
	for i := 0; i+1 < len(n.Content); i += 2 {
		key := deref(n.Content[i])
		p := pair{key: f.text(key, "a key"), line: key.Line, value: deref(n.Content[i+1])}
		switch {
		case key.Tag == "!!merge":
			for _, other := range list(p.value) {
				merged = append(merged, f.mapping(other, "what << merges")...)
			}
		case seen[p.key] > 0:
			f.fail(p.line, "the key %.80q is already on line %d; merge the two, or rename one", p.key, seen[p.key])
		case n.Style&yaml.FlowStyle != 0 && i > 0 && isNull(p.value) && p.value.Value == "":
			f.fail(p.line, "%.80q has no value, as a comma ends text within braces; put quotes around the whole text", p.key)
		default:
			own = append(own, p)
			seen[p.key] = p.line
		}
	}
	for _, p := range merged {
		if seen[p.key] == 0 {
			own = append(own, p)
			seen[p.key] = p.line
		}
	}
	return own
}

// get returns the value of a key that is among some squashed names, or nil.
func (m mapping) get(names string) *yaml.Node {
	for name := range strings.FieldsSeq(names) {
		for _, p := range m {
			if squash(p.key) == name {
				return p.value
			}
		}
	}
	return nil
}

// checkSpelling reports near misses of the known keys. Other keys pass, since real documents have many.
func (f yamlFile) checkSpelling(m mapping, known string) {
	seen := map[string]int{}
	for _, p := range m {
		key := squash(p.key)
		if meant := misspelt(key, known); meant != "" && m.get(squash(meant)) == nil {
			f.fail(p.line, "%q is not a key that tenon reads; write %q", p.key, meant)
		}
		if seen[key] > 0 && among(key, strings.ReplaceAll(known, "_", "")) {
			f.fail(p.line, "the key %q is already on line %d; merge the two", p.key, seen[key])
		}
		seen[key] = cmp.Or(seen[key], p.line)
	}
}

func (m mapping) only(names string) mapping {
	return slices.DeleteFunc(slices.Clone(m), func(p pair) bool { return !among(squash(p.key), names) })
}

func (m mapping) without(names string) mapping {
	return slices.DeleteFunc(slices.Clone(m), func(p pair) bool { return among(squash(p.key), names) })
}
