package workspace

import (
	"strings"
	"testing"
)

// asLines makes a line of each letter.
func asLines(letters string) string {
	var text strings.Builder
	for _, letter := range letters {
		text.WriteString(string(letter) + "\n")
	}
	return text.String()
}

func TestTransplant(t *testing.T) {
	const refused = "refused"
	for _, c := range []struct{ name, base, before, after, want string }{
		{"far apart", "abcde", "Rbcde", "RbcdU", "abcdU"},
		{"the next line", "abc", "aRc", "aRU", "abU"},
		{"appended after an addition", "ab", "abR", "abRU", "abU"},
		{"inserted before an addition", "ab", "aRb", "aURb", "aUb"},
		{"beside a deletion", "abc", "ac", "aU", "abU"},
		{"before a deletion", "abc", "ac", "Uc", "Ubc"},
		{"over a whole edit", "abc", "aRSc", "aUc", "aUc"},
		{"an edit taken back", "abc", "aRc", "abc", "abc"},
		{"part of an edit", "abc", "aRSc", "aRUc", refused},
		{"inside an addition", "ab", "aRSb", "aRUSb", refused},
	} {
		got, ok := transplant(asLines(c.base), asLines(c.before), asLines(c.after))
		if ok == (c.want == refused) || ok && got != asLines(c.want) {
			t.Errorf("%s: got %q and %v, want %q", c.name, got, ok, c.want)
		}
	}
}

func FuzzTransplant(f *testing.F) {
	f.Add("abcde", "aRcSe", "UaRcSe")
	f.Fuzz(func(t *testing.T, base, before, after string) {
		base, before, after = asLines(base), asLines(before), asLines(after)
		transplant(base, before, after)
		if got, ok := transplant(before, before, after); !ok || got != after {
			t.Errorf("with no earlier edits: got %q, want %q", got, after)
		}
		if got, ok := transplant(base, before, before); !ok || got != base {
			t.Errorf("with no later edits: got %q, want %q", got, base)
		}
	})
}
