package toolbox

import (
	"slices"
	"strings"
	"testing"
)

func cleanInPieces(input string, size int) string {
	var out strings.Builder
	c := &cleaner{emit: func(text []byte) { out.Write(text) }}
	for piece := range slices.Chunk([]byte(input), size) {
		_, _ = c.Write(piece)
	}
	c.flush()
	return out.String()
}

func TestCleanerLeavesWhatAPersonWouldSee(t *testing.T) {
	for input, want := range map[string]string{
		"a\tb\r\nc\r\r\n":                     "a\tb\nc\n",
		"10%\r100%\r":                         "100%",
		"\x1b[1;31mred\x1b(B\x1b[m":           "red",
		"one\x1b[2K\x1b[1Gtwo\x1b[20G!":       "two!",
		"\x1b]8;;file:///a\x1b\\link\x1b]0\a": "link",
		"\x1b]never ends\nFAIL":               "\nFAIL",
		"é\bx\x00\a\n\b":                      "x\n",
	} {
		if got := cleanInPieces(input, 1); got != want {
			t.Errorf("%q: got %q, want %q", input, got, want)
		}
	}
}

func FuzzCleaner(f *testing.F) {
	f.Add("a\r\x1b[0mb\n\x1b]x\a\xffé\b", uint8(2))
	f.Fuzz(func(t *testing.T, input string, size uint8) {
		got := cleanInPieces(input, int(size)+1)
		hasControl := strings.ContainsFunc(got, func(r rune) bool { return r < ' ' && r != '\n' && r != '\t' })
		if hasControl || got != cleanInPieces(input, len(input)+1) || got != cleanInPieces(got, 1) || strings.Count(got, "\n") != strings.Count(input, "\n") {
			t.Errorf("%q became %q", input, got)
		}
	})
}
