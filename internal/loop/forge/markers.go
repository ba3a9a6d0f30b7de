package forge

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/tenon/tenon/internal/files/lazy"
)

// A marker is an HTML comment on the first line of all that tenon writes, since the token's account may be a
// person's. A quotation of it does not start the text, and so is no marker. These start the kinds of marker.
const (
	pullMarker   = "pull "
	answerMarker = "answers "
)

var markerLine = lazy.Regexp(`^<!-- tenon:([\w -]+) -->\s*`)

func mark(marker, text string) string { return "<!-- tenon:" + marker + " -->\n\n" + cutBody(text) }

// cutMarker splits a body into its marker, which may be empty, and the rest.
func cutMarker(body string) (marker, text string) {
	m := markerLine().FindStringSubmatch(body)
	if m == nil {
		return "", body
	}
	return m[1], body[len(m[0]):]
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%x", sum[:12])
}

// markPullBody puts the text's digest in the marker, so that an edit shows.
func markPullBody(text string) string {
	return mark(pullMarker+digest(normalized(cutBody(text))), text)
}

func isUneditedPullBody(body string) bool {
	marker, text := cutMarker(body)
	return marker == pullMarker+digest(normalized(text))
}

// normalized undoes what GitHub may do to a text that nobody has changed.
func normalized(text string) string { return strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n")) }
