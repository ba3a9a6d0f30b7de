package event

import "testing"

func TestAPlaceHasAsMuchAsIsKnown(t *testing.T) {
	for want, c := range map[string]Comment{
		"P1 cart.go:12": {Severity: "P1", File: "cart.go", Line: 12},
		"P1 cart.go":    {Severity: "P1", File: "cart.go"},
		"P1":            {Severity: "P1", Line: 12},
	} {
		if got := c.Heading(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
