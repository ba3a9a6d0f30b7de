// Package secret keeps keys and passwords out of what tenon stores, shows and sends.
//
// Make a [Masker] from the secret values, and pass each text through Mask, or each piece of a stream through MaskStart.
// [InVariable] is the one rule for which variables are secret, and [Withhold] applies it to an environment.
package secret

import (
	"encoding/json"
	"net/url"
	"slices"
	"strings"
)

// Placeholder stands where a secret was.
const Placeholder = "[secret]"

// Masker hides a set of secrets. The zero value hides nothing. It never changes, so it is safe for concurrent use.
type Masker struct {
	// forms holds each spelling of each secret, longest first, so that a secret that holds another goes whole.
	forms []string
}

// NewMasker hides each value as it is, as JSON writes it, and as a URL's query does.
func NewMasker(values ...string) Masker { return Masker{}.With(values...) }

// With returns a Masker that hides these values too.
func (m Masker) With(values ...string) Masker {
	forms := slices.Clone(m.forms)
	for _, value := range values {
		if value != "" {
			forms = append(forms, value, inJSON(value, true), inJSON(value, false), url.QueryEscape(value))
		}
	}
	slices.SortFunc(forms, func(a, b string) int {
		if len(a) != len(b) {
			return len(b) - len(a)
		}
		return strings.Compare(a, b)
	})
	return Masker{slices.Compact(forms)}
}

// inJSON spells a value as the inside of a JSON string. Some encoders escape <, > and &, and others do not.
func inJSON(value string, escapeHTML bool) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(escapeHTML)
	_ = encoder.Encode(value) // a string always encodes
	text := strings.TrimSpace(quoted.String())
	return text[1 : len(text)-1]
}

// Mask hides the secrets in a whole text.
func (m Masker) Mask(text string) string {
	for _, form := range m.forms {
		text = strings.ReplaceAll(text, form, Placeholder)
	}
	return text
}

// MaskStart masks a text that is still arriving. Its end may turn out to be the start of a secret, so that is
// returned apart, and the caller puts it in front of the next piece.
func (m Masker) MaskStart(text string) (masked, pending string) {
	cut := len(text)
	for {
		start, found := m.spanning(text, cut)
		if !found {
			return m.Mask(text[:cut]), text[cut:]
		}
		cut = start
	}
}

// spanning finds the start of a secret, whole or begun, that a cut at that place would split.
func (m Masker) spanning(text string, cut int) (start int, found bool) {
	for _, form := range m.forms {
		for start := max(0, cut-len(form)+1); start < cut; start++ {
			if strings.HasPrefix(form, text[start:min(len(text), start+len(form))]) {
				return start, true
			}
		}
	}
	return 0, false
}
