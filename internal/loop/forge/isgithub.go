package forge

import (
	"strings"

	"github.com/tenon/tenon/internal/config"
)

// IsGitHub reports whether a remote seems to be at GitHub. An Enterprise Server can have any name, so one that does not say
// "github" counts only if a variable gives its address or its token.
func IsGitHub(remoteURL string, getenv func(string) string) bool {
	repo, err := locate(remoteURL, getenv)
	if remoteURL == "" || err != nil {
		return false
	}
	_, enterprise := config.FirstSet(getenv, []string{"GITHUB_API_URL", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"})
	return inCloud(repo.Host) || strings.Contains(repo.Host, "github") || enterprise != ""
}
