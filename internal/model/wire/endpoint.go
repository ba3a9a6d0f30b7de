// Package wire is what the protocol packages share: one watched attempt at a
// streamed reply, the sorting of failures, stable encoding and the HTTP client.
//
// A protocol supplies a request body, a way to send it and a Decoder. Bodies
// and events are small structs of tenon's own rather than the SDKs' unions,
// which are slow to encode and do not keep the key order of a schema.
package wire

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/model"
)

// drainLimit bounds the wait for a stream to close after its last event. A
// stream that is read to its end leaves the connection open for the next request.
const drainLimit = 100 * time.Millisecond

var errStalled = errors.New("stalled")

// Endpoint is one provider's server and the way to it.
type Endpoint struct {
	// Provider is the name before the slash of a model name.
	Provider string
	BaseURL  string
	// URLSource and KeySource name the variable or setting to fix when BaseURL or Key is wrong.
	URLSource, KeySource string
	Key                  string
	// Bearer marks Key as a token for the Authorization header, in protocols that have another header for keys.
	Bearer  bool
	Headers map[string]string
	// Idle is the time without output after which a stream counts as stalled.
	Idle time.Duration
	// Secrets are masked in whatever the server says.
	Secrets []string
	// HTTP reports any status but 2xx as a *Rejection.
	HTTP *http.Client
}

// WithHeader returns a copy of e that also sends that header, unless the value is empty or the operator set it.
func (e *Endpoint) WithHeader(name, value string) *Endpoint {
	out := *e
	out.Headers = map[string]string{}
	if value != "" {
		out.Headers[http.CanonicalHeaderKey(name)] = value
	}
	for name, value := range e.Headers {
		out.Headers[http.CanonicalHeaderKey(name)] = value
	}
	return &out
}

// Exchange is a protocol's share of one attempt.
type Exchange struct {
	// Body is encoded with Encode and given to Send.
	Body any
	Send Sender
	// Lines is set when the reply is one JSON value a line rather than server-sent events.
	Lines  bool
	Decode Decoder
}

// Sender posts a body and returns the response with its body unread.
type Sender func(ctx context.Context, body []byte) (*http.Response, error)

// Decoder adds one event of a stream to the draft. data is valid only during the call.
type Decoder func(d *Draft, data []byte) error

// ModelID returns the part of "provider/model" that the server knows.
func ModelID(name string) string {
	_, id, _ := strings.Cut(name, "/")
	return id
}

// Stream makes one attempt at req. Any error but ctx's own is a *model.Error.
func (e *Endpoint) Stream(ctx context.Context, req model.Request, x Exchange) (model.Reply, error) {
	body, err := Encode(x.Body)
	if err != nil {
		return model.Reply{}, &model.Error{Fault: event.FaultRequest, Message: "cannot encode the request: " + err.Error()}
	}
	attempt, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(e.Idle, func() { cancel(errStalled) })
	defer watchdog.Stop()

	draft := &Draft{progress: req.Progress, alive: func() { watchdog.Reset(e.Idle) }}
	res, err := x.Send(attempt, body)
	began := err == nil
	if began {
		defer res.Body.Close()
		if err = draft.read(res.Body, x); err == nil {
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
	return model.Reply{}, fault
}

// Do sends a plain JSON request to url with the endpoint's key and headers. A nil body makes it a GET.
func (e *Endpoint) Do(ctx context.Context, url string, body []byte) (*http.Response, error) {
	method := http.MethodPost
	if body == nil {
		method = http.MethodGet
	}
	req, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return nil, fmt.Errorf("address the request: %w", err)
	}
	req.Header.Set("Content-Type", "application/json")
	if e.Key != "" {
		req.Header.Set("Authorization", "Bearer "+e.Key)
	}
	for name, value := range e.Headers {
		req.Header.Set(name, value)
	}
	return e.HTTP.Do(req)
}

// queryLimit bounds a question about a server's models, which needs no model to be loaded.
const queryLimit = 15 * time.Second

// Query is Do for a short question whose JSON answer is decoded into answer.
func (e *Endpoint) Query(ctx context.Context, url string, body []byte, answer any) error {
	ctx, cancel := context.WithTimeout(ctx, queryLimit)
	defer cancel()
	res, err := e.Do(ctx, url, body)
	if err != nil {
		return err
	}
	defer res.Body.Close()
	if err := json.NewDecoder(res.Body).Decode(answer); err != nil {
		return &foreignError{err.Error()}
	}
	return nil
}
