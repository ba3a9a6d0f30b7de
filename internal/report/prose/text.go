// Package prose writes runs and loops in words, for a terminal, an editor or a log: a line for each step, the receipt, and a loop's board.
// Whatever a model, a command or a file said passes through Plain, so it can never drive the terminal.
package prose

import (
	"fmt"
	"strings"
	"time"
	"unicode"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/files/wording"
	"github.com/tenon/tenon/price"
)

// Style is whether a stream takes colour.
type Style bool

func (s Style) paint(code, text string) string {
	if !s || text == "" {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

// Bold makes text stand out.
func (s Style) Bold(text string) string { return s.paint("1", text) }

// Dim makes text recede.
func (s Style) Dim(text string) string { return s.paint("2", text) }

// Good marks success.
func (s Style) Good(text string) string { return s.paint("32", text) }

// Bad marks failure.
func (s Style) Bad(text string) string { return s.paint("31", text) }

// Warn marks something to look at.
func (s Style) Warn(text string) string { return s.paint("33", text) }

// Code marks code, and the name of a tool.
func (s Style) Code(text string) string { return s.paint("36", text) }

// forStatus returns the colour for how a run or a loop stands.
func (s Style) forStatus(status event.Status) func(string) string {
	switch status {
	case event.Succeeded:
		return s.Good
	case event.Failed:
		return s.Bad
	}
	return s.Warn
}

// Plain shows control characters and direction overrides as escapes. Newlines and tabs stay.
func Plain(text string) string {
	var out strings.Builder
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		switch {
		case r == '\n' || r == '\t':
			out.WriteRune(r)
		case unicode.IsControl(r):
			fmt.Fprintf(&out, `\x%02x`, r)
		case '\u202a' <= r && r <= '\u202e', '\u2066' <= r && r <= '\u2069':
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Line makes text one plain line of at most that many characters.
func Line(text string, most int) string {
	start := text[:min(len(text), 8*most)] // a long text is not read to its end
	runes := []rune(strings.Join(strings.Fields(Plain(start)), " "))
	if len(runes) > most {
		return string(runes[:most-1]) + "…"
	}
	return string(runes)
}

func indent(text, by string) string {
	return by + strings.ReplaceAll(strings.TrimRight(text, "\n"), "\n", "\n"+by)
}

// Cost writes a cost that may be unknown.
func Cost(usd *float64) string {
	if usd == nil {
		return "unknown"
	}
	return price.Format(*usd)
}

// Tokens writes a count in a few characters.
func Tokens(n int64) string {
	switch {
	case n >= 1_000_000:
		return fmt.Sprintf("%.1fM", float64(n)/1e6)
	case n >= 10_000:
		return fmt.Sprintf("%dk", (n+500)/1000)
	case n >= 1000:
		return fmt.Sprintf("%.1fk", float64(n)/1e3)
	}
	return fmt.Sprint(n)
}

// Duration writes a time to the second, or to a tenth if it is short.
func Duration(d time.Duration) string {
	if d < 10*time.Second {
		return fmt.Sprintf("%.1fs", max(d, 0).Seconds())
	}
	return d.Round(time.Second).String()
}

// Seconds is Duration for a number of seconds.
func Seconds(seconds float64) string { return Duration(time.Duration(seconds * float64(time.Second))) }

// Count writes a number with its noun.
func Count(n int, noun string) string { return wording.Count(n, noun) }
