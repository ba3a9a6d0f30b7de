package wire

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
)

// maxEvent bounds one event, so that a server that never ends a line cannot use up the memory.
const maxEvent = 64 << 20

// errOver stops the reading of a stream after its last event.
var errOver = errors.New("the stream is over")

// foreignError is a successful answer that is not in the protocol at all, such as a sign-in page.
type foreignError struct{ text string }

func (e *foreignError) Error() string { return e.text }

// Splitter calls emit with each event of a response. It returns the first error of emit, or nil at the end of the body.
type Splitter func(res *http.Response, emit func(data []byte) error) error

// read feeds the events of the response to the decoder. It fails unless the reply became whole.
func (d *Draft) read(res *http.Response, x Exchange) error {
	var decodeErr error
	emit := func(data []byte) error {
		decodeErr = x.Decode(d, data)
		if decodeErr == nil && d.Over {
			return errOver
		}
		return decodeErr
	}
	split := x.Split
	if split == nil {
		split = SplitEvents
	}
	err := split(res, emit)
	switch {
	case decodeErr != nil:
		return decodeErr
	case d.Whole:
		return nil
	case err == nil || errors.Is(err, errOver):
		return io.ErrUnexpectedEOF
	}
	return err
}

func scanLines(body io.Reader) *bufio.Scanner {
	lines := bufio.NewScanner(body)
	lines.Buffer(nil, maxEvent)
	return lines
}

// SplitLines is the Splitter for a stream with one JSON object a line.
func SplitLines(res *http.Response, emit func([]byte) error) error {
	lines := scanLines(res.Body)
	first := true
	for lines.Scan() {
		line := bytes.TrimSpace(lines.Bytes())
		if len(line) == 0 {
			continue
		}
		if first && line[0] != '{' {
			return &foreignError{string(line)}
		}
		first = false
		if err := emit(line); err != nil {
			return err
		}
	}
	return lines.Err()
}

// SplitEvents is the Splitter for server-sent events. Servers also put bare
// JSON where events belong, usually an error; that is emitted last.
func SplitEvents(res *http.Response, emit func([]byte) error) error {
	lines := scanLines(res.Body)
	var data, stray []byte
	framed := false
	flush := func() error {
		whole := bytes.TrimSpace(data)
		data = data[:0]
		if len(whole) == 0 {
			return nil
		}
		return emit(whole)
	}
	for lines.Scan() {
		line := bytes.TrimPrefix(lines.Bytes(), []byte("\ufeff"))
		switch field, value, _ := bytes.Cut(line, []byte(":")); string(field) {
		case "data":
			framed = true
			data = append(append(data, value...), '\n')
		case "", "event", "id", "retry":
		default:
			stray = append(append(stray, line...), '\n')
		}
		if len(data)+len(stray) > maxEvent {
			return bufio.ErrTooLong
		}
		if len(line) == 0 {
			if err := flush(); err != nil {
				return err
			}
		}
	}
	if err := lines.Err(); err != nil {
		return err
	}
	if json.Valid(data) {
		return flush()
	}
	return emitStray(bytes.TrimSpace(stray), framed, emit)
}

func emitStray(stray []byte, framed bool, emit func([]byte) error) error {
	switch {
	case len(stray) == 0:
		return nil
	case json.Valid(stray):
		if stray[0] == '[' {
			stray = stray[1 : len(stray)-1]
		}
		if err := emit(stray); err != nil {
			return err
		}
	case stray[0] == '{' || bytes.HasPrefix([]byte("event"), stray) || bytes.HasPrefix([]byte("data"), stray):
		return nil // broken off, not foreign
	}
	if framed {
		return nil
	}
	return &foreignError{string(stray)}
}

// Unmarshal decodes an event. A field of an unexpected type is skipped like an
// unknown one, because events that tenon does not know reuse the names of fields.
func Unmarshal(data []byte, v any) error {
	err := json.Unmarshal(data, v)
	if mismatch := (*json.UnmarshalTypeError)(nil); errors.As(err, &mismatch) {
		return nil
	}
	return err
}

// Present reports whether a field was sent with a value other than null.
func Present(field json.RawMessage) bool {
	return len(field) > 0 && string(field) != "null"
}
