package runner

import (
	"bytes"
	"io"
	"slices"
	"strings"
)

const (
	// maxLine bounds the memory that one line takes. The rest of a longer line is dropped.
	maxLine = 256 << 10
	// MaxOutput bounds Result.Output.
	MaxOutput = 16 << 10
	// MaxMessage bounds the output of one test or breakage.
	MaxMessage = 4 << 10
	// MaxEntries bounds the tests or complaints of one run.
	MaxEntries = 500_000
)

// plainText takes a terminal's codes, such as those for colours, out of a text.
func plainText(text string) string {
	const codeStart = "\x1b["
	before, rest, found := strings.Cut(text, codeStart)
	if !found {
		return text
	}
	var plain strings.Builder
	plain.Grow(len(text))
	for ; found; before, rest, found = strings.Cut(rest, codeStart) {
		plain.WriteString(before)
		if size := codeSize(rest); size > 0 {
			rest = rest[size:]
		} else {
			plain.WriteString(codeStart)
		}
	}
	plain.WriteString(before)
	return plain.String()
}

// codeSize measures the numbers and the letter that end a terminal's code. It is 0 if the text does not start with them.
func codeSize(text string) int {
	for i := range len(text) {
		switch c := text[i]; {
		case 'a' <= c && c <= 'z', 'A' <= c && c <= 'Z':
			return i + 1
		case !isDigit(c) && c != ';' && c != '?':
			return 0
		}
	}
	return 0
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// lineWriter hands on what is written to it a line at a time, without colours or the line's ending.
type lineWriter struct {
	each func(line string)
	// noise has the beginnings of lines that need not be handed on. Dropping one here saves copying it.
	noise   []string
	partial []byte
}

func (w *lineWriter) Write(p []byte) (int, error) {
	for line := range bytes.Lines(p) {
		isEnded := line[len(line)-1] == '\n'
		if isEnded && len(w.partial) == 0 && w.isNoise(line) {
			continue
		}
		w.partial = append(w.partial, line[:min(len(line), maxLine-len(w.partial))]...)
		if isEnded {
			w.flush()
		}
	}
	return len(p), nil
}

func (w *lineWriter) isNoise(line []byte) bool {
	return slices.ContainsFunc(w.noise, func(start string) bool { return len(line) >= len(start) && string(line[:len(start)]) == start })
}

func (w *lineWriter) flush() {
	if len(w.partial) > 0 {
		end := len(w.partial)
		for end > 0 && (w.partial[end-1] == '\n' || w.partial[end-1] == '\r') {
			end--
		}
		w.each(plainText(string(w.partial[:end])))
		w.partial = w.partial[:0]
	}
}

// EachLine reads as much of r as can be read.
func EachLine(r io.Reader, each func(line string)) {
	w := &lineWriter{each: each}
	_, _ = io.Copy(w, r)
	w.flush()
}

// Tail keeps the end of a text. The zero value keeps MaxMessage bytes.
type Tail struct {
	limit int
	text  []byte
}

func (t *Tail) size() int { return max(t.limit, MaxMessage) }

// Add appends text.
func (t *Tail) Add(text string) {
	t.text = append(t.text, text...)
	if len(t.text) > 2*t.size() {
		kept := t.text[len(t.text)-t.size()-1:]
		if cap(t.text) > 4*t.size() {
			t.text = nil // or one long text would hold its room for good
		}
		t.text = append(t.text[:0], kept...)
	}
}

// AddLine appends a line.
func (t *Tail) AddLine(line string) {
	t.text = append(t.text, line...)
	t.Add("\n")
}

func (t *Tail) String() string { return LastPart(string(t.text), t.size()) }

// LastPart returns the end of a text, up to limit bytes. It cuts at a line's start where it can, so that no half of a path
// is left to escape scrubbing.
func LastPart(text string, limit int) string {
	if len(text) > limit {
		text = text[len(text)-limit:]
		if _, rest, ok := strings.Cut(text, "\n"); ok && strings.TrimSpace(rest) != "" {
			text = rest
		}
	}
	return strings.TrimSpace(strings.ToValidUTF8(text, ""))
}

// FirstPart returns the start of a text, up to limit bytes. It cuts at a line's end where it can.
func FirstPart(text string, limit int) string {
	if len(text) > limit {
		text = text[:limit]
		if at := strings.LastIndexByte(text, '\n'); at > 0 {
			text = text[:at]
		}
	}
	return strings.TrimSpace(strings.ToValidUTF8(text, ""))
}

// Len counts the bytes that are kept.
func (t *Tail) Len() int { return len(t.text) }
