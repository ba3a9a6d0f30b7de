package tool

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// secretMargin is the length of the longest secret that is sure to be hidden where text is cut.
const secretMargin = 4 << 10

const ellipsis = "…"

func validUTF8(s string) string { return strings.ToValidUTF8(s, string(utf8.RuneError)) }

// firstBytes returns at most n bytes from the start of s, in whole characters.
func firstBytes(s string, n int) string {
	if len(s) <= n {
		return s
	}
	for n > 0 && !utf8.RuneStart(s[n]) {
		n--
	}
	return s[:max(n, 0)]
}

// lastBytes returns at most n bytes from the end of s, in whole characters.
func lastBytes(s string, n int) string {
	start := max(len(s)-max(n, 0), 0)
	for start < len(s) && !utf8.RuneStart(s[start]) {
		start++
	}
	return s[start:]
}

// clip shortens s to at most n bytes and marks the cut.
func clip(s string, n int) string {
	if len(s) <= n {
		return s
	}
	return firstBytes(s, n-len(ellipsis)) + ellipsis
}

// excerpt returns about width bytes of line around the byte at index at.
func excerpt(line string, at, width int) string {
	if len(line) <= width {
		return line
	}
	at = min(at, len(line))
	if at > width/2 {
		line = ellipsis + lastBytes(line, len(line)-at+width/3)
	}
	return clip(line, width)
}

// count writes a number with its noun: "1 line", "2 lines", "2 matches".
func count[N int | int64](n N, noun string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(noun, "ch"):
		noun += "es"
	default:
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

func byteSize(n int64) string {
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

// showName leaves a file name as it is, unless a control character in it would break a listing.
func showName(name string) string {
	if !utf8.ValidString(name) || strings.ContainsFunc(name, func(r rune) bool { return r < ' ' }) {
		return strconv.Quote(name)
	}
	return name
}
