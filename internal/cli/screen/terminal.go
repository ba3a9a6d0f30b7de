// Package screen drives a terminal: a live status below a run's lines, a loop's table, and a coloured patch.
// The words come from package prose.
package screen

import (
	"io"

	"golang.org/x/term"

	"github.com/tenon/tenon/internal/report/prose"
)

// file is a stream that the system knows.
type file interface{ Fd() uintptr }

// StyleOf is true for a terminal, unless NO_COLOR or TERM says otherwise.
func StyleOf(w io.Writer, getenv func(string) string) prose.Style {
	return prose.Style(IsTerminal(w) && getenv("NO_COLOR") == "" && getenv("TERM") != "dumb" && enableEscapes(w.(file)))
}

// IsTerminal reports whether a stream is a terminal.
func IsTerminal(stream any) bool {
	f, ok := stream.(file)
	return ok && term.IsTerminal(int(f.Fd()))
}

// columns is a terminal's width, or a usual one if that cannot be told.
func columns(w io.Writer) int {
	if f, ok := w.(file); ok {
		if width, _, err := term.GetSize(int(f.Fd())); err == nil && width > 4 {
			return width
		}
	}
	return 80
}
