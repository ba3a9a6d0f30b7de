package wire

import (
	"html"
	"regexp"
	"strings"
	"unicode"
)

// maxQuote bounds what is quoted from a server, which may send a whole web page.
const maxQuote = 500

// quote makes a server's words safe to print: masked, short, on one line and free of control codes.
func (e *Endpoint) quote(text string) string {
	if title, isPage := pageTitle(text); isPage {
		text = strings.TrimSpace("a web page " + title)
	}
	isGap := func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }
	words := strings.FieldsFunc(e.Masker.Mask(text), isGap)
	text = strings.Join(words, " ")
	if len(text) > maxQuote {
		return strings.ToValidUTF8(text[:maxQuote], "") + "…"
	}
	return text
}

// pageTitle reports whether text is a web page too long to quote, and gives its title if it has one.
// The first kilobytes of a gateway's error page are styles and scripts, which tell the operator nothing.
func pageTitle(text string) (title string, isPage bool) {
	if len(text) <= maxQuote {
		return "", false
	}
	startOfPage := regexp.MustCompile(`(?is)^[\s\x{feff}]*(<\?xml.*?>|<!--.*?-->|\s)*<(!doctype html|html|head)`)
	if !startOfPage.MatchString(text) {
		return "", false
	}
	titleTag := regexp.MustCompile(`(?is)<title[^>]*>(.+?)</title>`)
	if found := titleTag.FindStringSubmatch(text); found != nil {
		title = `titled "` + strings.TrimSpace(html.UnescapeString(found[1])) + `"`
	}
	return title, true
}
