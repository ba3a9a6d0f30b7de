package rust

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tenon/tenon/internal/ecosystem/source"
)

// rustItem is a declaration in a file, module, impl or trait.
type rustItem struct {
	source.Span          // with its attributes
	head        int      // the first token after the attributes
	name        int      // the token that names it, or -1
	body        int      // its opening brace, or -1
	home        string   // identifies what holds it
	key         string   // identifies it within the file
	path        []string // the modules and types around it
	nested      bool     // inside an item that exists only for tests
}

func rustItems(u *source.Unit, s source.Span, outer rustItem, visit func(rustItem)) {
	seen := map[string]int{}
	for i := s.From; i < s.To; {
		if u.Reads(i, "# ! [") {
			i = u.Skip(i + 2)
			continue
		}
		item := rustItemAt(u, i, s.To)
		item.home = outer.key
		item.path = outer.path
		item.nested = outer.nested
		title := u.Gist(source.Span{From: item.head, To: min(item.To, max(item.body, item.head+1), item.head+source.Lookahead)})
		if item.name >= 0 {
			title = u.Gist(source.Span{From: item.name - 1, To: item.name + 1})
		}
		// Items for tests are numbered apart, so that adding one renames no item of the product.
		title += strconv.FormatBool(onlyForTests(u, item))
		seen[title]++
		item.key = outer.key + "/" + title + strconv.Itoa(seen[title])
		visit(item)
		if containsItems(u, item) && len(item.path) < source.MaxNesting {
			item.path = append(slices.Clone(item.path), rustName(u, item))
			item.nested = item.nested || onlyForTests(u, item)
			rustItems(u, u.Inside(item.body), item, visit)
		}
		i = item.To
	}
}

func rustItemAt(u *source.Unit, from, limit int) rustItem {
	item := rustItem{Span: source.Span{From: from, To: limit}, head: from, name: -1, body: -1}
	for u.Reads(item.head, "# [") && item.head < limit {
		item.head = u.Skip(item.head + 1)
	}
	endsAtSemicolon, isImpl := false, false
	for i := range u.Level(source.Span{From: item.head, To: limit}) {
		isImpl = isImpl || u.Is(i, "impl") && item.name < 0
		if item.name < 0 && !isImpl && u.Is(i-1, "fn mod struct enum trait type union const static") && !u.Is(i, "fn unsafe async extern mut") {
			item.name = i
			endsAtSemicolon = u.Is(i-1, "const static type")
		}
		endsAtSemicolon = endsAtSemicolon || u.Is(i, "use")
		if u.Is(i, "{") && !endsAtSemicolon {
			item.body = i
		}
		if item.body >= 0 || u.Is(i, ";") {
			item.To = min(u.Skip(i), limit)
			break
		}
	}
	return item
}

func containsItems(u *source.Unit, item rustItem) bool {
	isImpl := item.name < 0 && u.Mentions(source.Span{From: item.head, To: item.head + 2}, "impl")
	return item.body >= 0 && (isImpl || u.Is(item.name-1, "mod trait"))
}

// rustName gives an item's name, which for an impl is that of its type.
func rustName(u *source.Unit, item rustItem) string {
	name := u.Text(item.name)
	depth := 0
	for i := item.head; item.name < 0 && i < item.body && !u.Is(i, "where"); i++ {
		depth += strings.Count(u.Text(i), "<") - strings.Count(u.Text(i), ">")
		if depth == 0 && u.At(i).Kind == source.Word {
			name = u.Text(i)
		}
	}
	return name
}

func onlyForTests(u *source.Unit, item rustItem) bool {
	for i := item.From; i < item.head; i = u.Skip(i + 1) {
		if u.Reads(i+2, "cfg ( test )") || u.Reads(i+2, "cfg ( all (") && u.Is(u.Seek(i+6, "test"), "test") {
			return true
		}
	}
	return isRustTest(u, item)
}

func isRustTest(u *source.Unit, item rustItem) bool {
	for i := item.From; i < item.head; i = u.Skip(i + 1) {
		name := i + 2
		for u.Is(name+1, "::") {
			name += 2
		}
		if u.Is(name, "test rstest test_case quickcheck proptest wasm_bindgen_test") {
			return u.Is(item.name-1, "fn")
		}
	}
	return false
}

func isRustTestFile(u *source.Unit) bool {
	for i := 0; u.Reads(i, "# ! ["); i = u.Skip(i + 2) {
		if u.Reads(i+3, "cfg ( test )") {
			return true
		}
	}
	return false
}

func rustRole(content []byte) source.Role {
	if isRustTestFile(source.Parse(rustLanguage(), content)) {
		return source.Test
	}
	if l, _ := rustLayout(content); l.Tests != "" {
		return source.Mixed
	}
	return source.Code
}

func rustLayout(content []byte) (source.Layout, bool) {
	u := source.Parse(rustLanguage(), content)
	const crateDocs = "docs"
	l := source.Layout{Homes: map[string]int{"": len(content), crateDocs: len(u.Src) - len(strings.TrimPrefix(u.Src, source.ByteOrderMark))}}
	if isRustTestFile(u) {
		// Such a file is test code throughout, so what replaces it must stand first.
		l.Homes[""] = l.Homes[crateDocs]
		l.Pieces, l.Tests = []source.Piece{u.Piece("", u.All())}, u.Gist(u.All())
		return l, true
	}
	var tests strings.Builder
	var holes []source.Span
	addDocs := func(home string, docs []source.Token) {
		for _, test := range doctests(docs) {
			tests.WriteString(home + test.Body + "\n")
			for _, line := range docs {
				if test.Line <= line.Line && line.Line <= test.EndLine {
					l.Pieces = append(l.Pieces, source.Piece{Home: home, Start: line.Start, End: line.End})
				}
			}
		}
	}
	addDocs(crateDocs, docsBefore(u, 0, 0, "//!"))
	rustItems(u, u.All(), rustItem{}, func(item rustItem) {
		docs := docsBefore(u, item.From, item.head, "///")
		switch {
		case item.nested:
		case onlyForTests(u, item):
			p := u.Piece(item.home, item.Span)
			if len(docs) > 0 {
				p.Start = min(p.Start, docs[0].Start)
			}
			l.Pieces = append(l.Pieces, p)
			holes = append(holes, item.Span)
			tests.WriteString(item.home + u.Gist(item.Span) + "\n")
		default:
			addDocs(crateDocs+item.key, docs)
			l.Homes[crateDocs+item.key] = u.At(item.From).Start
			if containsItems(u, item) {
				l.Homes[item.key] = u.At(item.To - 1).Start
			}
		}
	})
	l.Code, l.Tests = u.GistWithout(holes), tests.String()
	return l, len(content) <= source.MaxSource
}

// separateRustTests gives a file twice: with its tests blanked out, and with all else blanked out.
func separateRustTests(content []byte) (code, tests []byte) {
	l, _ := rustLayout(content)
	code, tests = slices.Clone(content), blankOut(content)
	for _, p := range l.Pieces {
		copy(tests[p.Start:], content[p.Start:p.End])
		copy(code[p.Start:], blankOut(content[p.Start:p.End]))
		if source.HasAnyPrefix(string(content[p.Start:p.End]), "///", "//!") {
			copy(tests[p.Start:], "   ") // a doctest is code inside a comment
		}
	}
	return code, tests
}

func blankOut(content []byte) []byte {
	out := slices.Clone(content)
	for i, c := range out {
		if c != '\n' {
			out[i] = ' '
		}
	}
	return out
}
