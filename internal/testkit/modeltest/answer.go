package modeltest

import (
	"cmp"
	"fmt"
	"math"
	"unicode/utf8"

	"github.com/tenon/tenon/event"
)

// answer is a scripted turn made to fit its request.
type answer struct {
	// id is unique to the answer. The ids of its calls and items are built from it.
	id        string
	reasoning string
	text      string
	calls     []answerCall
	stop      event.Stop
	// limit is the most output tokens that it may take; windowFull says that the window set it.
	limit      int
	windowFull bool

	usage           event.Usage
	bill            object
	reasoningTokens int64
	writtenLong     int64
}

// answerCall is a call whose args may have broken off.
type answerCall struct {
	id, name, args string
}

// compose makes the answer to a request from a scripted turn, and cuts it off at the request's limits.
func (x *exchange) compose(turn Turn, serial int) *answer {
	hash := x.prompt.last().hash
	a := &answer{
		id:        fmt.Sprintf("%x%04d", hash[:4], serial),
		reasoning: turn.Reasoning,
		text:      turn.Text,
		stop:      cmp.Or(turn.Stop, event.Finished),
		limit:     cmp.Or(x.MaxOutput, math.MaxInt32),
	}
	if a.reasoning == "" && x.opts.AlwaysReason {
		a.reasoning = "Choosing the next step."
	}
	for i, c := range turn.Calls {
		a.calls = append(a.calls, answerCall{fmt.Sprintf("%sn%d", a.id, i), c.Name, cmp.Or(string(c.Args), "{}")})
	}
	if left := x.window - x.prompt.tokens(); x.Protocol == Anthropic && left < a.limit {
		a.limit = left
		a.windowFull = true
	}
	a.bill = turn.Bill
	if turn.Usage != nil && turn.Usage.Output > int64(a.limit) {
		a.stop = event.CutOff
	}
	if maxBytes := a.limit * x.opts.BytesPerToken; a.size() > maxBytes {
		a.cutTo(maxBytes)
		return a
	}
	a.windowFull = false
	if n := len(a.calls); n > 0 && a.stop == event.CutOff {
		last := &a.calls[n-1]
		last.args = head(last.args, len(last.args)/2)
	}
	return a
}

func (a *answer) size() int {
	size := len(a.reasoning) + len(a.text)
	for _, c := range a.calls {
		size += len(c.name) + len(c.args)
	}
	return size
}

// cutTo keeps the first maxBytes of the answer. Reasoning comes first and may take them all.
func (a *answer) cutTo(maxBytes int) {
	remaining := maxBytes
	take := func(s string) string {
		kept := head(s, remaining)
		remaining = max(0, remaining-len(s))
		return kept
	}
	a.stop = event.CutOff
	a.reasoning = take(a.reasoning)
	a.text = take(a.text)
	for i := range a.calls {
		c := &a.calls[i]
		name := take(c.name)
		if name != c.name {
			a.calls = a.calls[:i]
			return
		}
		c.args = take(c.args)
	}
}

// wholeCalls returns the calls before the first whose arguments are no JSON
// object, for the protocols that cannot carry such a call.
func (a *answer) wholeCalls() []answerCall {
	for i, c := range a.calls {
		if !isJSONObject(c.args) {
			return a.calls[:i]
		}
	}
	return a.calls
}

// head returns at most n bytes from the start of s, splitting no character.
func head(s string, n int) string {
	if n >= len(s) {
		return s
	}
	for n > 0 && !utf8.RuneStart(s[n]) {
		n--
	}
	return s[:n]
}

// fragments splits s in up to three, with no regard for words or JSON tokens.
func fragments(s string) []string {
	var parts []string
	for left := 3; left > 0; left-- {
		if part := head(s, len(s)/left); part != "" {
			parts = append(parts, part)
			s = s[len(part):]
		}
	}
	return parts
}

// setUsage sets the answer's usage: the script's if it gave one, else what was measured.
func (x *exchange) setUsage(a *answer, use cacheUse, scripted *event.Usage) {
	a.usage = event.Usage{
		Input:      int64(x.prompt.tokens() - use.read - use.written),
		CacheRead:  int64(use.read),
		CacheWrite: int64(use.written),
		Output:     int64(max(1, x.prompt.tokensIn(a.size()))),
	}
	a.writtenLong = int64(use.writtenLong)
	if scripted != nil {
		a.usage = *scripted
		a.writtenLong = 0
	}
	a.usage.Output = min(a.usage.Output, int64(a.limit))
	a.reasoningTokens = min(a.usage.Output, int64(x.prompt.tokensIn(len(a.reasoning))))
	if x.Protocol == Gemini || x.Protocol == Ollama {
		// They have no field for writes to the cache.
		a.usage.Input += a.usage.CacheWrite
		a.usage.CacheWrite = 0
	}
	if x.Protocol == Ollama && x.opts.OldOllama {
		a.usage.CacheRead = 0
	}
}

// reported returns the part of the answer's usage that the client gets to see.
func (x *exchange) reported(a *answer, fault *Fault) event.Usage {
	switch {
	case fault != nil && x.Protocol == Anthropic && x.streaming:
		return a.openingUsage()
	case fault != nil, x.Protocol == Chat && !x.chatReportsUsage():
		return event.Usage{}
	}
	return a.usage
}

// openingUsage is the count with which Anthropic begins a stream.
func (a *answer) openingUsage() event.Usage {
	usage := a.usage
	usage.Output = min(1, usage.Output)
	return usage
}
