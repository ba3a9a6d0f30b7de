package event

import "testing"

func TestAFindingIsNamedByItsTestAndFile(t *testing.T) {
	for want, f := range map[string]Finding{
		"TestTotal in cart_test.go:12 (removed, f1)": {Test: "TestTotal", File: "cart_test.go", Line: 12},
		"cart_test.go (removed, f1)":                 {Test: "cart_test.go", File: "cart_test.go"},
		"TestTotal (removed, f1)":                    {Test: "TestTotal"},
		"removed (f1)":                               {},
	} {
		f.ID, f.Kind = "f1", Removed
		if got := f.Name(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
