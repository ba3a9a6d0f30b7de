package secret

import (
	"slices"
	"strings"
	"unicode"
)

// tokenForm is how one service writes its tokens.
type tokenForm struct {
	prefixes string
	// least is the length of the shortest rest, and marks are what that may hold besides letters and digits.
	least int
	marks string
}

// tokenForms are stricter than valuePatterns, as they are looked for in code and prose too.
var tokenForms = []tokenForm{
	{"sk_live_ sk_test_ rk_live_ rk_test_ whsec_ shpat_ dop_v1_", 16, ""},
	{"ghp_ gho_ ghu_ ghs_ ghr_ npm_ hf_ gsk_ sk-", 30, ""},
	{"github_pat_ glpat- xoxa- xoxb- xoxp- xoxr- xoxs- sk-ant- sk-proj- sk-or- sk-svcacct- pypi-AgE dckr_pat_ GOCSPX- AGE-SECRET-KEY-", 20, "_-"},
	{"AIza", 35, "_-"},
	{"ya29. hvs. SG.", 60, "_-."},
}

const (
	// shortestToken is the length of an AWS key's id.
	shortestToken = 20
	keyHeaderEnd  = "PRIVATE KEY"
)

// TokenMarks returns texts of which each text with a token holds one.
func TokenMarks() []string {
	marks := []string{keyHeaderEnd, "AKIA", "ASIA"}
	for _, form := range tokenForms {
		marks = append(marks, strings.Fields(form.prefixes)...)
	}
	return marks
}

// Tokens returns what is unmistakably secret in any text: the tokens with a well-known prefix, and the lines of private keys.
func Tokens(text string) []string {
	found := keyLines(text)
	start := 0
	for i := 0; i <= len(text); i++ {
		if i < len(text) && isTokenByte(text[i]) {
			continue
		}
		if i-start >= shortestToken {
			found = appendToken(found, text[start:i])
		}
		if strings.HasPrefix(text[i:], `\n`) {
			i++
		}
		start = i + 1
	}
	return found
}

func isAlphanumeric(b byte) bool {
	return 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' || '0' <= b && b <= '9'
}

func isTokenByte(b byte) bool { return isAlphanumeric(b) || b == '_' || b == '-' || b == '.' }

// appendToken adds the token that a word starts with, if it does. A diff puts a dash before it.
func appendToken(found []string, word string) []string {
	word = strings.Trim(word, ".")
	word = strings.TrimLeft(word, "-")
	if isAWSKey(word) {
		return append(found, word)
	}
	for _, form := range tokenForms {
		for prefix := range strings.FieldsSeq(form.prefixes) {
			rest, hasPrefix := strings.CutPrefix(word, prefix)
			if !hasPrefix {
				continue
			}
			if end := strings.IndexFunc(rest, form.ends); end >= 0 {
				rest = rest[:end]
			}
			if len(rest) >= form.least && isJumbled(rest) {
				return append(found, prefix+rest)
			}
		}
	}
	return found
}

func (f tokenForm) ends(r rune) bool {
	return !isAlphanumeric(byte(r)) && !strings.ContainsRune(f.marks, r)
}

func isAWSKey(word string) bool {
	hasPrefix := strings.HasPrefix(word, "AKIA") || strings.HasPrefix(word, "ASIA")
	return hasPrefix && len(word) == shortestToken && strings.Trim(word, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789") == "" && !strings.HasSuffix(word, "EXAMPLE")
}

// isJumbled tells a token from a name or a stand-in, such as xxxxxxxx.
func isJumbled(text string) bool {
	kinds := 0
	for _, is := range []func(rune) bool{unicode.IsLower, unicode.IsUpper, unicode.IsDigit} {
		if strings.ContainsFunc(text, is) {
			kinds++
		}
	}
	return kinds >= 2
}

// OpensKey reports whether a line has the header of a private key.
func OpensKey(line string) bool {
	_, label, found := strings.Cut(line, "-----BEGIN ")
	label, _, _ = strings.Cut(label, "-----")
	return found && strings.Contains(label, keyHeaderEnd)
}

// keyLines returns the lines of the private keys in a text. Their breaks may be escaped, and each may have something
// before it, as in the output of grep. A header with no key after it, as in a parser's code, gives nothing.
func keyLines(text string) (found []string) {
	if !strings.Contains(text, keyHeaderEnd) {
		return nil
	}
	// mostGaps is how many lines in a row may lack a part of the key, such as those that name its cipher.
	const mostGaps = 4
	gapsLeft := 0
	for line := range strings.Lines(strings.ReplaceAll(text, `\n`, "\n")) {
		if OpensKey(line) {
			gapsLeft = mostGaps + 1
		}
		if gapsLeft == 0 {
			continue
		}
		gapsLeft--
		if parts := encodedWords(line); len(parts) > 0 {
			found = append(found, parts...)
			gapsLeft = mostGaps
		}
		if strings.Contains(line, "-----END ") {
			gapsLeft = 0
		}
	}
	return found
}

// encodedWords returns the long words of base64 in a line, without the plus that a diff puts before them.
func encodedWords(line string) (words []string) {
	const shortest = 32
	isGap := func(r rune) bool { return r > unicode.MaxASCII || !isAlphanumeric(byte(r)) && r != '+' && r != '/' }
	for word := range strings.FieldsFuncSeq(line, isGap) {
		words = append(words, strings.TrimLeft(word, "+"))
	}
	return slices.DeleteFunc(words, func(word string) bool {
		// Each of OpenSSH's keys starts with the same line.
		return len(word) < shortest || !isJumbled(word) || !hasManyCapitals(word) || strings.HasPrefix(word, "b3BlbnNzaC1rZXktdjE")
	})
}

// hasManyCapitals tells base64 from a long name or path.
func hasManyCapitals(word string) bool {
	capitals := 0
	for _, r := range word {
		if unicode.IsUpper(r) {
			capitals++
		}
	}
	return capitals*3 >= len(word) || capitals*5 >= len(word) && strings.ContainsFunc(word, unicode.IsDigit)
}
