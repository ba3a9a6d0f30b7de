package forge

import (
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
	"pgregory.net/rapid"
)

func TestQuotedTextStaysInOneCodeBlock(t *testing.T) {
	pieces := []string{"`", "```", strings.Repeat("`", 300), "~~~", "\n", "\r", "   ", "@all", "Fixes #1", "<img src=x>", "-->"}
	rapid.Check(t, func(t *rapid.T) {
		quoted := Quote(strings.Join(rapid.SliceOf(rapid.SampledFrom(pieces)).Draw(t, "text"), ""))
		doc := goldmark.DefaultParser().Parse(text.NewReader([]byte("before" + quoted + "after")))
		if doc.ChildCount() != 3 || doc.FirstChild().NextSibling().Kind() != ast.KindFencedCodeBlock || doc.LastChild().Kind() != ast.KindParagraph {
			t.Fatalf("%q is not one code block", quoted)
		}
	})
	if got, want := Quote("a ```` b\n"), "\n`````text\na ```` b\n`````\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
