package proc

import (
	"runtime"
	"slices"
	"strings"
)

// minSecretLength keeps a placeholder key such as "x" or "none" from taking PATH with it.
const minSecretLength = 8

// unattended makes common programs run without a pager, an editor, colour or a prompt.
var unattended = []string{
	"TERM=dumb", "NO_COLOR=1", "CLICOLOR=0",
	"PAGER=cat", "GIT_PAGER=cat", "MANPAGER=cat", "GH_PAGER=cat", "SYSTEMD_PAGER=cat", "AWS_PAGER=",
	"EDITOR=true", "VISUAL=true", "GIT_EDITOR=true", "GIT_SEQUENCE_EDITOR=true",
	"GIT_TERMINAL_PROMPT=0", "GCM_INTERACTIVE=never", "SSH_ASKPASS_REQUIRE=never", "GH_PROMPT_DISABLED=1",
	"DEBIAN_FRONTEND=noninteractive", "PIP_NO_INPUT=1",
	// Output that sits in a buffer is lost when a command times out.
	"PYTHONUNBUFFERED=1",
}

// interactive names variables that force colour or lead to a person's screen.
var interactive = []string{"FORCE_COLOR", "CLICOLOR_FORCE", "COLORTERM", "GIT_ASKPASS", "SSH_ASKPASS", "SUDO_ASKPASS", "GPG_TTY"}

// CommandEnv returns environ as commands should get it: without the variables
// in secretNames, without any whose value holds one of their values or of
// secretValues, and with pagers, editors, colour and prompts turned off.
func CommandEnv(environ, secretNames, secretValues []string) []string {
	isSecret := secretTest(environ, secretNames, secretValues)
	dropped := slices.Clone(interactive)
	for _, setting := range unattended {
		name, _, _ := strings.Cut(setting, "=")
		dropped = append(dropped, name)
	}
	env := slices.DeleteFunc(slices.Clone(environ), func(entry string) bool {
		return isSecret(entry) || namedIn(dropped, entry)
	})
	return append(env, unattended...)
}

// secretTest returns a test for NAME=value entries that give a secret away.
func secretTest(environ, names, values []string) func(entry string) bool {
	values = slices.Clone(values)
	for _, entry := range environ {
		if namedIn(names, entry) {
			_, value, _ := strings.Cut(entry, "=")
			values = append(values, strings.TrimSpace(value))
		}
	}
	return func(entry string) bool {
		_, value, _ := strings.Cut(entry, "=")
		return namedIn(names, entry) || slices.ContainsFunc(values, func(secret string) bool {
			return len(secret) >= minSecretLength && strings.Contains(value, secret)
		})
	}
}

func namedIn(names []string, entry string) bool {
	name, _, _ := strings.Cut(entry, "=")
	return slices.ContainsFunc(names, func(n string) bool {
		return n == name || (runtime.GOOS == "windows" && strings.EqualFold(n, name))
	})
}

// Getenv returns a function that reads variables from environ.
func Getenv(environ []string) func(name string) string {
	return func(name string) string {
		for _, entry := range slices.Backward(environ) {
			if namedIn([]string{name}, entry) {
				_, value, _ := strings.Cut(entry, "=")
				return value
			}
		}
		return ""
	}
}
