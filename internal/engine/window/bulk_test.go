package window

import (
	"fmt"
	"strings"
	"testing"
)

// addedFiles is a patch that adds n files. The form is that of a name in a diff's title, with its prefix and its number left open.
func addedFiles(n int, form string) string {
	var patch strings.Builder
	for i := range n {
		fmt.Fprintf(&patch, "diff --git %s %s\nnew file mode 100644\n@@ -0,0 +1 @@\n+noise\n", fmt.Sprintf(form, "a", i), fmt.Sprintf(form, "b", i))
	}
	return patch.String()
}

func TestBulkNamesTheFolderThatMakesUpMostOfAPatch(t *testing.T) {
	edited := "diff --git a/out/old b/out/old\n@@ -1 +1 @@\n-a\n+" + strings.Repeat("b", 1000) + "\n"
	for want, patch := range map[string]string{
		"600 new files in out/":         addedFiles(600, "%s/out/a b/%d.log") + edited + addedFiles(2, "%s/src/%d.go"),
		"3 new files in the top folder": addedFiles(3, "%s/%d.log"),
		"a new file in größe/":          addedFiles(1, `"%s/gr\303\266\303\237e/%d"`),
		"":                              edited + addedFiles(3, "%s/out/%d.log"),
	} {
		if got := Bulk(patch); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func FuzzBulk(f *testing.F) {
	f.Add(addedFiles(2, `"%s/x\t/%d"`))
	f.Add("diff --git \nnew file mode ")
	f.Fuzz(func(t *testing.T, patch string) {
		if got := Bulk(patch); got != "" && !strings.Contains(patch, "\nnew file mode ") {
			t.Errorf("%q adds no file, and its bulk is %q", patch, got)
		}
	})
}
