package wire

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
)

// These functions reshape a conversation for a server that would refuse it. They change no message in place,
// and a longer conversation gives a result that extends the shorter one's, so caches stay warm.

const (
	// foldedNote parts a tool's output from the user's words that are sent with it.
	foldedNote = "\n\n[The tool's output ends here. A message from the user follows.]"
	// bridge is the assistant's turn between results and an image, which no result can hold.
	bridge = "Let me look at the image."
	// leftOutImage stands where an image was.
	leftOutImage = "(An image is left out here, because this model cannot see images.)"
	// strictIDLength is the length of Mistral's call ids.
	strictIDLength = 9
)

// Joined returns the messages as the named model may see them, without empty ones and with neighbours of one role made one.
func Joined(messages []event.Message, name string) []event.Message {
	var out []event.Message
	for _, m := range messages {
		m = Readable(m, name)
		if !slices.ContainsFunc(m.Blocks, hasContent) {
			continue
		}
		if last := len(out) - 1; last >= 0 && out[last].Role == m.Role {
			out[last].Blocks = slices.Concat(out[last].Blocks, m.Blocks)
			continue
		}
		m.Model = name // what is left of it is that model's to read
		out = append(out, m)
	}
	return out
}

func hasContent(b event.Block) bool {
	if b.Kind == event.TextBlock {
		return !Blank(b.Text)
	}
	return b.Kind != event.ReasoningBlock
}

func isResult(b event.Block) bool { return b.Kind == event.ResultBlock }

// Alternating returns the messages in the form that model.StrictTurns asks for. Words that follow results
// become part of the last result. A made-up turn between the two would do as well for the server, but models copy their own turns.
func Alternating(messages []event.Message, name string) []event.Message {
	var out []event.Message
	for _, m := range Joined(messages, name) {
		var results, others []event.Block
		for _, b := range m.Blocks {
			if isResult(b) {
				results = append(results, withStrictID(b))
			} else {
				others = append(others, withStrictID(b))
			}
		}
		if len(results) > 0 {
			others = foldWords(results[len(results)-1].Result, others)
			out = append(out, event.Message{Role: event.User, Blocks: results})
			if len(others) == 0 {
				continue
			}
			out = append(out, event.Message{Role: event.Assistant, Blocks: []event.Block{{Kind: event.TextBlock, Text: bridge}}})
		}
		m.Blocks = others
		out = append(out, m)
	}
	return out
}

// foldWords adds to a result the text that comes before the first image, and returns the blocks from that image on.
func foldWords(result *event.Result, blocks []event.Block) []event.Block {
	end := slices.IndexFunc(blocks, func(b event.Block) bool { return b.Kind == event.ImageBlock })
	if end < 0 {
		end = len(blocks)
	}
	if words := (event.Message{Blocks: blocks[:end]}).Text(); !Blank(words) {
		result.Text = ResultText(result) + foldedNote + "\n" + words
	}
	return blocks[end:]
}

// CopiesBridge reports whether a reply only repeats the turn that Alternating puts before an image.
func CopiesBridge(reply event.Message) bool {
	return len(reply.Calls()) == 0 && strings.TrimSpace(reply.Text()) == bridge
}

// withStrictID returns a copy of a call or a result with the id that strictID gives it, and any other block as it is.
func withStrictID(b event.Block) event.Block {
	switch b.Kind {
	case event.CallBlock:
		b.Call = new(*b.Call)
		b.Call.ID = strictID(b.Call.ID)
	case event.ResultBlock:
		b.Result = new(*b.Result)
		b.Result.CallID = strictID(b.Result.CallID)
	}
	return b
}

// strictID returns the id if it is nine letters and digits, and otherwise such an id made from it.
func strictID(id string) string {
	isPunctuation := func(r rune) bool { return r == '_' || r == '-' || unsafeInName(r) }
	if len(id) == strictIDLength && !slices.ContainsFunc([]rune(id), isPunctuation) {
		return id
	}
	digest := sha256.Sum256([]byte(id))
	return hex.EncodeToString(digest[:])[:strictIDLength]
}

// WithoutToolImages puts a note in place of each image that comes after results and before the next reply.
// Other images are the user's. They stay, as work that went on without them would miss their point.
func WithoutToolImages(messages []event.Message) []event.Message {
	out := slices.Clone(messages)
	afterResults := false
	for i, m := range out {
		afterResults = m.Role == event.User && (afterResults || slices.ContainsFunc(m.Blocks, isResult))
		if !afterResults {
			continue
		}
		var kept, notes []event.Block
		for _, b := range m.Blocks {
			if b.Kind == event.ImageBlock {
				notes = append(notes, event.Block{Kind: event.TextBlock, Text: leftOutImage})
			} else {
				kept = append(kept, b)
			}
		}
		out[i].Blocks = slices.Concat(kept, notes)
	}
	return out
}
