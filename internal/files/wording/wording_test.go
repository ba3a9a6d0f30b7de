package wording

import "testing"

func TestCountsAndLists(t *testing.T) {
	for _, c := range [][2]string{
		{Count(0, "file"), "0 files"},
		{Count(1, "file"), "1 file"},
		{List(nil, 2), ""},
		{List([]string{"a", "b"}, 2), "a, b"},
		{List([]string{"a", "b", "c"}, 2), "a, b and 1 more"},
	} {
		if got, want := c[0], c[1]; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
