//go:build unix

package e2e

import (
	"testing"
)

func TestAPullRequestIsOfferedOnlyWithARemoteAtGitHub(t *testing.T) {
	c := hireForNotes(t)
	c.cast(c.authors, "a", does("echo more >> README.md"))
	lacks(t, c.tenon(0, "run", "a: Add it").stdout.String(), "--merge pr")
	c.git("remote", "add", "upstream", "git@github.com:acme/shop.git")
	lacks(t, c.tenon(0, "show", "last").stdout.String(), "--merge pr")
	c.git("remote", "rename", "upstream", "origin")
	c.tenon(0, "show", "last").says("--merge pr")
}
