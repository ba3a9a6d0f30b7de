package price

import "testing"

func TestFormatNeverShowsACostAsNothing(t *testing.T) {
	for usd, want := range map[float64]string{0: "$0.00", 12.346: "$12.35", 0.0042: "$0.0042", 0.00001: "<$0.0001"} {
		if got := Format(usd); got != want {
			t.Errorf("Format(%v) = %s, want %s", usd, got, want)
		}
	}
}
