package ruby

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/tenon/tenon/internal/ecosystem/source"
)

// findRubyTest knows the names that RSpec and Minitest make up.
func findRubyTest(defs []source.TestDef, reported string) (source.TestDef, bool) {
	name := withoutSpecNumber(reported)
	if def, ok := findBySuffix(defs, name); ok {
		return def, true
	}
	if def, ok := source.FindByWords(defs, name); ok {
		return def, true
	}
	if def, ok := findOneLiner(defs, name); ok {
		return def, true
	}
	if def, ok := findByTitle(defs, name); ok {
		return def, true
	}
	// A title may hold slashes and brackets, so no name encloses another.
	return source.FindByName(defs, name, func(string) string { return "" })
}

// findBySuffix minds punctuation, since #add and .add are different groups. RSpec puts the modules before a described class.
func findBySuffix(defs []source.TestDef, name string) (source.TestDef, bool) {
	return bestOf(defs, func(def source.TestDef) int {
		if strings.HasSuffix(name, "::"+def.Name) {
			return len(def.Name)
		}
		return 0
	})
}

// withoutSpecNumber turns Minitest's Cart#test_0001_adds into Cart#adds.
func withoutSpecNumber(name string) string {
	group, method, found := strings.Cut(name, "#test_")
	if digits := len(method) - len(strings.TrimLeft(method, "0123456789")); found && digits == 4 {
		return group + "#" + strings.TrimPrefix(method[digits:], "_")
	}
	return name
}

// findOneLiner finds an example without a title, which RSpec names after its place or its matcher.
func findOneLiner(defs []source.TestDef, name string) (source.TestDef, bool) {
	_, place, byPlace := strings.Cut(name, "example at ")
	line, _ := strconv.Atoi(strings.TrimSpace(place[strings.LastIndexByte(place, ':')+1:]))
	cut := max(strings.LastIndex(name, " > "), 0)
	groups := squash(name[:cut])
	matcher := alphanumericWords(name[cut:])
	isGenerated := strings.Contains(name[cut:], "is expected ") || strings.Contains(name[cut:], "should ")
	return bestOf(defs, func(def source.TestDef) int {
		group, block, isOneLiner := strings.Cut(def.Name, " > {")
		switch {
		case byPlace && def.Line == line:
			return 1
		case byPlace || !isOneLiner || !isGenerated || !strings.HasSuffix(groups, squash(group)):
			return 0
		}
		words := alphanumericWords(block)
		shared := len(slices.DeleteFunc(slices.Clone(words), func(word string) bool { return !slices.Contains(matcher, word) }))
		return 1 + 100*shared/max(len(words), 1)
	})
}

// findByTitle goes by the letters and digits of the title alone. Shared examples are reported under
// the group that includes them, inherited tests under the subclass, and a project's own helpers turn titles into method names.
func findByTitle(defs []source.TestDef, name string) (source.TestDef, bool) {
	_, method, isMethod := strings.Cut(name, "#")
	method = strings.TrimPrefix(method, "test_")
	if !isMethod || strings.Contains(name, " > ") {
		method = lastTitle(name)
	}
	wanted := squash(method)
	whole := squash(strings.Replace(name, "#test_", "", 1))
	return bestOf(defs, func(def source.TestDef) int {
		switch title := squash(lastTitle(def.Name)); {
		case title == "" || title != wanted:
			return 0
		case strings.HasSuffix(whole, squash(def.Name)):
			return len(def.Name)
		}
		return 1
	})
}

func lastTitle(name string) string {
	titles := strings.Split(name, " > ")
	return titles[len(titles)-1]
}

// bestOf gives the definition with the highest score, unless that is 0 or shared.
func bestOf(defs []source.TestDef, score func(source.TestDef) int) (source.TestDef, bool) {
	var best source.TestDef
	highest, shared := 0, true
	for _, def := range defs {
		switch s := score(def); {
		case s > highest:
			best = def
			highest = s
			shared = false
		case s == highest:
			shared = true
		}
	}
	if shared {
		return source.TestDef{}, false
	}
	return best, true
}

func alphanumericWords(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func squash(text string) string { return strings.Join(alphanumericWords(text), "") }
