package htmltext

import (
	"net/url"
	"testing"
)

func TestHTMLBecomesText(t *testing.T) {
	base, _ := url.Parse("https://docs.test/guide/")
	for source, want := range map[string]string{
		"<!doctype html><title>T</title><h2 class='a>b'>One  &amp;\n two</h2><p>x < y<!-- <p>no --></p>": "T\n\n## One & two\n\nx < y",
		"a<SCRIPT>if (a</b) '<p>'</Script >b<style>p{}</style><svg/>c":                                   "abc",
		`<ul><li><a HREF="../x?a=1&amp;copy=2">X</a><li><a href=#top>Up</a> <img alt="logo"></ul>`:       "- X (https://docs.test/x?a=1&copy=2)\n- Up logo",
		"<pre>if a {\n\t<b>b</b> &lt; c\n}</pre>after":                                                   "```\nif a {\n\tb < c\n}\n```\n\nafter",
		"<table><tr><th>a<th>b<tr><td>1<td>2</table>":                                                    "| a | b\n| 1 | 2",
		`end<a href="never closed`:                                                                       "end",
		"<script/>a<iframe><b>b</b></iframe><noscript>c</noscript>":                                      "ab",
		"end<": "end<",
	} {
		if got := Convert(source, base); got != want {
			t.Errorf("%q gives %q, want %q", source, got, want)
		}
	}
}
