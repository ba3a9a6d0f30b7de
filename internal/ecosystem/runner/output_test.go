package runner

import (
	"regexp"
	"strings"
	"testing"
	"testing/fstest"
)

func FuzzPhrasesAreFoundWhereverTheyLie(f *testing.F) {
	const line = "error: failed to download a crate"
	for shift := range 20 {
		f.Add(strings.Repeat(".", shift)+line, "failed to download", "Could not GET '")
		f.Add(strings.Repeat(".", shift)+line, "not there at all", "download a crate")
	}
	f.Add(line, "failed to upload", "error: failed to link")
	f.Add(line, "a c", "crates")
	f.Fuzz(func(t *testing.T, text, first, second string) {
		if got, want := newPhrases([]string{first, second}).in(text), ContainsAny(text, first, second); got != want {
			t.Errorf("found: %v, want %v", got, want)
		}
	})
}

func FuzzPlainTextDropsWholeCodesOnly(f *testing.F) {
	code := regexp.MustCompile("\x1b\\[[0-9;?]*[A-Za-z]")
	f.Add("\x1b[1;32mok\x1b[0m 1 \x1b[?25l\x1b[3\x1b[K\x1b \x1b[ \x1b[")
	f.Fuzz(func(t *testing.T, text string) {
		if got, want := plainText(text), code.ReplaceAllString(text, ""); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}

func FuzzNoComplaintIsPassedOver(f *testing.F) {
	for _, line := range []string{"a.go:3:7: text", "a.go(3,7): text", "[ERROR] a.go:[3,7] text", "vet: a.go:3: text", "e: file:///tree/a.go:3:7 text", "12:30:01 a.go"} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		c := NewComplaintReader(Place{Tree: fstest.MapFS{"a.go": {}}, Dir: ".", roots: []string{"/tree"}})
		m := placedComplaint().FindStringSubmatch(line)
		if m != nil && len(line) <= MaxMessage && c.Existing(".", m[1]) != "" && !c.startsWithPlace(line) {
			t.Errorf("%q was passed over", line)
		}
	})
}

func TestALineOfOutputTakesOneAllocation(t *testing.T) {
	c := Table{{Obstacles: []string{"failed to download"}}}.newConsole()
	c.tap = &tapReader{}
	c.complaints = NewComplaintReader(Place{Tree: fstest.MapFS{}, Dir: "."})
	w := &lineWriter{each: c.read}
	line := []byte("2026-01-02 13:00:00 INFO served /api/items (3 ms)\n")
	if n := testing.AllocsPerRun(5000, func() { _, _ = w.Write(line) }); n > 1 {
		t.Errorf("%v allocations a line", n)
	}
}
