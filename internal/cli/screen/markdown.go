package screen

import (
	"bytes"
	"fmt"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	tables "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/tenon/tenon/internal/cli/screen/fit"
	"github.com/tenon/tenon/internal/report/prose"
)

const (
	// maxMarkdownBytes bounds the time of parsing, which for some texts grows with the square of their length.
	maxMarkdownBytes = 32 << 10
	// maxNesting is how many lists and quotations within each other are indented.
	maxNesting = 8
)

var markdownParser = sync.OnceValue(func() parser.Parser {
	return goldmark.New(goldmark.WithExtensions(extension.Table)).Parser()
})

// renderMarkdown returns a model's text without its markup, and with nothing that could drive the terminal. It fits
// tables to the width, and leaves other lines to be wrapped when they are written.
func renderMarkdown(source string, style prose.Style, width int) string {
	source = prose.Plain(source)
	if len(source) > maxMarkdownBytes {
		return source
	}
	m := markdown{source: []byte(source), style: style, width: width}
	return m.blocks(markdownParser().Parse(text.NewReader(m.source)), "\n\n")
}

// markdown renders the blocks at one depth of a document.
type markdown struct {
	source []byte
	style  prose.Style
	width  int
	depth  int
}

func (m markdown) blocks(parent ast.Node, between string) string {
	var parts []string
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		if part := m.block(n); part != "" {
			parts = append(parts, part)
		}
	}
	return strings.Join(parts, between)
}

func (m markdown) block(node ast.Node) string {
	switch n := node.(type) {
	case *ast.Heading:
		return m.style.Bold(m.inlines(n))
	case *ast.Paragraph, *ast.TextBlock:
		return m.inlines(n)
	case *ast.Blockquote:
		return m.nested(n, "│ ", "│ ", "\n\n")
	case *ast.List:
		return m.list(n)
	case *ast.ThematicBreak:
		return m.style.Dim("────────")
	case *tables.Table:
		return m.table(n)
	case *ast.FencedCodeBlock, *ast.CodeBlock:
		return m.codeBlock(n)
	case *ast.HTMLBlock:
		if n.HasClosure() {
			return strings.TrimRight(string(n.Lines().Value(m.source))+string(n.ClosureLine.Value(m.source)), "\n")
		}
	}
	return strings.TrimRight(string(node.Lines().Value(m.source)), "\n")
}

// nested renders a node's blocks with a mark before their first line, and a margin before the others.
func (m markdown) nested(n ast.Node, mark, margin, between string) string {
	m.depth++
	if m.depth > maxNesting {
		return m.blocks(n, between)
	}
	m.width -= fit.Width(mark)
	return mark + strings.ReplaceAll(m.blocks(n, between), "\n", "\n"+margin)
}

func (m markdown) list(list *ast.List) string {
	var items []string
	for item := list.FirstChild(); item != nil; item = item.NextSibling() {
		mark := "• "
		if list.IsOrdered() {
			mark = fmt.Sprintf("%d. ", list.Start+len(items))
		}
		items = append(items, m.nested(item, mark, strings.Repeat(" ", fit.Width(mark)), "\n"))
	}
	return strings.Join(items, "\n")
}

func (m markdown) codeBlock(n ast.Node) string {
	var lines []string
	for line := range strings.Lines(string(n.Lines().Value(m.source))) {
		lines = append(lines, "  "+m.code(strings.TrimSuffix(line, "\n")))
	}
	return strings.Join(lines, "\n")
}

// code keeps a piece of code on one line, so that it can be copied.
func (m markdown) code(text string) string {
	return m.style.Code(strings.ReplaceAll(expandTabs(text), " ", fit.NoBreak))
}

func (m markdown) table(table *tables.Table) string {
	var rows [][]string
	for row := table.FirstChild(); row != nil; row = row.NextSibling() {
		cells := make([]string, 0, len(table.Alignments))
		for cell := row.FirstChild(); cell != nil; cell = cell.NextSibling() {
			cells = append(cells, expandTabs(m.inlines(cell)))
		}
		rows = append(rows, cells)
	}
	headings, body, _ := strings.Cut(fit.Table(rows, m.width), "\n")
	return strings.TrimSuffix(m.style.Bold(headings)+"\n"+body, "\n")
}

func (m markdown) inlines(parent ast.Node) string {
	var out strings.Builder
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		out.WriteString(m.inline(n))
	}
	return out.String()
}

func (m markdown) inline(node ast.Node) string {
	switch n := node.(type) {
	case *ast.Text:
		return m.text(n)
	case *ast.CodeSpan:
		return m.code(strings.ReplaceAll(m.inlines(n), "\n", " "))
	case *ast.Emphasis:
		return m.emphasis(n)
	case *ast.Link:
		return m.link(n, n.Destination)
	case *ast.Image:
		return m.link(n, n.Destination)
	case *ast.AutoLink:
		return string(n.Label(m.source))
	case *ast.RawHTML: // more often a type such as List<T>
		return string(n.Segments.Value(m.source))
	}
	return m.inlines(node)
}

func (m markdown) text(n *ast.Text) string {
	value := n.Value(m.source)
	if n.IsRaw() {
		return string(value)
	}
	// A reference such as &#27; can stand for a control character.
	text := prose.Plain(string(util.UnescapePunctuations(util.ResolveEntityNames(util.ResolveNumericReferences(value)))))
	switch {
	case n.SoftLineBreak() && m.wasWrappedAt(n.Segment.Stop):
		return text + " "
	case n.SoftLineBreak(), n.HardLineBreak():
		return text + "\n"
	}
	return text
}

// wasWrappedAt reports whether a long line ends there in the middle of a sentence. Any other line break is kept,
// though Markdown would drop it, since models write lists such as "Why: ..." and "Left: ..." with no marks.
func (m markdown) wasWrappedAt(end int) bool {
	const longLine = 60
	next, _ := utf8.DecodeRune(bytes.TrimLeft(m.source[end:], " \n>"))
	return end-bytes.LastIndexByte(m.source[:end], '\n') > longLine && unicode.IsLower(next)
}

// emphasis keeps the marks where they are more likely part of a name or a sum, as in __init__.py and 2*3*4.
func (m markdown) emphasis(n *ast.Emphasis) string {
	inner := m.inlines(n)
	start := min(max(n.Pos(), 0), len(m.source)-1)
	before, _ := utf8.DecodeLastRune(m.source[:start])
	isInWord := before == '/' || before < utf8.RuneSelf && (unicode.IsLetter(before) || unicode.IsDigit(before))
	if mark := strings.Repeat(string(m.source[start]), n.Level); isInWord || mark == "__" && !strings.Contains(inner, " ") {
		return mark + inner + mark
	}
	return m.style.Bold(inner)
}

// link shows where it leads, since its text may say anything.
func (m markdown) link(n ast.Node, destination []byte) string {
	label := m.inlines(n)
	if label == string(destination) || len(destination) == 0 {
		return label
	}
	return label + " (" + string(destination) + ")"
}

func expandTabs(text string) string { return strings.ReplaceAll(text, "\t", "    ") }
