package textedit

import (
	"slices"
	"strings"
)

// span is a range of bytes in a text.
type span struct{ start, end int }

// ToLF ends every line with LF.
func ToLF(s string) string { return strings.ReplaceAll(s, "\r\n", "\n") }

// lfView is a text with every line ending as LF, which is how a model sees and quotes it.
type lfView struct {
	text string
	// shortened lists the index in text of each LF that stands for a CRLF.
	shortened []int
}

func newLFView(original string) lfView {
	v := lfView{text: ToLF(original)}
	for from := 0; ; {
		i := strings.Index(original[from:], "\r\n")
		if i < 0 {
			return v
		}
		v.shortened = append(v.shortened, from+i-len(v.shortened))
		from += i + 2
	}
}

// original maps a span of the view back. It never parts a CR from its LF.
func (v lfView) original(s span) span {
	beforeStart, _ := slices.BinarySearch(v.shortened, s.start)
	beforeEnd, _ := slices.BinarySearch(v.shortened, s.end)
	return span{s.start + beforeStart, s.end + beforeEnd}
}

// lineAt returns the number, from 1, of the line that contains a byte.
func (v lfView) lineAt(index int) int { return strings.Count(v.text[:index], "\n") + 1 }

// KeepEndings gives a text that replaces the whole of old, and has LF endings, the line endings of old.
func KeepEndings(old, text string) string { return withEndingsOf(old, span{0, len(old)}, text) }

// withEndingsOf prepares replacement, which has LF endings, to stand in for a
// span of text. A line that was there keeps its ending; any other takes that
// of the line it replaces or follows.
func withEndingsOf(text string, s span, replacement string) string {
	if !strings.Contains(replacement, "\n") {
		return replacement
	}
	oldLines := strings.Split(text[s.start:s.end], "\n")
	endings := make([]string, len(oldLines))
	last := len(oldLines) - 1
	for i, line := range oldLines[:last] {
		oldLines[i] = strings.TrimSuffix(line, "\r")
		endings[i] = "\n"
		if len(oldLines[i]) < len(line) {
			endings[i] = "\r\n"
		}
	}
	if last > 0 && oldLines[last] == "" {
		endings[last] = endings[last-1]
	} else {
		endings[last] = endingNear(text, s.end)
	}
	if !slices.Contains(endings, "\r\n") {
		return replacement
	}
	newLines := strings.Split(replacement, "\n")
	var out strings.Builder
	for i, partner := range pairLines(oldLines, newLines) {
		out.WriteString(newLines[i])
		if i < len(newLines)-1 {
			out.WriteString(endings[partner])
		}
	}
	return out.String()
}

// endingNear returns the ending of the line at index, or of the one before if that has none.
func endingNear(text string, index int) string {
	lf := strings.IndexByte(text[index:], '\n')
	if lf >= 0 {
		lf += index
	} else {
		lf = strings.LastIndexByte(text[:index], '\n')
	}
	if lf > 0 && text[lf-1] == '\r' {
		return "\r\n"
	}
	return "\n"
}
