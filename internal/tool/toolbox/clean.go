package toolbox

import "unicode/utf8"

const (
	// maxPendingLine is how much of an unfinished line is kept back in case it is redrawn.
	maxPendingLine = 64 << 10
	escape         = 0x1b
)

type cleanerState int

const (
	inText cleanerState = iota
	afterEscape
	// inControl is inside ESC [, which a letter ends.
	inControl
	// inString is inside ESC ] or its kin, such as a window title or a link.
	inString
)

// cleaner turns what a program writes for a terminal into plain lines: escape
// sequences and control characters go, and a redrawn line leaves only its last
// form. How the input is split into writes makes no difference.
type cleaner struct {
	// emit receives the text, and must not keep the slice.
	emit  func([]byte)
	state cleanerState
	// parameter is the number in the current control sequence.
	parameter int
	// text is finished lines followed, from lineStart, by the current one.
	text      []byte
	lineStart int
	// returned means the cursor is back at the line's start, so more text replaces the line.
	returned bool
}

func (c *cleaner) Write(p []byte) (int, error) {
	for i := 0; i < len(p); {
		if c.state == inText && printable(p[i]) {
			i += c.print(p[i:])
		} else {
			c.control(p[i])
			i++
		}
	}
	if c.lineStart > 0 {
		c.emit(c.text[:c.lineStart])
		c.text = c.text[:copy(c.text, c.text[c.lineStart:])]
		c.lineStart = 0
	}
	return len(p), nil
}

// flush emits the last line.
func (c *cleaner) flush() {
	c.emit(c.text)
	c.text = c.text[:0]
}

func printable(b byte) bool { return b >= ' ' && b != 0x7f || b == '\t' }

// print takes the plain text at the start of p and returns its length.
func (c *cleaner) print(p []byte) int {
	if c.returned {
		c.text = c.text[:c.lineStart]
		c.returned = false
	}
	p = p[:min(len(p), maxPendingLine-(len(c.text)-c.lineStart))]
	n := 0
	for n < len(p) && printable(p[n]) {
		n++
	}
	c.text = append(c.text, p[:n]...)
	if len(c.text)-c.lineStart == maxPendingLine {
		c.lineStart = len(c.text)
	}
	return n
}

func (c *cleaner) control(b byte) {
	switch {
	case b == '\n':
		// A line end also ends a sequence, so a stray escape costs at most the rest of its line.
		c.text = append(c.text, b)
		c.lineStart = len(c.text)
		c.returned = false
		c.state = inText
	case b == escape:
		c.state = afterEscape
	case c.state != inText:
		c.advanceSequence(b)
	case b == '\r':
		c.returned = true
	case b == '\b' && !c.returned:
		_, size := utf8.DecodeLastRune(c.text[c.lineStart:])
		c.text = c.text[:len(c.text)-size]
	}
}

func (c *cleaner) advanceSequence(b byte) {
	switch c.state {
	case afterEscape:
		switch {
		case b == '[':
			c.state = inControl
			c.parameter = 0
		case b == ']' || b == 'P' || b == '_' || b == '^' || b == 'X':
			c.state = inString
		case b >= '0':
			c.state = inText
		}
	case inControl:
		if b >= '@' {
			c.state = inText
			// Moving to column 1 is how some progress bars return to the line's start.
			c.returned = c.returned || b == 'G' && c.parameter <= 1
		} else if b >= '0' && b <= '9' {
			c.parameter = min(c.parameter*10+int(b-'0'), 1000)
		}
	case inString:
		if b == '\a' {
			c.state = inText
		}
	}
}
