package workspace

import (
	"path"
	"slices"
	"strings"
)

// IsEnvFile reports whether a base name is that of an env file, and not of an example or a template.
func IsEnvFile(name string) bool {
	name = strings.ToLower(name)
	if name != ".envrc" && !strings.HasPrefix(name, ".env.") && !strings.HasSuffix(name, ".env") {
		return false
	}
	words := strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune("._-", r) })
	return !slices.ContainsFunc(words, func(word string) bool {
		return slices.Contains([]string{"example", "examples", "sample", "template", "tmpl", "tpl", "dist"}, word)
	})
}

// LooksSecret guesses from a file's name that it holds credentials.
func LooksSecret(file string) bool {
	name := strings.ToLower(path.Base(file))
	switch path.Ext(name) {
	case ".pem", ".key", ".p12", ".pfx", ".jks", ".tfvars", ".npmrc", ".netrc", ".pypirc":
		return true
	}
	isSSHKey := strings.HasPrefix(name, "id_")
	return IsEnvFile(name) || isSSHKey || strings.Contains(name, "secret") || strings.Contains(name, "credential")
}
