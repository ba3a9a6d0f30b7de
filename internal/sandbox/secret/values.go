package secret

import (
	"net/url"
	"regexp"
	"strings"
	"sync"
	"unicode"
)

// minRandom is the length from which letters and digits in no order are taken for a key.
const minRandom = 24

// valuePatterns find secrets by their form. The first group of each is the secret.
var valuePatterns = sync.OnceValue(func() (patterns []*regexp.Regexp) {
	for _, pattern := range []string{
		// A password in an address, a token in the place of a user's name, and the form of Go's MySQL driver.
		`://[^\s:/@]*:([^\s/]+)@`,
		`^\w[\w+:]*://[^\s:/@]*:([^\s\d/@][^\s@]*|\d+[^\s\d/@][^\s@]*)@[\w.-]+(?:[:/]|$)`,
		`https?://([\w.~%-]{16,}):?@`,
		// Sentry's form of address, whose user is the key, however short.
		`^https?://(\w+)@[\w.:-]+/(?:[\w-]+/)*\d+$`,
		`^[\w.-]+:(\S+)@(?:tcp|unix)\(`,
		// A setting in a query, a connection string, an option or a JSON object.
		`(?i)(?:password|passwd|\bpwd|secret|token|(?:api|account|access|secret)[_-]?key|[?&](?:sig|signature|key))=["']?([^\s;&,"'$][^\s;&,"']*)`,
		`(?i)"[\w.-]*(?:password|secret|token|private_?key|api_?key|auth)"\s*:\s*"([^"]+)"`,
		`(?i)(?:authorization|api-key|honeycomb-team)["']?\s*[:=]\s*["']?(?:(?:bearer|basic|token)(?: |%20))?([^\s,"'$]{8,})`,
		`(?i)^bearer (\S{16,})$`,
		`(?s)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----\s*([^\s\\]*)`,
		`\b(eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]+)`,
		`(?:hooks\.slack\.com/\w+|discord(?:app)?\.com/api/webhooks|\.webhook\.office\.com/\w+|api\.telegram\.org)/(\S{16,})`,
		// The prefixes that services give their tokens.
		`(?:^|[^\w/.-])((?:gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|[sr]k_(?:live|test)_|whsec_|sk-(?:ant|proj|or)-|pypi-AgE|dckr_pat_|dop_v1_|shpat_|hvs\.|ya29\.|AGE-SECRET-KEY-)[\w.-]{12,})`,
		`(?:^|[^\w/.-])((?:npm_|hf_|sk-|gsk_)[A-Za-z0-9]{30,}|A[KS]IA[A-Z0-9]{16}\b|AIza[\w-]{35}|SG\.[\w-]{16,}\.[\w-]{16,})`,
	} {
		patterns = append(patterns, regexp.MustCompile(pattern))
	}
	return patterns
})

// partsOfValue returns what has the form of a secret in a value, whatever the variable is called.
func partsOfValue(value string) (parts []string) {
	for _, pattern := range valuePatterns() {
		for _, found := range pattern.FindAllStringSubmatch(value, -1) {
			if !isIn(switches, strings.ToLower(found[1])) {
				parts = append(parts, spellings(found[1])...)
			}
		}
	}
	return parts
}

// spellings returns a secret as it stands in an address, and as a program that has read the address prints it.
func spellings(text string) []string {
	if plain, err := url.PathUnescape(text); err == nil && plain != text {
		return []string{text, plain}
	}
	return []string{text}
}

// loginPattern matches the login of a web address, or of a proxy's address that has no scheme. Its groups are what
// stands before the login, and the password or a token that stands alone.
var loginPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`((?:https?|socks\w*)://)(?:[^\s/:,|]*:)?([^\s/]+)@|^[^\s/:@]+:([^\s/]+)@`)
})

func loginsOfAddresses(value string) (parts []string) {
	for _, found := range loginPattern().FindAllStringSubmatch(value, -1) {
		parts = append(parts, spellings(found[2]+found[3])...)
	}
	return parts
}

func withoutLogins(value string) string { return loginPattern().ReplaceAllString(value, "$1") }

// looksRandom reports whether a value is one long word in which capitals, small letters and digits keep taking turns.
// Names and paths change between those far less often, and digests are written in one letter case.
func looksRandom(value string) bool {
	if len(value) < minRandom {
		return false
	}
	var seen [3]bool
	var changes, previous int
	for _, r := range value {
		var kind int
		switch {
		case strings.ContainsRune("+/=_-", r):
			continue
		case unicode.IsLower(r):
			kind = 0
		case unicode.IsUpper(r):
			kind = 1
		case unicode.IsDigit(r):
			kind = 2
		default:
			return false
		}
		if kind != previous {
			changes++
		}
		seen[kind] = true
		previous = kind
	}
	return seen == [3]bool{true, true, true} && changes*2 >= len(value)
}
