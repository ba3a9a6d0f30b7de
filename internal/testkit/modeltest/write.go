package modeltest

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strconv"
	"time"
)

// keepAliveInterval is short so that a test with a short idle timeout still sees several.
const keepAliveInterval = 10 * time.Millisecond

// apiError is an error in no protocol's shape yet. Empty fields get the protocol's default.
type apiError struct {
	rule       int
	status     int
	kind, code string
	message    string
	details    any
	retryAfter time.Duration
	overflow   bool
}

// injected returns the error for a scripted fault.
func (x *exchange) injected(f Fault) *apiError {
	e := x.dialect.fault(x, f.Kind)
	e.message = cmp.Or(f.Message, e.message)
	e.retryAfter = f.RetryAfter
	return e
}

// overflowSizes returns the size of the prompt and a window that it exceeds.
// For an injected overflow the prompt in fact fits, so the window is made up
// just below it: a client that believes the number shrinks its prompt.
func (x *exchange) overflowSizes() (tokens, window int) {
	tokens = x.prompt.tokens() + x.reserved
	return tokens, min(x.window, tokens-1)
}

func (x *exchange) writeError(w http.ResponseWriter, e *apiError) {
	if e.retryAfter > 0 && x.Protocol != Gemini { // Gemini says it in the body.
		w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(e.retryAfter.Seconds()))))
		if e.retryAfter%time.Second != 0 {
			w.Header().Set("Retry-After-Ms", strconv.FormatInt(max(1, e.retryAfter.Milliseconds()), 10))
		}
	}
	if x.cloud == bedrock {
		writeBedrockError(w, e)
		return
	}
	writeJSON(w, e.status, x.dialect.errorBody(x, e))
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	send(w, encode(body))
}

// send writes frames. A write fails only when the client has gone, and then nobody is left to tell.
func send(w http.ResponseWriter, frames ...[]byte) {
	for _, frame := range frames {
		_, _ = w.Write(frame)
	}
}

func flush(w http.ResponseWriter) { _ = http.NewResponseController(w).Flush() }

// stream is an answer as frames, ready for the wire.
type stream struct {
	contentType string
	// body holds the content. tail holds all that tells a client the answer is whole.
	body, tail [][]byte
	keepAlive  []byte
	// failure frames an error that comes after the 200.
	failure func(*apiError) []byte
}

const (
	sseType    = "text/event-stream; charset=utf-8"
	sseComment = ": keep-alive\n\n"
)

// sseData frames an event that has no name.
func sseData(data object) []byte { return fmt.Appendf(nil, "data: %s\n\n", encode(data)) }

// sseEvent frames an event that is named by its type.
func sseEvent(data object) []byte {
	return fmt.Appendf(nil, "event: %s\ndata: %s\n\n", data["type"], encode(data))
}

func (x *exchange) writeAnswer(ctx context.Context, w http.ResponseWriter, a *answer, fault *Fault) {
	if !x.streaming && fault != nil && (fault.Kind == StreamError || fault.Kind == PolicyStop) {
		x.writeError(w, x.injected(*fault))
		return
	}
	out := x.frames(a)
	w.Header().Set("Content-Type", out.contentType)
	// Two thirds of the content go out before any fault.
	start := len(out.body) - len(out.body)/3
	send(w, out.body[:start]...)
	flush(w)
	if fault == nil {
		send(w, slices.Concat(out.body[start:], out.tail)...)
		return
	}
	switch fault.Kind {
	case StreamError, PolicyStop:
		send(w, out.failure(x.injected(*fault)))
	case Stall:
		pause(ctx, math.MaxInt64)
	case KeepAlives:
		for {
			send(w, out.keepAlive)
			flush(w)
			pause(ctx, keepAliveInterval)
		}
	case DropConnection:
		panic(http.ErrAbortHandler)
	}
}

// frames returns the answer's stream. A plain JSON answer is a stream of two halves, so that it too can break off.
func (x *exchange) frames(a *answer) *stream {
	if x.streaming {
		return x.dialect.stream(x, a)
	}
	body := encode(x.dialect.whole(x, a))
	return &stream{contentType: "application/json", body: [][]byte{body[:1]}, tail: [][]byte{body[1:]}, keepAlive: []byte("\n")}
}
