package source

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Find gives the definition behind the name that a runner reported. The name may carry a file,
// module or class before it and parameters after it. A case of a table gives the test that holds
// the table. Find reports false when no definition fits, or when several fit equally well.
func Find(defs []TestDef, reportedName string) (TestDef, bool) {
	if i := slices.IndexFunc(defs, func(def TestDef) bool { return def.Name == reportedName }); i >= 0 {
		return defs[i], true
	}
	if match := patterns().doctest.FindStringSubmatch(reportedName); match != nil {
		return findDoctest(defs, match[1]+match[2], match[3])
	}
	name := reportedName
	for range maxNesting {
		if def, ok := findByWords(defs, nameWords(name)); ok {
			return def, true
		}
		if name = enclosingName(name); name == "" {
			break
		}
	}
	return findByTemplate(defs, nameWords(reportedName))
}

type namePatterns struct{ doctest, placeholder, separator *regexp.Regexp }

var patterns = sync.OnceValue(func() namePatterns {
	return namePatterns{
		doctest:     regexp.MustCompile(`\.rs - (\S*?)(?:<.*>(::\S+))? ?(?:\(line (\d+)\).*|#\d+)?$`),
		placeholder: regexp.MustCompile(`%[sdifjop#]|\$\{[^}]*\}|\$\w+`),
		separator:   regexp.MustCompile(`(?:::| > | › |[\s./#$])+`),
	}
})

// nameWords spells a name with one space wherever runners differ in their separators.
func nameWords(name string) string {
	return " " + strings.TrimSpace(patterns().separator.ReplaceAllString(name, " "))
}

// enclosingName drops a name's parameters or its last generated level.
func enclosingName(name string) string {
	cut := max(strings.LastIndex(name, "/"), strings.LastIndex(name, "::case_"))
	if i := strings.IndexAny(name, "[("); i > 0 && strings.ContainsAny(name[i:], ")]") && !isGoTestName(name) {
		cut = i
	}
	return strings.TrimSpace(name[:max(cut, 0)])
}

// findByWords prefers the longest definition that ends the name, and else the only one that the name ends.
func findByWords(defs []TestDef, name string) (TestDef, bool) {
	var best TestDef
	var longer []TestDef
	for _, def := range defs {
		switch words := nameWords(def.Name); {
		case strings.HasSuffix(name, words) && len(def.Name) > len(best.Name):
			best = def
		case strings.HasSuffix(words, name):
			longer = append(longer, def)
		}
	}
	if best.Name == "" && len(longer) == 1 {
		return longer[0], true
	}
	return best, best.Name != ""
}

func findByTemplate(defs []TestDef, name string) (TestDef, bool) {
	var best TestDef
	for _, def := range defs {
		fixed := patterns().placeholder.Split(def.Name, -1)
		rest, fits := name, len(fixed) > 1
		for _, part := range fixed {
			var found bool
			_, rest, found = strings.Cut(rest, strings.TrimSpace(nameWords(part)))
			fits = fits && found
		}
		if fits && len(def.Name) > len(best.Name) {
			best = def
		}
	}
	return best, best.Name != ""
}

// findDoctest goes by the line where the runner gave one, since an item may have several doctests.
func findDoctest(defs []TestDef, item, lineText string) (TestDef, bool) {
	line, _ := strconv.Atoi(lineText)
	for _, def := range defs {
		if def.Line == line || item == "" && line == 0 && def.Name == crateDoctest {
			return def, true
		}
	}
	return findByWords(defs, nameWords(item))
}
