package runner

import (
	"bytes"
	"io"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// CutAnyPrefix drops the first of the prefixes that the text has.
func CutAnyPrefix(text string, prefixes ...string) (string, bool) {
	for _, prefix := range prefixes {
		if rest, ok := strings.CutPrefix(text, prefix); ok {
			return rest, true
		}
	}
	return text, false
}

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

// Pattern compiles a regular expression at its first use.
func Pattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

var colours = Pattern("\x1b\\[[0-9;?]*[A-Za-z]")

func plainText(text string) string {
	if !strings.Contains(text, "\x1b") {
		return text
	}
	return colours().ReplaceAllString(text, "")
}

// lineWriter hands on what is written to it a line at a time, without colours or the line's ending.
type lineWriter struct {
	each    func(line string)
	partial []byte
}

func (w *lineWriter) Write(p []byte) (int, error) {
	for line := range bytes.Lines(p) {
		w.partial = append(w.partial, line[:min(len(line), maxLine-len(w.partial))]...)
		if line[len(line)-1] == '\n' {
			w.flush()
		}
	}
	return len(p), nil
}

func (w *lineWriter) flush() {
	if len(w.partial) > 0 {
		w.each(plainText(string(bytes.TrimRight(w.partial, "\r\n"))))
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
		t.text = append([]byte(nil), t.text[len(t.text)-t.size()-1:]...)
	}
}

// AddLine appends a line.
func (t *Tail) AddLine(line string) { t.Add(line + "\n") }

func (t *Tail) String() string { return LastPart(string(t.text), t.size()) }

// LastPart cuts at a line's start where it can, so that no half of a path is left to escape scrubbing.
func LastPart(text string, limit int) string {
	if len(text) > limit {
		text = text[len(text)-limit:]
		if _, rest, ok := strings.Cut(text, "\n"); ok && strings.TrimSpace(rest) != "" {
			text = rest
		}
	}
	return strings.TrimSpace(strings.ToValidUTF8(text, ""))
}

// FirstPart is for messages that say most at their start.
func FirstPart(text string, limit int) string {
	if len(text) > limit {
		text = text[:limit]
		if at := strings.LastIndexByte(text, '\n'); at > 0 {
			text = text[:at]
		}
	}
	return strings.TrimSpace(strings.ToValidUTF8(text, ""))
}

// ContainsAny reports whether the text holds one of the parts.
func ContainsAny(text string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(text, part) {
			return true
		}
	}
	return false
}

// HasAnyPrefix reports whether the text begins with one of the prefixes.
func HasAnyPrefix(text string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(text, prefix) {
			return true
		}
	}
	return false
}

// Number reads digits. Anything else is 0.
func Number(digits string) int {
	n, _ := strconv.Atoi(digits)
	return n
}

// Len counts the bytes that are held.
func (t *Tail) Len() int { return len(t.text) }
