package runner

import (
	"bytes"
	"io"
	"regexp"
	"strings"
	"sync"
)

const (
	// maxLine bounds the memory that one line takes. The rest of a longer line is dropped.
	maxLine = 256 << 10
	// maxOutput bounds Result.Output, and maxMessage the output of one test or breakage.
	maxOutput  = 16 << 10
	maxMessage = 4 << 10
	// maxEntries bounds the tests or complaints of one run.
	maxEntries = 500_000
)

// pattern compiles a regular expression at its first use.
func pattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}

var colours = pattern("\x1b\\[[0-9;?]*[A-Za-z]")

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

// eachLine reads as much of r as can be read.
func eachLine(r io.Reader, each func(line string)) {
	w := &lineWriter{each: each}
	_, _ = io.Copy(w, r)
	w.flush()
}

// tail keeps the end of a text. The zero value keeps maxMessage bytes.
type tail struct {
	limit int
	text  []byte
}

func (t *tail) size() int { return max(t.limit, maxMessage) }

func (t *tail) add(text string) {
	t.text = append(t.text, text...)
	if len(t.text) > 2*t.size() {
		t.text = append([]byte(nil), t.text[len(t.text)-t.size()-1:]...)
	}
}

func (t *tail) addLine(line string) { t.add(line + "\n") }

func (t *tail) String() string { return lastPart(string(t.text), t.size()) }

// lastPart cuts at a line's start where it can, so that no half of a path is left to escape scrubbing.
func lastPart(text string, limit int) string {
	if len(text) > limit {
		text = text[len(text)-limit:]
		if _, rest, ok := strings.Cut(text, "\n"); ok && strings.TrimSpace(rest) != "" {
			text = rest
		}
	}
	return strings.TrimSpace(strings.ToValidUTF8(text, ""))
}

// firstPart is for messages that say most at their start.
func firstPart(text string, limit int) string {
	if len(text) > limit {
		text = text[:limit]
		if at := strings.LastIndexByte(text, '\n'); at > 0 {
			text = text[:at]
		}
	}
	return strings.TrimSpace(strings.ToValidUTF8(text, ""))
}

func containsAny(text string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(text, part) {
			return true
		}
	}
	return false
}

func hasAnyPrefix(text string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(text, prefix) {
			return true
		}
	}
	return false
}
