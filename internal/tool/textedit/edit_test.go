package textedit

import (
	"strings"
	"testing"
)

func FuzzEdit(f *testing.F) {
	f.Add("a\r\n\tb\nc", "a\n  b", "a\n    x")
	f.Add("\tif a {\n\t}\n", "1\tif b {\n", "")
	f.Fuzz(func(t *testing.T, text, before, after string) {
		edited, _, err := Edit{Old: before, New: after, Mask: strings.Clone}.Apply(text)
		if err != nil || strings.Contains(text+before+after, "\r") || !strings.Contains(text, before) {
			return
		}
		if want := strings.Replace(text, before, after, 1); edited != want {
			t.Errorf("got %q, want %q", edited, want)
		}
	})
}
