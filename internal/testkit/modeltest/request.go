package modeltest

import (
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
)

// Text joins the system prompt with every text block and tool result.
func (r *Request) Text() string {
	var parts []string
	if r.System != "" {
		parts = append(parts, r.System)
	}
	for _, m := range r.Messages {
		for _, b := range m.Blocks {
			switch b.Kind {
			case event.TextBlock:
				parts = append(parts, b.Text)
			case event.ResultBlock:
				parts = append(parts, b.Result.Text)
			}
		}
	}
	return strings.Join(parts, "\n")
}

// LastText joins what the user wrote since the model last spoke. Tool results are left out.
func (r *Request) LastText() string {
	return event.Message{Blocks: r.unanswered()}.Text()
}

// LastResults returns the tool results that came since the model last spoke.
func (r *Request) LastResults() []event.Result {
	var results []event.Result
	for _, b := range r.unanswered() {
		if b.Kind == event.ResultBlock {
			results = append(results, *b.Result)
		}
	}
	return results
}

// Calls returns every tool call in the history, oldest first.
func (r *Request) Calls() []event.Call {
	var calls []event.Call
	for _, m := range r.Messages {
		calls = append(calls, m.Calls()...)
	}
	return calls
}

// Offers reports whether the model may call the tool.
func (r *Request) Offers(tool string) bool { return slices.Contains(r.Tools, tool) }

// unanswered returns the blocks after the last assistant message.
func (r *Request) unanswered() []event.Block {
	var blocks []event.Block
	for _, m := range slices.Backward(r.Messages) {
		if m.Role == event.Assistant {
			break
		}
		blocks = slices.Concat(m.Blocks, blocks)
	}
	return blocks
}
