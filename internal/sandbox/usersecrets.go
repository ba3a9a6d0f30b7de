package sandbox

import (
	"slices"
	"strings"
	"sync"

	"github.com/tenon/tenon/internal/sandbox/secret"
)

// startupFiles are where shells are given their variables, from the home folder. Commands can read them.
var startupFiles = []string{
	".profile", ".bashrc", ".bash_profile", ".bash_login", ".bash_aliases", ".zshenv", ".zprofile", ".zshrc", ".zshrc.local", ".config/fish/config.fish",
}

// startupVariables returns, as NAME=value, what the shells' start-up files set to a fixed value, also in a comment.
func (c *Confiner) startupVariables() (entries []string) {
	for _, name := range startupFiles {
		for line := range strings.Lines(readSecretFile(c.user.Home(name))) {
			if entry, ok := assignmentIn(line); ok {
				entries = append(entries, entry)
			}
		}
	}
	return entries
}

// assignmentIn reads a line such as `export NAME="value"`, or fish's `set -gx NAME value`.
func assignmentIn(line string) (entry string, ok bool) {
	line = strings.TrimLeft(line, "# \t")
	name, value, _ := strings.Cut(strings.TrimPrefix(line, "export "), "=")
	if words := strings.Fields(line); len(words) >= 4 && words[0] == "set" {
		name = words[2]
		value = strings.Join(words[3:], " ")
	}
	if value == "" || strings.ContainsAny(name, " \t") {
		return "", false
	}
	isLiteral := value[0] == '\''
	ends := " \t\r\n;"
	if isLiteral || value[0] == '"' {
		ends = value[:1]
		value = value[1:]
	}
	if end := strings.IndexAny(value, ends); end >= 0 {
		value = value[:end]
	}
	return name + "=" + value, isLiteral || !strings.ContainsAny(value, "$`")
}

// SecretsOfVariables returns the distinctive secrets of all the user's variables, whether commands get them or not.
func (c *Confiner) SecretsOfVariables() []string {
	entries := slices.Clone(c.environ.allowed)
	for _, v := range c.variables {
		entries = append(entries, v.Name+"="+v.Value)
	}
	return append(secret.Distinctive(entries), c.WithheldSecrets()...)
}

// SecretsOfFile reads a secret file now, and returns a function that gives the distinctive secrets which it then held.
func SecretsOfFile(path string) func() []string {
	text := readSecretFile(path)
	return sync.OnceValue(func() []string {
		values := secret.Tokens(text)
		// Tokens has taken a PEM file's key, and its certificates are public.
		isPEM := strings.Contains(text, "-----BEGIN ")
		for _, v := range variablesOf(text, "") {
			switch {
			case v.Name != "":
				values = append(values, secret.Distinctive([]string{v.Name + "=" + v.Value})...)
			case !isPEM && hasCode(v.Value) && !strings.ContainsAny(v.Value, " ("):
				values = append(values, v.Value) // a bare key
			}
		}
		return values
	})
}

// lateSecrets are the secret files that appeared after a Box had found its own.
type lateSecrets struct {
	mu    sync.Mutex
	paths []string
}

// AddSecretFiles closes more files to the file tools, and masks their values. A sandbox that runs cannot hide them from commands.
func (b *Box) AddSecretFiles(files []string) {
	b.late.mu.Lock()
	defer b.late.mu.Unlock()
	for _, file := range b.confiner.Unallowed(files) {
		b.late.paths = append(b.late.paths, resolve(file))
		b.confiner.exposed.learnFile(resolve(file))
	}
}

func (l *lateSecrets) list() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.paths
}
