package textedit

import (
	"fmt"
	"slices"
	"strings"
)

// applyLoose edits whole lines that differ from old only in whitespace, if there is just one such place.
func (e Edit) applyLoose(text string, view lfView) (edited, summary string, err error) {
	fileLines := strings.Split(view.text, "\n")
	old, throughLineEnd := strings.CutSuffix(e.Old, "\n")
	oldLines := strings.Split(old, "\n")
	newText := e.New
	firsts := looseMatches(fileLines, oldLines)
	if len(firsts) == 0 && strings.HasPrefix(e.Old, "\n") && strings.HasPrefix(e.New, "\n") && len(oldLines) > 1 {
		// Both start at the end of the line before, which need not be blank.
		oldLines = oldLines[1:]
		newText = newText[1:]
		firsts = looseMatches(fileLines, oldLines)
	}
	if len(firsts) == 0 {
		return "", "", e.explainMiss(view.text)
	}
	starts := lineStarts(fileLines, firsts)
	if len(firsts) > 1 {
		return "", "", fmt.Errorf("old_str is not in the file as written, and with whitespace ignored it occurs %d times, on %s; the file is unchanged. "+
			"Copy the whitespace exactly, or add a nearby line to make it unique", len(firsts), view.nameLines(starts))
	}
	matched := fileLines[firsts[0] : firsts[0]+len(oldLines)]
	replacement, ok := Restyle(matched, oldLines, newText)
	if !ok {
		return "", "", e.explainMiss(view.text)
	}
	s := span{starts[0], starts[0] + len(strings.Join(matched, "\n"))}
	if throughLineEnd && s.end < len(view.text) {
		s.end++
	} else if throughLineEnd {
		// The file has no final newline, and gains none.
		replacement = strings.TrimSuffix(replacement, "\n")
	}
	s = view.original(s)
	edited = text[:s.start] + withEndingsOf(text, s, replacement) + text[s.end:]
	if edited == text {
		return "", "", e.explainMiss(view.text)
	}
	return edited, " at " + view.nameLines(starts) + ". old_str matched only with whitespace ignored; the file's indentation was kept", nil
}

// squeeze drops the whitespace at a line's ends and makes each run inside it one space.
func squeeze(line string) string { return strings.Join(strings.Fields(line), " ") }

func squeezeAll(lines []string) []string {
	squeezed := make([]string, len(lines))
	for i, line := range lines {
		squeezed[i] = squeeze(line)
	}
	return squeezed
}

// looseMatches returns the index of the first line of each match.
func looseMatches(fileLines, oldLines []string) []int {
	have := squeezeAll(fileLines)
	want := squeezeAll(oldLines)
	if strings.Join(want, "") == "" {
		return nil
	}
	var firsts []int
	for i := 0; i+len(want) <= len(have); i++ {
		if slices.Equal(have[i:i+len(want)], want) {
			firsts = append(firsts, i)
		}
	}
	return firsts
}

// lineStarts turns ascending line indexes into byte indexes.
func lineStarts(lines []string, indexes []int) []int {
	starts := make([]int, len(indexes))
	line := 0
	offset := 0
	for i, index := range indexes {
		for ; line < index; line++ {
			offset += len(lines[line]) + 1
		}
		starts[i] = offset
	}
	return starts
}

// Restyle rewrites the model's new text in the file's whitespace. Lines that
// the model left alone keep their bytes. It fails if the indentation would be a guess.
// matched are the file's lines, one for each of oldLines, and neither have their endings.
func Restyle(matched, oldLines []string, newText string) (string, bool) {
	indents, ok := learnIndents(matched, oldLines)
	if !ok {
		return "", false
	}
	lines := strings.Split(newText, "\n")
	for i, partner := range pairLines(oldLines, lines) {
		sent, body := splitIndent(lines[i])
		partnerSent, partnerBody := splitIndent(oldLines[partner])
		switch {
		case lines[i] == "" && i == len(lines)-1:
		case lines[i] == oldLines[partner]:
			lines[i] = matched[partner]
		case body == "":
			lines[i] = ""
		case sent == partnerSent && partnerBody != "":
			actual, _ := splitIndent(matched[partner])
			lines[i] = actual + body
		default:
			actual, ok := indents.translate(sent)
			if !ok {
				return "", false
			}
			lines[i] = actual + body
		}
	}
	return strings.Join(lines, "\n"), true
}
