package agentcli

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
)

// masker hides secrets, as they are and as JSON writes them.
type masker struct {
	*strings.Replacer
	forms []string
}

func newMasker(secrets []string) masker {
	var forms, pairs []string
	for _, secret := range secrets {
		quoted, _ := json.Marshal(secret)
		if len(secret) >= leastSecret { // strings always encode
			forms = append(forms, secret, string(quoted[1:len(quoted)-1]))
		}
	}
	// The longest comes first, so that one that holds another goes whole.
	slices.SortFunc(forms, func(a, b string) int { return len(b) - len(a) })
	for _, form := range forms {
		pairs = append(pairs, form, "[secret]")
	}
	return masker{strings.NewReplacer(pairs...), forms}
}

// split keeps back the end of a text that may be the start of a secret.
func (m masker) split(text string) (safe, held string) {
	text = m.Replace(text)
	if len(m.forms) == 0 {
		return text, ""
	}
	for i := max(0, len(text)-len(m.forms[0])); i < len(text); i++ {
		if slices.ContainsFunc(m.forms, func(form string) bool { return strings.HasPrefix(form, text[i:]) }) {
			return text[:i], text[i:]
		}
	}
	return text, ""
}

// body masks the texts of an event. Frames are read first, as a secret may also be a word of their syntax.
func (m masker) body(body event.Body) {
	var texts []*string
	switch b := body.(type) {
	case *event.ModelReplied:
		texts = append(texts, &b.Message.Blocks[0].Text)
	case *event.TextDelta:
		texts = append(texts, &b.Text)
	case *event.ToolStarted:
		texts = append(texts, &b.Subject)
		b.Call.Args = json.RawMessage(m.Replace(string(b.Call.Args)))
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
		*text = m.Replace(*text)
	}
}
