//go:build linux || darwin

package sandbox

import (
	"runtime"
	"testing"
)

func TestTheDeepestRuleDecides(t *testing.T) {
	rs := rules{{path: "/", access: writable}, {path: "/home/.ssh", access: noAccess}, {path: "/home/.ssh/config", access: readOnly}}
	inOtherCase := writable
	if runtime.GOOS == "darwin" {
		inOtherCase = noAccess
	}
	for path, want := range map[string]access{
		"/":                  writable,
		"/home":              writable,
		"/home/.ssh":         noAccess,
		"/home/.ssh/id":      noAccess,
		"/home/.ssh/config":  readOnly,
		"/home/.ssh/config2": noAccess,
		"/home/.ssh2/id":     writable,
		"/home/.SSH/id":      inOtherCase,
	} {
		if got := rs.find(path).access; got != want {
			t.Errorf("%s has access %d, want %d", path, got, want)
		}
	}
}
