package source

import (
	"slices"
	"strconv"
	"strings"
)

// rustItem is a declaration in a file, module, impl or trait.
type rustItem struct {
	span            // with its attributes
	head   int      // the first token after the attributes
	name   int      // the token that names it, or -1
	body   int      // its opening brace, or -1
	home   string   // identifies what holds it
	key    string   // identifies it within the file
	path   []string // the modules and types around it
	nested bool     // inside an item that exists only for tests
}

func (u *unit) rustItems(s span, outer rustItem, visit func(rustItem)) {
	seen := map[string]int{}
	for i := s.from; i < s.to; {
		if u.reads(i, "# ! [") {
			i = u.skip(i + 2)
			continue
		}
		item := u.rustItemAt(i, s.to)
		item.home, item.path, item.nested = outer.key, outer.path, outer.nested
		title := u.gist(span{item.head, min(item.to, max(item.body, item.head+1), item.head+lookahead)})
		if item.name >= 0 {
			title = u.gist(span{item.name - 1, item.name + 1})
		}
		// Items for tests are numbered apart, so that adding one renames no item of the product.
		title += strconv.FormatBool(u.onlyForTests(item))
		seen[title]++
		item.key = outer.key + "/" + title + strconv.Itoa(seen[title])
		visit(item)
		if u.holdsItems(item) && len(item.path) < maxNesting {
			item.path = append(slices.Clone(item.path), u.rustName(item))
			item.nested = item.nested || u.onlyForTests(item)
			u.rustItems(u.inside(item.body), item, visit)
		}
		i = item.to
	}
}

func (u *unit) rustItemAt(from, limit int) rustItem {
	item := rustItem{span: span{from, limit}, head: from, name: -1, body: -1}
	for u.reads(item.head, "# [") && item.head < limit {
		item.head = u.skip(item.head + 1)
	}
	endsAtSemicolon, isImpl := false, false
	for i := range u.level(span{item.head, limit}) {
		isImpl = isImpl || u.is(i, "impl") && item.name < 0
		if item.name < 0 && !isImpl && u.is(i-1, "fn mod struct enum trait type union const static") && !u.is(i, "fn unsafe async extern mut") {
			item.name = i
			endsAtSemicolon = u.is(i-1, "const static type")
		}
		endsAtSemicolon = endsAtSemicolon || u.is(i, "use")
		if u.is(i, "{") && !endsAtSemicolon {
			item.body = i
		}
		if item.body >= 0 || u.is(i, ";") {
			item.to = min(u.skip(i), limit)
			break
		}
	}
	return item
}

func (u *unit) holdsItems(item rustItem) bool {
	return item.body >= 0 && (u.is(item.name-1, "mod trait") || item.name < 0 && u.mentions(span{item.head, item.head + 2}, "impl"))
}

// rustName gives an item's name, which for an impl is that of its type.
func (u *unit) rustName(item rustItem) string {
	name, depth := u.text(item.name), 0
	for i := item.head; item.name < 0 && i < item.body && !u.is(i, "where"); i++ {
		depth += strings.Count(u.text(i), "<") - strings.Count(u.text(i), ">")
		if depth == 0 && u.at(i).kind == word {
			name = u.text(i)
		}
	}
	return name
}

func (u *unit) onlyForTests(item rustItem) bool {
	for i := item.from; i < item.head; i = u.skip(i + 1) {
		if u.reads(i+2, "cfg ( test )") || u.reads(i+2, "cfg ( all (") && u.is(u.seek(i+6, "test"), "test") {
			return true
		}
	}
	return u.isRustTest(item)
}

func (u *unit) isRustTest(item rustItem) bool {
	for i := item.from; i < item.head; i = u.skip(i + 1) {
		name := i + 2
		for u.is(name+1, "::") {
			name += 2
		}
		if u.is(name, "test rstest test_case bench quickcheck proptest wasm_bindgen_test") {
			return u.is(item.name-1, "fn")
		}
	}
	return false
}

func (u *unit) isRustTestFile() bool {
	for i := 0; u.reads(i, "# ! ["); i = u.skip(i + 2) {
		if u.reads(i+3, "cfg ( test )") {
			return true
		}
	}
	return false
}

