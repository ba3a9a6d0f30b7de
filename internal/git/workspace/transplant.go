package workspace

import (
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
)

// transplant applies to base the edits that lead from before to after, where before is base with edits of its own.
// Unlike git's merge it takes edits to neighbouring lines apart, and lets an edit replace a whole earlier one.
// It reports false if an edit changes a part of an earlier one, since base has no place for that.
func transplant(base, before, after string) (string, bool) {
	baseLines := slices.Collect(strings.Lines(base))
	beforeLines := slices.Collect(strings.Lines(before))
	afterLines := slices.Collect(strings.Lines(after))
	earlier := lcs.DiffLines(baseLines, beforeLines)
	var result []string
	copied := 0
	for _, edit := range lcs.DiffLines(beforeLines, afterLines) {
		start, end, ok := placeInBase(earlier, edit)
		if !ok {
			return "", false
		}
		result = append(result, baseLines[copied:max(start, copied)]...)
		result = append(result, afterLines[edit.ReplStart:edit.ReplEnd]...)
		copied = max(end, copied)
	}
	return strings.Join(append(result, baseLines[copied:]...), ""), true
}

// placeInBase returns the lines of base that an edit replaces, given the earlier edits.
func placeInBase(earlier []lcs.Diff, edit lcs.Diff) (start, end int, ok bool) {
	start, end = edit.Start, edit.End
	for _, e := range earlier {
		shift := (e.End - e.Start) - (e.ReplEnd - e.ReplStart)
		switch {
		case e.ReplEnd <= edit.Start:
			start += shift
			end += shift
		case e.ReplStart >= edit.End:
		case e.ReplStart >= edit.Start && e.ReplEnd <= edit.End:
			end += shift
		default:
			return 0, 0, false
		}
	}
	return start, end, true
}
