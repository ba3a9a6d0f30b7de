package source

import (
	"regexp"
	"slices"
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
	if len(defs) > 0 && defs[0].lang != nil && defs[0].lang.Find != nil {
		return defs[0].lang.Find(defs, reportedName)
	}
	return FindByName(defs, reportedName, WithoutParameters)
}

// FindByName tries the reported name, then each name that encloses it, and last the definitions
// whose names are templates. Enclosing gives the empty string for the outermost name.
func FindByName(defs []TestDef, reportedName string, enclosing func(name string) string) (TestDef, bool) {
	name := reportedName
	for range MaxNesting {
		if def, ok := FindByWords(defs, name); ok {
			return def, true
		}
		name = enclosing(name)
		if name == "" {
			break
		}
	}
	return findByTemplate(defs, nameWords(reportedName))
}

type namePatterns struct{ placeholder, separator *regexp.Regexp }

var patterns = sync.OnceValue(func() namePatterns {
	return namePatterns{
		placeholder: regexp.MustCompile(`%[sdifjop#]|[$#]\{[^}]*\}|\$\w+`),
		separator:   regexp.MustCompile(`(?:::| > | › |[\s./#$\\])+`),
	}
})

// nameWords spells a name with one space wherever runners differ in their separators.
func nameWords(name string) string {
	return " " + strings.TrimSpace(patterns().separator.ReplaceAllString(name, " "))
}

// WithoutParameters drops a name's parameters or its last generated level.
func WithoutParameters(name string) string {
	cut := strings.LastIndex(name, "/")
	if i := strings.IndexAny(name, "[("); i > 0 && strings.ContainsAny(name[i:], ")]") {
		cut = i
	}
	return strings.TrimSpace(name[:max(cut, 0)])
}

// FindByWords prefers the longest definition that ends the name, and else the only one that the name ends.
func FindByWords(defs []TestDef, reportedName string) (TestDef, bool) {
	name := nameWords(reportedName)
	var best TestDef
	var longer []TestDef
	for _, def := range defs {
		switch {
		case strings.HasSuffix(name, def.words) && len(def.Name) > len(best.Name):
			best = def
		case strings.HasSuffix(def.words, name):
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
		if !strings.ContainsAny(def.Name, "%$#") {
			continue // it has no placeholder, and there may be many such
		}
		fixed := patterns().placeholder.Split(def.Name, -1)
		rest := name
		fits := len(fixed) > 1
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
