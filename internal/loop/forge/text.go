package forge

import (
	"fmt"
	"strings"

	"github.com/tenon/tenon/internal/files/lazy"
)

// GitHub's limits, in characters. Counting bytes stays within them.
const (
	maxTitle = 256
	maxBody  = 65536
)

// Quote makes text inert in Markdown: a code block, on lines of its own, that nothing in the text can close.
// Do not indent the result or put it in a list or table.
func Quote(text string) string {
	longest, run := 2, 0
	for _, r := range text {
		run++
		if r != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	// Parsers differ over fences of more than 255 characters, so such runs are broken up.
	const maxRun = 64
	if longest > maxRun {
		long := strings.Repeat("`", maxRun)
		text = strings.ReplaceAll(text, long, long+"\u200b")
		longest = maxRun
	}
	fence := strings.Repeat("`", longest+1)
	return "\n" + fence + "text\n" + strings.TrimRight(text, "\n") + "\n" + fence + "\n"
}

// active matches the starts of what acts in a comment: a mention, HTML, an entity, an image, a bot's command at the
// start of a line, and a closing keyword before a reference.
var active = lazy.Regexp(`(?im)@[\\\w]|<[a-z/!?]|&#?\w+;|!\[|^[ \t]*/\w|(?:clos(?:e|es|ed)|fix(?:es|ed)?|resolv(?:e|es|ed))[\W_]*(?:[\w.\\-]+/[\w.\\-]+#|#|gh-|https?:)`)

// Inert keeps text readable as Markdown, but lets it mention nobody, close nothing, hide nothing and load no image.
// It puts a space of no width into each such piece.
func Inert(text string) string {
	const gap = "\u200b"
	// One piece may begin inside another.
	for active().MatchString(text) {
		text = active().ReplaceAllStringFunc(text, func(piece string) string {
			first := len(piece) - len(strings.TrimLeft(piece, " \t")) + 1
			return piece[:first] + gap + piece[first:]
		})
	}
	return text
}

// cutBody keeps the start of a body that is too long, and leaves room for a marker. A code block that it leaves
// open runs to the end, still inert.
func cutBody(body string) string {
	body = strings.ToValidUTF8(body, "\ufffd")
	const markerBytes, noteBytes, maxLineBytes = 100, 100, 2000
	if len(body) <= maxBody-markerBytes {
		return body
	}
	kept := strings.ToValidUTF8(body[:maxBody-markerBytes-noteBytes], "")
	if end := strings.LastIndexByte(kept, '\n'); end > len(kept)-maxLineBytes {
		kept = kept[:end]
	}
	return fmt.Sprintf("%s\n\n[%d more bytes were cut to fit GitHub's limit]", kept, len(body)-len(kept))
}

func cutTitle(title string) string {
	title = oneLine(strings.ToValidUTF8(title, "\ufffd"))
	if len(title) <= maxTitle {
		return title
	}
	return strings.ToValidUTF8(title[:maxTitle-len("…")], "") + "…"
}

func oneLine(s string) string { return strings.Join(strings.Fields(s), " ") }
