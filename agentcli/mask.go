package agentcli

import (
	"encoding/json"
	"slices"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/sandbox/secret"
)

// newMasker hides those of the secrets that are long enough to be real ones.
func newMasker(secrets []string) secret.Masker {
	isPlaceholder := func(value string) bool { return len(value) < minSecretLength }
	return secret.NewMasker(slices.DeleteFunc(slices.Clone(secrets), isPlaceholder)...)
}

// maskEvent hides the secrets in the texts of an event. Masking comes after a frame is parsed, since a secret may also
// be a word of the frame's syntax.
func maskEvent(m secret.Masker, body event.Body) {
	var texts []*string
	switch b := body.(type) {
	case *event.ModelReplied:
		texts = append(texts, &b.Message.Blocks[0].Text)
	case *event.TextDelta:
		texts = append(texts, &b.Text)
	case *event.ToolStarted:
		texts = append(texts, &b.Subject)
		b.Call.Args = json.RawMessage(m.Mask(string(b.Call.Args)))
		if !json.Valid(b.Call.Args) {
			b.Call.Args = json.RawMessage("{}")
		}
	case *event.ToolFinished:
		texts = append(texts, &b.Text)
	case *event.PlanUpdated:
		for i := range b.Items {
			texts = append(texts, &b.Items[i].Title)
		}
	case *event.Diagnostic:
		texts = append(texts, &b.Summary, &b.Raw)
	case *event.UnknownFrame:
		texts = append(texts, &b.Line)
	case *event.AgentEnded:
		texts = append(texts, &b.Text, &b.Detail)
	}
	for _, text := range texts {
		*text = m.Mask(*text)
	}
}
