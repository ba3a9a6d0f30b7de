package server

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/tenon/tenon/internal/files/disk"
	"github.com/tenon/tenon/internal/files/textfile"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/loop"
)

const (
	maxBody = 1 << 20
	// clientTimeout is how long a client may take to send a body, or to take a piece of an answer.
	clientTimeout = 30 * time.Second
)

// refusal is an error with its HTTP status. Every error is sent as its JSON.
type refusal struct {
	status  int
	Message string `json:"error"`
	Code    string `json:"code"`
	// Field names the request's field that is at fault, if one is. The message is for people, and does not.
	Field string `json:"field,omitempty"`
}

func (r *refusal) Error() string { return r.Message }

func refuse(status int, code, format string, args ...any) error {
	return &refusal{status: status, Message: fmt.Sprintf(format, args...), Code: code}
}

func badRequest(format string, args ...any) error {
	return refuse(http.StatusBadRequest, "bad_request", format, args...)
}

func badField(field, format string, args ...any) error {
	return &refusal{status: http.StatusBadRequest, Message: fmt.Sprintf(format, args...), Code: "bad_request", Field: field}
}

func conflict(format string, args ...any) error {
	return refuse(http.StatusConflict, "conflict", format, args...)
}

var errDraining = refuse(http.StatusServiceUnavailable, "unavailable", "the server is starting or stopping, and takes no work; try again shortly")

// openError chooses the answer for a start or a resume that failed, and so has changed nothing.
func (s *Server) openError(err error) error {
	_, refused := errors.AsType[*refusal](err)
	switch {
	case refused, errors.Is(err, store.ErrOwned), errors.Is(err, disk.ErrFull):
		return err
	case errors.Is(err, loop.ErrBusy):
		return conflict("%v", err)
	}
	return cmp.Or(s.Host.Runtime.CheckSpace(), refuse(http.StatusBadRequest, "cannot_start", "%v", err))
}

// httpHandler makes an http.Handler of a handler, and sends its error as JSON.
func (s *Server) httpHandler(h handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		err := h(w, r)
		if err == nil {
			return
		}
		refused, ok := errors.AsType[*refusal](err)
		if errors.Is(err, store.ErrOwned) {
			refused = &refusal{status: http.StatusConflict, Message: err.Error(), Code: "conflict"}
		} else if errors.Is(err, disk.ErrFull) {
			refused = &refusal{status: http.StatusServiceUnavailable, Message: err.Error(), Code: "disk_full"}
		} else if !ok {
			s.Log.Printf("%s: %v", r.Pattern, err)
			refused = &refusal{status: http.StatusInternalServerError, Message: err.Error(), Code: "internal"}
		}
		if refused.status == http.StatusTooManyRequests || refused.status == http.StatusServiceUnavailable {
			w.Header().Set("Retry-After", "1")
		}
		_ = reply(w, refused.status, refused) // a refusal can always be encoded
	})
}

func reply(w http.ResponseWriter, status int, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = send(w, append(data, '\n')) // an error means that the client has gone
	return nil
}

// send writes and flushes data, and gives up on a client that reads nothing for clientTimeout.
func send(w http.ResponseWriter, data []byte) error {
	control := http.NewResponseController(w)
	_ = control.SetWriteDeadline(time.Now().Add(clientTimeout)) // only a test's writer has no deadlines
	defer func() { _ = control.SetWriteDeadline(time.Time{}) }()
	if _, err := w.Write(data); err != nil {
		return err
	}
	return control.Flush()
}

// readBody decodes one JSON object, and refuses a field that it does not know.
func readBody(w http.ResponseWriter, r *http.Request, into any) error {
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(clientTimeout)) // only a test's writer has no deadlines
	data, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if _, large := errors.AsType[*http.MaxBytesError](err); large {
		return refuse(http.StatusRequestEntityTooLarge, "too_large", "the body is larger than the %d bytes allowed; put the bulk in a file of the project, and name that file", maxBody)
	}
	if err != nil {
		return badRequest("the body could not be read: %v", err)
	}
	_ = control.SetReadDeadline(time.Time{})
	return decodeBody(data, into)
}

// readOptionalBody is readBody for a request that may have none.
func readOptionalBody(w http.ResponseWriter, r *http.Request, into any) error {
	if r.ContentLength == 0 {
		return nil
	}
	return readBody(w, r, into)
}

func decodeBody(data []byte, into any) error {
	text, err := textfile.Decode(data)
	if err != nil {
		return badRequest("the body is not text: %v", err)
	}
	text = strings.TrimSpace(text)
	if !strings.HasPrefix(text, "{") {
		return badRequest("the body must be one JSON object; /openapi.json gives its fields")
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		field := wrong.Field[strings.LastIndex(wrong.Field, ".")+1:]
		return badRequest("%s cannot be a JSON %s; /openapi.json gives its type", field, wrong.Value)
	}
	if err == nil && decoder.InputOffset() < int64(len(text)) {
		err = errors.New("something follows the object")
	}
	if err != nil {
		return badRequest("the body cannot be used: %s; /openapi.json gives its fields, and all else is the operator's to set", strings.TrimPrefix(err.Error(), "json: "))
	}
	return nil
}
