// Package event is tenon's vocabulary: the events that a run stores and prints,
// and the messages, usage counts and receipts that they carry.
//
// To follow a run from Go, decode each line of `tenon run --json` into an Event
// and switch on the type of its Body. Later releases add types and fields; a
// type that this one does not know decodes as *Unknown.
package event

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

// Event is one fact about a run. In JSON, the body's fields stand beside the other four.
type Event struct {
	Run string
	// Seq counts a run's events from 1, with no gaps.
	Seq  int64
	Time time.Time
	Body Body
}

// Body is what happened. Each implementation is a pointer to a struct of this package.
type Body interface {
	// Type is the event's name in JSON.
	Type() string
}

// Unknown is an event from a later release.
type Unknown struct {
	Name   string
	Fields map[string]json.RawMessage
}

// Type implements Body.
func (u *Unknown) Type() string { return u.Name }

// MarshalJSON gives back the fields that were read.
func (u *Unknown) MarshalJSON() ([]byte, error) { return encode(u.Fields) }

type header struct {
	Type string    `json:"type"`
	Run  string    `json:"run"`
	Seq  int64     `json:"seq"`
	Time time.Time `json:"time"`
}

// MarshalJSON writes the event as one flat object on one line.
func (e Event) MarshalJSON() ([]byte, error) {
	if e.Body == nil {
		return nil, errors.New("event has no body")
	}
	head, err := encode(header{e.Body.Type(), e.Run, e.Seq, e.Time.UTC()})
	if err != nil {
		return nil, err
	}
	body, err := encode(e.Body)
	if err != nil {
		return nil, fmt.Errorf("encode %s: %w", e.Body.Type(), err)
	}
	if len(body) <= len("{}") || body[0] != '{' {
		return head, nil
	}
	head[len(head)-1] = ','
	return append(head, body[1:]...), nil
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (e *Event) UnmarshalJSON(data []byte) error {
	var head header
	if err := json.Unmarshal(data, &head); err != nil {
		return err
	}
	if head.Type == "" {
		return errors.New("event has no type")
	}
	body, err := decodeBody(head.Type, data)
	if err != nil {
		return fmt.Errorf("decode %s: %w", head.Type, err)
	}
	*e = Event{Run: head.Run, Seq: head.Seq, Time: head.Time, Body: body}
	return nil
}

func decodeBody(name string, data []byte) (Body, error) {
	if fresh, ok := bodies[name]; ok {
		body := fresh()
		return body, json.Unmarshal(data, body)
	}
	unknown := &Unknown{Name: name}
	if err := json.Unmarshal(data, &unknown.Fields); err != nil {
		return nil, err
	}
	for _, key := range []string{"type", "run", "seq", "time"} {
		delete(unknown.Fields, key)
	}
	return unknown, nil
}

// encode is json.Marshal without HTML escapes, which would alter the raw JSON that providers sign.
func encode(v any) ([]byte, error) {
	var buf bytes.Buffer
	enc := json.NewEncoder(&buf)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(v); err != nil {
		return nil, err
	}
	return bytes.TrimSuffix(buf.Bytes(), []byte("\n")), nil
}
