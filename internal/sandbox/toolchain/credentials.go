package toolchain

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/sandbox/dotenv"
)

// Credentials returns the folders and files that exist to hold secrets, whether they are there or not.
func (u User) Credentials(toolchains []Toolchain) []string {
	paths := gather(u, toolchains, func(t Toolchain) func(User) []string { return t.Credentials })
	for name := range strings.FieldsSeq(`.ssh .gnupg .aws .azure .kube .docker .oci .password-store .pki .mozilla
		.netrc .git-credentials .pgpass .my.cnf .vault-token .s3cfg .boto .terraformrc
		.terraform.d/credentials.tfrc.json .pulumi/credentials.json .cache/huggingface/token
		.claude .claude.json .codex .gemini .copilot .bash_history .zsh_history .psql_history .mysql_history
		Library/Keychains Library/Cookies`) {
		paths = append(paths, u.Home(name))
	}
	for name := range strings.FieldsSeq(`gh glab-cli hub gcloud doctl op rclone sops git/credentials containers/auth.json
		github-copilot anthropic helm/registry google-chrome chromium`) {
		paths = append(paths, u.Config(name), u.Home(".config/"+name))
	}
	for name := range strings.FieldsSeq(`AWS_SHARED_CREDENTIALS_FILE AWS_WEB_IDENTITY_TOKEN_FILE GOOGLE_APPLICATION_CREDENTIALS
		CLOUDSDK_CONFIG AZURE_CONFIG_DIR KUBECONFIG DOCKER_CONFIG GH_CONFIG_DIR GNUPGHOME NETRC PGPASSFILE CODEX_HOME CLAUDE_CONFIG_DIR COPILOT_HOME`) {
		if path := u.Absolute(u.Getenv(name)); u.isDedicated(path) {
			paths = append(paths, path)
		}
	}
	if home := u.Absolute(u.Getenv("GEMINI_CLI_HOME")); home != "" {
		paths = append(paths, filepath.Join(home, ".gemini"))
	}
	paths = append(paths, u.Data("keyrings"), "/run/secrets", "/etc/shadow", "/etc/gshadow")
	return slices.DeleteFunc(paths, func(path string) bool { return path == "" })
}

// MixedFile is a settings file that a package manager needs, and that holds credentials too.
type MixedFile struct {
	Path string
	// Clean is the file without them.
	Clean string
	// Variable, if there is one, makes the package manager read another file in its place.
	Variable string
}

// SettingsFile is a file that may turn out to be a MixedFile.
type SettingsFile struct {
	Path, Variable string
	// Clean, if set, drops the credentials that WithoutCredentials would miss.
	Clean func(text string) string
}

// MixedFiles returns the user's settings files in which credentials were found.
func (u User) MixedFiles(toolchains []Toolchain) (mixed []MixedFile) {
	files := gather(u, toolchains, func(t Toolchain) func(User) []SettingsFile { return t.Settings })
	for _, file := range append(files, SettingsFile{Path: u.Home(".gitconfig")}) {
		content, _ := dotenv.ReadText(file.Path) // one that is missing has no credentials
		clean := content
		if file.Clean != nil {
			clean = file.Clean(clean)
		}
		clean = WithoutCredentials(clean)
		if clean != content {
			mixed = append(mixed, MixedFile{Path: file.Path, Clean: clean, Variable: file.Variable})
		}
	}
	return mixed
}

// WithoutCredentials drops from a settings file the keys and XML elements that are named like secrets, and the logins in URLs.
func WithoutCredentials(text string) string {
	lower := strings.ToLower(text)
	if !slices.ContainsFunc([]string{"auth", "pass", "token", "secret", "key", "extraheader", "@"}, func(word string) bool { return strings.Contains(lower, word) }) {
		return text
	}
	const (
		key     = `(?im)^[ \t]*"?[^\s=#;<]*(?:_auth|authident|token|password|passphrase|secret|api_?key|extraheader)"?[ \t]*[=: ].*\n?`
		element = `(?s)<password>.*?</password>|<passphrase>.*?</passphrase>|<httpHeaders>.*?</httpHeaders>`
	)
	text = regexp.MustCompile(key+"|"+element).ReplaceAllString(text, "")
	return regexp.MustCompile(`(https?://)[^/\s"'<]+@`).ReplaceAllString(text, "$1")
}
