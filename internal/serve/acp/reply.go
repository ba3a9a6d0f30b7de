package acp

import (
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/model"
)

// reply is a model's answer as it arrives.
type reply struct {
	// streams is set while a request for work is under way. A coding CLI's messages are shown only whole.
	streams bool
	// shown is the text that has been sent.
	shown []byte
	// pendingText and pendingThought are the last bytes received, which are not sent while they may be the start of a secret.
	pendingText, pendingThought string
}

func (t *transcript) stream(p model.Progress) {
	var masked string
	r := &t.reply
	switch {
	case !r.streams:
	case p.Kind == event.ReasoningBlock:
		masked, r.pendingThought = t.secrets.MaskStart(r.pendingThought + p.Text)
		t.sendThought(masked)
	case p.Kind == event.TextBlock:
		t.endThought()
		masked, r.pendingText = t.secrets.MaskStart(r.pendingText + p.Text)
		t.sendText(masked)
	}
}

func (t *transcript) sendThought(text string) {
	if text != "" {
		t.send(sdk.UpdateAgentThoughtText(text))
	}
}

func (t *transcript) endThought() {
	t.sendThought(t.secrets.Mask(t.reply.pendingThought))
	t.reply.pendingThought = ""
}

func (t *transcript) sendText(text string) {
	switch {
	case text == "":
	case len(t.reply.shown) == 0:
		t.paragraph(text)
	default:
		t.send(sdk.UpdateAgentMessageText(text))
	}
	t.reply.shown = append(t.reply.shown, text...)
}

// addReply sends what was not streamed, which on a load is all of the text. Stored reasoning is not masked, so it is left out.
func (t *transcript) addReply(b *event.ModelReplied) {
	defer func() { t.reply = reply{} }()
	if b.Purpose != event.ForWork {
		return
	}
	t.endThought()
	if len(t.reply.shown) == 0 {
		t.sendText(b.Message.Text())
		return
	}
	var whole strings.Builder
	for _, block := range b.Message.Blocks {
		if block.Kind == event.TextBlock {
			whole.WriteString(block.Text)
		}
	}
	if rest, ok := strings.CutPrefix(t.secrets.Mask(whole.String()), string(t.reply.shown)); ok {
		t.sendText(rest)
	} else {
		t.sendText(t.secrets.Mask(t.reply.pendingText))
	}
}
