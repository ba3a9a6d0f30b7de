package window

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func addedFile(name, mode, text string) string {
	return fmt.Sprintf("diff --git a/%[1]s b/%[1]s\nnew file mode %s\n--- /dev/null\n+++ b/%[1]s\n@@ -0,0 +1 @@\n+%[3]s\n", name, mode, text)
}

func addedFiles(n int, form string) string {
	var patch strings.Builder
	for i := range n {
		patch.WriteString(addedFile(fmt.Sprintf(form, i), "100644", "noise"))
	}
	return patch.String()
}

func TestAFloodIsListedAndTheRestIsShown(t *testing.T) {
	shown := []string{
		"diff --git a/out/old.log b/out/old.log\n--- a/out/old.log\n+++ b/out/old.log\n@@ -1 +1 @@\n-a\n+b\n",
		addedFile("out/main.go", "100644", "package main"),
		addedFile("out/run.log", "100755", "#!/bin/sh"),
		addedFile("out/notes.md", "100644", "Notes"),
	}
	patch := addedFiles(1500, "out/a/%d.log") + addedFile("out/odd one.log", "100644", "x") + strings.Join(shown, "") + addedFiles(1500, "out/b-%d.log")

	diff := Condense(patch)

	for _, want := range append(shown, `"out/a/#.log" (1500 files)`, `"out/odd one.log"`, "b/out/b-1499.log") {
		if !strings.Contains(diff.Text, want) {
			t.Errorf("the diff lacks %q:\n%s", want, diff.Text)
		}
	}
	if len(diff.Text) > 2000 || !slices.Equal(diff.Listed, []string{"3001 new .log files in out/"}) {
		t.Errorf("%d bytes, listing %q", len(diff.Text), diff.Listed)
	}
}

func TestCodeTestsAndFewFilesAreNoFlood(t *testing.T) {
	for bulk, patch := range map[string]string{
		"600 new files in gen/":           addedFiles(600, "gen/%d.go"),
		"600 new files in the top folder": addedFiles(600, "%d_test.go"),
		"499 new files in out/":           addedFiles(499, "out/%d.log"),
		"":                                "",
	} {
		if diff := Condense(patch); diff.Text != patch || diff.Listed != nil || diff.Bulk != bulk {
			t.Errorf("%s: listed %q, bulk %q", bulk, diff.Listed, diff.Bulk)
		}
	}
}
