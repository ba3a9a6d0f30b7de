package source

import (
	"cmp"
	"slices"
	"strings"
)

// Layout is a file of code from which pieces of tests or harness can be cut, and into which
// those of another version can be put.
type Layout struct {
	Gists
	Pieces []Piece
	// Homes are the places where pieces can be put, such as the end of a module: a byte offset for each name.
	Homes map[string]int
	// WrapInParent wraps a piece whose home is missing so that it fits another home. When it is nil,
	// such a piece is dropped.
	WrapInParent func(home, text string) (outerHome, wrapped string)
}

// Piece is a range of bytes, and the name of the place where it belongs.
type Piece struct {
	Home       string
	Start, End int
}

// Spliced splits a format that holds code and one other part.
type Spliced func(content []byte) (Layout, bool)

// Split implements [Splitter].
func (read Spliced) Split(content []byte) (Gists, bool) {
	l, ok := read(content)
	return l.Gists, ok
}

// Cross implements [Splitter].
func (read Spliced) Cross(code, tests, harness []byte) ([]byte, bool) {
	host, okCode := read(code)
	ofTests, okTests := read(tests)
	ofHarness, okHarness := read(harness)
	switch {
	case !okCode:
		return nil, false
	case okTests && ofTests.Tests != host.Tests:
		return host.replacePieces(code, ofTests, tests), true
	case okHarness && ofHarness.Harness != host.Harness:
		return host.replacePieces(code, ofHarness, harness), true
	case !okTests || !okHarness:
		return nil, false
	}
	return code, true
}

// replacePieces gives content with its own pieces replaced by those of the donor.
func (l Layout) replacePieces(content []byte, donor Layout, donated []byte) []byte {
	var edits []Edit
	for _, p := range l.Pieces {
		edits = append(edits, Edit{p.Start, p.End, ""})
	}
	var homes []string
	texts := map[string][]string{}
	add := func(home, text string) {
		if texts[home] == nil {
			homes = append(homes, home)
		}
		texts[home] = append(texts[home], text)
	}
	for _, p := range donor.Pieces {
		add(p.Home, string(donated[p.Start:p.End]))
	}
	for len(homes) > 0 {
		// The deepest home goes first, so that pieces share the containers made for them.
		home := slices.MaxFunc(homes[:min(len(homes), Lookahead)], func(a, b string) int { return cmp.Compare(len(a), len(b)) })
		i := slices.Index(homes, home)
		homes[i] = homes[0]
		homes = homes[1:]
		text := "\n" + strings.Join(texts[home], "\n") + "\n"
		delete(texts, home)
		if at, ok := l.Homes[home]; ok {
			edits = append(edits, Edit{at, at, text})
		} else if l.WrapInParent != nil && home != "" {
			add(l.WrapInParent(home, text))
		}
	}
	return ApplyEdits(content, edits)
}

// Edit replaces the bytes from start up to end.
type Edit struct {
	Start, End int
	Text       string
}

// ApplyEdits gives content with the edits made. It sorts them.
func ApplyEdits(content []byte, edits []Edit) []byte {
	slices.SortStableFunc(edits, func(a, b Edit) int { return cmp.Or(a.Start-b.Start, a.End-b.End) })
	out := make([]byte, 0, len(content))
	done := 0
	for _, e := range edits {
		out = append(append(out, content[done:max(done, e.Start)]...), e.Text...)
		done = max(done, e.End)
	}
	return append(out, content[done:]...)
}

// MaxNesting bounds recursion into modules, classes and blocks.
const MaxNesting = 24

// GistWithout gives the gist of all that lies outside the ordered spans.
func (u *Unit) GistWithout(holes []Span) string {
	var parts []string
	from := 0
	for _, hole := range append(holes, Span{len(u.Tokens), len(u.Tokens)}) {
		if gist := u.Gist(Span{from, hole.From}); gist != "" {
			parts = append(parts, gist)
		}
		from = hole.To
	}
	return strings.Join(parts, " ")
}

// Piece gives the bytes that s covers.
func (u *Unit) Piece(home string, s Span) Piece {
	return Piece{home, u.At(s.From).Start, u.At(s.To - 1).End}
}
