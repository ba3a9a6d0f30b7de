package workspace

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestACopyThatWasCutOffIsMadeAgainAndHarmsNoObject(t *testing.T) {
	const object, content = "objects/ab/cdef", "history"
	live, saved := filepath.Join(t.TempDir(), ".git"), filepath.Join(t.TempDir(), "copy")
	original, leftover := onDisk(live, object), onDisk(saved+partialSuffix, object)
	if err := errors.Join(os.MkdirAll(filepath.Dir(original), 0o755), os.MkdirAll(filepath.Dir(leftover), 0o755),
		os.WriteFile(original, []byte(content), 0o644), os.Link(original, leftover)); err != nil {
		t.Fatal(err)
	}

	if err := cloneGitDir(live, saved); err != nil {
		t.Fatal(err)
	}

	for _, path := range []string{original, onDisk(saved, object)} {
		if got, err := os.ReadFile(path); string(got) != content {
			t.Errorf("%s holds %q: %v", path, got, err)
		}
	}
}
