// Package model is the one interface between tenon and model APIs. Each wire
// protocol has a package below this one, and package provider picks among them.
//
// A Model makes one attempt and says what kind of fault ended it. The
// engine decides whether to wait, fail over, compact or give up.
//
// The engine imports this package, so it declares only types and imports nothing that does I/O.
package model

import (
	"context"
	"time"

	"github.com/tenon/tenon/event"
)

// Model answers one request. It is safe for concurrent use and returns
// promptly once ctx ends. Any error but ctx's own is an *Error.
type Model interface {
	Reply(ctx context.Context, req Request) (Reply, error)
}

// Request is one call to a model. Equal requests are sent as equal bytes, and
// a request with more messages extends the shorter one, so caches stay warm.
type Request struct {
	// Model is "provider/model".
	Model  string
	System string
	Tools  []event.ToolSpec
	// Messages begin and end with a user message, and one role may follow
	// itself. The message after one with calls holds exactly their results.
	Messages  []event.Message
	MaxOutput int
	// Window is the model's full window, for servers that must be told it.
	Window int
	// Effort is empty, "low", "medium", "high", "xhigh" or "max". A model that
	// lacks the level gets its nearest one.
	Effort string
	// CacheKey is the same for all requests of a conversation. It is empty for
	// a one-off request, which is then not worth writing to a cache.
	CacheKey string
	// Quirks are those that the request must meet. Package provider sets them.
	Quirks Quirks
	// Progress, if set, is told of output as it arrives.
	Progress func(Progress)
	// Memo, if set, saves encoding again what the conversation's earlier requests have sent. It changes no byte of the request.
	Memo *Memo
}

// Memo is the start of a conversation as it was last sent. It serves one request at a time, and its zero value is ready for
// use. The messages that it has seen must not be changed in place.
type Memo struct {
	// Model, CacheKey and Quirks are those of the request, on which the encoding depends.
	Model, CacheKey string
	Quirks          Quirks
	Messages        []event.Message
	// Encoded has the protocol's items for those messages as JSON, with commas between them.
	Encoded []byte
}

// Progress is a piece of a reply that is still arriving.
type Progress struct {
	Kind event.BlockKind
	// Tool names the call that is being written.
	Tool string
	// Text is the piece, with no secret masked.
	Text string
}

// Reply is a model's answer. Its call ids are unique within the conversation.
type Reply struct {
	Message event.Message
	Stop    event.Stop
	// Detail says why a reply was refused or garbled.
	Detail string
	// Usage is nil when the server did not report it.
	Usage *event.Usage
	// CostUSD is what the server says that it charged, or nil.
	CostUSD *float64
}

// Error is a failed attempt.
type Error struct {
	Fault event.Fault
	// Status is the HTTP status, or 0.
	Status int
	// Message names the cause and, where there is one, the fix. It holds no secret.
	Message string
	// RetryAfter is the wait that the server asked for, or the time until a quota resets.
	RetryAfter time.Duration
	// Window is the real window in tokens, when an overflow reveals it.
	Window int
	// Excess is how many tokens the request and its output limit together pass the window by, when an overflow reveals it.
	Excess int
	// MaxOutput is the highest output limit that the model takes, when a refusal of a higher one reveals it.
	MaxOutput int
	// Quirk is the demand that a refusal makes, or 0.
	Quirk Quirks
	// Usage is what the attempt is known to have been billed, or nil.
	Usage *event.Usage
	// CostUSD is as in Reply.
	CostUSD *float64
	// Began is set when the server had started to answer, so the attempt may have been billed.
	Began bool
}

// Error returns the message.
func (e *Error) Error() string { return e.Message }
