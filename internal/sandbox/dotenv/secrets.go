package dotenv

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
)

// The lengths below which masking a value would garble ordinary output.
const (
	minValue    = 8
	minPassword = 5
)

// everyday values give nothing away, and occur all over a project's code.
const everyday = " false admin secret password postgres postgresql mysql redis guest example changeme default " +
	"localhost 127.0.0.1 development production staging testing disabled enabled required warning verbose critical "

// Secrets returns the values to mask, longest first so that one that holds another is masked whole.
func Secrets(variables []Variable) []string {
	var secrets []string
	add := func(value string, least int) {
		value = strings.TrimSpace(value)
		if len(value) >= least && !strings.Contains(everyday, " "+strings.ToLower(value)+" ") {
			secrets = append(secrets, value)
		}
	}
	for _, v := range variables {
		if namesASecret(v.Name) {
			add(v.Value, minPassword)
		} else {
			add(v.Value, minValue)
		}
		if u, err := url.Parse(v.Value); err == nil {
			password, _ := u.User.Password()
			add(password, minPassword)
		}
		// A key of many lines is also printed a line at a time, or with its breaks escaped.
		for line := range strings.Lines(v.Value) {
			if !strings.HasPrefix(line, "-----") {
				add(line, 2*minValue)
			}
		}
	}
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	return slices.Compact(secrets)
}

func namesASecret(name string) bool {
	return slices.ContainsFunc([]string{"PASS", "PWD", "SECRET", "TOKEN", "KEY", "CREDENTIAL"}, func(word string) bool {
		return strings.Contains(strings.ToUpper(name), word)
	})
}
