package cli

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheOptOutIsAskedForOnce(t *testing.T) {
	const off = "sandbox = \"off\"\n"
	for _, c := range []struct {
		answer, before, after string
		want                  bool
	}{
		{"Y\r\n", "", off, true},
		{"yes\n", "[tool_permissions]\nbash = 'ask'\n", off + "[tool_permissions]\nbash = 'ask'\n", true},
		{"yes\n", "sandbox = 'on'\n", "sandbox = 'on'\n", true},
		{"\n", "", "", false},
		{"", "", "", false},
	} {
		path := filepath.Join(t.TempDir(), "config.toml")
		if c.before != "" {
			if err := os.WriteFile(path, []byte(c.before), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		got := optOut(strings.NewReader(c.answer), io.Discard, path)
		if after, _ := os.ReadFile(path); got != c.want || string(after) != c.after {
			t.Errorf("%q on %q: %v, %q", c.answer, c.before, got, after)
		}
	}
}
