// Package window keeps what a model sees. It does no I/O.
//
// Between rebuilds, Messages only grows, so the provider's cache stays warm and
// signed reasoning stays valid. Beside the messages the window keeps the same
// content as turns and as labelled entries, from which a rebuild writes a new,
// shorter conversation. Plan decides what a rebuild keeps; Compact carries it out.
package window

import (
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/blueprint"
)

// Window is one run's context.
type Window struct {
	// Model, System and Tools are frozen from one Open to the next.
	Model  string
	System string
	Tools  []event.ToolSpec
	// Messages is the conversation to send.
	Messages []event.Message
	// Answered is set once a model has replied to this prefix, so that a cache may have it.
	Answered bool

	regions      []*blueprint.Region
	images       []event.Image
	turns        []*turn
	entries      []*Entry
	seeds        []Entry
	handoff      handoff
	instructions string
	// instructedAfter is the id of the last turn before the instructions.
	instructedAfter int64
	// progress is the note that this prefix was written with.
	progress string
	meter    meter
}

// Entry is one piece of a region's content.
type Entry struct {
	ID     int64
	Region string
	// Title introduces the text when it is shown apart from its turn.
	Title string
	Text  string
	// ModifiedBy names the stage whose successful write or edit this entry records.
	ModifiedBy string
	// Lasting marks a result that age does not make stale, such as a file that the model is working from.
	Lasting bool

	turn int64
	kind entryKind
}

type entryKind int

const (
	written entryKind = iota
	result
	note
	summary
)

// turn is a model's reply with its results, or one message of the runtime.
type turn struct {
	id      int64
	message event.Message
	answers []answer
	// keep marks a report that no model has seen yet.
	keep   bool
	tokens int
}

// answer is a call's result. Its text lives in an entry, which may be dropped before the turn is.
type answer struct {
	entry  int64
	result event.Result
}

// handoff is the final text of the last visit that ended.
type handoff struct {
	stage, text string
	turn        int64
}

// New returns an empty window.
func New(regions []*blueprint.Region, images []event.Image) *Window {
	return &Window{regions: regions, images: images}
}

// Write adds an entry that needs no message of its own: the model has seen the call that wrote it, or a rebuild follows.
func (w *Window) Write(id int64, region, text string, replace bool) {
	if replace {
		w.empty(region)
	}
	if strings.TrimSpace(text) != "" {
		w.entries = append(w.entries, &Entry{ID: id, Region: region, Text: text})
	}
}

// empty removes a region's entries. A result that the model has yet to see stays with its turn.
func (w *Window) empty(region string) {
	for _, e := range w.Entries(region) {
		if e.kind == result && e.turn == w.lastTurn() {
			e.Region = blueprint.ConversationRegion
		}
	}
	w.meter.stale += w.RegionTokens(region)
	w.entries = slices.DeleteFunc(w.entries, func(e *Entry) bool { return e.Region == region })
}

// lastTurn is the id of the newest turn, or 0.
func (w *Window) lastTurn() int64 {
	if len(w.turns) == 0 {
		return 0
	}
	return w.turns[len(w.turns)-1].id
}

// Instruct appends a stage's instructions. Only the newest survive a rebuild.
func (w *Window) Instruct(text string) {
	w.instructions = text
	w.instructedAfter = w.lastTurn()
	w.send(event.UserText(text))
}

// Note appends a message of the runtime. With a region other than the
// conversation, its text outlives the message. A report survives until it is seen.
func (w *Window) Note(id int64, region, text string, report bool) {
	t := &turn{id: id, message: event.UserText(text), keep: report}
	if region == "" || region == blueprint.ConversationRegion {
		t.tokens = MessageTokens(t.message)
	} else {
		w.entries = append(w.entries, &Entry{ID: id, Region: region, Text: text, turn: id, kind: note})
	}
	w.turns = append(w.turns, t)
	w.send(t.message)
}

// Reply appends a model's message.
func (w *Window) Reply(id int64, m event.Message) {
	for _, t := range w.turns[w.newestReply()+1:] {
		t.keep = false
	}
	m = withoutBlankText(m)
	portable := withoutBlankText(m.Portable())
	t := &turn{id: id, message: portable, tokens: MessageTokens(portable)}
	w.turns = append(w.turns, t)
	w.send(m)
	w.meter.stale += MessageTokens(m) - t.tokens
}

// withoutBlankText drops the text blocks that providers reject, unless they carry a signature.
func withoutBlankText(m event.Message) event.Message {
	m.Blocks = slices.DeleteFunc(slices.Clone(m.Blocks), func(b event.Block) bool {
		return b.Kind == event.TextBlock && len(b.Native) == 0 && strings.TrimSpace(b.Text) == ""
	})
	return m
}

// Result answers a call of the newest reply. The entry gives its id and label; its text is the result's.
func (w *Window) Result(r event.Result, entry Entry) {
	t := w.turns[len(w.turns)-1]
	entry.Text = r.Text
	entry.turn = t.id
	entry.kind = result
	w.entries = append(w.entries, &entry)

	block := event.Block{Kind: event.ResultBlock, Result: &r}
	if len(t.answers) == 0 {
		w.send(event.Message{Role: event.User})
	}
	last := &w.Messages[len(w.Messages)-1]
	last.Blocks = append(last.Blocks, block)
	w.meter.estimate += blockTokens(block)

	t.answers = append(t.answers, answer{entry.ID, event.Result{CallID: r.CallID, Tool: r.Tool, Failed: r.Failed}})
}

// EndVisit retires the stage's instructions and keeps its final text, written in the given turn, as the handoff.
func (w *Window) EndVisit(stage, text string, turn int64) {
	w.meter.stale += Tokens(w.instructions)
	w.instructions = ""
	w.handoff = handoff{stage, text, turn}
}

func (w *Window) send(m event.Message) {
	w.Messages = append(w.Messages, m)
	w.meter.estimate += MessageTokens(m)
}

// Entries returns a region's content, oldest first.
func (w *Window) Entries(region string) []*Entry {
	var out []*Entry
	for _, e := range w.entries {
		if e.Region == region {
			out = append(out, e)
		}
	}
	return out
}

// RegionTokens is the size of a region's entries in tokens.
func (w *Window) RegionTokens(region string) int {
	total := 0
	for _, e := range w.entries {
		if e.Region == region {
			total += Tokens(e.Text)
		}
	}
	return total
}

// Empty reports whether a region has no entry.
func (w *Window) Empty(region string) bool { return w.RegionTokens(region) == 0 }

// Offers reports whether the frozen tools include this one.
func (w *Window) Offers(name string) bool {
	return slices.ContainsFunc(w.Tools, func(t event.ToolSpec) bool { return t.Name == name })
}
