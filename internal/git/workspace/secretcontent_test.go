package workspace

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestTheSearchByContentKeepsToItsBounds(t *testing.T) {
	const token = "sk_live" + "_MADEUP1234567890abcd\n"
	files := map[string]string{
		"top.cfg": token, "local/a/found.cfg": token, "local/a/b/deep.cfg": token, "local/plain.cfg": "mode = a\n",
		"run.log": token, "binary.db": "\x00" + token, "large.cfg": token + strings.Repeat("\n", largestSearched),
		"node_modules/a.js": token, "python3.12/secrets.py": "import hmac\n",
	}
	for i := range crowdedFolder + 1 {
		files[fmt.Sprintf("data/%d.csv", i)] = token
	}
	files[".gitignore"] = "*\n"
	root := t.TempDir()
	for name, content := range files {
		if err := os.MkdirAll(filepath.Dir(onDisk(root, name)), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(onDisk(root, name), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	w, err := Open(t.Context(), root, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer w.Close()
	want := []string{onDisk(w.Root, "local/a/found.cfg"), onDisk(w.Root, "top.cfg")}
	if got := w.IgnoredSecretFiles(t.Context()); !slices.Equal(got, want) {
		t.Errorf("found %q, want %q", got, want)
	}
}
