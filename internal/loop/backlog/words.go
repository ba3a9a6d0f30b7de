package backlog

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// pattern compiles at first use, so that commands which read no backlog do not pay for it.
// In expr, \s also matches the wide and no-break spaces that come with pasted text. It cannot stand in brackets.
func pattern(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(strings.ReplaceAll(expr, `\s`, `[\t\pZ]`))
	})
}

// among reports whether word is in a list that is separated by spaces, whatever its letter case.
func among(word, list string) bool {
	for entry := range strings.FieldsSeq(list) {
		if strings.EqualFold(entry, word) {
			return true
		}
	}
	return false
}

func notAlphanumeric(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !unicode.IsMark(r)
}

// words gives the runs of letters and digits, in lower case.
func words(text string) []string { return strings.FieldsFunc(strings.ToLower(text), notAlphanumeric) }

// squash makes "Depends on", "depends_on" and "**depends-on**" the same.
func squash(text string) string { return strings.Join(words(text), "") }

func isNumber(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

func firstRune(text string) rune {
	r, _ := utf8.DecodeRuneInString(text)
	return r
}

func hasDigit(text string) bool { return strings.ContainsFunc(text, unicode.IsDigit) }

// misspelt returns the entry of a list that a squashed word misses by one slip of the hand, if any.
func misspelt(word, list string) string {
	if among(word, list) || among(word, "looks lacks king kid states statue goats weigh height eight") {
		return ""
	}
	for entry := range strings.FieldsSeq(list) {
		if known := squash(entry); word != "" && word[0] == known[0] && differsByOneTypo([]rune(word), []rune(known)) {
			return entry
		}
	}
	return ""
}

func differsByOneTypo(a, b []rune) bool {
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if len(a) == 0 || len(b) == 0 {
		return len(a)+len(b) == 1
	}
	swapped := len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0] && slices.Equal(a[2:], b[2:])
	return swapped || slices.Equal(a[1:], b[1:]) || slices.Equal(a[1:], b) || slices.Equal(a, b[1:])
}
