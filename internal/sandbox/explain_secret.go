package sandbox

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/tenon/tenon/internal/files/paths"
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
		return b.confiner.envFileSets(name) || slices.Contains(b.area.Environ, name+"="+b.confiner.user.Getenv(name))
	})
}

func variableDenial(name string) string {
	return "The secret in " + name + " is kept from commands; the user can allow it with --allow-env " + name + "."
}

// hasWord reports whether a word stands in a text with no letter, digit or one of the joining characters next to it.
func hasWord(text, word, joining string) bool {
	joins := func(r rune) bool {
		return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(joining, r)
	}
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

// explainPlaceholder finds output that names a secret file. A program that wanted a key there has read a comment.
func (b *Box) explainPlaceholder(l *layout, output string) string {
	for _, r := range l.rules {
		name, inRoot := paths.Below(b.area.Root, r.path)
		if r.why == whySecret && r.source != "" && inRoot && !b.area.Disposable && hasWord(output, name, "_.-") {
			return r.denial()
		}
	}
	return ""
}

// LackedSecrets returns a sentence with the flags that give checks the secret files and variables which they lack, or "".
// It is for a failure whose output does not say what was missing.
func (c *Confiner) LackedSecrets(secretFiles []string) string {
	const mostNamed = 4
	var flags []string
	for _, file := range c.Unallowed(secretFiles) {
		switch {
		case c.passesVariablesOf(file), c.Hides(resolve(file)):
		case isNamedEnv(file):
			flags = append(flags, "--env-file "+file)
		default:
			flags = append(flags, "--allow-read "+file)
		}
	}
	for _, entry := range c.environ.withheld {
		// A provider's key has no value here. Every user has one, and few projects' tests need it.
		if name, value, _ := strings.Cut(entry, "="); value != "" && !c.envFileSets(name) {
			flags = append(flags, "--allow-env "+name)
		}
	}
	if flags == nil {
		return ""
	}
	list := strings.Join(flags[:min(len(flags), mostNamed)], ", ")
	if len(flags) > mostNamed {
		list += fmt.Sprintf(" (and so for %d more)", len(flags)-mostNamed)
	}
	return "The checks ran without the user's secrets. If a test needs one, the user can allow it with " + list + "."
}
