package wire

import (
	"crypto/rand"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/model"
	"github.com/tenon/tenon/internal/model/printed"
)

// maxCallID is the longest call id that every provider takes.
const maxCallID = 40

// newCall reads arguments as a model wrote them. They are never repaired.
func newCall(id, name, args string) *event.Call {
	call := &event.Call{ID: id, Name: name, Args: json.RawMessage("{}")}
	if name == "" {
		call.Name = "unnamed" // providers refuse a history that holds a nameless call
	}
	args = strings.TrimSpace(args)
	switch {
	case args == "" || args == "null": // a call without arguments
	case args[0] == '{' && json.Valid([]byte(args)):
		call.Args, _ = Encode(json.RawMessage(strings.ToValidUTF8(args, "\ufffd")))
	default:
		call.Malformed = args
	}
	return call
}

// AssignIDs replaces each call id of msg that is missing, unsafe or already in use.
func AssignIDs(msg event.Message, history []event.Message) {
	for i, b := range msg.Blocks {
		if b.Call == nil {
			continue
		}
		for !validCallID(b.Call.ID) || hasCall(b.Call.ID, history...) || hasCall(b.Call.ID, event.Message{Blocks: msg.Blocks[:i]}) {
			b.Call.ID = rand.Text()[:9] // nine letters and digits suit even the strictest chat servers
		}
	}
}

func hasCall(id string, messages ...event.Message) bool {
	for _, m := range messages {
		if m.Role == event.User {
			continue
		}
		for i := range m.Blocks {
			if call := m.Blocks[i].Call; call != nil && call.ID == id {
				return true
			}
		}
	}
	return false
}

func validCallID(id string) bool {
	return id != "" && len(id) <= maxCallID && !strings.ContainsFunc(id, unsafeInName)
}

// unsafeInName reports whether some provider refuses the character in the name or id of a call.
func unsafeInName(r rune) bool {
	switch {
	case 'a' <= r && r <= 'z', 'A' <= r && r <= 'Z', '0' <= r && r <= '9', r == '_', r == '-':
		return false
	}
	return true
}

// RecoverCalls turns calls that a finished reply printed as text into real ones.
// A reply that is meant as a call but cannot be taken as one becomes Garbled.
func RecoverCalls(req model.Request, reply model.Reply) model.Reply {
	if reply.Stop != event.Finished || len(reply.Message.Calls()) > 0 {
		return reply
	}
	reading := printed.Read(reply.Message.Text(), req.Tools)
	if reading.Problem != "" {
		reply.Stop = event.Garbled
		reply.Detail = reading.Problem
	}
	if len(reading.Calls) == 0 {
		return reply
	}
	blocks := slices.DeleteFunc(reply.Message.Blocks, func(b event.Block) bool { return b.Kind == event.TextBlock })
	if reading.Prose != "" {
		blocks = append(blocks, event.Block{Kind: event.TextBlock, Text: reading.Prose})
	}
	for _, c := range reading.Calls {
		blocks = append(blocks, event.Block{Kind: event.CallBlock, Call: newCall("", c.Name, c.Args)})
	}
	reply.Message.Blocks = blocks
	AssignIDs(reply.Message, req.Messages)
	return reply
}
