package forge

import (
	"strings"
	"testing"
)

var remotes = map[string]string{
	"https://github.com/o/r":                   "github.com/o/r",
	"https://www.GitHub.com/O/r.js.git/\n":     "github.com/O/r.js",
	"https://me:s3cret@github.com:443/o/r.git": "github.com/o/r",
	"https://git.example:8443/o/r":             "git.example:8443/o/r",
	"ssh://git@git.example:2222/o/r.git":       "git.example/o/r",
	"ssh://git@ssh.github.com:443/o/r.git":     "github.com/o/r",
	"git@github.com:o/.github.git":             "github.com/o/.github",
	"acme@acme.ghe.com:/o/r":                   "acme.ghe.com/o/r",
	"https://me:s3cret@github.com/o":           "",
	"https://me:s3cret%zz@github.com/o/r":      "",
	"https://me:s3cret@github.com/o/r/extra":   "",
	"https://github.com/../r":                  "",
	"https://github.com/o/r%3Fx":               "",
	"me:s3cret@github.com:o/r":                 "",
	"file:///o/r.git":                          "",
	"/srv/o/r.git":                             "",
	"./a:o/r":                                  "",
	"C:/o/r":                                   "",
	"":                                         "",
}

func TestParseRemote(t *testing.T) {
	for remote, want := range remotes {
		repo, err := ParseRemote(remote)
		if want != "" && repo.String() != want || (err != nil) != (want == "") || err != nil && strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%q: got %v, %v; want %q", remote, repo, err, want)
		}
	}
}

func FuzzParseRemote(f *testing.F) {
	for remote := range remotes {
		f.Add(remote)
	}
	f.Fuzz(func(t *testing.T, remote string) {
		repo, err := ParseRemote(remote)
		if err != nil {
			return
		}
		again, err := ParseRemote("https://" + repo.String() + ".git")
		if again != repo || strings.ContainsAny(repo.String(), "@?#% \n") {
			t.Fatalf("%q gives %v, and that gives %v, %v", remote, repo, again, err)
		}
	})
}

func lookup(env []string) func(string) string {
	return func(name string) (value string) {
		for _, v := range env {
			if rest, ok := strings.CutPrefix(v, name+"="); ok {
				value = rest
			}
		}
		return value
	}
}

func TestOpenChoosesAddressAndToken(t *testing.T) {
	const both = "GITHUB_TOKEN=cloud GITHUB_ENTERPRISE_TOKEN=server "
	for _, tc := range []struct{ remote, env, want string }{
		{"git@github.com:o/r", both + "GH_REPO=x/y", "github.com/o/r https://api.github.com/ cloud"},
		{"git@github.com:o/r", both + "GH_TOKEN=first", "github.com/o/r https://api.github.com/ first"},
		{"git@a.ghe.com:o/r", both, "https://api.a.ghe.com/ cloud"},
		{"https://git.example:8443/o/r", both, "https://git.example:8443/api/v3/ server"},
		{"git@git.example:o/r", both + "GH_ENTERPRISE_TOKEN=first", "/api/v3/ first"},
		{"git@git.example:o/r", "GH_TOKEN=cloud", "Set GH_ENTERPRISE_TOKEN"},
		{"git@github.com.example:o/r", "GH_TOKEN=cloud", "Set GH_ENTERPRISE_TOKEN"},
		{"git@github.com:o/r", "GH_ENTERPRISE_TOKEN=server", "Set GH_TOKEN"},
		{"git@git.example:o/r", "GITHUB_TOKEN=job GITHUB_API_URL=https://git.example/api/v3/", "https://git.example/api/v3/ job"},
		{"git@alias:o/r", both + "GITHUB_API_URL=https://api.github.com", "https://api.github.com/ cloud"},
		{"/srv/r.git", both + "GITHUB_REPOSITORY=x/y", "github.com/x/y https://api.github.com/ cloud"},
		{"/srv/r.git", both + "GITHUB_REPOSITORY=x/y GH_REPO=git.example/a/b", "git.example/a/b https://git.example/api/v3/ server"},
		{"/srv/r.git", both, "Set GH_REPO"},
		{"/srv/r.git", both + "GH_REPO=x", "GH_REPO is not like"},
		{"git@github.com:o/r", both + "GITHUB_API_URL=git.example", "GITHUB_API_URL is not like"},
		{"git@github.com:o/r", "GH_TOKEN=a\x01b", "GH_TOKEN holds"},
	} {
		var got string
		if c, err := Open(tc.remote, lookup(strings.Fields(tc.env))); err != nil {
			got = err.Error()
		} else {
			got = c.Repo().String() + " " + c.sdk().BaseURL() + " " + c.Token()
		}
		if !strings.Contains(got, tc.want) {
			t.Errorf("%s with %s: got %q, want %q", tc.remote, tc.env, got, tc.want)
		}
	}
}
