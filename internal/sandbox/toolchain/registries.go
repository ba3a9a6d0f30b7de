package toolchain

import (
	"slices"
	"strings"
)

// Registries returns the URLs that the user's package managers download from.
func (u User) Registries(toolchains []Toolchain) []string {
	return gather(u, toolchains, func(t Toolchain) func(User) []string { return t.Registries })
}

// URLs returns the http and https URLs in text.
func URLs(text string) (found []string) {
	for _, word := range strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\r\n\"',|<>(){}", r) }) {
		if at := max(strings.Index(word, "http://"), strings.Index(word, "https://")); at >= 0 {
			found = append(found, word[at:])
		}
	}
	return found
}

// URLsOf returns the URLs in the settings whose key holds one of the words, and in the lines that continue them.
// It reads the ini, TOML, YAML and properties files of package managers alike.
func URLsOf(text string, words ...string) (found []string) {
	wanted := false
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' || line[0] == ';' {
			continue
		}
		key, _, _ := strings.Cut(strings.ToLower(line), "://")
		start := strings.TrimLeft(key, `"'- `)
		continuesSetting := start == "http" || start == "https"
		if !continuesSetting {
			wanted = !strings.Contains(key, "proxy") && slices.ContainsFunc(words, func(word string) bool { return strings.Contains(key, word) })
		}
		if wanted {
			found = append(found, URLs(line)...)
		}
	}
	return found
}

// Variables returns the entries whose names start with one of the prefixes, in any case, as lines.
func (u User) Variables(prefixes ...string) string {
	var text strings.Builder
	for _, entry := range u {
		if slices.ContainsFunc(prefixes, func(p string) bool { return len(entry) > len(p) && strings.EqualFold(entry[:len(p)], p) }) {
			text.WriteString(entry + "\n")
		}
	}
	return text.String()
}
