package workspace

import (
	"path"
	"slices"
	"strings"
)

// IsEnvFile reports whether a base name is that of an env file, and not of an example or a template.
func IsEnvFile(name string) bool {
	name = strings.ToLower(strings.TrimSuffix(name, "~"))
	hasEnvPrefix := strings.HasPrefix(name, ".env.") || strings.HasPrefix(name, ".env-") || strings.HasPrefix(name, ".env_")
	isEnv := hasEnvPrefix || strings.HasSuffix(name, ".env") || slices.Contains([]string{".envrc", ".envrc.local", ".dev.vars"}, name)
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
	if IsEnvFile(name) || hasSecretEnding(name) || isSecretScript(file) {
		return true
	}
	if !slices.Contains([]string{"", ".json", ".yml", ".yaml", ".toml", ".ini", ".conf", ".txt", ".properties"}, path.Ext(strings.TrimPrefix(name, "."))) {
		return false
	}
	inSecretsFolder := slices.ContainsFunc(strings.Split(path.Dir(file), "/"), func(dir string) bool {
		return strings.EqualFold(strings.TrimPrefix(dir, "."), "secrets")
	})
	// A tokenizer's tokens.txt is data.
	isToken := slices.Contains([]string{"token", ".token", "token.json", "token.txt"}, name)
	return inSecretsFolder || isToken || slices.ContainsFunc(
		[]string{"secret", "credential", "service-account", "service_account", "serviceaccountkey", "kubeconfig", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"},
		func(word string) bool { return strings.Contains(name, word) })
}

// isSecretScript reports whether a path is that of a script which only sets secrets. Python's own library has a secrets.py.
func isSecretScript(file string) bool {
	stem, language, _ := strings.Cut(strings.TrimPrefix(strings.ToLower(path.Base(file)), "."), ".")
	folder := path.Base(path.Dir(file))
	inLibrary := folder == "Lib" || strings.HasPrefix(folder, "python3") || strings.HasPrefix(folder, "pypy")
	return !inLibrary && slices.Contains([]string{"secret", "secrets", "credentials"}, stem) &&
		slices.Contains([]string{"py", "sh", "bash", "zsh", "fish", "ps1"}, language)
}

func hasSecretEnding(name string) bool {
	endings := []string{
		".pem", ".key", ".p8", ".p12", ".pfx", ".jks", ".keystore", ".ppk", ".kdbx", ".kubeconfig",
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
