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
	// data gathers the current event, and stray every line that belongs to none.
	var data, stray []byte
	sawData := false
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
		field, value, _ := bytes.Cut(line, []byte(":"))
		switch string(field) {
		case "data":
			sawData = true
			data = append(data, value...)
			data = append(data, '\n')
		case "", "event", "id", "retry": // comments, and fields that no decoder needs
		default:
			stray = append(stray, line...)
			stray = append(stray, '\n')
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
	if json.Valid(data) { // the last event lacks its blank line
		return flush()
	}
	return emitStray(bytes.TrimSpace(stray), sawData, emit)
}

// emitStray handles the lines of a body that were not part of any event. JSON is emitted.
// Other text, in a body with no event at all, shows that the server speaks another protocol.
func emitStray(stray []byte, sawData bool, emit func([]byte) error) error {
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
	case stray[0] == '{', bytes.HasPrefix([]byte("event"), stray), bytes.HasPrefix([]byte("data"), stray):
		return nil // the stream broke off inside an object or a field's name
	}
	if sawData {
		return nil
	}
	return &foreignError{string(stray)}
}
