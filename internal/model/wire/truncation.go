package wire

import (
	"context"
	"fmt"
	"math/bits"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/model"
)

const (
	bytesPerToken = 4
	// smallestWindow is the least that any server is set to by default.
	smallestWindow = 2048
)

// Shortfall compares the size of a request with what the server says it read.
type Shortfall struct {
	// Sent is an estimate, and Read is the server's count, both in tokens.
	Sent, Read int
	// fresh is the part of Sent that is too new to be cached, and largest is its largest message.
	fresh, largest int
}

// MeasureShortfall reports whether the server counted far fewer tokens than
// were sent. That alone proves no truncation: some leave out what they had cached.
func MeasureShortfall(req model.Request, usage *event.Usage) (Shortfall, bool) {
	if usage == nil {
		return Shortfall{}, false
	}
	s := Shortfall{Sent: len(req.System) / bytesPerToken, Read: int(usage.Prompt())}
	for _, t := range req.Tools {
		s.Sent += (len(t.Description) + len(t.Schema)) / bytesPerToken
	}
	for _, m := range req.Messages {
		if m.Role == event.Assistant {
			s.fresh = 0
		}
		tokens := size(m) / bytesPerToken
		s.Sent += tokens
		s.fresh += tokens
		s.largest = max(s.largest, tokens)
	}
	return s, s.Sent > smallestWindow && s.Exceeds(s.Read)
}

// size returns the bytes of a message without its reasoning and images, which a server may not count.
func size(m event.Message) (bytes int) {
	for _, b := range m.Blocks {
		switch b.Kind {
		case event.TextBlock:
			bytes += len(b.Text)
		case event.CallBlock:
			bytes += len(b.Call.Args)
		case event.ResultBlock:
			bytes += len(b.Result.Text)
		}
	}
	return bytes
}

// Exceeds reports whether the request is larger than that many tokens, beyond the error of the estimate.
func (s Shortfall) Exceeds(tokens int) bool { return tokens < s.Sent*2/3 }

// InferWindow returns the window to which the server seems to have cut the request, or 0 if the count
// shows none. Windows are powers of two, so a count at or just below one is the sign.
func (s Shortfall) InferWindow() int {
	nextPowerOfTwo := 1 << bits.Len(uint(max(s.Read, 1)-1))
	window := max(nextPowerOfTwo, smallestWindow)
	gap := window - s.Read
	if gap <= 1 {
		return window // the server cut tokens until the rest fitted
	}
	// A server that drops whole messages leaves a gap too small for one more. It still counts
	// far more than the newest turn, which is all that a server counts when it skips its cache.
	gapIsSmall := gap <= min(s.largest, window/4)
	countedOlderTurns := s.Read > 2*s.fresh
	if gapIsSmall && countedOlderTurns && s.Exceeds(window) {
		return window
	}
	return 0
}

// LoadedWindow asks the Ollama server at root which window the model is loaded with. It is 0 if unknown.
func (e *Endpoint) LoadedWindow(ctx context.Context, root, id string) int {
	var loaded struct {
		Models []struct {
			Name   string
			Window int `json:"context_length"`
		}
	}
	if err := e.Query(ctx, root+"/api/ps", nil, &loaded); err != nil {
		return 0
	}
	for _, m := range loaded.Models {
		if m.Name == id || m.Name == id+":latest" {
			return m.Window
		}
	}
	return 0
}

// Truncated returns the error for a reply to a request that the server silently cut down to window.
func (s Shortfall) Truncated(name string, window int, usage *event.Usage, fix string) *model.Error {
	return &model.Error{Fault: event.FaultOverflow, Window: window, Usage: usage, Began: true, Message: fmt.Sprintf(
		"%s silently dropped part of the request: about %d tokens were sent, and its window holds %d. %s", name, s.Sent, window, fix)}
}
