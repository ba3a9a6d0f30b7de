package window

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/tenon/tenon/internal/files/wording"
)

// markerBytes is the most bytes that a cut's marker takes.
const markerBytes = 48

// CutMiddle shortens text to about limit bytes, keeping both ends around a marker.
func CutMiddle(text string, limit int) string {
	if len(text) <= max(limit, markerBytes) {
		return text
	}
	half := max(limit-markerBytes, 0) / 2
	start := head(text, half)
	end := tail(text, half)
	return fmt.Sprintf("%s\n[... %d bytes left out ...]\n%s", start, len(text)-len(start)-len(end), end)
}

// CutEnd shortens text to about limit bytes, keeping its beginning and adding a marker.
func CutEnd(text string, limit int) string {
	if len(text) <= max(limit, markerBytes) {
		return text
	}
	start := head(text, max(limit-markerBytes, 0))
	return fmt.Sprintf("%s\n[%d more bytes left out]", start, len(text)-len(start))
}

// head returns about the first n bytes, and tail the last. They split no character. In bytes that are not UTF-8 they look no further than one could be long.
func head(text string, n int) string {
	for least := max(n-utf8.UTFMax+1, 0); n > least && !utf8.RuneStart(text[n]); {
		n--
	}
	return text[:n]
}

func tail(text string, n int) string {
	start := len(text) - n
	for most := min(start+utf8.UTFMax-1, len(text)); start < most && !utf8.RuneStart(text[start]); {
		start++
	}
	return text[start:]
}

// File is a seed file's path and text.
type File struct {
	Path, Text string
}

// JoinFiles puts each file under its path, within about limit bytes, and names
// what it leaves out. With whole, no file is cut and the first is always kept.
// given are the files that the text holds, whole or cut, and omitted the paths of the others.
func JoinFiles(files []File, limit int, whole bool) (text string, given []File, omitted []string) {
	var parts []string
	omittedBytes := 0
	for i, f := range files {
		part := fmt.Sprintf("--- %s ---\n%s", f.Path, strings.TrimRight(f.Text, "\n"))
		switch {
		case len(part) <= limit, whole && i == 0:
			parts = append(parts, part)
			given = append(given, f)
			limit -= len(part) + len("\n\n")
		case !whole && limit > len(f.Path)+2*markerBytes:
			parts = append(parts, CutEnd(part, limit))
			given = append(given, f)
			limit = 0
		default:
			omitted = append(omitted, f.Path)
			omittedBytes += len(f.Text)
		}
	}
	if len(omitted) > 0 {
		parts = append(parts, fmt.Sprintf("[%d bytes left out; read these files where they bear on the work: %s]", omittedBytes, List(omitted)))
	}
	return strings.Join(parts, "\n\n"), given, omitted
}

// List joins names with commas, and only counts those past the first forty.
func List(names []string) string { return wording.List(names, 40) }
