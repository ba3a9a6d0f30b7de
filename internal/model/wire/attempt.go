package wire

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/model"
)

// drainLimit bounds the wait for a stream to close after its last event. A
// stream that is read to its end leaves the connection open for the next request.
const drainLimit = 100 * time.Millisecond

var errStalled = errors.New("stalled")

// Exchange is what a protocol supplies for one attempt.
type Exchange struct {
	// Body is encoded with Encode and posted to URL. It has one Slot, which Conversation fills.
	URL          string
	Body         any
	Conversation Conversation
	// Split divides the reply into events. The default is SplitEvents.
	Split  Splitter
	Decode Decoder
}

// Decoder adds one event of a stream to the draft. data is valid only during the call.
type Decoder func(d *Draft, data []byte) error

// Stream makes one attempt at req, and gives up when no output has come for e.Idle.
// Any error but ctx's own is a *model.Error.
func (e *Endpoint) Stream(ctx context.Context, req model.Request, x Exchange) (model.Reply, error) {
	body, err := x.encodeBody(req)
	if err != nil {
		return model.Reply{}, &model.Error{Fault: event.FaultRequest, Message: "cannot encode the request: " + err.Error()}
	}
	attempt, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(e.Idle, func() { cancel(errStalled) })
	defer watchdog.Stop()

	draft := &Draft{progress: req.Progress, alive: func() { watchdog.Reset(e.Idle) }}
	res, err := e.send(attempt, x.URL, body)
	began := err == nil
	if began {
		defer res.Body.Close()
		err = draft.read(res, x)
		if err == nil {
			watchdog.Reset(drainLimit)
			_, _ = io.Copy(io.Discard, res.Body)
			reply := draft.reply(req)
			reply.Detail = e.quote(reply.Detail)
			return reply, nil
		}
	}
	if ctx.Err() != nil {
		return model.Reply{}, ctx.Err()
	}
	if errors.Is(context.Cause(attempt), errStalled) {
		err = errStalled
	}
	fault := e.Classify(req.Model, err)
	fault.Began = began
	fault.Usage = draft.Usage
	fault.CostUSD = draft.CostUSD
	return model.Reply{}, fault
}
