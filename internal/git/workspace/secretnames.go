package workspace

import (
	"path"
	"slices"
	"strings"
)

// IsEnvFile reports whether a base name is that of an env file, and not of an example or a template.
func IsEnvFile(name string) bool {
	name = strings.ToLower(strings.TrimSuffix(name, "~"))
	isEnv := name == ".envrc" || name == ".dev.vars" || strings.HasPrefix(name, ".env.") || strings.HasSuffix(name, ".env")
	return isEnv && !isExample(name)
}

func isExample(name string) bool {
	words := strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune("._-", r) })
	return slices.ContainsFunc(words, func(word string) bool {
		return slices.Contains([]string{"example", "examples", "sample", "template", "tmpl", "tpl", "dist"}, word)
	})
}

// IsSecretFile reports whether a path is named like a file that exists to hold credentials. It is narrower than
// LooksSecret, which also matches source code that only deals with them.
func IsSecretFile(file string) bool {
	name := strings.ToLower(strings.TrimSuffix(path.Base(file), "~"))
	if isExample(name) {
		return false
	}
	if IsEnvFile(name) || hasSecretEnding(name) {
		return true
	}
	if !slices.Contains([]string{"", ".json", ".yml", ".yaml", ".toml", ".ini", ".conf", ".txt", ".properties"}, path.Ext(strings.TrimPrefix(name, "."))) {
		return false
	}
	inSecretsFolder := slices.ContainsFunc(strings.Split(path.Dir(file), "/"), func(dir string) bool {
		return strings.EqualFold(strings.TrimPrefix(dir, "."), "secrets")
	})
	return inSecretsFolder || slices.ContainsFunc(
		[]string{"secret", "credential", "service-account", "service_account", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"},
		func(word string) bool { return strings.Contains(name, word) })
}

func hasSecretEnding(name string) bool {
	endings := []string{
		".pem", ".key", ".p8", ".p12", ".pfx", ".jks", ".keystore", ".ppk", ".kdbx",
		".tfvars", ".tfvars.json", ".tfstate", ".tfstate.backup",
		".npmrc", ".netrc", ".pypirc", ".pgpass", ".htpasswd", ".git-credentials",
	}
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(name, ending) })
}

// LooksSecret guesses from a file's name that it holds credentials.
func LooksSecret(file string) bool {
	name := strings.ToLower(path.Base(file))
	isSSHKey := strings.HasPrefix(name, "id_")
	return IsSecretFile(name) || hasSecretEnding(name) || isSSHKey || strings.Contains(name, "secret") || strings.Contains(name, "credential")
}
