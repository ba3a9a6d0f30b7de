package secret

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
)

// The lengths below which masking a value would garble ordinary output.
const (
	minValue    = 8
	minPassword = 5
	// minCopied is the length from which a secret that turns up inside another variable is no coincidence.
	minCopied = 16
)

// everyday values give nothing away, and occur all over a project's code.
const everyday = "false admin secret password postgres postgresql mysql redis guest example changeme default " +
	"localhost 127.0.0.1 development production staging testing disabled enabled required warning verbose critical"

// InVariable reports whether a variable looks secret, by its name or by its value.
func InVariable(name, value string) bool { return len(partsOf(name, value)) > 0 }

// partsOf returns the secrets in a variable.
func partsOf(name, value string) []string {
	value = strings.TrimSpace(value)
	if value == "" {
		return nil
	}
	words := wordsOf(name)
	parts := partsOfValue(value)
	if isNamedSecret(words, value) || (looksRandom(value) && !namesPublicValue(words)) {
		parts = append(parts, value)
	}
	if namesAddress(words) {
		parts = append(parts, loginsOfAddresses(value)...)
	}
	return slices.Compact(slices.Sorted(slices.Values(parts)))
}

// Withhold takes the secrets out of NAME=value entries. A proxy's or a registry's address loses only its login, and a
// list of options only those with a secret. Any other variable that looks secret goes, as does one that holds a copy
// of a long secret and is no path. The variables that isAllowed names stay as they are.
func Withhold(environ []string, isAllowed func(name string) bool) (kept []string, withheld []string) {
	copied := slices.DeleteFunc(Distinctive(environ), func(s string) bool { return len(s) < minCopied })
	holdsCopy := func(value string) bool {
		// A password may be the project's name, which is then in PATH and PWD.
		return !filepath.IsAbs(value) && slices.ContainsFunc(copied, func(s string) bool { return strings.Contains(value, s) })
	}
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		if isAllowed(name) || (!InVariable(name, value) && !holdsCopy(value)) {
			kept = append(kept, entry)
			continue
		}
		withheld = append(withheld, entry)
		if rest, ok := Remainder(name, value); ok && !holdsCopy(rest) {
			kept = append(kept, name+"="+rest)
		}
	}
	return kept, withheld
}

// Remainder returns what is of use in a variable without its secrets, and reports whether anything is.
func Remainder(name, value string) (rest string, ok bool) {
	words := wordsOf(name)
	switch {
	case strings.HasPrefix(name, "GIT_CONFIG_VALUE_"):
		return "", true // git does not start if a numbered value is missing
	case namesOptions(words):
		options := strings.Fields(value)
		others := slices.DeleteFunc(slices.Clone(options), func(option string) bool { return InVariable(name, option) })
		// A quoted secret may go on in the next word.
		if strings.ContainsAny(value, `"'`) || len(others) == len(options) {
			return "", false
		}
		rest = strings.Join(others, " ")
	case namesAddress(words):
		rest = withoutLogins(value)
	}
	return rest, rest != "" && !InVariable(name, rest)
}

// Values returns what to mask for NAME=value entries that commands are given on purpose, longest first. It takes every
// entry for a secret, and leaves out only the values that are short or everyday words.
func Values(entries []string) []string {
	var values []string
	add := func(value string, least int) {
		value = strings.TrimSpace(value)
		if len(value) >= least && !isIn(everyday, strings.ToLower(value)) {
			values = append(values, value)
		}
	}
	for _, entry := range entries {
		name, value, _ := strings.Cut(entry, "=")
		add(value, minValue)
		for _, part := range partsOf(name, value) {
			add(part, minPassword)
		}
		// A key of many lines is also printed a line at a time, or with its breaks escaped.
		for line := range strings.Lines(value) {
			if !strings.HasPrefix(line, "-----") {
				add(line, minCopied)
			}
		}
	}
	slices.SortFunc(values, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	return slices.Compact(values)
}

// Distinctive returns what to mask for NAME=value entries that commands are not given. It leaves out a secret that
// could be a name in the project, such as "shop-api", as a model must be able to read and edit those.
func Distinctive(entries []string) (values []string) {
	for _, entry := range entries {
		name, value, _ := strings.Cut(entry, "=")
		for _, part := range partsOf(name, value) {
			isMixed := strings.ContainsFunc(part, unicode.IsDigit) && strings.ContainsFunc(part, unicode.IsLetter)
			if (isMixed && len(part) >= minValue) || len(part) >= minRandom {
				values = append(values, part)
			}
		}
	}
	return values
}

// isIn reports whether a word is in a list that is separated by spaces.
func isIn(list, word string) bool {
	for listed := range strings.FieldsSeq(list) {
		if listed == word {
			return true
		}
	}
	return false
}
