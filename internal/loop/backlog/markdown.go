package backlog

import (
	"cmp"
	"slices"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// maxNesting bounds the marks that open lists and quotes on one line, as the parser's time grows with their square.
const maxNesting = 200

var (
	checkbox = pattern(`^((?:[-*+•–]|\d{1,9}[.)])\s*)?\[\s*([xX✓✔✅~/>!?-])?\x{FE0F}?\s*\](\\?\*(?:\s|$))?(.*)$`)
	// stepID matches "T012", "T031-MIN", "1.2" and "Task 3:", with the emphasis around it.
	stepID = pattern(`^[\t\pZ*_\[` + "`" + `✅]*(?:(T-?\d+(?:\.\d+)*[a-zA-Z]?(?:-[A-Z0-9]+)?)|((?i:task|tarea|tarefa|任务|タスク)\s*)?(\d+(?:\.\d+)*[a-z]?))` +
		`\\?[*_\]` + "`" + `]*(?:[.:：)]+[*_]*(?:\s|$)|[：、]|\s|$|(（))(.*)$`)
	finishedMark = pattern(`(?i)✅|[(\[](?:x|done|completed?)[)\]]|^~~.*~~$`)
)

// document is a Markdown file as a checklist: its sections, and the steps in them. Lines count from 0.
type document struct {
	lines    []string
	sections []*section
	steps    []*step
	// comments has the lines that are an HTML comment.
	comments map[int]bool
	// fenced has the lines of code blocks that would be numbered steps anywhere else.
	fenced []int
	// openFence is the first of those in a block that is never closed, or -1.
	openFence int
}

// section is a heading and all that is under it, up to the line end.
type section struct {
	title            string
	level, line, end int
	parent           *section
}

// step is a checkbox, or a heading with a task's id. Its own text goes up to the line end.
type step struct {
	// id is as in "T012" or "1.2", and is empty if the step has none.
	id, title string
	// mark is what stands in the box, in lower case.
	mark      string
	optional  bool
	line, end int
	parent    *step
	section   *section
	// heads is the section that the step is the heading of, if it is one.
	heads *section
}

func (s *step) ticked() bool {
	_, struck := unwrap(s.title, "~~")
	return struck || item{mark: s.mark}.ticked()
}

// outliner builds a document from goldmark's tree.
type outliner struct {
	document
	starts  []int
	current *section
	// headingStep is the step whose heading the walk is under, if any.
	headingStep *step
}

func parseMarkdown(content string) *document {
	o := outliner{document: document{lines: strings.Split(colourCode().ReplaceAllString(content, ""), "\n"), comments: map[int]bool{}, openFence: -1}}
	var source []byte
	for _, l := range o.lines {
		o.starts = append(o.starts, len(source))
		source = append(append(source, plainSpaces(l)...), '\n')
	}
	o.walk(blockParser().Parse(text.NewReader(source)), nil)
	o.closeSections(0, len(o.lines))
	o.endSteps()
	return &o.document
}

// blockParser has goldmark's usual blocks but for underlined headings: in these files, "---" under a line of text
// ends a phase or the front matter.
func blockParser() parser.Parser {
	var blocks []util.PrioritizedValue
	for priority, block := range []parser.BlockParser{
		parser.NewThematicBreakParser(), parser.NewListParser(), parser.NewListItemParser(), parser.NewCodeBlockParser(), parser.NewATXHeadingParser(),
		parser.NewFencedCodeBlockParser(), parser.NewBlockquoteParser(), parser.NewHTMLBlockParser(), parser.NewParagraphParser(),
	} {
		blocks = append(blocks, util.Prioritized(block, priority))
	}
	return parser.NewParser(parser.WithBlockParsers(blocks...))
}

// plainSpaces makes the indent and the marks that start a line fit for the parser: pasted text has no-break spaces there.
func plainSpaces(l string) string {
	rest := strings.TrimLeftFunc(l, func(r rune) bool { return isBlank(r) || strings.ContainsRune("-*+#>.)0123456789", r) })
	start := strings.Map(func(r rune) rune {
		if r != '\t' && isBlank(r) {
			return ' '
		}
		return r
	}, l[:len(l)-len(rest)])
	return start[:min(len(start), maxNesting)] + rest
}

func (o *outliner) lineAt(offset int) int {
	at, _ := slices.BinarySearch(o.starts, offset+1)
	return at - 1
}

func (o *outliner) linesOf(n ast.Node) (numbers []int) {
	for i := range n.Lines().Len() {
		numbers = append(numbers, o.lineAt(n.Lines().At(i).Start))
	}
	return numbers
}

// walk reads the blocks in a node, which is part of the step within, if that is not nil.
func (o *outliner) walk(node ast.Node, within *step) {
	for n := node.FirstChild(); n != nil; n = n.NextSibling() {
		switch block := n.(type) {
		case *ast.Blockquote:
		case *ast.Heading:
			o.addSection(block)
		case *ast.FencedCodeBlock:
			o.passFence(block)
		case *ast.List, *ast.ListItem:
			o.walk(n, within)
		default:
			if o.passComment(n) {
				continue
			}
			first := o.addSteps(n, within)
			if node.Kind() == ast.KindListItem && n == node.FirstChild() {
				within = cmp.Or(first, within)
			}
		}
	}
}

func (o *outliner) passComment(n ast.Node) bool {
	block, isHTML := n.(*ast.HTMLBlock)
	if !isHTML || block.HTMLBlockType != ast.HTMLBlockType2 {
		return false
	}
	numbers := o.linesOf(block)
	if block.HasClosure() {
		numbers = append(numbers, o.lineAt(block.ClosureLine.Start))
	}
	for _, at := range numbers {
		_, after, _ := strings.Cut(o.lines[at], "-->")
		o.comments[at] = strings.TrimSpace(after) == ""
	}
	return true
}

func (o *outliner) passFence(block *ast.FencedCodeBlock) {
	numbers := o.linesOf(block)
	for _, at := range numbers {
		if s := stepOf(o.lines[at]); s == nil || s.id == "" {
			continue
		}
		o.fenced = append(o.fenced, at)
		if o.openFence < 0 && numbers[len(numbers)-1] == len(o.lines)-1 {
			o.openFence = at
		}
	}
}

// addSteps takes each line of a block of text that has a checkbox, as the tools do even where a renderer would join it
// to the line above. It returns the first.
func (o *outliner) addSteps(block ast.Node, within *step) (first *step) {
	for _, at := range o.linesOf(block) {
		if s := stepOf(o.lines[at]); s != nil {
			s.line = at
			s.section = o.current
			s.parent = cmp.Or(within, o.headingStep)
			o.steps = append(o.steps, s)
			first = cmp.Or(first, s)
		}
	}
	return first
}

func stepOf(l string) *step {
	if !strings.Contains(l, "]") {
		return nil
	}
	m := checkbox().FindStringSubmatch(strings.TrimFunc(l, isBlank))
	if m == nil || strings.HasPrefix(m[4], "(") {
		return nil
	}
	s := &step{mark: strings.ToLower(m[2]), optional: m[3] != "", title: strings.TrimFunc(m[4], isBlank)}
	if id := stepID().FindStringSubmatch(s.title); id != nil {
		s.id = id[1] + id[3]
		s.title = id[4] + id[5]
	}
	return s
}

func (o *outliner) addSection(h *ast.Heading) {
	if h.Lines().Len() == 0 {
		return
	}
	at := o.linesOf(h)[0]
	o.closeSections(h.Level, at)
	title := strings.TrimFunc(strings.Trim(strings.TrimFunc(o.lines[at], isBlank), "#"), isBlank)
	o.current = &section{title: title, level: h.Level, line: at, parent: o.current}
	o.sections = append(o.sections, o.current)
	if s := headingStepOf(title); s != nil && h.Level > 1 {
		s.line = at
		s.heads = o.current
		s.section = o.current.parent
		s.parent = o.headingStep
		o.steps = append(o.steps, s)
		o.headingStep = s
	}
}

// headingStepOf reads a heading such as "T001: Title", "[x] 1.2 Title" or "Task 3: Title". A bare number is a section's.
func headingStepOf(title string) *step {
	if s := stepOf(title); s != nil {
		return s
	}
	m := stepID().FindStringSubmatch(title)
	if m == nil || m[1]+m[2] == "" {
		return nil
	}
	s := &step{id: m[1] + m[3], title: m[4] + m[5]}
	if finishedMark().MatchString(title) {
		s.mark = "x"
	}
	return s
}

func (o *outliner) closeSections(level, at int) {
	for ; o.current != nil && o.current.level >= level; o.current = o.current.parent {
		o.current.end = at
		if o.headingStep != nil && o.headingStep.heads == o.current {
			o.headingStep = o.headingStep.parent
		}
	}
}

// endSteps ends each step's own text at the next step or heading.
func (o *outliner) endSteps() {
	for i, s := range o.steps {
		s.end = o.nextHeading(s.line)
		if i+1 < len(o.steps) {
			s.end = min(s.end, o.steps[i+1].line)
		}
	}
}

// nextHeading returns the line of the first heading below a line, or else the end of the file.
func (d *document) nextHeading(below int) int {
	next, _ := slices.BinarySearchFunc(d.sections, below+1, func(s *section, line int) int { return s.line - line })
	if next == len(d.sections) {
		return len(d.lines)
	}
	return d.sections[next].line
}

// text returns some lines as they were written, without comments and without a rule at their end.
func (d *document) text(from, to int) string {
	for to > from && (line{text: d.lines[to-1]}.blank() || line{text: d.lines[to-1]}.rule()) {
		to--
	}
	var kept []string
	for at := from; at < to; at++ {
		if !d.comments[at] {
			kept = append(kept, strings.TrimRightFunc(d.lines[at], isBlank))
		}
	}
	return strings.Trim(strings.Join(kept, "\n"), "\n")
}
