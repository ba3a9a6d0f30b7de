package screen

import (
	"strings"
	"testing"
	"unicode"

	"github.com/tenon/tenon/internal/cli/screen/fit"
)

func TestKeysEditTheDraftAndOnlyTheLastEntersIt(t *testing.T) {
	for want, reads := range map[string][]string{
		"cart":          {"cars", "\x7f", "t", "\r"},
		"the cart":      {"cart", "\x01", "the ", "\r"},
		"a b":           {"ab", "\x1b", "[", "D", " ", "\r"},
		"keep this":     {"keep that  ", "\x17", "this\r"},
		"new":           {"old", "\x15", "new\n"},
		"漢":             {"\xe6", "\xbc\xa2", "\r"},
		"after Escape":  {"\x1b", "after Escape", "\x1b[A\x1b[1;5C", "\r"},
		"one\ntwo":      {pasteStart + "one\r", "two\x15\r", pasteEnd, "\r"},
		"with\nno mark": {"with\r\nno mark\r"},
	} {
		var d draft
		for i, keys := range reads {
			if entered := d.press(keys); entered != (i == len(reads)-1) {
				t.Errorf("%q: read %d gives entered = %t", reads, i, entered)
			}
		}
		if got := d.take(); got != want {
			t.Errorf("%q gives %q, want %q", reads, got, want)
		}
	}
}

func FuzzTheCursorStaysOnTheInputLine(f *testing.F) {
	f.Add(strings.Repeat("漢字 ", 20), "\x1b[D\x17\x1b[200~\u202e\r")
	f.Fuzz(func(t *testing.T, first, second string) {
		const width = 20
		var d draft
		d.press(first)
		d.press(second)
		row, column := d.view(width)
		if column >= width || column > fit.Width(row) || strings.ContainsFunc(row, unicode.IsControl) {
			t.Fatalf("the row is %q, with the cursor at %d", row, column)
		}
	})
}
