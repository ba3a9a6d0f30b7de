package tool

import (
	"bytes"
	"html"
	"net/url"
	"strings"
	"unicode"
)

// reader turns HTML into text, with Markdown's marks for headings, lists, code and links.
// It is a plain scan, as a parser's tables would cost every start of the program.
type reader struct {
	out  []byte
	base *url.URL
	// link is the target of the open anchor, and verbatim counts the open pre elements.
	link     string
	verbatim int
}

func htmlText(source string, base *url.URL) string {
	r := reader{base: base}
	for source != "" {
		text, rest, found := strings.Cut(source, "<")
		r.text(text)
		switch {
		case !found:
			source = ""
		case strings.HasPrefix(rest, "!--"):
			_, source, _ = strings.Cut(rest, "-->")
		case rest == "" || !strings.ContainsRune("/!?", rune(rest[0])) && !isLetter(rest[0]):
			r.text("<")
			source = rest
		default:
			source = r.element(rest)
		}
	}
	return string(bytes.TrimSpace(r.out))
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

// element takes the tag that source begins with, after its "<", and returns what follows.
func (r *reader) element(source string) string {
	end := tagEnd(source)
	tag := source[:end]
	rest := source[min(end+1, len(source)):]
	name := tag
	if i := strings.IndexFunc(tag, unicode.IsSpace); i >= 0 {
		name = tag[:i]
	}
	switch name = strings.ToLower(strings.TrimSuffix(name, "/")); name {
	case "script", "style", "svg", "template", "noscript":
		if !strings.HasSuffix(tag, "/") {
			return skipElement(rest, name)
		}
	case "a":
		r.link = r.target(attribute(tag, "href"))
	case "/a":
		if r.link != "" && r.verbatim == 0 {
			r.text(" (" + html.EscapeString(r.link) + ")")
		}
		r.link = ""
	case "img":
		r.text(attribute(tag, "alt"))
	default:
		r.layOut(name)
	}
	return rest
}

func (r *reader) layOut(name string) {
	switch name {
	case "pre":
		r.verbatim++
		r.line(2, "```\n")
	case "/pre":
		r.verbatim = max(r.verbatim-1, 0)
		r.line(1, "```\n\n")
	case "h1", "h2", "h3", "h4", "h5", "h6":
		r.line(2, strings.Repeat("#", int(name[1]-'0'))+" ")
	case "li":
		r.line(1, "- ")
	case "td", "th":
		r.text(" | ")
	case "br", "tr", "div", "/div", "dt", "dd":
		r.line(1, "")
	case "p", "/p", "/h1", "/h2", "/h3", "/h4", "/h5", "/h6", "/title", "/ul", "/ol", "table", "/table", "hr", "blockquote", "section", "/nav", "footer":
		r.line(2, "")
	}
}

// line ends the text so far with that many line breaks, and begins the next line.
func (r *reader) line(breaks int, start string) {
	r.out = bytes.TrimRight(r.out, " ")
	for !bytes.HasSuffix(r.out, []byte("\n\n")[:breaks]) {
		r.out = append(r.out, '\n')
	}
	r.out = append(r.out, start...)
}

func (r *reader) text(source string) {
	text := html.UnescapeString(source)
	if r.verbatim > 0 {
		r.out = append(r.out, text...)
		return
	}
	for _, c := range text {
		if !unicode.IsSpace(c) {
			r.out = append(r.out, string(c)...)
		} else if n := len(r.out); n > 0 && r.out[n-1] != ' ' && r.out[n-1] != '\n' {
			r.out = append(r.out, ' ')
		}
	}
}

// target is where a link leads, or is empty if that is no other web page.
func (r *reader) target(href string) string {
	const longest = 500
	u, err := r.base.Parse(html.UnescapeString(href))
	if err != nil || href == "" || href[0] == '#' || u.Scheme != "http" && u.Scheme != "https" || len(u.String()) > longest {
		return ""
	}
	return u.Redacted()
}

// tagEnd finds the ">" that is in no quoted value.
func tagEnd(source string) int {
	for i := 0; i < len(source); i++ {
		switch c := source[i]; {
		case c == '>':
			return i
		case (c == '"' || c == '\'') && i > 0 && source[i-1] == '=':
			i += 1 + strings.IndexByte(source[i+1:], c)
		}
	}
	return len(source)
}

// skipElement returns the source from the element's end tag on.
func skipElement(source, name string) string {
	for {
		i := strings.Index(source, "</")
		if i < 0 || len(source) < i+2+len(name) {
			return ""
		}
		if strings.EqualFold(source[i+2:i+2+len(name)], name) {
			return source[i:]
		}
		source = source[i+2:]
	}
}

func attribute(tag, name string) string {
	for i := 1; i+len(name)+1 < len(tag); i++ {
		if tag[i-1] > ' ' || tag[i+len(name)] != '=' || !strings.EqualFold(tag[i:i+len(name)], name) {
			continue
		}
		value := tag[i+len(name)+1:]
		end := " "
		if value[0] == '"' || value[0] == '\'' {
			value, end = value[1:], value[:1]
		}
		value, _, _ = strings.Cut(value, end)
		return strings.TrimSpace(value)
	}
	return ""
}
