package event

import "testing"

func TestStrengthSummary(t *testing.T) {
	for _, c := range []struct {
		strength *Strength
		want     string
	}{
		{nil, ""},
		{&Strength{}, ""},
		{&Strength{Lines: 15, Reached: 14, Breakages: 12, Noticed: 11}, "tests reach 14 of 15 changed lines and notice 11 of 12 breakages"},
		{&Strength{Lines: 1}, "tests reach 0 of 1 changed line"},
		{&Strength{Breakages: 2, Noticed: 1}, "tests notice 1 of 2 breakages"},
		{&Strength{Unmeasured: "it is turned off"}, "no breakage was tried, as it is turned off"},
		{&Strength{Breakages: 1, OutOfTime: true, Functions: 5, Judged: 1}, "tests notice 0 of 1 breakage; time ran out with 1 of 5 changed functions judged"},
		{&Strength{Functions: 2, Judged: 1}, "1 of 2 changed functions could be judged"},
		{&Strength{OutOfTime: true}, "time ran out"},
	} {
		if got := c.strength.Summary(); got != c.want {
			t.Errorf(" got %s\nwant %s", got, c.want)
		}
	}
}
