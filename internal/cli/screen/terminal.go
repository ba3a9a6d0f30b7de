// Package screen drives a terminal: a live status below a run's lines, a loop's table, and a coloured patch.
// The words come from package prose.
package screen

import (
	"io"

	"golang.org/x/term"

	"github.com/tenon/tenon/internal/report/prose"
)

// file is a stream that has a file descriptor.
type file interface{ Fd() uintptr }

// StyleOf reports whether a stream takes colour. A terminal does, unless NO_COLOR or TERM says otherwise.
func StyleOf(w io.Writer, getenv func(string) string) prose.Style {
	if !IsTerminal(w) || getenv("NO_COLOR") != "" || getenv("TERM") == "dumb" {
		return false
	}
	return prose.Style(enableEscapes(w.(file)))
}

// IsTerminal reports whether a stream is a terminal.
func IsTerminal(stream any) bool {
	f, ok := stream.(file)
	return ok && term.IsTerminal(int(f.Fd()))
}

// columns returns a terminal's width, or 80 if that cannot be told.
func columns(w io.Writer) int {
	if f, ok := w.(file); ok {
		if width, _, err := term.GetSize(int(f.Fd())); err == nil && width > 4 {
			return width
		}
	}
	return 80
}
