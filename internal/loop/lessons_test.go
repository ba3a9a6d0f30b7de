package loop

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/tenon/tenon/internal/files/lookup"
)

func TestARuleIsAppendedOnceInTheFilesOwnLineEnds(t *testing.T) {
	for before, want := range map[string]string{
		"":             "- new\n",
		"Text":         "Text\n\n- new\n",
		"Text\n\n":     "Text\n\n- new\n",
		"- old\r\n":    "- old\r\n- new\r\n",
		"- new\nMore.": "- new\nMore.",
	} {
		dir := t.TempDir()
		path := filepath.Join(dir, "AGENTS.md")
		if err := os.WriteFile(path, []byte(before), 0o600); err != nil {
			t.Fatal(err)
		}
		added, err := AddRule(dir, "AGENTS.md", "- new")
		if got, _ := os.ReadFile(path); string(got) != want || err != nil || added != (before != want) {
			t.Errorf("%q became %q: %t, %v", before, got, added, err)
		}
	}
}

func TestARuleFollowsNoLinkOutOfTheProject(t *testing.T) {
	dir := t.TempDir()
	outside := filepath.Join(t.TempDir(), "profile")
	if err := os.Symlink(outside, filepath.Join(dir, "AGENTS.md")); err != nil {
		t.Skip(err)
	}
	if _, err := AddRule(dir, RulesFile(dir), "- new"); err == nil || lookup.Exists(outside) {
		t.Errorf("the link was followed: %v", err)
	}
}
