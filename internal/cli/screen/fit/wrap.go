package fit

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// patterns are compiled on first use, since output that is piped needs none.
var patterns = sync.OnceValue(func() (p struct{ command, unbreakable, remark, label, lead, headings, heading *regexp.Regexp }) {
	const (
		program = `\b(?:tenon|git|gh|go|npm|npx|pnpm|yarn|pip|uv|cargo|docker|sudo|export)`
		quoted  = `(?:'[^']*'(?:\\''[^']*')*|"[^"]*")`
		word    = `(?:` + quoted + `|\S*\.\.\.|[^\s(-]\S*[^\s,;.:]|\w)`
		flag    = `-\S*[^\s,;.:](?: ` + word + `)?`
		// Nothing says where a command ends in a sentence. It is taken to have three arguments, and any flags and quotes after them.
		command = program + `(?: (?:` + flag + `|` + word + `)){1,3}(?: (?:` + flag + `|` + quoted + `))*`
	)
	p.unbreakable = regexp.MustCompile(command + "|`[^`]+`" + `|(?:\B/|https?://)\S+`)
	p.command = regexp.MustCompile(command)
	p.remark = regexp.MustCompile(`\S(  +)# `)
	p.label = regexp.MustCompile(`\S  +`)
	p.lead = regexp.MustCompile(`^ *(?:\[[^\] ]+\] +)?(?:(?:[>|│!•-]|\d+\.) +)*`)
	const heading = `[A-Z][A-Z0-9,%/]*(?: [A-Z0-9,%/]+| \([a-z]+\))*`
	p.heading = regexp.MustCompile(heading)
	p.headings = regexp.MustCompile(`^` + heading + `(?:  +` + heading + `){2,} *$`)
	return p
})

// wrap breaks a line that is too wide.
func (l *Layout) wrap(line string, width int) string {
	glyphs, visible := glyphsOf(line)
	margin := l.marginOf(visible, width)
	if widthOf(glyphs) > width {
		r := rows{margin: margin, width: width}
		line = r.fill(glyphs, visible)
	}
	return strings.ReplaceAll(line, NoBreak, " ")
}

// marginOf returns what each further row of a line starts with.
func (l *Layout) marginOf(visible string, width int) string {
	visible, _, _ = strings.Cut(visible, "  # ")
	visible = strings.TrimRight(visible, " ")
	lead := patterns().lead.FindString(visible)
	widest := width * 3 / 5
	if Width(lead) > widest {
		return spaces(min(4, widest))
	}
	if strings.TrimSpace(lead) != "" {
		return strings.Map(keepBars, lead)
	}
	labels := patterns().label.FindAllStringIndex(visible, -1)
	column := len(lead)
	if len(labels) > 0 {
		column += 4 // for a label that is too wide to go on below its value
	}
	for _, label := range labels {
		if end := Width(visible[:label[1]]); end <= widest {
			column = end
		}
	}
	if first, _, _ := strings.Cut(visible[len(lead):], " "); l.list.rows > 1 && lead != "" && len(lead)+Width(first)+1 == l.list.column {
		column = l.list.column // the longest label of a list may have only one space after it
	} else if len(labels) > 0 {
		l.list.add(Width(visible[:labels[0][1]]))
	}
	return spaces(min(column, widest))
}

// labelledList is the latest lines whose labels end in one column.
type labelledList struct{ column, rows int }

func (l *labelledList) add(column int) {
	if column != l.column {
		*l = labelledList{column: column}
	}
	l.rows++
}

// keepBars blanks out the marks at the start of a line, but for those that run down the side of a quotation.
func keepBars(r rune) rune {
	if r == '|' || r == '│' {
		return r
	}
	return ' '
}

// rows puts the words of a line on as many rows as they need.
type rows struct {
	margin string
	width  int

	text   strings.Builder
	column int
}

// fill appends the words of a line, and returns all the rows.
func (r *rows) fill(glyphs []glyph, visible string) string {
	held := heldTogether(visible)
	remark := -1
	if gap := patterns().remark.FindStringSubmatchIndex(visible); gap != nil {
		remark = gap[3]
		// A command that has a remark reaches up to that.
		if command := patterns().command.FindStringIndex(visible[:gap[2]]); command != nil {
			hold(held[command[0]:gap[2]])
		}
	}
	for len(glyphs) > 0 {
		start := 0
		for glyphs[start].text == " " {
			start++
		}
		end := start + 1
		for end < len(glyphs) && !endsWord(glyphs[end-1], glyphs[end], held) {
			end++
		}
		if glyphs[start].offset == remark {
			r.beginRemark(glyphs[:start], widthOf(glyphs[start:]))
			glyphs = glyphs[start:]
			remark = -1
			continue
		}
		r.add(glyphs[:start], glyphs[start:end])
		glyphs = glyphs[end:]
	}
	return r.text.String()
}

// heldTogether reports, for each offset in a text, whether it lies within something that must not be broken.
func heldTogether(visible string) []bool {
	held := make([]bool, len(visible)+1)
	for _, span := range patterns().unbreakable.FindAllStringIndex(visible, -1) {
		hold(held[span[0]:span[1]])
	}
	return held
}

// hold marks all offsets of a span but its first.
func hold(span []bool) {
	for i := 1; i < len(span); i++ {
		span[i] = true
	}
}

// endsWord reports whether a row may end between two glyphs. Chinese and Japanese are written without spaces.
func endsWord(last, next glyph, held []bool) bool {
	if held[next.offset] || next.text == "" {
		return false
	}
	first, _ := utf8.DecodeRuneInString(next.text)
	return next.text == " " || last.width > 1 && next.width > 1 && !unicode.IsPunct(first)
}

// add appends a word, after its gap or on a new row. A word that would not fit after the margin starts further left.
// One that is wider than the terminal is left for that to break, which keeps it in one piece when it is copied.
func (r *rows) add(gap, word []glyph) {
	size := widthOf(word)
	margin := r.margin
	if size <= r.width && Width(margin)+size > r.width {
		margin = spaces(r.width - size)
	}
	start := r.column + widthOf(gap)
	switch {
	case size == 0 && start > r.width:
		r.resume(gap, "", r.column)
	case start+size <= r.width || start <= Width(margin):
		r.text.WriteString(join(gap))
		r.column = start
	case r.column == 0:
		r.resume(gap, margin, Width(margin))
	default:
		r.resume(gap, "\n"+margin, Width(margin))
	}
	r.text.WriteString(join(word))
	r.column += size
}

// beginRemark makes room for the remark after a command: beside it if all of it fits, and otherwise below.
func (r *rows) beginRemark(gap []glyph, size int) {
	if r.column+2+size <= r.width {
		r.resume(gap, "  ", r.column+2)
		return
	}
	r.margin += "  "
	r.resume(gap, "\n"+r.margin, Width(r.margin))
}

// resume writes text in place of a gap, whose colour codes it keeps.
func (r *rows) resume(gap []glyph, text string, column int) {
	for _, g := range gap {
		r.text.WriteString(g.codes)
	}
	r.text.WriteString(text)
	r.column = column
}