func rustRole(content []byte) Role {
	if parse(rust, content).isRustTestFile() {
		return Test
	}
	if l, _ := rustLayout(content); l.tests != "" {
		return Mixed
	}
	return Code
}

func rustLayout(content []byte) (layout, bool) {
	u := parse(rust, content)
	const crateDocs = "docs"
	l := layout{homes: map[string]int{"": len(content), crateDocs: len(u.src) - len(strings.TrimPrefix(u.src, byteOrderMark))}}
	if u.isRustTestFile() {
		// Such a file is test code throughout, so what replaces it must stand first.
		l.homes[""] = l.homes[crateDocs]
		l.pieces, l.tests = []piece{u.piece("", u.all())}, u.gist(u.all())
		return l, true
	}
	var tests strings.Builder
	var holes []span
	addDocs := func(home string, docs []token) {
		for _, test := range doctests(docs) {
			tests.WriteString(home + test.Body + "\n")
			for _, line := range docs {
				if test.Line <= line.line && line.line <= test.EndLine {
					l.pieces = append(l.pieces, piece{home, line.start, line.end})
				}
			}
		}
	}
	addDocs(crateDocs, u.docsBefore(0, 0, "//!"))
	u.rustItems(u.all(), rustItem{}, func(item rustItem) {
		docs := u.docsBefore(item.from, item.head, "///")
		switch {
		case item.nested:
		case u.onlyForTests(item):
			p := u.piece(item.home, item.span)
			if len(docs) > 0 {
				p.start = min(p.start, docs[0].start)
			}
			l.pieces, holes = append(l.pieces, p), append(holes, item.span)
			tests.WriteString(item.home + u.gist(item.span) + "\n")
		default:
			addDocs(crateDocs+item.key, docs)
			l.homes[crateDocs+item.key] = u.at(item.from).start
			if u.holdsItems(item) {
				l.homes[item.key] = u.at(item.to - 1).start
			}
		}
	})
	l.code, l.tests = u.gistWithout(holes), tests.String()
	return l, len(content) <= maxSource
}

// docsBefore gives the doc comments that precede token from or stand between it and head.
func (u *unit) docsBefore(from, head int, marker string) []token {
	end := len(u.src)
	if head < len(u.tokens) {
		end = u.at(head).start
	}
	docs := slices.Clone(u.commentsBetween(u.at(from-1).end, end))
	return slices.DeleteFunc(docs, func(c token) bool { return !strings.HasPrefix(c.text, marker) })
}

// doctests gives the fenced blocks of a doc comment that rustdoc compiles, without names.
func doctests(docs []token) []TestDef {
	var tests []TestDef
	var code strings.Builder
	opened, info := 0, ""
	for _, line := range docs[:min(len(docs), 5000)] {
		text := strings.TrimSpace(line.text[3:])
		switch fence := strings.HasPrefix(text, "```"); {
		case fence && opened == 0:
			opened, info = line.line, strings.Trim(text, "` ")
			code.Reset()
		case fence:
			if info == "" || hasAnyPrefix(info, "rust", "no_run", "should_panic", "compile_fail", "ignore", "edition") {
				u := parse(rust, []byte(code.String()))
				tests = append(tests, TestDef{Line: opened, EndLine: line.line, Body: info + " " + u.gist(u.all())})
			}
			opened = 0
		default:
			code.WriteString(text + "\n")
		}
	}
	return tests
}

func (u *unit) rustTests() []TestDef {
	defs := doctests(u.docsBefore(0, 0, "//!"))
	u.rustItems(u.all(), rustItem{}, func(item rustItem) {
		name := strings.Join(append(slices.Clone(item.path), u.rustName(item)), "::")
		if u.isRustTest(item) {
			defs = append(defs, u.testDef(name, item.span, item.name))
		}
		for _, def := range doctests(u.docsBefore(item.from, item.head, "///")) {
			def.Name = name
			defs = append(defs, def)
		}
	})
	for i := range defs {
		if defs[i].Name == "" {
			defs[i].Name = crateDoctest
		}
	}
	return defs
}

// crateDoctest names a doctest of the file itself, which has no item to be named after.
const crateDoctest = "(module)"
