package textedit

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/tenon/tenon/internal/tool/show"
)

const (
	// minLineSimilarity is the mean likeness below which no lines are worth showing.
	minLineSimilarity = 0.4
	// maxProbeLines bounds the work of finding the nearest lines.
	maxProbeLines = 40
	// quotedLines is how many lines are shown on each side of the first difference.
	quotedLines = 4
	quoteWidth  = 160
)

const coversSecret = "It covers a secret that is hidden from you; edit the text around it instead"

// explainMiss says why old is not in text, precisely enough for the next try to work without another read.
func (e Edit) explainMiss(text string) error {
	const missed = "old_str was not found; the file is unchanged. "
	if bare, ok := withoutLineNumbers(e.Old); ok && strings.Contains(squeeze(text), squeeze(bare)) {
		return errors.New(missed + "Its lines start with read_file's line numbers, which are not part of the file. " +
			"Remove each number and the tab after it, from new_str too")
	}
	if strings.Contains(e.Mask(text), e.Old) {
		return errors.New(missed + coversSecret)
	}
	var applied string
	if len(squeeze(e.New)) > 8 && !strings.Contains(e.Old, e.New) && strings.Count(text, e.New) == 1 {
		applied = fmt.Sprintf("new_str is already at line %d, so this edit may have been made. ", lfView{text: text}.lineAt(strings.Index(text, e.New)))
	}
	return errors.New(missed + applied + e.nearest(text))
}

// Nearest says how lines that are not in the text differ from those that are most like them.
func Nearest(text string, lines []string, mask func(string) string) string {
	e := Edit{Old: strings.Join(lines, "\n"), Mask: mask}
	text = ToLF(text)
	if strings.Contains(mask(text), e.Old) && !strings.Contains(text, e.Old) {
		return coversSecret
	}
	return e.nearest(text)
}

func (e Edit) nearest(text string) string {
	fileLines := strings.Split(strings.TrimSuffix(e.Mask(text), "\n"), "\n")
	oldLines := strings.Split(strings.Trim(e.Mask(e.Old), "\n"), "\n")
	first, found := nearestLines(fileLines, oldLines)
	if !found {
		return "Nothing in the file is close to it; read the file, or search for a short part of the text"
	}
	return describeNearest(fileLines, oldLines, first)
}

// withoutLineNumbers strips a number and a separator from each line, if the lines have them.
func withoutLineNumbers(text string) (string, bool) {
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	for i, line := range lines {
		line = strings.TrimLeft(line, " ")
		rest := strings.TrimLeft(line, "0123456789")
		numbered := len(rest) < len(line) && (rest == "" || strings.ContainsRune("\t :|", rune(rest[0])))
		if numbered {
			lines[i] = rest[min(len(rest), 1):]
		} else if i > 0 || len(lines) == 1 { // a copy may start after the first number
			return "", false
		}
	}
	bare := strings.Join(lines, "\n")
	return bare, strings.TrimSpace(bare) != ""
}

// nearestLines returns the index of the line where old fits best.
func nearestLines(fileLines, oldLines []string) (first int, found bool) {
	probes := make([]fingerprint, min(len(oldLines), maxProbeLines))
	filled := 0
	for i := range probes {
		probes[i] = fingerprintOf(oldLines[i])
		if probes[i] != (fingerprint{}) {
			filled++
		}
	}
	scores := make([]float64, len(fileLines))
	opening := strings.TrimSpace(oldLines[0])
	for n, line := range fileLines {
		have := fingerprintOf(line)
		for i := range probes[:min(len(probes), n+1)] {
			scores[n-i] += have.similarity(&probes[i])
		}
		// old may start in the middle of a long line, which resembles it little.
		if len(opening) > 3 && strings.Contains(line, opening) {
			scores[n] += minLineSimilarity
		}
	}
	for n, score := range scores {
		if score > scores[first] {
			first = n
		}
	}
	return first, filled > 0 && scores[first] >= minLineSimilarity*float64(min(filled, 3))
}

func describeNearest(fileLines, oldLines []string, first int) string {
	nearest := fileLines[first:min(first+len(oldLines), len(fileLines))]
	differs := firstDifference(nearest, oldLines)
	var out strings.Builder
	switch {
	case differs < len(nearest):
		fmt.Fprintf(&out, "Line %d %s.", first+differs+1, describeDifference(nearest[differs], oldLines[differs]))
	case len(nearest) < len(oldLines):
		fmt.Fprintf(&out, "The file ends at line %d, before your text does.", len(fileLines))
	default:
		out.WriteString("It differs in the line breaks at its start or end.")
	}
	out.WriteString(" The nearest lines are:")
	for i := max(differs-quotedLines, 0); i < min(differs+quotedLines+1, len(nearest)); i++ {
		fmt.Fprintf(&out, "\n%d\t%s", first+i+1, show.Excerpt(nearest[i], commonPrefix(nearest[i], oldLines[i]), quoteWidth))
	}
	return out.String()
}

// firstDifference prefers a line that differs in its words to one that differs in whitespace.
func firstDifference(have, sent []string) int {
	inWhitespace := len(have)
	for i := range have {
		// old may start and end in the middle of a line.
		startsMidLine := i == 0 && strings.HasSuffix(have[i], sent[i])
		endsMidLine := i == len(sent)-1 && strings.HasPrefix(have[i], sent[i])
		switch {
		case startsMidLine, endsMidLine:
		case squeeze(have[i]) != squeeze(sent[i]):
			return i
		case have[i] != sent[i]:
			inWhitespace = min(inWhitespace, i)
		}
	}
	return inWhitespace
}

func describeDifference(have, sent string) string {
	haveIndent, haveBody := splitIndent(have)
	sentIndent, sentBody := splitIndent(sent)
	indentation := fmt.Sprintf("is indented with %s where you sent %s", nameIndent(haveIndent), nameIndent(sentIndent))
	if haveIndent != sentIndent && strings.HasPrefix(haveBody, sentBody) {
		return indentation
	}
	start := commonPrefix(haveBody, sentBody)
	start = strings.LastIndexAny(haveBody[:start], " \t(.,") + 1
	haveBody = haveBody[start:]
	sentBody = sentBody[start:]
	// The shared end is dropped too, by whole words.
	for {
		i := strings.LastIndexAny(haveBody, " \t(),")
		if i <= 0 || len(haveBody)-i >= len(sentBody) || !strings.HasSuffix(sentBody, haveBody[i:]) {
			break
		}
		sentBody = strings.TrimSuffix(sentBody, haveBody[i:])
		haveBody = haveBody[:i]
	}
	words := fmt.Sprintf("has %q where you sent %q", show.Clip(haveBody, 60), show.Clip(sentBody, 60))
	if haveIndent != sentIndent && sentIndent != "" {
		return words + ", and " + indentation
	}
	return words
}

func nameIndent(indent string) string {
	tabs := strings.Count(indent, "\t")
	switch spaces := len(indent) - tabs; {
	case indent == "":
		return "nothing"
	case tabs == 0:
		return show.Count(spaces, "space")
	case spaces == 0:
		return show.Count(tabs, "tab")
	default:
		return show.Count(tabs, "tab") + " and " + show.Count(spaces, "space")
	}
}

// commonPrefix returns how many bytes, in whole characters, a and b start with.
func commonPrefix(a, b string) int {
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	for n > 0 && n < len(a) && !utf8.RuneStart(a[n]) {
		n--
	}
	return n
}
