package source

import (
	"cmp"
	"slices"
	"strings"
)

// layout is a file of code from which pieces of tests or harness can be cut, and into which
// those of another version can be put.
type layout struct {
	gists
	pieces []piece
	homes  map[string]int // by name, the byte offsets where pieces go
	// shelter wraps a piece whose home is missing so that it fits another home. When it is nil,
	// such a piece is dropped.
	shelter func(home, text string) (outerHome, wrapped string)
}

type piece struct {
	home       string
	start, end int
}

// spliced splits a format that holds code and one other part.
type spliced func(content []byte) (layout, bool)

func (read spliced) split(content []byte) (gists, bool) {
	l, ok := read(content)
	return l.gists, ok
}

func (read spliced) cross(code, tests, harness []byte) ([]byte, bool) {
	host, okCode := read(code)
	ofTests, okTests := read(tests)
	ofHarness, okHarness := read(harness)
	switch {
	case !okCode:
		return nil, false
	case okTests && ofTests.tests != host.tests:
		return host.receive(code, ofTests, tests), true
	case okHarness && ofHarness.harness != host.harness:
		return host.receive(code, ofHarness, harness), true
	case !okTests || !okHarness:
		return nil, false
	}
	return code, true
}

// receive gives content with its own pieces replaced by those of the donor.
func (l layout) receive(content []byte, donor layout, donated []byte) []byte {
	var edits []edit
	for _, p := range l.pieces {
		edits = append(edits, edit{p.start, p.end, ""})
	}
	var homes []string
	texts := map[string][]string{}
	add := func(home, text string) {
		if texts[home] == nil {
			homes = append(homes, home)
		}
		texts[home] = append(texts[home], text)
	}
	for _, p := range donor.pieces {
		add(p.home, string(donated[p.start:p.end]))
	}
	for len(homes) > 0 {
		// The deepest home goes first, so that pieces share the containers made for them.
		home := slices.MaxFunc(homes[:min(len(homes), lookahead)], func(a, b string) int { return cmp.Compare(len(a), len(b)) })
		i := slices.Index(homes, home)
		homes[i] = homes[0]
		homes = homes[1:]
		text := "\n" + strings.Join(texts[home], "\n") + "\n"
		delete(texts, home)
		if at, ok := l.homes[home]; ok {
			edits = append(edits, edit{at, at, text})
		} else if l.shelter != nil && home != "" {
			add(l.shelter(home, text))
		}
	}
	return applyEdits(content, edits)
}

// edit replaces the bytes from start up to end.
type edit struct {
	start, end int
	text       string
}

func applyEdits(content []byte, edits []edit) []byte {
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	out, done := make([]byte, 0, len(content)), 0
	for _, e := range edits {
		out = append(append(out, content[done:max(done, e.start)]...), e.text...)
		done = max(done, e.end)
	}
	return append(out, content[done:]...)
}

// maxNesting bounds recursion into modules, classes and blocks.
const maxNesting = 24

// gistWithout gives the gist of all that lies outside the ordered spans.
func (u *unit) gistWithout(holes []span) string {
	var parts []string
	from := 0
	for _, hole := range append(holes, span{len(u.tokens), len(u.tokens)}) {
		if gist := u.gist(span{from, hole.from}); gist != "" {
			parts = append(parts, gist)
		}
		from = hole.to
	}
	return strings.Join(parts, " ")
}

func (u *unit) piece(home string, s span) piece {
	return piece{home, u.at(s.from).start, u.at(s.to - 1).end}
}
