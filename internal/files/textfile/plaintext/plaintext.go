// Package plaintext decodes text that a person wrote. It is the part of package textfile that does no I/O.
package plaintext

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/tenon/tenon/internal/files/textfile/bom"
)

// endOfFile is the Ctrl-Z with which DOS tools end a text.
const endOfFile = "\x1a"

// Decode turns UTF-8, or UTF-16 that has a byte-order mark, into UTF-8 with "\n" line ends.
// It guesses no other encoding and repairs nothing: the error names the first bad line and the fix.
func Decode(data []byte) (string, error) {
	if offset, broken := bom.FirstBroken(data); broken {
		return "", fmt.Errorf("line %d has broken UTF-16, such as half of a character; mend it, and save the file as UTF-8", lastLine(bom.Decode(data[:offset])))
	}
	text := strings.TrimLeft(bom.Decode(data), bom.UTF8) // some editors add a second mark
	text = strings.TrimRight(text, endOfFile)
	if offset, binary := firstBinary(text); binary {
		return "", fmt.Errorf("line %d is binary data, not text; save the file as plain text in UTF-8", lastLine(text[:offset]))
	}
	if before, _, found := strings.Cut(text, "\x00"); found {
		return "", fmt.Errorf("line %d has a NUL byte, which belongs in binary data, not text; remove it, or save the file as UTF-8", lastLine(before))
	}
	if offset, invalid := firstInvalid(text); invalid {
		return "", fmt.Errorf("line %d is not valid UTF-8; save the file as UTF-8", lastLine(text[:offset]))
	}
	return unixLines(text), nil
}

// firstBinary finds the first control character of a text that has too many of them, or the start of a PDF.
func firstBinary(text string) (offset int, found bool) {
	if strings.HasPrefix(text, "%PDF-") {
		return 0, true
	}
	controls := 0
	for _, r := range text {
		if isBinaryControl(r) {
			controls++
		}
	}
	return strings.IndexFunc(text, isBinaryControl), controls > 1 && controls*20 > len(text)
}

// isBinaryControl is false for the control characters that pasted terminal output has.
func isBinaryControl(r rune) bool {
	inTerminalOutput := '\a' <= r && r <= '\r' || r == '\x1b'
	return r < ' ' && !inTerminalOutput
}

// firstInvalid finds the first byte that is no part of a character in UTF-8.
func firstInvalid(text string) (offset int, found bool) {
	for i, r := range text {
		if r == utf8.RuneError && !strings.HasPrefix(text[i:], string(utf8.RuneError)) {
			return i, true
		}
	}
	return 0, false
}

// lastLine returns the number of the line on which text ends.
func lastLine(text string) int { return 1 + strings.Count(unixLines(text), "\n") }

// unixLines ends every line with "\n". It also knows "\r\r\n", the result of converting line ends twice.
func unixLines(text string) string {
	if !strings.Contains(text, "\r") {
		return text
	}
	return strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n").Replace(text)
}
