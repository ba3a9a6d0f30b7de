// Package screen drives a terminal. It fits all output to the width, keeps a footer with a run's status or a loop's
// lanes below that, and reads what is typed meanwhile. The words come from package prose. What goes to a pipe or a
// file is left as it is.
package screen

import (
	"io"
	"os"
	"sync"

	"golang.org/x/term"
)

// Terminal is the process's three standard streams, any of which may be a terminal. It is safe for concurrent use.
type Terminal struct {
	Out, Err *Stream
	in       *os.File
	// canRedraw is set if standard error is a terminal that moves its cursor on request.
	canRedraw bool

	// mu guards the rest, and keeps writes to the terminal apart.
	mu     sync.Mutex
	footer footer
	// keyboard is nil unless Listen has been called.
	keyboard *keyboard
}

// Open looks at the streams, and changes nothing yet. The caller must call Flush at the end.
func Open(stdin *os.File, stdout, stderr io.Writer, getenv func(string) string) *Terminal {
	t := &Terminal{in: stdin}
	takesEscapes := func(w io.Writer) bool { return IsTerminal(w) && getenv("TERM") != "dumb" && enableEscapes(w.(file)) }
	open := func(w io.Writer) *Stream {
		return &Stream{terminal: t, to: w, isTerminal: IsTerminal(w), hasColour: getenv("NO_COLOR") == "" && takesEscapes(w)}
	}
	t.Out = open(stdout)
	t.Err = open(stderr)
	t.canRedraw = takesEscapes(stderr)
	return t
}

// Flush writes what Out has kept back.
func (t *Terminal) Flush() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.flush()
}

func (t *Terminal) flush() {
	if t.Out.isTerminal {
		_ = t.print(t.Out, t.Out.layout.Flush(t.Out.Width())) // the caller's writer remembers a failure
	}
}

// print writes text above the footer.
func (t *Terminal) print(s *Stream, text string) error {
	if text == "" {
		return nil
	}
	t.eraseFooter()
	_, err := io.WriteString(s.to, text)
	t.footer.isLineOpen = text[len(text)-1] != '\n'
	t.drawFooter()
	return err
}

// file is a stream that has a file descriptor.
type file interface{ Fd() uintptr }

// IsTerminal reports whether a stream is a terminal.
func IsTerminal(stream any) bool {
	if s, ok := stream.(*Stream); ok {
		return s.isTerminal
	}
	f, ok := stream.(file)
	return ok && term.IsTerminal(int(f.Fd()))
}
