package agentcli

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/sandbox/proc"
	"github.com/tenon/tenon/internal/sandbox/secret"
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

// cloudVariables lists the patterns of the variables that Request.CloudCredentials passes.
func cloudVariables() []string {
	return []string{"AWS_*", "AZURE_*", "GOOGLE_APPLICATION_CREDENTIALS", "CLOUDSDK_*"}
}

// withoutSecrets returns what a CLI inherits: no variable that looks secret, holds a known secret, leads to a cloud's
// credentials or is some CLI's key or address, unless a pattern in passed names it. A proxy's or a registry's address
// loses only its login.
func (e environment) withoutSecrets(passed, secrets []string) environment {
	reserved := cloudFileVariables()
	for _, d := range descriptors() {
		reserved = append(reserved, d.variables...)
	}
	isPassed := func(name string) bool { return e.matches(passed, name) }
	kept, _ := secret.Withhold(e.entries, isPassed)
	e.entries = slices.DeleteFunc(kept, func(entry string) bool {
		name := nameOf(entry)
		value := valueOf(entry)
		containsSecret := slices.ContainsFunc(secrets, func(s string) bool { return len(s) >= minSecretLength && strings.Contains(value, s) })
		return (e.matches(reserved, name) || containsSecret) && !isPassed(name)
	})
	return e
}

// cloudFileVariables lists the variables that name a file of cloud credentials.
func cloudFileVariables() []string {
	return []string{"AWS_SHARED_CREDENTIALS_FILE", "AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_CONTAINER_CREDENTIALS_*", "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE",
		"AZURE_FEDERATED_TOKEN_FILE", "GOOGLE_APPLICATION_CREDENTIALS", "CLOUDSDK_AUTH_*"}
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
func (e environment) secretValues() []string {
	isOrdinary := func(entry string) bool { return !secret.InVariable(nameOf(entry), valueOf(entry)) }
	return secret.Values(slices.DeleteFunc(slices.Clone(e.entries), isOrdinary))
}
