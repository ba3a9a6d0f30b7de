package screen

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tenon/tenon/internal/cli/screen/fit"
	"github.com/tenon/tenon/internal/report/prose"
)

// A terminal that is asked to puts these around pasted text.
const pasteStart, pasteEnd = "\x1b[200~", "\x1b[201~"

const ctrlD = "\x04"

// draft is the line that is being typed.
type draft struct {
	text   []rune
	cursor int
	// partial is the start of a key whose other bytes have not come yet.
	partial   string
	isPasting bool
}

// press takes the bytes that have come together, and reports whether they end with Enter. A line break that
// other keys follow at once was pasted, and becomes part of the text.
func (d *draft) press(bytes string) (entered bool) {
	rest := strings.ReplaceAll(d.partial+bytes, "\r\n", "\n")
	for {
		key := firstKey(rest)
		if key == "" {
			d.partial = rest
			return false
		}
		rest = rest[len(key):]
		if (key == "\r" || key == "\n") && rest == "" && !d.isPasting {
			d.partial = ""
			return true
		}
		d.apply(key)
	}
}

// firstKey returns the bytes of the first character or escape sequence, or "" if that is not whole yet.
func firstKey(bytes string) string {
	sequence, isEscape := strings.CutPrefix(bytes, "\x1b")
	switch {
	case !isEscape && !utf8.FullRuneInString(bytes), isEscape && (sequence == "" || sequence == "O"):
		return ""
	case !isEscape:
		_, size := utf8.DecodeRuneInString(bytes)
		return bytes[:size]
	case sequence[0] == 'O' && strings.Contains("ABCDFHPQRS", sequence[1:2]):
		return bytes[:3]
	case sequence[0] != '[':
		// This is Alt with a key, or else Escape, which must not swallow the next one.
		return bytes[:1]
	}
	final := strings.IndexFunc(sequence[1:], func(r rune) bool { return r < ' ' || r > '?' })
	if final < 0 {
		return ""
	}
	return bytes[:final+3]
}

func (d *draft) apply(key string) {
	r, _ := utf8.DecodeRuneInString(key)
	switch {
	case key == pasteStart || key == pasteEnd:
		d.isPasting = key == pasteStart
	case r == '\r' || r == '\n':
		d.insert('\n')
	case r == '\t' || !unicode.IsControl(r):
		d.insert(r)
	case !d.isPasting:
		d.edit(key)
	}
}

func (d *draft) insert(r rune) {
	d.text = slices.Insert(d.text, d.cursor, r)
	d.cursor++
}

// edit does what a shell does for a control key.
func (d *draft) edit(key string) {
	left := max(d.cursor-1, 0)
	right := min(d.cursor+1, len(d.text))
	switch key {
	case "\x1b[D", "\x1bOD", "\x02": // Left, Ctrl-B
		d.cursor = left
	case "\x1b[C", "\x1bOC", "\x06": // Right, Ctrl-F
		d.cursor = right
	case "\x1b[H", "\x1bOH", "\x1b[1~", "\x01": // Home, Ctrl-A
		d.cursor = 0
	case "\x1b[F", "\x1bOF", "\x1b[4~", "\x05": // End, Ctrl-E
		d.cursor = len(d.text)
	case "\x7f", "\b": // Backspace
		d.remove(left, d.cursor)
	case "\x1b[3~", ctrlD: // Delete
		d.remove(d.cursor, right)
	case "\x15": // Ctrl-U
		d.remove(0, d.cursor)
	case "\x0b": // Ctrl-K
		d.remove(d.cursor, len(d.text))
	case "\x17": // Ctrl-W
		before := strings.TrimRightFunc(string(d.text[:d.cursor]), unicode.IsSpace)
		kept := strings.TrimRightFunc(before, func(r rune) bool { return !unicode.IsSpace(r) })
		d.remove(utf8.RuneCountInString(kept), d.cursor)
	}
}

func (d *draft) remove(from, to int) {
	d.text = slices.Delete(d.text, from, to)
	d.cursor = from
}

// take empties the draft, and returns its text.
func (d *draft) take() string {
	text := strings.TrimSpace(string(d.text))
	d.remove(0, len(d.text))
	return text
}

// view returns the part of the text around the cursor that fits on one row, and the cursor's column in it.
func (d *draft) view(width int) (row string, column int) {
	show := func(text []rune) string {
		return strings.NewReplacer("\n", "↵", "\t", " ").Replace(prose.Plain(string(text)))
	}
	start := max(d.cursor-width, 0)
	before := show(d.text[start:d.cursor])
	for start < d.cursor && fit.Width(before) >= width {
		start++
		before = "…" + show(d.text[start:d.cursor])
	}
	return before + show(d.text[d.cursor:min(d.cursor+width, len(d.text))]), fit.Width(before)
}
