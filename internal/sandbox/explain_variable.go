package sandbox

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// WithheldIn returns a sentence like Explain's if a text names a variable that is kept from commands. The text may be
// their output, or the source of a test.
func (b *Box) WithheldIn(text string) string {
	for _, name := range b.lackedNames() {
		if name != "" && hasWord(text, name, "_") {
			return variableDenial(name)
		}
	}
	return ""
}

// lackedNames lists the withheld variables that neither the env file nor the area has given back.
func (b *Box) lackedNames() []string {
	return slices.DeleteFunc(b.confiner.WithheldNames(), func(name string) bool {
		isInArea := slices.Contains(b.area.Environ, name+"="+b.confiner.user.Getenv(name))
		for _, v := range b.confiner.variables {
			if v.Name == name {
				return true
			}
		}
		return isInArea
	})
}

func variableDenial(name string) string {
	return "The secret in " + name + " is kept from commands; the user can allow it with --allow-env " + name + "."
}

// hasWord reports whether a word stands in a text with no letter, digit or one of the joining characters next to it.
func hasWord(text, word, joining string) bool {
	joins := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(joining, r) }
	before, rest, found := strings.Cut(text, word)
	for ; found; before, rest, found = strings.Cut(rest, word) {
		last, _ := utf8.DecodeLastRuneInString(before)
		next, _ := utf8.DecodeRuneInString(rest)
		if !joins(last) && !joins(next) {
			return true
		}
	}
	return false
}

// registryVariables lists the withheld variables that may hold the login of a package registry.
func (b *Box) registryVariables() []string {
	return slices.DeleteFunc(b.lackedNames(), func(name string) bool {
		return !mentions(name, "npm", "node_auth", "yarn", "pip_", "pypi", "uv_", "poetry", "goproxy", "cargo", "bundle_", "composer", "maven", "gradle",
			"nuget", "registry", "artifact", "nexus")
	})
}
