package prose

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

func TestPlain(t *testing.T) {
	for text, want := range map[string]string{
		"größe\t数据\r\n":           "größe\t数据\n",
		"\x1b[2Jrm\rls\u009b":     `\x1b[2Jrm\x0dls\x9b`,
		"safe\u202e.exe, bad\xff": `safe\u202e.exe, bad` + "\ufffd",
	} {
		if got := Plain(text); got != want {
			t.Errorf("Plain(%q) = %q, want %q", text, got, want)
		}
	}
}

func FuzzLine(f *testing.F) {
	f.Add("a\nb\x1b" + strings.Repeat("数", 40))
	f.Fuzz(func(t *testing.T, text string) {
		if line := Line(text, 20); strings.ContainsFunc(line, unicode.IsControl) || utf8.RuneCountInString(line) > 20 {
			t.Errorf("Line(%q) = %q", text, line)
		}
	})
}
