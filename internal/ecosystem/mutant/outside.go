package mutant

import (
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/source"
)

// outside returns the part of a hunk that lies in no changed function, or nil if there is none. It can be taken back only
// if it is the whole hunk.
func (r Revision) outside(h hunk, changed []*Function) *Target {
	f := r.New
	overlaps := func(s Span) bool {
		return slices.ContainsFunc(changed, func(fn *Function) bool { return s.End > fn.Start && s.Start < fn.Body.End })
	}
	lines := slices.DeleteFunc(slices.Clone(h.added), func(line codeLine) bool { return overlaps(line.Span) })
	wasInFunction := len(h.removed) > 0 && slices.ContainsFunc(changed, func(fn *Function) bool {
		old := r.predecessor(fn)
		return old != nil && h.removed[0].End > old.Start && h.removed[0].Start < old.Body.End
	})
	isWhole := len(lines) == len(h.added) && !wasInFunction
	if len(lines) == 0 && !isWhole {
		return nil
	}
	t := &Target{File: f, Line: f.Line(min(h.at, max(len(f.Text)-1, 0))), Excused: f.Dialect != nil}
	var tokens [][]source.Token
	for _, line := range lines {
		if f.Dialect == nil || isWiring(strings.TrimSpace(f.Slice(line.Span))) {
			continue
		}
		tokens = append(tokens, f.tokensIn(line.Span))
		t.Words = append(t.Words, f.distinctWords(line)...)
		t.Excused = t.Excused && !slices.ContainsFunc(f.tokensIn(line.Span), func(token source.Token) bool { return token.Kind != source.Punct })
	}
	for _, line := range h.removed {
		t.Excused = t.Excused && (!isWhole || isWiring(strings.TrimSpace(r.Old.Slice(line.Span))))
	}
	if isWhole && h.keepsBrackets(r.Old, f) {
		t.Mutants = []*Mutant{{Target: t, Kind: TakenBack, Line: t.Line, What: "this hunk taken back", Edit: h.takeBack(r.Old)}}
	}
	t.addFine(tokens)
	return t
}

// distinctWords gives a line's strings, and those of its names that are no keyword as far as can be told.
func (f *File) distinctWords(line codeLine) (words []string) {
	for _, token := range f.tokensIn(line.Span) {
		isDeclared := source.HasAnyPrefix(strings.TrimSpace(f.Text[token.End:line.End]), "=", ":")
		isDistinct := token.Text != strings.ToLower(token.Text) || strings.Contains(token.Text, "_")
		if token.Kind == source.Quoted && len(token.Text) > len(`"a"`) || token.Kind == source.Word && (isDeclared || isDistinct) {
			words = append(words, source.Unquote(token.Text))
		}
	}
	return words
}
