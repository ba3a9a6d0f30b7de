package runner

import (
	"slices"
	"strings"
)

// Edit replaces part of a command's text.
type Edit struct {
	Start, End int
	Text       string
}

// InsertAt adds words after the one that ends at offset.
func InsertAt(offset int, words ...string) Edit { return Edit{offset, offset, " " + QuoteAll(words)} }

// Remove drops a word.
func Remove(w Word) Edit { return Edit{w.Start, w.End, ""} }

// RemoveWords drops the runner's arguments that are among the unwanted.
func RemoveWords(c Call, unwanted ...string) []Edit {
	var edits []Edit
	for _, w := range c.Words[c.Args:] {
		if slices.Contains(unwanted, w.Text) {
			edits = append(edits, Remove(w))
		}
	}
	return edits
}

// Prefix returns the edit that puts words before a call.
func (c Call) Prefix(words ...string) Edit {
	at := c.Words[0].Start
	return Edit{at, at, QuoteAll(words) + " "}
}

// ApplyEdits applies edits that do not overlap.
func ApplyEdits(command string, edits []Edit) string {
	edits = slices.Clone(edits)
	slices.SortStableFunc(edits, func(a, b Edit) int { return a.Start - b.Start })
	var out strings.Builder
	at := 0
	for _, e := range edits {
		out.WriteString(command[at:max(at, e.Start)])
		out.WriteString(e.Text)
		at = max(at, e.End)
	}
	return out.String() + command[at:]
}

// Quote makes one shell word of a text.
func Quote(text string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=/.,:@%"
	if text != "" && strings.Trim(text, plain) == "" {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// QuoteAll joins words into shell text.
func QuoteAll(words []string) string {
	quoted := make([]string, len(words))
	for i, w := range words {
		quoted[i] = Quote(w)
	}
	return strings.Join(quoted, " ")
}

// JoinSteps chains scripts with "&&", so that each keeps its meaning.
func JoinSteps(steps []string) string {
	for i, step := range steps {
		if len(steps) > 1 && !IsPlainChain(step) {
			steps[i] = "(" + step + ")"
		}
	}
	return strings.Join(steps, " && ")
}

// IsPlainChain reports whether a script means the same when it is made part of a longer chain.
func IsPlainChain(script string) bool {
	return !ContainsAny(strings.ReplaceAll(script, "&&", ""), ";", "||", "&", "\n", "#", "cd ", "export ", "exit")
}
