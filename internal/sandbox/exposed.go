package sandbox

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tenon/tenon/internal/files/paths"
	"github.com/tenon/tenon/internal/files/stamp"
	"github.com/tenon/tenon/internal/sandbox/dotenv"
	"github.com/tenon/tenon/internal/sandbox/secret"
)

// exposedSecrets masks the values of the secret files that commands may have read.
type exposedSecrets struct {
	mu     sync.Mutex
	read   map[string]stamp.Stamp
	masker secret.Masker
}

// Mask removes from a text the values of the secret files that any Box could not keep from its commands. A command may
// have copied them into a file, and so into a diff or a check's output.
func (c *Confiner) Mask(text string) string {
	c.exposed.mu.Lock()
	masker := c.exposed.masker
	c.exposed.mu.Unlock()
	return masker.Mask(text)
}

// Mask is the Confiner's, after a new look at the secret files.
func (b *Box) Mask(text string) string {
	b.noteExposed()
	return b.confiner.Mask(text)
}

// noteExposed notes the values of the secret files that commands can have read: all of them under Landlock, and
// elsewhere those that were replaced while the sandbox ran. A value stays masked once it is known.
func (b *Box) noteExposed() {
	c := b.confiner
	if c.Kind() == Off {
		return
	}
	for _, file := range b.secrets() {
		if c.Kind() == Landlock || file.isReplaced() {
			c.exposed.learnFile(file.path)
		}
	}
	for _, path := range b.late.list() {
		c.exposed.learnFile(path)
	}
	for _, file := range b.exposedLogins() {
		c.exposed.learn(file.Path, func() []string { return loginsIn(file) })
	}
}

func (e *exposedSecrets) learnFile(path string) {
	e.learn(path, func() []string {
		secrets, settings := contentOf(path)
		return append(secrets, settings...)
	})
}

// learn adds a file's values, unless it is as it was when they were last added.
func (e *exposedSecrets) learn(path string, values func() []string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	info, err := os.Stat(path)
	if err != nil || e.read[path] == stamp.Of(info) {
		return
	}
	if e.read == nil {
		e.read = map[string]stamp.Stamp{}
	}
	e.read[path] = stamp.Of(info)
	e.masker = e.masker.With(values()...)
}

// CheckUnmasked returns an error if root holds a secret in one of the files, or a login of git's. It is for a coding CLI
// that writes in root under Landlock: that can read them, and sends what it reads to its provider before tenon could mask it.
func (c *Confiner) CheckUnmasked(root string, secretFiles []string) error {
	files := slices.DeleteFunc(c.Unallowed(secretFiles), func(file string) bool {
		secrets, _ := contentOf(file)
		return len(secrets) == 0 || c.passesVariablesOf(file)
	})
	for _, file := range c.gitLogins(root) {
		files = append(files, file.Path)
	}
	for _, file := range files {
		if paths.Within(root, resolve(file)) {
			return fmt.Errorf("a coding CLI could send %s to its provider: Landlock, the only sandbox here, cannot hide a part of the "+
				"folder that it works in. Add --worktree, or pass --allow-read %[1]s", file)
		}
	}
	return nil
}

// contentOf returns what to mask of a secret file, whatever its format. Such a file also has ordinary values, like the
// project's name, whose masks would garble its code. Those of an env file are returned as settings, each with its name.
func contentOf(path string) (secrets, settings []string) {
	isEnvFile := isNamedEnv(path)
	var hidden []dotenv.Variable
	variables := variablesIn(path)
	// Beside settings, a line with no name is code, such as an import.
	hasNames := slices.ContainsFunc(variables, func(v dotenv.Variable) bool { return v.Name != "" })
	for _, v := range variables {
		isWholeLine := v.Name == "" && !isEnvFile && !hasNames
		switch {
		case isWholeLine, secret.InVariable(v.Name, v.Value), hasCode(v.Value):
			hidden = append(hidden, v)
		case isEnvFile && v.Name != "" && dotenv.Secrets([]dotenv.Variable{v}) != nil:
			settings = append(settings, v.Name+"="+v.Value, v.Name+`="`+v.Value+`"`, v.Name+"='"+v.Value+"'")
		}
	}
	return append(dotenv.Secrets(hidden), secret.Tokens(readSecretFile(path))...), settings
}

var longWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[[:alnum:]]{8,}`) })

// hasCode reports whether a value has a long word of letters and digits, as a password has and a name seldom does.
func hasCode(value string) bool {
	const digits = "0123456789"
	return slices.ContainsFunc(longWord().FindAllString(value, -1), func(word string) bool {
		return strings.ContainsAny(word, digits) && strings.Trim(word, digits) != ""
	})
}

// variablesIn returns the names and values in what commands may not read of a file.
func variablesIn(path string) []dotenv.Variable {
	return variablesOf(readSecretFile(path), PublicPart(path))
}

// variablesOf returns the names and values in the lines of a text that are not in its public part.
func variablesOf(text, public string) (all []dotenv.Variable) {
	noVariables := func(string) string { return "" }
	if public == "" {
		all, _ = dotenv.Parse(text, noVariables)
	}
	// Such a file need not be well formed, so a line that fails must not stop the rest.
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if strings.Contains(public, line) || strings.HasPrefix(line, "#") || strings.HasPrefix(line, "-----") {
			continue
		}
		variables, err := dotenv.Parse(line, noVariables)
		if err != nil || len(variables) == 0 || variables[0].Value == "" || variables[0].Value == "=" {
			variables = []dotenv.Variable{settingIn(line)}
		}
		all = append(all, variables...)
	}
	return all
}

// settingIn reads a line of JSON, YAML, INI or HCL. A line with no name, such as one of a key, is all value.
func settingIn(line string) dotenv.Variable {
	const decoration = " \t\"',"
	for _, separator := range []string{`":`, ": ", "="} {
		name, value, found := strings.Cut(line, separator)
		if value = strings.Trim(value, decoration); found && strings.Trim(value, "=") != "" {
			return dotenv.Variable{Name: name, Value: value}
		}
	}
	name, isEmptyVariable := strings.CutSuffix(line, "=")
	switch {
	case strings.HasSuffix(line, ":"), strings.HasSuffix(line, "{"), strings.HasPrefix(line, "["):
		return dotenv.Variable{} // a heading
	case isEmptyVariable && name == strings.ToUpper(name):
		return dotenv.Variable{}
	case strings.HasPrefix(line, `"`), strings.HasPrefix(line, "- "):
		return dotenv.Variable{Name: "item", Value: strings.Trim(line, "-"+decoration)}
	}
	return dotenv.Variable{Value: strings.Trim(line, decoration)}
}
