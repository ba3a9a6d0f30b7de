//go:build unix

package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestDoctorRefusesAGitThatIsTooOld(t *testing.T) {
	for version, works := range map[string]bool{"1.99.0": false, "2.26.2": false, "2.31.8": false, "2.32.0": true, "2.39.5 (Apple Git-154)": true, "3.0.0": true} {
		dir := t.TempDir()
		if err := os.WriteFile(filepath.Join(dir, "git"), []byte("#!/bin/sh\necho 'git version "+version+"'\n"), 0o755); err != nil {
			t.Fatal(err)
		}
		t.Setenv("PATH", dir)
		got := checkGit(t.Context())
		if got.OK != works || strings.Contains(got.Detail, "install 2.32 or later") == works {
			t.Errorf("git %s: got %+v", version, got)
		}
	}
}
