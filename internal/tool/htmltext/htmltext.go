// Package htmltext turns a web page into text for a model, with Markdown's marks for headings, lists and code.
package htmltext

import (
	"bytes"
	"net/url"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html"
)

// longestLink is the most bytes of an address that is shown after its link.
const longestLink = 500

// Convert returns the text of a page. base is its address, from which relative links are resolved.
func Convert(source string, base *url.URL) string {
	w := writer{base: base}
	tokens := html.NewTokenizer(strings.NewReader(source))
	for tokens.Next() != html.ErrorToken { // a string can fail only by ending
		token := tokens.Token()
		// The tokenizer would take what follows these tags for one text, markup and all.
		hasFallback := token.Data == "iframe" || token.Data == "noframes" || token.Data == "noembed"
		if token.Type == html.SelfClosingTagToken || hasFallback {
			tokens.NextIsNotRawText()
		}
		w.token(token)
	}
	return string(bytes.TrimSpace(w.out))
}

// writer gathers the text of a page's tokens.
type writer struct {
	out  []byte
	base *url.URL
	// link is the target of the open anchor, and verbatim counts the open pre elements.
	link     string
	verbatim int
	// hidden names the open element whose content is no part of the text, if there is one.
	hidden string
}

func (w *writer) token(t html.Token) {
	if w.hidden != "" {
		if t.Type == html.EndTagToken && t.Data == w.hidden {
			w.hidden = ""
		}
		return
	}
	switch t.Type {
	case html.TextToken:
		w.text(t.Data)
	case html.StartTagToken, html.SelfClosingTagToken:
		w.open(t)
	case html.EndTagToken:
		w.close(t.Data)
	}
}

func (w *writer) open(t html.Token) {
	switch t.Data {
	case "script", "style", "svg", "template", "noscript":
		if t.Type == html.StartTagToken {
			w.hidden = t.Data
		}
	case "a":
		w.link = w.target(attribute(t, "href"))
	case "img":
		w.text(attribute(t, "alt"))
	default:
		w.layOut(t.Data)
	}
}

func (w *writer) close(name string) {
	if name != "a" {
		w.layOut("/" + name)
		return
	}
	if w.link != "" && w.verbatim == 0 {
		w.text(" (" + w.link + ")")
	}
	w.link = ""
}

// layOut writes the line breaks and marks that a tag stands for. The name of an end tag begins with a slash.
func (w *writer) layOut(name string) {
	switch name {
	case "pre":
		w.verbatim++
		w.line(2, "```\n")
	case "/pre":
		w.verbatim = max(w.verbatim-1, 0)
		w.line(1, "```\n\n")
	case "h1", "h2", "h3", "h4", "h5", "h6":
		w.line(2, strings.Repeat("#", int(name[1]-'0'))+" ")
	case "li":
		w.line(1, "- ")
	case "td", "th":
		w.text(" | ")
	case "br", "tr", "div", "/div", "dt", "dd":
		w.line(1, "")
	case "p", "/p", "/h1", "/h2", "/h3", "/h4", "/h5", "/h6", "/title", "/ul", "/ol", "table", "/table", "hr", "blockquote", "section", "/nav", "footer":
		w.line(2, "")
	}
}

// line ends the text so far with that many line breaks, and begins the next line.
func (w *writer) line(breaks int, start string) {
	w.out = bytes.TrimRight(w.out, " ")
	for !bytes.HasSuffix(w.out, []byte("\n\n")[:breaks]) {
		w.out = append(w.out, '\n')
	}
	w.out = append(w.out, start...)
}

// text adds words. Outside a pre element, each run of white space becomes one space.
func (w *writer) text(text string) {
	if w.verbatim > 0 {
		w.out = append(w.out, text...)
		return
	}
	for _, r := range text {
		if !unicode.IsSpace(r) {
			w.out = utf8.AppendRune(w.out, r)
		} else if n := len(w.out); n > 0 && w.out[n-1] != ' ' && w.out[n-1] != '\n' {
			w.out = append(w.out, ' ')
		}
	}
}

// target returns where a link leads, or "" if that is no other web page.
func (w *writer) target(href string) string {
	if href == "" || href[0] == '#' {
		return ""
	}
	u, err := w.base.Parse(href)
	if err != nil {
		return ""
	}
	isWeb := u.Scheme == "http" || u.Scheme == "https"
	if !isWeb || len(u.String()) > longestLink {
		return ""
	}
	return u.Redacted()
}

func attribute(t html.Token, name string) string {
	for _, a := range t.Attr {
		if a.Key == name {
			return strings.TrimSpace(a.Val)
		}
	}
	return ""
}
