package agentcli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/sandbox/proc"
)

// minSecretLength is the length below which a value is a placeholder. Masking it would garble ordinary words.
const minSecretLength = 8

// environment is a list of NAME=value entries, each name once. On Windows, names have no letter case.
type environment struct {
	goos    string
	entries []string
}

func newEnvironment(goos string, entries []string) environment {
	e := environment{goos: goos}
	e.set(entries...)
	return e
}

func (e environment) sameName(a, b string) bool {
	return a == b || (e.goos == "windows" && strings.EqualFold(a, b))
}

func nameOf(entry string) string {
	// Windows has entries such as "=C:=C:\dir".
	if i := strings.IndexByte(entry[min(1, len(entry)):], '='); i >= 0 {
		return entry[:i+1]
	}
	return entry
}

func valueOf(entry string) string { return strings.TrimPrefix(entry[len(nameOf(entry)):], "=") }

func (e environment) get(name string) string {
	for _, entry := range e.entries {
		if e.sameName(nameOf(entry), name) {
			return valueOf(entry)
		}
	}
	return ""
}

// first returns the first of the names that has a value, or "".
func (e environment) first(names ...string) string {
	for _, name := range names {
		if strings.TrimSpace(e.get(name)) != "" {
			return name
		}
	}
	return ""
}

func (e *environment) set(entries ...string) {
	e.entries = slices.Clone(e.entries)
	for _, entry := range entries {
		e.entries = slices.DeleteFunc(e.entries, func(old string) bool { return e.sameName(nameOf(old), nameOf(entry)) })
		e.entries = append(e.entries, entry)
	}
}

// matches reports whether a pattern, which may end in "*", covers the name.
func (e environment) matches(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		if prefix, open := strings.CutSuffix(pattern, "*"); open {
			return len(name) >= len(prefix) && e.sameName(name[:len(prefix)], prefix)
		}
		return e.sameName(name, pattern)
	})
}

// looksSecret guesses from the words of a variable's name that its value is a secret.
func looksSecret(name string) bool {
	name = strings.ToUpper(name)
	if strings.HasPrefix(name, "GIT_CONFIG_KEY_") || name == "PWD" {
		return false
	}
	for word := range strings.SplitSeq(name, "_") {
		word = strings.TrimRight(word, "0123456789")
		for ending := range strings.FieldsSeq("TOKEN SECRET SECRETS PASSWORD PASSWD PASSPHRASE CREDENTIAL CREDENTIALS APIKEY SECRETKEY PRIVATEKEY ACCESSKEY AUTHORIZATION") {
			if strings.HasSuffix(word, ending) {
				return true
			}
		}
		if slices.Contains([]string{"KEY", "KEYS", "PAT", "PASS", "PWD", "DSN"}, word) {
			return true
		}
	}
	return strings.HasSuffix(name, "_AUTH") && !strings.HasPrefix(name, "CLAUDE_CODE_SKIP_")
}

// cloudVariables lists the patterns of the variables that Request.CloudCredentials passes.
func cloudVariables() []string {
	return []string{"AWS_*", "AZURE_*", "GOOGLE_APPLICATION_CREDENTIALS", "CLOUDSDK_*"}
}

// withoutSecrets returns what a CLI inherits: no variable that looks secret, holds
// a known secret or is some CLI's key or address, unless a pattern in passed names it.
func (e environment) withoutSecrets(passed, secrets []string) environment {
	var reserved []string
	for _, d := range descriptors() {
		reserved = append(reserved, d.variables...)
	}
	e.entries = slices.DeleteFunc(slices.Clone(e.entries), func(entry string) bool {
		name := nameOf(entry)
		value := valueOf(entry)
		containsSecret := slices.ContainsFunc(secrets, func(s string) bool { return len(s) >= minSecretLength && strings.Contains(value, s) })
		isSensitive := looksSecret(name) || e.matches(reserved, name) || containsSecret
		return isSensitive && !e.matches(passed, name)
	})
	return e
}

// hardened turns off colour, pagers, prompts and the build servers that would outlive a run, and asks for UTF-8.
func (e environment) hardened() environment {
	e.entries = proc.CommandEnv(e.entries, nil, nil)
	e.set("CI=true", "NO_UPDATE_NOTIFIER=1", "npm_config_update_notifier=false",
		"MSBUILDDISABLENODEREUSE=1", "DOTNET_CLI_USE_MSBUILD_SERVER=0", "PYTHONUTF8=1", "PYTHONIOENCODING=utf-8")
	locale := "en_US.UTF-8"
	if e.goos == "linux" {
		locale = "C.UTF-8"
	}
	name := cmp.Or(e.first("LC_ALL", "LC_CTYPE"), "LANG")
	if !strings.Contains(strings.ReplaceAll(strings.ToLower(e.get(name)), "-", ""), "utf8") {
		e.set(name + "=" + locale)
	}
	return e
}

// secretValues returns the values of the variables that look secret.
func (e environment) secretValues() (values []string) {
	for _, entry := range e.entries {
		if looksSecret(nameOf(entry)) {
			values = append(values, strings.TrimSpace(valueOf(entry)))
		}
	}
	return values
}
