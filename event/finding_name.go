package event

import (
	"cmp"
	"fmt"
)

// Name names a finding for a person, by its test and its file, as in "TestTotal in cart_test.go:12 (removed, f3a91c2)".
// One that is about neither goes by its kind.
func (f Finding) Name() string {
	place := Place(f.File, f.Line)
	switch {
	case f.Test == "" && f.File == "":
		return fmt.Sprintf("%s (%s)", f.Kind, f.ID)
	case f.Test == "" || f.File == "" || f.Test == f.File:
		return fmt.Sprintf("%s (%s, %s)", cmp.Or(place, f.Test), f.Kind, f.ID)
	}
	return fmt.Sprintf("%s in %s (%s, %s)", f.Test, place, f.Kind, f.ID)
}
