package wire

import (
	"bytes"
	"errors"
	"io"
	"net"
	"slices"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/model"
)

// A request repeats the one before it, so only its newest turns are encoded. The rest comes from the request's model.Memo.

// unsettledTurns is how many of the newest turns are encoded for each request, as cache markers move through them.
const unsettledTurns = 3

// Slot is the field of a request's body in which the list of the conversation's items goes.
type Slot struct{}

// slotMark stands for the list until the body is put together. No field that follows a Slot can hold it.
const slotMark = `["\u0000"]`

// MarshalJSON implements json.Marshaler.
func (Slot) MarshalJSON() ([]byte, error) { return []byte(slotMark), nil }

// Conversation says how a protocol writes the list that fills a Slot.
type Conversation struct {
	// Lead is a slice of the items that come before the messages, or nil.
	Lead any
	// Items returns a slice of the items for some whole turns, which with atEnd are the request's last. They may depend
	// on the request's model, cache key and quirks, and on no other turn.
	Items func(messages []event.Message, atEnd bool) any
}

// body is a request's bytes, in pieces.
type body [][]byte

func (b body) open() io.ReadCloser {
	// Unlike io.MultiReader, this fills each read, so that a short piece is no packet of its own.
	return io.NopCloser(new(net.Buffers(slices.Clone(b))))
}

func (b body) size() (n int64) {
	for _, piece := range b {
		n += int64(len(piece))
	}
	return n
}

// encodeBody encodes the exchange's body, with the conversation in its Slot.
func (x Exchange) encodeBody(req model.Request) (body, error) {
	frame, frameErr := Encode(x.Body)
	lead, leadErr := encodeItems(x.Conversation.Lead)
	settled, settledErr := x.Conversation.settle(req)
	newest, newestErr := encodeItems(x.Conversation.Items(req.Messages[len(settled.Messages):], true))
	if err := errors.Join(frameErr, leadErr, settledErr, newestErr); err != nil {
		return nil, err
	}
	slot := bytes.LastIndex(frame, []byte(slotMark))
	pieces := body{frame[:slot+len("[")]}
	for _, items := range [][]byte{lead, settled.Encoded, newest} {
		if len(items) > 0 && len(pieces) > 1 {
			pieces = append(pieces, []byte(","))
		}
		if len(items) > 0 {
			pieces = append(pieces, items)
		}
	}
	return append(pieces, frame[slot+len(slotMark)-len("]"):]), nil
}

// encodeItems encodes a slice, which may be nil, without its brackets.
func encodeItems(slice any) ([]byte, error) {
	list, err := Encode(slice)
	if err != nil || !Present(list) {
		return nil, err
	}
	return list[1 : len(list)-1], nil
}

// settle brings the request's memo up to the turns that no later request will send in another form, and returns it.
func (c Conversation) settle(req model.Request) (model.Memo, error) {
	memo := req.Memo
	if memo == nil {
		return model.Memo{}, nil
	}
	settled := req.Messages[:startOfLastTurns(req.Messages, unsettledTurns)]
	if !isStartOf(*memo, req, settled) {
		*memo = model.Memo{Model: req.Model, CacheKey: req.CacheKey, Quirks: req.Quirks}
	}
	added := settled[len(memo.Messages):]
	items, err := encodeItems(c.Items(added, false))
	if err != nil {
		return model.Memo{}, err
	}
	if len(memo.Encoded) > 0 && len(items) > 0 {
		memo.Encoded = append(memo.Encoded, ',')
	}
	memo.Encoded = append(memo.Encoded, items...)
	memo.Messages = append(memo.Messages, added...)
	return *memo, nil
}

// isStartOf reports whether a memo was made for the first turns of these very messages, and for a request like this one.
func isStartOf(memo model.Memo, req model.Request, messages []event.Message) bool {
	count := len(memo.Messages)
	isAlike := memo.Model == req.Model && memo.CacheKey == req.CacheKey && memo.Quirks == req.Quirks
	endsATurn := count == len(messages) || count < len(messages) && beginsTurn(messages, count)
	return isAlike && endsATurn && slices.EqualFunc(memo.Messages, messages[:count], isSame)
}

// isSame reports whether two messages are copies of one. That takes no look at their content.
func isSame(a, b event.Message) bool {
	sharesBlocks := len(a.Blocks) == len(b.Blocks) && (len(a.Blocks) == 0 || &a.Blocks[0] == &b.Blocks[0])
	return sharesBlocks && a.Role == b.Role && a.Model == b.Model
}

// startOfLastTurns returns the index at which the last n turns begin, or 0 if there are no more than those.
func startOfLastTurns(messages []event.Message, n int) int {
	for i := len(messages) - 1; i > 0; i-- {
		if beginsTurn(messages, i) {
			n--
		}
		if n == 0 {
			return i
		}
	}
	return 0
}

// beginsTurn reports whether a message is the first of all, or a reply that follows the user's message. Both must have
// content, so that no protocol leaves one out and joins its neighbours.
func beginsTurn(messages []event.Message, i int) bool {
	has := func(i int, role event.Role) bool {
		return messages[i].Role == role && slices.ContainsFunc(messages[i].Blocks, hasContent)
	}
	return i == 0 || has(i-1, event.User) && has(i, event.Assistant)
}
