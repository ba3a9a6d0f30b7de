// Package show cuts texts and words amounts for the result of a tool. No cut splits a character.
package show

import (
	"fmt"
	"io/fs"
	"strconv"
	"strings"
	"unicode/utf8"
)

// SecretMargin is the length of the longest secret that is sure to be hidden where text is cut.
const SecretMargin = 4 << 10

// Ellipsis marks a cut.
const Ellipsis = "…"

// ValidUTF8 puts U+FFFD in the place of bytes that are not UTF-8.
func ValidUTF8(s string) string { return strings.ToValidUTF8(s, string(utf8.RuneError)) }

// FirstBytes returns at most n bytes from the start of s, in whole characters.
func FirstBytes(s string, n int) string {
	if len(s) <= n {
		return s
	}
	for n > 0 && !utf8.RuneStart(s[n]) {
		n--
	}
	return s[:max(n, 0)]
}

// LastBytes returns at most n bytes from the end of s, in whole characters.
func LastBytes(s string, n int) string {
	start := max(len(s)-max(n, 0), 0)
	for start < len(s) && !utf8.RuneStart(s[start]) {
		start++
	}
	return s[start:]
}

// Clip shortens s to at most n bytes and marks the cut.
func Clip(s string, n int) string {
	if len(s) <= n {
		return s
	}
	return FirstBytes(s, n-len(Ellipsis)) + Ellipsis
}

// Excerpt returns about width bytes of line around the byte at index at.
func Excerpt(line string, at, width int) string {
	if len(line) <= width {
		return line
	}
	at = min(at, len(line))
	if at > width/2 {
		line = Ellipsis + LastBytes(line, len(line)-at+width/3)
	}
	return Clip(line, width)
}

// Count writes a number with its noun: "1 line", "2 lines", "2 matches".
func Count[N int | int64](n N, noun string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(noun, "ch"):
		noun += "es"
	default:
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// ByteSize writes a size with its unit: "12 B", "4.0 KiB".
func ByteSize(n int64) string {
	if n < 1<<10 {
		return fmt.Sprintf("%d B", n)
	}
	size := float64(n) / (1 << 10)
	unit := 0
	for ; size >= 1<<10 && unit < 3; unit++ {
		size /= 1 << 10
	}
	return fmt.Sprintf("%.1f %ciB", size, "KMGT"[unit])
}

// Name leaves a file name as it is, unless a control character in it would break a listing.
func Name(name string) string {
	if !utf8.ValidString(name) || strings.ContainsFunc(name, func(r rune) bool { return r < ' ' }) {
		return strconv.Quote(name)
	}
	return name
}

// EndLine adds a line break to a text that is not empty and lacks one.
func EndLine(text string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + "\n"
}

// SpecialKind names the kind of a file that is neither regular, a folder nor a link.
func SpecialKind(mode fs.FileMode) string {
	switch {
	case mode&fs.ModeNamedPipe != 0:
		return "named pipe"
	case mode&fs.ModeSocket != 0:
		return "socket"
	}
	return "device"
}
