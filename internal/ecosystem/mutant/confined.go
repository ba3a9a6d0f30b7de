package mutant

import (
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/source"
)

// IsConfinedTo reports whether no changed code can run unless the entry probe of one of the targets fires. That is so if all
// that changed is those functions' bodies, or the revision also adds whole functions and imports.
func (r Revision) IsConfinedTo(targets []*Target) bool {
	if r.IsOpaque() || r.New.Dialect == nil {
		return false
	}
	var oldSpans, newSpans []Span
	for _, t := range targets {
		fn := t.Function
		if t.File != r.New || fn == nil {
			continue
		}
		if t.Entry.File == nil {
			return false
		}
		if old := r.predecessor(fn); old != nil {
			oldSpans = append(oldSpans, old.Body)
			newSpans = append(newSpans, fn.Body)
		} else {
			newSpans = append(newSpans, Span{r.New.lineStarts[r.New.Line(fn.Start)-1], fn.Body.End})
		}
	}
	oldImports, oldRest := r.Old.wordsOutside(oldSpans)
	newImports, newRest := r.New.wordsOutside(newSpans)
	isDropped := func(old string) bool {
		return !slices.ContainsFunc(newImports, func(line string) bool { return line == old || listsMore(line, old) })
	}
	return slices.Equal(oldRest, newRest) && !slices.ContainsFunc(oldImports, isDropped)
}

// listsMore reports whether a line of imports has all the words of an old one, and adds names to its list.
func listsMore(line, old string) bool {
	words := strings.Fields(line)
	isMissing := func(word string) bool { return !slices.Contains(words, word) }
	return strings.Count(line, ",") > strings.Count(old, ",") && !slices.ContainsFunc(strings.Fields(old), isMissing)
}

// opensImport matches the first line of a statement that only brings in names.
var opensImport = source.BodyMatches(`^(import\b|from \S+ import\b|use |package )`)

// wordsOutside gives the lines of the imports at the top level, and the other tokens that lie in none of the spans. It leaves out
// docstrings, and the marks that only end a block or a statement.
func (f *File) wordsOutside(spans []Span) (imports, rest []string) {
	openBrackets := 0
	for _, line := range f.codeLines() {
		tokens := f.tokensIn(line.Span)
		if openBrackets > 0 || opensImport(f.Slice(line.Span)) {
			for _, t := range tokens {
				openBrackets += source.BracketStep(t)
			}
			imports = append(imports, line.gist)
			continue
		}
		if f.isDocstring(line) {
			continue
		}
		for _, t := range tokens {
			isInside := slices.ContainsFunc(spans, func(s Span) bool { return s.holds(t.Start) })
			if !isInside && !source.OneOf(t.Text, "} ;") {
				rest = append(rest, t.Text)
			}
		}
	}
	return imports, rest
}

// isDocstring reports whether a line is a lone string right after the colon that opens a block.
func (f *File) isDocstring(line codeLine) bool {
	before := f.tokensIn(Span{0, line.Start})
	tokens := f.tokensIn(line.Span)
	opensBlock := len(before) > 0 && before[len(before)-1].Text == ":"
	return f.Dialect.Language.Docstrings && opensBlock && len(tokens) == 1 && source.HasAnyPrefix(tokens[0].Text, `"""`, `r"""`)
}
