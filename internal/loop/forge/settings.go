package forge

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"unicode"

	"github.com/tenon/tenon/internal/config"
)

// locate finds the repository. The variables count only when the remote names none, since in a workflow
// GITHUB_REPOSITORY is the workflow's repository, whatever was checked out.
func locate(remote string, getenv func(string) string) (Repo, error) {
	if repo, err := ParseRemote(remote); err == nil {
		return repo, nil
	}
	name, value := config.FirstSet(getenv, []string{"GH_REPO", "GITHUB_REPOSITORY"})
	if value == "" {
		return Repo{}, fmt.Errorf("%w. Set GH_REPO to the repository's [HOST/]OWNER/NAME", errRemote)
	}
	if strings.Count(value, "/") == 1 {
		value = dotCom + "/" + value
	}
	repo, err := ParseRemote("https://" + value)
	if err != nil {
		return Repo{}, fmt.Errorf("%s is not like [HOST/]OWNER/NAME", name)
	}
	return repo, nil
}

// address gives the API's address, and the variables that may hold a token for it.
func address(repo Repo, getenv func(string) string) (api string, variables []string, err error) {
	cloud := []string{"GH_TOKEN", "GITHUB_TOKEN"}
	server := []string{"GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"}
	api = strings.TrimSpace(getenv("GITHUB_API_URL"))
	switch {
	case api == "" && inCloud(repo.Host):
		return "https://api." + repo.Host + "/", cloud, nil
	case api == "":
		return "https://" + repo.Host + "/api/v3/", server, nil
	}
	u, err := url.Parse(api)
	if err != nil || (u.Scheme != "https" && u.Scheme != "http") || u.Host == "" || u.User != nil || strings.ContainsAny(api, "?#") {
		return "", nil, errors.New("GITHUB_API_URL is not like https://api.github.com or https://HOST/api/v3")
	}
	api = strings.TrimRight(api, "/") + "/"
	if inCloud(strings.TrimPrefix(strings.ToLower(u.Hostname()), "api.")) {
		return api, cloud, nil
	}
	return api, append(server, cloud...), nil
}

func inCloud(host string) bool { return host == dotCom || strings.HasSuffix(host, ".ghe.com") }

// findToken gives the token, and for messages the name of its source.
func findToken(repo Repo, api string, variables []string, getenv func(string) string) (name, token string, err error) {
	name, token = config.FirstSet(getenv, variables)
	if token == "" {
		name = ghSource
		token = ghToken(signInHost(repo, api), getenv)
	}
	switch {
	case token == "" && inCloud(repo.Host):
		return "", "", fmt.Errorf("no GitHub token for %s. Set %s, or sign in with \"gh auth login\"", repo, variables[0])
	case token == "":
		return "", "", fmt.Errorf("no GitHub token for %s. Set %s or, if that host is an SSH alias, name the API in GITHUB_API_URL", repo, variables[0])
	case strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r >= unicode.MaxASCII }):
		return "", "", fmt.Errorf("%s holds a space or another character that no token has. Set it to the token alone", name)
	}
	return name, token, nil
}
