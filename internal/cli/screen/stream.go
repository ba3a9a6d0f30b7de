package screen

import (
	"io"

	"golang.org/x/term"

	"github.com/tenon/tenon/internal/cli/screen/fit"
	"github.com/tenon/tenon/internal/report/prose"
)

// Stream is standard output or standard error. On a terminal, package fit lays out what is written to it.
type Stream struct {
	terminal              *Terminal
	to                    io.Writer
	isTerminal, hasColour bool
	layout                fit.Layout
}

// IsTerminal reports whether a person reads the stream as it is written.
func (s *Stream) IsTerminal() bool { return s.isTerminal }

// Style reports whether the stream takes colour. A terminal does, unless NO_COLOR or TERM says otherwise.
func (s *Stream) Style() prose.Style { return prose.Style(s.hasColour) }

// StyleOf is Style for any writer. One that is not a Stream takes no colour.
func StyleOf(w io.Writer) prose.Style {
	s, ok := w.(*Stream)
	return prose.Style(ok && s.hasColour)
}

// Width returns the terminal's columns.
func (s *Stream) Width() int {
	width, _ := s.size()
	return width
}

// size returns 80 by 24 if the terminal does not tell.
func (s *Stream) size() (width, height int) {
	if f, ok := s.to.(file); ok {
		if width, height, err := term.GetSize(int(f.Fd())); err == nil && width > 4 && height > 0 {
			return width, height
		}
	}
	return 80, 24
}

// Write keeps a table or an unfinished line on standard output back, until it ends or something else is written.
// Standard error has progress and prompts, and is shown at once.
func (s *Stream) Write(p []byte) (int, error) {
	if !s.isTerminal {
		return s.to.Write(p)
	}
	t := s.terminal
	t.mu.Lock()
	defer t.mu.Unlock()
	width := s.Width()
	text := s.layout.Add(string(p), width)
	if s == t.Err {
		t.flush()
		text += s.layout.Flush(width)
	}
	return len(p), t.print(s, text)
}

// Verbatim returns a writer to the same place that lays nothing out, for text that programs read: JSON, a patch, a script.
func Verbatim(w io.Writer) io.Writer {
	if s, ok := w.(*Stream); ok && s.isTerminal {
		return verbatim{s}
	}
	return w
}

type verbatim struct{ stream *Stream }

func (v verbatim) Write(p []byte) (int, error) {
	t := v.stream.terminal
	t.mu.Lock()
	defer t.mu.Unlock()
	t.flush()
	return len(p), t.print(v.stream, string(p))
}
