package screen

import (
	"strings"
	"testing"
	"unicode"

	"github.com/google/go-cmp/cmp"

	"github.com/tenon/tenon/internal/cli/screen/fit"
)

func TestMarkdownIsShownWithoutItsMarkup(t *testing.T) {
	for source, want := range map[string]string{
		"## Done\n\nIt is **fixed** in `cart.go`, _at last_.":     "Done\n\nIt is fixed in cart.go, at last.",
		"- one\n  1. two\n  2. three\n- four":                     "• one\n  1. two\n  2. three\n• four",
		strings.Repeat("word ", 13) + "and\nmore.\nLeft: nothing": strings.Repeat("word ", 13) + "and more.\nLeft: nothing",
		"> quoted\n> twice":                                     "│ quoted\n│ twice",
		"```go\nif a {\n\tb(**c)\n}\n```":                       "  if a {\n      b(**c)\n  }",
		"[the docs](https://example.com/a) <https://b.example>": "the docs (https://example.com/a) https://b.example",
		"| File | Lines |\n|---|--:|\n| `a.go` | 3 |\n| 漢字 |":   "File  Lines\na.go  3\n漢字",
		"__init__.py, 2*3*4, src/**/a/**/b, List<T>, a_b_c":     "__init__.py, 2*3*4, src/**/a/**/b, List<T>, a_b_c",
		"\\*one\\* &amp; &#27;[2J \x1b]0;title\a":               `*one* & \x1b[2J \x1b]0;title\x07`,
	} {
		if diff := cmp.Diff(want, fit.Text(renderMarkdown(source, false, 80), 80)); diff != "" {
			t.Errorf("%q:\n%s", source, diff)
		}
	}
}

func FuzzMarkdownSendsNoControlCharacter(f *testing.F) {
	f.Add("# a &#27; [b](c&#x9b;) `\x1b`\n\n|a|b|\n|-|-|\n|&#13;|*c*|\n\n<div>\n\x07")
	f.Add(strings.Repeat("> - ", 40) + "a")
	f.Fuzz(func(t *testing.T, source string) {
		got := renderMarkdown(source, false, 40)
		if strings.ContainsFunc(got, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }) {
			t.Fatalf("%q gives %q", source, got)
		}
	})
}
