package forge

import "testing"

func TestWhichRemotesSeemToBeAtGitHub(t *testing.T) {
	for _, c := range []struct {
		remote string
		env    map[string]string
		want   bool
	}{
		{"git@github.com:acme/shop.git", nil, true},
		{"https://github.example.com/acme/shop", nil, true},
		{"https://acme.ghe.com/acme/shop", nil, true},
		{"https://git.example.com/acme/shop", map[string]string{"GH_ENTERPRISE_TOKEN": "x"}, true},
		{"/srv/shop.git", map[string]string{"GH_REPO": "acme/shop"}, true},
		{"https://gitlab.com/acme/shop", map[string]string{"GH_TOKEN": "x"}, false},
		{"/srv/shop.git", nil, false},
		{"", map[string]string{"GH_REPO": "acme/shop"}, false},
	} {
		if got := IsGitHub(c.remote, func(name string) string { return c.env[name] }); got != c.want {
			t.Errorf("%q with %v: got %t", c.remote, c.env, got)
		}
	}
}
