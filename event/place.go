package event

import (
	"strconv"
	"strings"
)

// Place is "file:line", or as much of that as is known.
func Place(file string, line int) string {
	if file == "" || line <= 0 {
		return file
	}
	return file + ":" + strconv.Itoa(line)
}

// Heading is a reviewer's finding without its note, as in "P2 cart.go:12".
func (c Comment) Heading() string { return strings.TrimSpace(c.Severity + " " + Place(c.File, c.Line)) }
