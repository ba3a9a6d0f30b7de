package backlog

import (
	"strings"
	"unicode"
)

// line is one line of Markdown, without its comments.
type line struct {
	number int
	text   string
	// literal lines are fenced or quoted, and so never a task or a field.
	literal bool
}

var (
	fenceMark  = pattern("^(\\s*(?:[-*+]\\s+|\\d+[.)]\\s+)?)(?:(`{3,})([^`]*)|(~{3,})(.*))$")
	colourCode = pattern(`\x1b\[[\d;]*[mK]`)
	ruleMark   = pattern(`^\s*(?:(?:-\s*){3,}|(?:\*\s*){3,}|(?:_\s*){3,})$`)
)

func isBlank(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' || r == '\u200B' }

func (l line) content() string { return strings.TrimFunc(l.text, isBlank) }

func (l line) blank() bool { return l.content() == "" }

func (l line) rule() bool { return !l.literal && ruleMark().MatchString(l.text) }

func (l line) indent() int {
	columns, _ := skipIndent(l.text, len(l.text)*4)
	return columns
}

// skipIndent passes over white space until it has gone the given number of columns.
func skipIndent(text string, limit int) (columns int, rest string) {
	for i, r := range text {
		switch {
		case columns >= limit || !isBlank(r):
			return columns, text[i:]
		case r == '\t':
			columns += 4 - columns%4
		case unicode.IsSpace(r):
			columns++
		}
	}
	return columns, ""
}

// scanner works by lines, not on a Markdown tree: specs keep their exact text, and what a renderer would
// let pass, such as a fence that swallows the rest of the file, can be reported.
type scanner struct {
	source
	raw []string
	at  int
	// unclosed is the line before which no comment that starts in mid-line is closed.
	unclosed int
}

func scan(src source, text string) []line {
	s := scanner{source: src, raw: strings.Split(colourCode().ReplaceAllString(text, ""), "\n")}
	var lines []line
	for s.at = frontMatter(s.raw); s.at < len(s.raw); s.at++ {
		l := line{number: s.at + 1, text: s.raw[s.at]}
		if opening, ok := fenceOf(l.text); ok {
			lines = append(lines, s.fenced(opening)...)
			continue
		}
		l.literal = strings.HasPrefix(l.content(), ">")
		if !l.literal {
			l.text = s.uncomment(l.text)
		}
		if !l.blank() || l.text == s.raw[l.number-1] {
			lines = append(lines, l)
		}
	}
	return lines
}

// frontMatter counts the lines of metadata at the top. Rules with a task or its fields between them are not that.
func frontMatter(raw []string) int {
	start := 0
	for start < len(raw)-1 && strings.TrimSpace(raw[start]) == "" {
		start++
	}
	mark := strings.TrimSpace(raw[start])
	if mark != "---" && mark != "+++" {
		return 0
	}
	for i := start + 1; i < len(raw); i++ {
		l := line{text: raw[i]}
		if l.content() == mark || l.content() == "..." {
			return i + 1
		}
		if f, ok := fieldOf(l); ok && f.isTaskOnly() || startsTask(l) {
			break
		}
	}
	return 0
}

func startsTask(l line) bool {
	_, isItem := itemOf(l)
	h, isHeading := headingOf(l)
	return isItem || isHeading && h.level > 1
}

type fence struct {
	indent     int
	mark, info string
}

func fenceOf(text string) (fence, bool) {
	if !strings.Contains(text, "```") && !strings.Contains(text, "~~~") {
		return fence{}, false
	}
	m := fenceMark().FindStringSubmatch(text)
	if m == nil {
		return fence{}, false
	}
	indent := line{text: text}.indent() + len(strings.TrimLeftFunc(m[1], isBlank))
	return fence{indent: indent, mark: m[2] + m[4], info: strings.TrimSpace(m[3] + m[5])}, true
}

// fenced takes the lines of a code block, and leaves the scanner on the last.
func (s *scanner) fenced(opening fence) []line {
	first := s.at + 1
	lines := []line{{number: first, text: s.raw[s.at], literal: true}}
	hidesTask := false
	for s.at++; s.at < len(s.raw); s.at++ {
		l := line{number: s.at + 1, text: s.raw[s.at]}
		hidesTask = hidesTask || startsTask(l)
		l.literal = true
		lines = append(lines, l)
		f, ok := fenceOf(l.text)
		switch {
		case !ok || !strings.HasPrefix(l.content(), opening.mark) || f.indent > opening.indent+3:
		case f.info == "":
			return lines
		case hidesTask:
			s.fail(first, "this code fence is still open where another starts, on line %d; close it with %s, or make it longer than those inside it", l.number, opening.mark)
		}
	}
	s.fail(first, "this code fence is never closed, so it hides the rest of the file; close it with %s", opening.mark)
	return lines
}

// uncomment removes HTML comments, and leaves the scanner on the line where the last one ends.
func (s *scanner) uncomment(text string) string {
	var kept strings.Builder
	for startsLine := true; ; {
		start := commentStart(text)
		if start < 0 {
			return kept.String() + text
		}
		startsLine = startsLine && strings.TrimFunc(text[:start], isBlank) == ""
		if _, after, closed := strings.Cut(text[start+2:], "-->"); closed {
			kept.WriteString(text[:start])
			text = after
			continue
		}
		end := s.commentEnd(startsLine)
		if end < 0 {
			return kept.String() + text
		}
		kept.WriteString(text[:start])
		s.at = end
		_, text, _ = strings.Cut(s.raw[end], "-->")
	}
}

// commentEnd finds the later line that closes a comment. One that starts in mid-line must end within its paragraph.
func (s *scanner) commentEnd(startsLine bool) int {
	if s.unclosed > len(s.raw) || !startsLine && s.at < s.unclosed {
		return -1
	}
	for i := s.at + 1; i < len(s.raw); i++ {
		if l := (line{text: s.raw[i]}); !startsLine && (l.blank() || startsTask(l)) {
			s.unclosed = i
			return -1
		}
		if strings.Contains(s.raw[i], "-->") {
			return i
		}
	}
	s.unclosed = len(s.raw)
	if startsLine {
		s.unclosed++
		s.fail(s.at+1, "this comment is never closed; end it with -->")
	}
	return -1
}

func commentStart(text string) int {
	if !strings.Contains(text, "<!--") {
		return -1
	}
	for i := 0; i < len(text); {
		switch {
		case text[i] == '\\':
			i += 2
		case text[i] == '`':
			_, width, _ := codeSpan(text[i:])
			i += width
		case strings.HasPrefix(text[i:], "<!--"):
			return i
		default:
			i++
		}
	}
	return -1
}

// codeSpan reads the `code` that text starts with. If it is not closed, width is that of its opening backticks.
func codeSpan(text string) (code string, width int, ok bool) {
	ticks := func(s string) int { return len(s) - len(strings.TrimLeft(s, "`")) }
	opening := ticks(text)
	for i := opening; opening > 0 && i < len(text); {
		run := ticks(text[i:])
		if run == opening {
			return strings.TrimSpace(text[opening:i]), i + run, true
		}
		i += max(run, 1)
	}
	return "", opening, false
}
