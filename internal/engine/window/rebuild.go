package window

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/blueprint"
)

// droppedOutput answers a call whose result is gone, since every call needs an answer.
const droppedOutput = "[old output dropped]"

// Open freezes a model, system text and tools, and starts a new prefix with all content kept.
func (w *Window) Open(o *event.ContextOpened) {
	if o.Model != w.Model {
		w.meter.density = 0
	}
	w.Model = o.Model
	w.System = o.System
	w.Tools = o.Tools
	w.rebuild(o.Progress)
}

// Compact drops and replaces what the event says, and starts a new prefix.
func (w *Window) Compact(c *event.ContextCompacted) {
	turns := setOf(c.DropTurns)
	entries := setOf(c.DropEntries)
	w.turns = slices.DeleteFunc(w.turns, func(t *turn) bool { return turns[t.id] })
	w.entries = slices.DeleteFunc(w.entries, func(e *Entry) bool { return entries[e.ID] })
	for _, s := range c.Summaries {
		w.entries = append(w.entries, &Entry{ID: s.ID, Region: s.Region, Title: "Summary of earlier content:", Text: s.Text, kind: summary})
	}
	slices.SortStableFunc(w.entries, func(a, b *Entry) int { return cmp.Compare(a.ID, b.ID) })
	for _, e := range w.entries {
		if c.ClipResults > 0 && w.clippable(e) {
			e.Text = CutMiddle(e.Text, c.ClipResults)
		}
	}
	w.rebuild(c.Progress)
}

func setOf(ids []int64) map[int64]bool {
	set := make(map[int64]bool, len(ids))
	for _, id := range ids {
		set[id] = true
	}
	return set
}

// rebuild writes the conversation anew: regions, handoff, turns, instructions.
// Notes of this visit that still await a reply, such as a routing question, stay last.
func (w *Window) rebuild(progress string) {
	w.Messages = nil
	w.Answered = false
	w.progress = progress
	w.meter = meter{estimate: w.frameTokens(), density: w.meter.density}
	w.send(w.opening())

	texts := w.resultTexts()
	settled := w.newestReply() + 1
	for settled < len(w.turns) && w.turns[settled].id <= w.instructedAfter {
		settled++
	}
	for _, t := range w.turns[:settled] {
		w.sendTurn(t, texts)
	}
	if closing := strings.TrimSpace(progress + "\n\n" + w.instructions); closing != "" {
		w.send(event.UserText(closing))
	}
	for _, t := range w.turns[settled:] {
		w.sendTurn(t, texts)
	}
}

// newestReply is the index of the last turn that a model wrote, or -1.
func (w *Window) newestReply() int {
	i := len(w.turns) - 1
	for i >= 0 && w.turns[i].message.Role != event.Assistant {
		i--
	}
	return i
}

// resultTexts gives the surviving results by id. A summary may bear the id of a result that it replaced.
func (w *Window) resultTexts() map[int64]string {
	texts := make(map[int64]string, len(w.entries))
	for _, e := range w.entries {
		if e.kind == result {
			texts[e.ID] = e.Text
		}
	}
	return texts
}

func (w *Window) sendTurn(t *turn, texts map[int64]string) {
	w.send(t.message)
	if len(t.answers) == 0 {
		return
	}
	results := event.Message{Role: event.User}
	for _, a := range t.answers {
		r := a.result
		r.Text = cmp.Or(texts[a.entry], droppedOutput)
		results.Blocks = append(results.Blocks, event.Block{Kind: event.ResultBlock, Result: &r})
	}
	w.send(results)
}

// opening is the first message: all content that no surviving turn shows.
func (w *Window) opening() event.Message {
	shown := make(map[int64]bool, len(w.turns))
	for _, t := range w.turns {
		shown[t.id] = true
	}
	var sections []string
	for _, r := range w.displayOrder() {
		var parts []string
		for _, e := range w.Entries(r.Name) {
			if !shown[e.turn] {
				parts = append(parts, strings.TrimPrefix(e.Title+"\n"+e.Text, "\n"))
			}
		}
		if len(parts) > 0 {
			sections = append(sections, Section(r.Name, strings.Join(parts, "\n\n")))
		}
	}
	if h := w.handoff; h.text != "" && !shown[h.turn] {
		sections = append(sections, Section("handoff", fmt.Sprintf("The final text of stage %s:\n%s", h.stage, h.text)))
	}
	m := event.UserText(strings.Join(sections, "\n\n"))
	for i := range w.images {
		m.Blocks = append(m.Blocks, event.Block{Kind: event.ImageBlock, Image: &w.images[i]})
	}
	return m
}

// Digest is the regions, the handoff and the instructions as one text, for an agent that keeps its own conversation.
func (w *Window) Digest() string {
	entries := slices.DeleteFunc(slices.Clone(w.entries), func(e *Entry) bool { return e.kind == result })
	bare := Window{regions: w.regions, entries: entries, handoff: w.handoff}
	return strings.TrimSpace(bare.opening().Text() + "\n\n" + w.instructions)
}

// displayOrder puts the task first, then durable regions, then the rest, with the conversation's summary last.
func (w *Window) displayOrder() []*blueprint.Region {
	rank := func(r *blueprint.Region) int {
		switch {
		case r.Name == blueprint.TaskRegion:
			return 0
		case r.Durable():
			return 1
		case r.Name == blueprint.ConversationRegion:
			return 3
		}
		return 2
	}
	return slices.SortedStableFunc(slices.Values(w.regions), func(a, b *blueprint.Region) int { return rank(a) - rank(b) })
}

// closingTag matches the start of a closing tag, through its name.
var closingTag = regexp.MustCompile(`<\s*/\s*([^\s<>/]+)`)

// Section puts text under a region's name. A tag in the text that would close the section gets a backslash before its slash.
func Section(name, text string) string {
	text = closingTag.ReplaceAllStringFunc(text, func(tag string) string {
		if strings.EqualFold(closingTag.FindStringSubmatch(tag)[1], name) {
			return strings.Replace(tag, "/", `\/`, 1)
		}
		return tag
	})
	return fmt.Sprintf("<%s>\n%s\n</%s>", name, text, name)
}

// Parts estimates the tokens of each region that holds any, and of what belongs to none.
func (w *Window) Parts() map[string]int {
	parts := map[string]int{"instructions and tools": w.frameTokens() + Tokens(w.instructions), "handoff": Tokens(w.handoff.text)}
	for _, e := range w.entries {
		parts[e.Region] += Tokens(e.Text)
	}
	for _, t := range w.turns {
		parts[blueprint.ConversationRegion] += t.tokens
	}
	for name, tokens := range parts {
		parts[name] = w.scale(tokens)
		if tokens == 0 {
			delete(parts, name)
		}
	}
	return parts
}

// Bulkiest names the largest parts of the context with their sizes, for an error that says what does not fit.
func (w *Window) Bulkiest() string {
	parts := w.Parts()
	names := slices.SortedFunc(maps.Keys(parts), func(a, b string) int { return cmp.Or(parts[b]-parts[a], strings.Compare(a, b)) })
	names = names[:min(len(names), 3)]
	for i, name := range names {
		names[i] = fmt.Sprintf("%s (%d)", name, parts[name])
	}
	return strings.Join(names, ", ")
}
