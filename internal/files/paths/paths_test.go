package paths

import (
	"path/filepath"
	"testing"
)

func TestBelow(t *testing.T) {
	const elsewhere = "(elsewhere)"
	for _, c := range []struct{ dir, path, want string }{
		{"/a/b", "/a/b", "."},
		{"/a/b", "/a/b/c/d", "c/d"},
		{"/a/b/", "/a/b/c/", "c"},
		{"/a/b", "/a/bc", elsewhere},
		{"/a/b", "/a", elsewhere},
		{"/a/b", "/a/b/../c", elsewhere},
		{"/a/b", "/a/b/..c", "..c"},
		{"/", "/a", "a"},
		{"a", "a/b", "b"},
		{"a", "ab", elsewhere},
		{".", "a/b", "a/b"},
		{".", ".", "."},
		{".", "../a", elsewhere},
		{"..", "../../a", elsewhere},
		{"", "a", elsewhere},
	} {
		got, ok := Below(c.dir, c.path)
		if !ok {
			got = elsewhere
		}
		if filepath.ToSlash(got) != c.want {
			t.Errorf("Below(%q, %q) is %q, want %q", c.dir, c.path, got, c.want)
		}
	}
}
