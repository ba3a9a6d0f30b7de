package forge

import (
	"errors"
	"net/url"
	"strings"
)

const dotCom = "github.com"

// Repo names a repository. Host is in lower case, and has a port only if the web address does.
type Repo struct{ Host, Owner, Name string }

func (r Repo) String() string { return r.Host + "/" + r.Owner + "/" + r.Name }

// errRemote does not repeat the address, which may hold a password.
var errRemote = errors.New("the remote's address is not like https://HOST/OWNER/NAME or git@HOST:OWNER/NAME")

// ParseRemote reads the address of a git remote: https, ssh or scp-like.
func ParseRemote(remote string) (Repo, error) {
	remote = strings.TrimSpace(remote)
	if !strings.Contains(remote, "://") {
		return parseSCP(remote)
	}
	u, err := url.Parse(remote)
	if err != nil {
		return Repo{}, errRemote
	}
	switch u.Scheme {
	case "https":
		return newRepo(u.Hostname(), u.Port(), u.Path)
	case "http", "ssh", "git", "git+ssh", "ssh+git":
		return newRepo(u.Hostname(), "", u.Path)
	}
	return Repo{}, errRemote
}

func parseSCP(remote string) (Repo, error) {
	login, path, ok := strings.Cut(remote, ":")
	// As in git, a slash before the colon or a drive letter makes it a local path.
	if !ok || len(login) == 1 || strings.ContainsAny(login, `/\`) {
		return Repo{}, errRemote
	}
	return newRepo(login[strings.LastIndex(login, "@")+1:], "", path)
}

func newRepo(host, port, path string) (Repo, error) {
	owner, name, _ := strings.Cut(strings.Trim(path, "/"), "/")
	name = strings.TrimSuffix(name, ".git")
	if !isName(host) || !isName(owner) || !isName(name) {
		return Repo{}, errRemote
	}
	host = strings.ToLower(host)
	if host == "ssh."+dotCom || host == "www."+dotCom {
		host = dotCom
	}
	if port != "" && port != "443" {
		host += ":" + port
	}
	return Repo{host, owner, name}, nil
}

func isName(s string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."
	return strings.Trim(s, ".") != "" && strings.Trim(s, allowed) == ""
}
