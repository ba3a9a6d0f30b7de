package tomldoc

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/pelletier/go-toml/v2/unstable"
)

// The limits on a document. They bound the time and memory that any file can cost.
const (
	MaxBytes = 1 << 20
	// MaxDepth is how deep tables and lists may nest.
	MaxDepth = 16
	// MaxItems is the most entries of one table or list.
	MaxItems = 500
	// MaxValues is the most values in all.
	MaxValues = 10_000
	// MaxKeyBytes is the length of the longest key.
	MaxKeyBytes = 256
)

// Parse reads text, which findings call file, and returns its top table. It
// returns nil if the text is no TOML or passes a limit. A key that is given
// twice is an error too, but the rest of the document is still read.
func (r *Report) Parse(file, text string) *Value {
	root := &Value{Place: Place{File: file, Line: 1}, Kind: Table}
	if len(text) > MaxBytes {
		r.Error(root.Place, "too-large", "the file is larger than 1 MiB", "move long texts to files of their own")
		return nil
	}
	b := builder{report: r, file: file, lineStarts: lineStarts(text)}
	b.parser.Reset([]byte(text))
	for current := root; !b.overLimit && b.parser.NextExpression(); {
		switch node := b.parser.Expression(); node.Kind {
		case unstable.KeyValue:
			b.assign(current, node)
		case unstable.Table, unstable.ArrayTable:
			current = b.open(root, node)
		}
	}
	if err := b.parser.Error(); err != nil {
		b.reportSyntax(text, err)
		return nil
	}
	if b.overLimit {
		return nil
	}
	return root
}

type builder struct {
	parser     unstable.Parser
	report     *Report
	file       string
	lineStarts []int
	values     int
	overLimit  bool
}

func lineStarts(text string) []int {
	starts := []int{0}
	for i := range len(text) {
		if text[i] == '\n' {
			starts = append(starts, i+1)
		}
	}
	return starts
}

func (b *builder) lineAt(offset int) int {
	line, _ := slices.BinarySearch(b.lineStarts, offset+1)
	return line
}

func (b *builder) reportSyntax(text string, err error) {
	offset := len(text)
	if syntax, ok := errors.AsType[*unstable.ParserError](err); ok && len(syntax.Highlight) > 0 {
		// The highlight is a slice of the input, so their capacities differ by its offset.
		offset = min(max(cap(b.parser.Data())-cap(syntax.Highlight), 0), len(text))
	}
	line, message, fix := diagnose(text, b.lineAt(min(offset, max(len(text)-1, 0))), err.Error())
	b.report.Error(Place{File: b.file, Line: line}, "syntax", message, fix)
}

// open returns the table that a [header] or a [[header]] starts.
func (b *builder) open(root *Value, node *unstable.Node) *Value {
	parent, key, line := b.descend(root, node)
	existing := parent.Get(key)
	switch {
	case node.Kind == unstable.ArrayTable && existing == nil:
		existing = b.add(parent, key, Array, line)
		existing.repeated = true
		return b.add(existing, "", Table, line)
	case node.Kind == unstable.ArrayTable && existing.repeated:
		return b.add(existing, "", Table, line)
	case existing == nil:
		existing = b.add(parent, key, Table, line)
	case node.Kind == unstable.ArrayTable || existing.Kind != Table || existing.declared:
		return b.duplicate(existing, line)
	}
	existing.declared = true
	existing.Line = line
	return existing
}

// descend follows all but the last part of a dotted key, making tables on the way.
func (b *builder) descend(table *Value, node *unstable.Node) (parent *Value, key string, line int) {
	for parts := node.Key(); parts.Next() && !b.overLimit; {
		key = string(parts.Node().Data)
		line = b.lineAt(int(parts.Node().Raw.Offset))
		if parts.IsLast() {
			break
		}
		switch next := table.Get(key); {
		case next == nil:
			table = b.add(table, key, Table, line)
		case next.repeated:
			table = next.Items[len(next.Items)-1]
		case next.Kind == Table:
			table = next
		default:
			table = b.duplicate(next, line)
		}
	}
	return table, key, line
}

func (b *builder) assign(table *Value, node *unstable.Node) {
	parent, key, line := b.descend(table, node)
	if existing := parent.Get(key); existing != nil {
		b.duplicate(existing, line)
		return
	}
	b.addNode(parent, key, node.Value(), line)
}

func (b *builder) addNode(parent *Value, key string, node *unstable.Node, line int) {
	v := b.add(parent, key, kindOf(node.Kind), line)
	switch v.Kind {
	case Table:
		v.declared = true
		for entries := node.Children(); entries.Next() && !b.overLimit; {
			b.assign(v, entries.Node())
		}
	case Array:
		for items := node.Children(); items.Next() && !b.overLimit; {
			if raw := items.Node().Raw; raw.Length > 0 {
				line = b.lineAt(int(raw.Offset))
			}
			b.addNode(v, "", items.Node(), line)
		}
	default:
		v.Text = string(node.Data)
	}
}

func (b *builder) add(parent *Value, key string, kind Kind, line int) *Value {
	v := &Value{Place: Place{File: b.file, Line: line}, Kind: kind, Key: key, depth: parent.depth + 1}
	if parent.Kind == Array {
		v.Path = parent.Path + "[" + strconv.Itoa(len(parent.Items)) + "]"
	} else {
		v.Path = Join(parent.Path, key)
	}
	parent.Items = append(parent.Items, v)
	b.values++
	b.limit(line, len(key), MaxKeyBytes, "bytes in a key")
	b.limit(line, v.depth, MaxDepth, "levels of nesting")
	b.limit(line, len(parent.Items), MaxItems, "entries in one table or list")
	b.limit(line, b.values, MaxValues, "values")
	return v
}

func (b *builder) limit(line, count, most int, what string) {
	if count > most && !b.overLimit {
		b.overLimit = true
		b.report.Error(Place{File: b.file, Line: line}, "too-large", fmt.Sprintf("the file has more than %d %s", most, what), "stay within that limit")
	}
}

// duplicate reports a second definition and returns a loose table to take its content.
func (b *builder) duplicate(first *Value, line int) *Value {
	at := Place{File: b.file, Line: line, Path: first.Path}
	b.report.Error(at, "duplicate-key", fmt.Sprintf("already given on line %d", first.Line),
		"keep one of the two; letter case and dashes do not tell keys apart")
	b.values++
	b.limit(line, b.values, MaxValues, "values")
	return &Value{Place: at, Kind: Table, depth: first.depth}
}

func kindOf(kind unstable.Kind) Kind {
	switch kind {
	case unstable.String:
		return String
	case unstable.Integer:
		return Integer
	case unstable.Float:
		return Float
	case unstable.Bool:
		return Bool
	case unstable.Array:
		return Array
	case unstable.InlineTable:
		return Table
	}
	return Date
}
