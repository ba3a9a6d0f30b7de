package traceparent

import (
	"strings"
	"testing"
	"time"
)

const example = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"

func TestValid(t *testing.T) {
	for header, want := range map[string]string{
		example:                  example,
		" " + example + "\r\n":   example,
		"":                       "",
		example + "-more":        "",
		example + "\n" + example: "",
		example[:len(example)-1]: "",
		"ff" + example[2:]:       "",
		strings.ToUpper(example): "",
		"00-00000000000000000000000000000000-b7ad6b7169203331-01": "",
		"00-0af7651916cd43dd8448eb211c80319c-0000000000000000-01": "",
	} {
		if got := Valid(header); got != want {
			t.Errorf("Valid(%q) = %q, want %q", header, got, want)
		}
	}
}

// A run that one release began, another may resume.
func TestOfNeverChanges(t *testing.T) {
	began := time.Unix(1_700_000_000, 5)
	for _, c := range []struct {
		parent string
		at     time.Time
		seq    int64
		want   string
	}{
		{"", began, 1, "00-d88ed9e7f2a6c06e49b9fd13c0983709-57599fbf56e31d8c-01"},
		{"", began.In(time.FixedZone("east", 3600)), 9, "00-d88ed9e7f2a6c06e49b9fd13c0983709-dd23aaf76f000943-01"},
		{strings.TrimSuffix(example, "1") + "0", began, 1, "00-0af7651916cd43dd8448eb211c80319c-57599fbf56e31d8c-00"},
	} {
		if got := Of(c.parent, "abc234", c.at, c.seq); got != c.want {
			t.Errorf("Of(%q, seq %d) = %s, want %s", c.parent, c.seq, got, c.want)
		}
	}
}

func FuzzAnyHeaderHasAValidChild(f *testing.F) {
	f.Add(example)
	f.Add("a-b-c-d")
	f.Fuzz(func(t *testing.T, header string) {
		parent := Valid(header)
		child := Of(parent, "abc234", time.Unix(1, 0), 1)
		if Valid(child) != child || parent != "" && child[:36] != parent[:36] {
			t.Errorf("the child of %q is %q", header, child)
		}
	})
}
