package engine

import (
	"slices"
	"strings"
	"unicode"

	"github.com/tenon/tenon/internal/engine/blueprint"
)

// done is the answer that completes a run.
const done = "DONE"

func optionNames(stage *blueprint.Stage, edges []*blueprint.Edge) []string {
	var names []string
	for _, e := range edges {
		names = append(names, e.Target)
	}
	if stage.AllowComplete {
		names = append(names, done)
	}
	return names
}

// parseChoice returns the index of the option that a routing reply picks, or -1.
// With canFinish the last option is DONE, which only a line of its own can pick:
// prose such as "not done" must never end a run.
func parseChoice(reply string, options []string, canFinish bool) int {
	lines := slices.DeleteFunc(strings.Split(reply, "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
	if len(lines) == 0 {
		return -1
	}
	for _, line := range []string{lines[len(lines)-1], lines[0]} {
		if i := matchLine(line, options); i >= 0 {
			return i
		}
	}
	stages := options
	if canFinish {
		if mentions(reply, done) {
			return -1
		}
		stages = options[:len(options)-1]
	}
	choice := -1
	for i, name := range stages {
		if mentions(strings.ToLower(reply), strings.ToLower(name)) {
			if choice >= 0 {
				return -1
			}
			choice = i
		}
	}
	return choice
}

// matchLine prefers an exact match, since a stage may be called "done".
func matchLine(line string, options []string) int {
	line = strings.TrimFunc(line, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("\"'`*“”‘’.!?,;:。", r) })
	if i := slices.Index(options, line); i >= 0 {
		return i
	}
	return slices.IndexFunc(options, func(name string) bool { return strings.EqualFold(name, line) })
}

// mentions reports whether word stands in text with no word character on either side.
func mentions(text, word string) bool {
	inWord := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' || r == '-' }
	spaced := func(s string) string {
		return " " + strings.Join(strings.FieldsFunc(s, func(r rune) bool { return !inWord(r) }), " ") + " "
	}
	return strings.ContainsFunc(word, inWord) && strings.Contains(spaced(text), spaced(word))
}
