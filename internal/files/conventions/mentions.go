package conventions

import (
	"regexp"
	"strings"
)

var (
	// mention matches @path at the start of a word. A space in the path comes after a backslash.
	mention = regexp.MustCompile(`(?:^|[\s\p{Z}(\[*])@((?:\\ |[^\s\p{Z}#()\[\]<>*,;])+)`)
	// fence matches the start of a line that opens or closes a block of code, also in a list or a quotation.
	fence = regexp.MustCompile("^[\\s>]*(?:(?:[-*+]|\\d+[.)])\\s+)?(```+|~~~+)")
)

// mentions returns each path that follows an @ in a Markdown text, outside code and comments.
func mentions(text string) (found []string) {
	for _, match := range mention.FindAllStringSubmatch(withoutSpans(withoutFences(text)), -1) {
		name := strings.TrimRight(match[1], `.:!?"'`)
		name = strings.NewReplacer(`\ `, " ", `\`, "/").Replace(name)
		if name != "" {
			found = append(found, name)
		}
	}
	return found
}

func withoutFences(text string) string {
	var prose strings.Builder
	var open string
	for line := range strings.Lines(text) {
		match := fence.FindStringSubmatch(line)
		switch {
		case open != "":
			if match != nil && strings.HasPrefix(match[1], open) && strings.TrimSpace(line[len(match[0]):]) == "" {
				open = ""
			}
		case match != nil && !strings.Contains(line[len(match[0]):], "`"):
			open = match[1]
			prose.WriteString("\n")
		default:
			prose.WriteString(line)
		}
	}
	return prose.String()
}

var (
	spanOpening = regexp.MustCompile("`+|<!--")
	// spanEnding also matches the end of a paragraph, which no code span crosses.
	spanEnding = regexp.MustCompile("`+|\n[ \t]*\n")
)

// withoutSpans puts a space in the place of each code span and HTML comment.
func withoutSpans(text string) string {
	var prose strings.Builder
	for {
		at := spanOpening.FindStringIndex(text)
		if at == nil {
			return prose.String() + text
		}
		prose.WriteString(text[:at[0]] + " ")
		text = pastSpan(text[at[0]:at[1]], text[at[1]:])
	}
}

// pastSpan returns what follows the span that an opening begins. One that is never closed is no span.
func pastSpan(opening, rest string) string {
	if opening == "<!--" {
		if _, after, closed := strings.Cut(rest, "-->"); closed {
			return after
		}
		return rest
	}
	for after := rest; ; {
		at := spanEnding.FindStringIndex(after)
		if at == nil || after[at[0]] == '\n' {
			return rest
		}
		if after[at[0]:at[1]] == opening {
			return after[at[1]:]
		}
		after = after[at[1]:]
	}
}
