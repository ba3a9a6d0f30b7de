package wire

import (
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/model"
)

// Draft is a reply that is still arriving.
type Draft struct {
	Parts []*Part
	// Stop stays empty when the server's reason is unknown; Detail then holds that reason.
	Stop   event.Stop
	Detail string
	Usage  *event.Usage
	// CostUSD is what the server says that it charged, or nil.
	CostUSD *float64
	// Whole is set by the protocol's terminal signal. Without it the attempt has failed.
	Whole bool
	// Over is set when no further event matters.
	Over bool

	progress func(model.Progress)
	alive    func()
}

// Part is a block that is still arriving. The text of a call is its arguments.
type Part struct {
	Kind     event.BlockKind
	ID, Name string
	// Native is encoded into the block's Native field, unless it is nil.
	Native any
	Text   strings.Builder
}

// Alive restarts the idle timeout, because the model is at work. A decoder must not call it for a keep-alive.
func (d *Draft) Alive() { d.alive() }

// Open starts a new part.
func (d *Draft) Open(kind event.BlockKind) *Part {
	d.alive()
	p := &Part{Kind: kind}
	d.Parts = append(d.Parts, p)
	return p
}

// Last returns the last part if it is of that kind, and otherwise starts one.
func (d *Draft) Last(kind event.BlockKind) *Part {
	if n := len(d.Parts); n > 0 && d.Parts[n-1].Kind == kind {
		return d.Parts[n-1]
	}
	return d.Open(kind)
}

// Write adds text to p and reports the progress.
func (d *Draft) Write(p *Part, text string) {
	if text == "" {
		return
	}
	d.alive()
	p.Text.WriteString(text)
	if d.progress != nil {
		d.progress(model.Progress{Kind: p.Kind, Tool: p.Name, Text: text})
	}
}

// Append adds text to the last part of that kind, wherever it is, for protocols with one text and one reasoning.
func (d *Draft) Append(kind event.BlockKind, text string) {
	if text != "" {
		d.Write(d.Only(kind), text)
	}
}

// Only returns the draft's one part of that kind, starting it if need be.
func (d *Draft) Only(kind event.BlockKind) *Part {
	for _, p := range d.Parts {
		if p.Kind == kind {
			return p
		}
	}
	return d.Open(kind)
}

// reply closes the draft. A reply that did not finish keeps only its text, so
// that none of its calls can run and no half of a signed turn can be replayed.
func (d *Draft) reply(req model.Request) model.Reply {
	msg := event.Message{Role: event.Assistant, Model: req.Model}
	for _, p := range d.Parts {
		if p.Kind == event.CallBlock || p.Text.Len() > 0 || p.Native != nil {
			msg.Blocks = append(msg.Blocks, p.block())
		}
	}
	reply := model.Reply{Message: msg, Stop: d.Stop, Detail: d.Detail, Usage: d.Usage, CostUSD: d.CostUSD}
	calls := msg.Calls()
	switch {
	case d.Stop == event.Finished, d.Stop == "" && len(calls) > 0:
		reply.Stop = event.Finished
		reply.Detail = ""
		AssignIDs(msg, req.Messages)
		return reply
	case d.Stop == "":
		reply.Stop = event.Garbled
		reply.Detail = "the reply ended for an unknown reason: \"" + d.Detail + "\""
	case d.Stop == event.CutOff && len(calls) > 0:
		reply.Detail = "the output limit was reached in a call to " + calls[len(calls)-1].Name
	case d.Stop == event.CutOff:
		reply.Detail = "the output limit was reached"
	}
	reply.Message.Blocks = nil
	if text := msg.Text(); text != "" {
		reply.Message.Blocks = []event.Block{{Kind: event.TextBlock, Text: text}}
	}
	return reply
}

func (p *Part) block() event.Block {
	b := event.Block{Kind: p.Kind}
	if p.Native != nil {
		b.Native, _ = Encode(p.Native) // decoded from JSON a moment ago, so it encodes
	}
	if p.Kind == event.CallBlock {
		b.Call = newCall(p.ID, p.Name, p.Text.String())
	} else {
		b.Text = p.Text.String()
	}
	return b
}

// SplitUsage turns counts whose prompt figure includes the cached tokens into a
// Usage. It returns nil for all zeros, which servers send in place of no count.
func SplitUsage(prompt, cacheRead, cacheWrite, output int64) *event.Usage {
	if prompt <= 0 && output <= 0 {
		return nil
	}
	cacheRead = max(cacheRead, 0)
	cacheWrite = max(cacheWrite, 0)
	return &event.Usage{Input: max(prompt-cacheRead-cacheWrite, 0), CacheRead: cacheRead, CacheWrite: cacheWrite, Output: max(output, 0)}
}
