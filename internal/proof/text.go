package proof

import (
	"fmt"
	"slices"
	"strings"
)

// clip cuts text to about limit bytes, and marks the cut.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}

// clipMiddle cuts text to about limit bytes by leaving out its middle, since evidence opens with a diff and ends with a
// failure.
func clipMiddle(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	head := text[:limit*2/3]
	tail := text[len(text)-limit/3:]
	return strings.ToValidUTF8(fmt.Sprintf("%s\n[%d bytes left out]\n%s", head, len(text)-len(head)-len(tail), tail), "")
}

// enumerate names the first few of a list in a sentence.
func enumerate(names []string) string {
	const shown = 3
	switch n := len(names); {
	case n <= 1:
		return strings.Join(names, "")
	case n <= shown:
		return strings.Join(names[:n-1], ", ") + " and " + names[n-1]
	default:
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), n-shown)
	}
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return strings.TrimSuffix(line, ".")
}

// plural counts things in a sentence.
func plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// mentionsAny reports whether the text contains one of the phrases, in any case. The phrases must be in lower case.
func mentionsAny(text string, phrases ...string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

// sentence ends a phrase with a full stop. Only a leading "the" gets a capital, since any other word may be a name.
func sentence(phrase string) string {
	if rest, ok := strings.CutPrefix(phrase, "the "); ok {
		phrase = "The " + rest
	}
	return strings.TrimSuffix(phrase, ".") + "."
}

// likeliestError picks the line of an installer's output that most likely says what went wrong.
func likeliestError(output string) string {
	lines := strings.Split(strings.TrimSpace(output), "\n")
	for _, marks := range [][]string{{"no matching", "not found", "could not", "cannot", "failed to"}, {"error"}} {
		if at := slices.IndexFunc(lines, func(line string) bool { return mentionsAny(line, marks...) }); at >= 0 {
			return clip(strings.TrimSpace(lines[at]), 300)
		}
	}
	return clip(strings.TrimSpace(lines[len(lines)-1]), 300)
}
