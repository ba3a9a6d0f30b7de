package engine

import (
	"fmt"
	"testing"
)

func TestWithoutTimings(t *testing.T) {
	for _, c := range []struct {
		a, b string
		same bool
	}{
		{"FAIL cart 0.31s", "FAIL cart 12.004s", true},
		{"took 950µs", "took 12 ms", true},
		{"in 59s", "in 1m3s", true},
		{"09:15:02 panic at 0xc000a1", "10:00:41 panic at 0xFF", true},
		{"3 failed", "2 failed", false},
		{"5 msgs, 1 skipped", "6 msgs, 1 skipped", false},
		{"cart.go:12: want", "cart.go:14: want", false},
	} {
		if a, b := withoutTimings(c.a), withoutTimings(c.b); (a == b) != c.same {
			t.Errorf("%q and %q became %q and %q", c.a, c.b, a, b)
		}
	}
}

func FuzzWithoutTimings(f *testing.F) {
	f.Add("ok 0x 1.", uint(3), uint(40))
	f.Fuzz(func(t *testing.T, text string, m, n uint) {
		with := func(format string, number uint) string {
			return withoutTimings(text + fmt.Sprintf(format, number) + text)
		}
		if with("(%dms)", m) != with("(%dms)", n) {
			t.Errorf("a duration counts amid %q", text)
		}
		if m != n && with("(%d failed)", m) == with("(%d failed)", n) {
			t.Errorf("a count is lost amid %q", text)
		}
	})
}
