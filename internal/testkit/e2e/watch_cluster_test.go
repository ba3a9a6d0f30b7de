//go:build unix

package e2e

import "testing"

func TestStandingByIsRefusedOnACluster(t *testing.T) {
	c := hireForNotes(t)
	c.tenon(2, "loop", "--backlog", c.backlog("a"), "--watch", "--detach", "--temporal", "127.0.0.1:1", "--store", "postgres://tenon@127.0.0.1:1/shop").
		says("--watch stands by on one machine")
}
