package rust

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/tenon/tenon/internal/ecosystem/source"
)

// docsBefore gives the doc comments that precede token from or stand between it and head.
func docsBefore(u *source.Unit, from, head int, marker string) []source.Token {
	end := len(u.Src)
	if head < len(u.Tokens) {
		end = u.At(head).Start
	}
	docs := slices.Clone(u.CommentsBetween(u.At(from-1).End, end))
	return slices.DeleteFunc(docs, func(c source.Token) bool { return !strings.HasPrefix(c.Text, marker) })
}

// doctests gives the fenced blocks of a doc comment that rustdoc compiles, without names.
func doctests(docs []source.Token) []source.TestDef {
	var tests []source.TestDef
	var code strings.Builder
	opened, info := 0, ""
	for _, line := range docs[:min(len(docs), 5000)] {
		text := strings.TrimSpace(line.Text[3:])
		switch fence := strings.HasPrefix(text, "```"); {
		case fence && opened == 0:
			opened = line.Line
			info = strings.Trim(text, "` ")
			code.Reset()
		case fence:
			if info == "" || source.HasAnyPrefix(info, "rust", "no_run", "should_panic", "compile_fail", "ignore", "edition") {
				u := source.Parse(rustLanguage(), []byte(code.String()))
				tests = append(tests, source.TestDef{Line: opened, EndLine: line.Line, Body: info + " " + u.Gist(u.All())})
			}
			opened = 0
		default:
			code.WriteString(text + "\n")
		}
	}
	return tests
}

func rustTests(u *source.Unit) []source.TestDef {
	defs := doctests(docsBefore(u, 0, 0, "//!"))
	rustItems(u, u.All(), rustItem{}, func(item rustItem) {
		name := strings.Join(append(slices.Clone(item.path), rustName(u, item)), "::")
		if isRustTest(u, item) {
			defs = append(defs, u.TestDef(name, item.Span, item.name))
		}
		for _, def := range doctests(docsBefore(u, item.From, item.head, "///")) {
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

var doctestName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\.rs - (\S*?)(?:<.*>(::\S+))? ?(?:\(line (\d+)\).*|#\d+)?$`)
})

// findRustTest goes by the line where the runner gave one, since an item may have several doctests.
// Any other test is found by its name, without the case that rstest adds.
func findRustTest(defs []source.TestDef, reported string) (source.TestDef, bool) {
	match := doctestName().FindStringSubmatch(reported)
	if match == nil {
		return source.FindByName(defs, reported, func(name string) string {
			if parent, _, isCase := strings.Cut(name, "::case_"); isCase {
				return parent
			}
			return source.WithoutParameters(name)
		})
	}
	item := match[1] + match[2]
	line, _ := strconv.Atoi(match[3])
	for _, def := range defs {
		if def.Line == line || item == "" && line == 0 && def.Name == crateDoctest {
			return def, true
		}
	}
	return source.FindByWords(defs, item)
}
