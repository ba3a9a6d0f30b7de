package event

import (
	"encoding/json"
	"errors"
	"fmt"
)

// Item is one part of the work that a fan-out stage split.
type Item struct {
	ID      string          `json:"id"`
	Context json.RawMessage `json:"context,omitempty"`
}

// FanOutStarted holds the split. Each item is to be done by a worker: a child run whose events are in this journal.
type FanOutStarted struct {
	Items []Item `json:"items"`
}

// FanOutEnded holds the report of every item, as the model is given it.
type FanOutEnded struct {
	Report string `json:"report"`
}

// WorkerStarted begins an item's child run.
type WorkerStarted struct {
	Item string `json:"item"`
	Task string `json:"task"`
}

// WorkerEnded holds a worker's answer, or why it has none.
type WorkerEnded struct {
	Item   string `json:"item"`
	Answer string `json:"answer,omitempty"`
	Error  string `json:"error,omitempty"`
}

// WorkerEvent is an event of an item's child run. If that fans out too, Body may be another WorkerEvent.
type WorkerEvent struct {
	Item string
	Body Body
}

// Type implements Body.
func (*FanOutStarted) Type() string { return "fanout.started" }

// Type implements Body.
func (*FanOutEnded) Type() string { return "fanout.ended" }

// Type implements Body.
func (*WorkerStarted) Type() string { return "worker.started" }

// Type implements Body.
func (*WorkerEnded) Type() string { return "worker.ended" }

// Type implements Body.
func (*WorkerEvent) Type() string { return "worker.event" }

type workerEventJSON struct {
	Item  string          `json:"item"`
	Type  string          `json:"event_type"`
	Event json.RawMessage `json:"event"`
}

// MarshalJSON names the type of the inner event beside its fields.
func (w *WorkerEvent) MarshalJSON() ([]byte, error) {
	if w.Body == nil {
		return nil, errors.New("the worker's event has no body")
	}
	body, err := encode(w.Body)
	if err != nil {
		return nil, err
	}
	return encode(workerEventJSON{w.Item, w.Body.Type(), body})
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (w *WorkerEvent) UnmarshalJSON(data []byte) error {
	var raw workerEventJSON
	if err := json.Unmarshal(data, &raw); err != nil {
		return err
	}
	body, err := decodeBody(raw.Type, raw.Event)
	if err != nil {
		return fmt.Errorf("the %s of item %s: %w", raw.Type, raw.Item, err)
	}
	*w = WorkerEvent{raw.Item, body}
	return nil
}

// Wrap makes a body the event of the worker that the items lead to, outermost first.
func Wrap(items []string, body Body) Body {
	if len(items) == 0 {
		return body
	}
	return &WorkerEvent{items[0], Wrap(items[1:], body)}
}

// Unwrap undoes Wrap. For an event of the run itself there are no items.
func Unwrap(body Body) (items []string, inner Body) {
	for {
		w, ok := body.(*WorkerEvent)
		if !ok {
			return items, body
		}
		items = append(items, w.Item)
		body = w.Body
	}
}
