//go:build unix

package toolbox

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/tool"
	"github.com/tenon/tenon/internal/tool/show"
)

func TestNoFileToolReachesAHiddenFile(t *testing.T) {
	b := newFixture(t, files{"conf/.env": "PASSWORD=dummy123\n", "conf/.env.example": "PASSWORD=\n"}, func(o *Options) {
		o.Hides = func(path string) (string, bool) { return "It is hidden.", strings.HasSuffix(path, "/conf/.env") }
	})
	if err := os.Symlink("conf/.env", filepath.Join(b.dir, "link")); err != nil {
		t.Fatal(err)
	}
	for _, path := range []string{"conf/.env", "link", "conf/../link", filepath.Join(b.dir, "conf/.env")} {
		for name, a := range map[string]arguments{
			tool.ReadFile: {}, tool.Search: {"pattern": "PASSWORD"}, tool.WriteFile: {"content": "x"}, tool.EditFile: {"old_str": "PASSWORD=x", "new_str": "y"},
		} {
			a["path"] = path
			if out := b.Run(t.Context(), callOf(name, a), b.limit); !out.Failed || out.Denial != "It is hidden." || out.Text != name+": It is hidden." {
				t.Errorf("%s %s: got %+v", name, path, out)
			}
		}
		if text, err := b.ReadText(path); err == nil {
			t.Errorf("ReadText(%s) gave %q", path, text)
		}
	}
	if out := b.Run(t.Context(), callOf(tool.Search, arguments{"pattern": "PASSWORD"}), b.limit); out.Text != "conf/.env.example:1:PASSWORD=" {
		t.Errorf("search gave %q", out.Text)
	}
}

func TestADeniedCommandIsExplained(t *testing.T) {
	b := newFixture(t, nil, func(o *Options) {
		o.Explain = func(output string, code int) string {
			if code == 3 && strings.Contains(output, "refused") {
				return "Allow it."
			}
			return ""
		}
	})
	if out := b.Run(t.Context(), callOf(tool.Bash, arguments{"command": "seq 50000; echo refused; exit 3"}), b.limit); out.Denial != "Allow it." || !strings.Contains(out.Text, "refused\n[Allow it.") {
		t.Errorf("got %q, ending %q", out.Denial, show.LastBytes(out.Text, 200))
	}
	if out := b.Run(t.Context(), callOf(tool.Bash, arguments{"command": "exit 3"}), b.limit); out.Denial != "" || out.Text != "[exit code 3]" {
		t.Errorf("got %+v", out)
	}
}
