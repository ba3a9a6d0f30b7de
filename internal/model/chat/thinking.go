package chat

import "slices"

// thinkingBlock is one of Claude's, or a fragment of one, as LiteLLM passes it on and wants it back.
type thinkingBlock struct {
	Type string `json:"type"`
	// Thinking is a pointer because an empty one must still be sent.
	Thinking  *string `json:"thinking,omitempty"`
	Signature string  `json:"signature,omitempty"`
	Data      string  `json:"data,omitempty"`
}

// isOpen reports whether the block still lacks the signature that ends it. Redacted thinking comes whole.
func (b thinkingBlock) isOpen() bool { return b.Signature == "" && b.Data == "" }

func (b thinkingBlock) text() string {
	if b.Thinking == nil {
		return ""
	}
	return *b.Thinking
}

// addThinking adds a fragment to the last block if that is open, and otherwise starts a block with it.
func addThinking(blocks []thinkingBlock, fragment thinkingBlock) []thinkingBlock {
	if fragment.Data != "" {
		return append(blocks, fragment)
	}
	if len(blocks) == 0 || !blocks[len(blocks)-1].isOpen() {
		blocks = append(blocks, thinkingBlock{Type: "thinking", Thinking: new("")})
	}
	last := &blocks[len(blocks)-1]
	// Some releases repeat the whole text with the signature.
	if repeats := fragment.Signature != "" && fragment.text() == last.text(); !repeats {
		*last.Thinking += fragment.text()
	}
	last.Signature = fragment.Signature
	return blocks
}

// signedThinking leaves out the blocks that Claude would refuse.
func signedThinking(blocks []thinkingBlock) []thinkingBlock {
	return slices.DeleteFunc(blocks, thinkingBlock.isOpen)
}
