//go:build unix

package toolchain

import "testing"

func TestWithoutCredentials(t *testing.T) {
	for text, want := range map[string]string{
		"registry=https://a.test/\n//a.test/:_authToken=x\n_auth = x\n//a.test/:_password=x\n@s:registry=https://b.test/@s": "registry=https://a.test/\n@s:registry=https://b.test/@s",
		"index-url = https://ann:p@ss@a.test/simple\n":                                                                             "index-url = https://a.test/simple\n",
		"npmScopes:\n  a:\n    npmAuthToken: x\n    npmAlwaysAuth: true\n":                                                         "npmScopes:\n  a:\n    npmAlwaysAuth: true\n",
		"<server><id>a</id><password>\nx</password></server>":                                                                      "<server><id>a</id></server>",
		"repoPassword=x\norg.gradle.parallel=true\n":                                                                               "org.gradle.parallel=true\n",
		"[http]\n\textraheader = AUTHORIZATION: basic x\n[user]\n\temail = a@b.test\n[remote \"o\"]\n\turl = ssh://git@a.test/r\n": "[http]\n[user]\n\temail = a@b.test\n[remote \"o\"]\n\turl = ssh://git@a.test/r\n",
	} {
		if got := WithoutCredentials(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
