package golang

import (
	"encoding/json"
	"strconv"
	"strings"
	"unicode/utf8"
)

// goEvent is a line of "go test -json".
type goEvent struct {
	Action, Package, Test, Output string
	ImportPath, FailedBuild       string
}

// decode reports whether the line is an event.
func (e *goEvent) decode(line string) bool {
	if printed, ok := cutOutputEvent(line); ok {
		*e = printed
		return true
	}
	var decoded goEvent
	err := json.Unmarshal([]byte(line), &decoded)
	*e = decoded
	return err == nil
}

// cutOutputEvent reads the event for a line that a test printed, in the very form in which the go command writes it. There
// can be millions of those, and package json takes several times as long. It reports false for any other form.
func cutOutputEvent(line string) (e goEvent, ok bool) {
	_, rest, hasTime := cutPlainString(line, `{"Time":"`)
	e.Action, rest, _ = cutPlainString(rest, `,"Action":"`)
	e.Package, rest, _ = cutPlainString(rest, `,"Package":"`)
	e.Test, rest, _ = cutPlainString(rest, `,"Test":"`)
	rest, hasOutput := strings.CutPrefix(rest, `,"Output":`)
	quoted, isLast := strings.CutSuffix(rest, "}")
	if !hasTime || !hasOutput || !isLast || !strings.HasPrefix(quoted, `"`) || !utf8.ValidString(line) {
		return e, false
	}
	// Nearly every line has no escape but its ending, and strconv goes through such a text rune by rune.
	if text, isLine := strings.CutSuffix(quoted[1:], `\n"`); isLine && !strings.Contains(text, `\`) && !strings.Contains(text, `"`) {
		e.Output = text + "\n"
		return e, true
	}
	// The go command uses only those escapes of JSON's that Go has too. The others fail here.
	output, err := strconv.Unquote(quoted)
	e.Output = output
	return e, err == nil
}

// cutPlainString cuts off the opening, and the string without escapes that follows it. Failing that, rest is the whole text.
func cutPlainString(text, opening string) (value, rest string, found bool) {
	after, opened := strings.CutPrefix(text, opening)
	value, rest, closed := strings.Cut(after, `"`)
	if !opened || !closed || strings.Contains(value, `\`) {
		return "", text, false
	}
	return value, rest, true
}
