package patch

import (
	"strings"
	"testing"
)

func TestLeniencyMakesNoWrongEditInSilence(t *testing.T) {
	const classes = "class A:\n  a\n  b\nclass B:\n  c\n"
	const kept = "the file's indentation was kept"
	// want is empty for a hunk that is refused. said is part of the error or the notes, and empty if there are none.
	for name, c := range map[string]struct{ text, hunks, want, said string }{
		"unknown anchor":        {classes, "@@ class Nope:\n-  a\n+  z", "", `"class Nope:", which is not in the file`},
		"unknown second anchor": {classes, "@@ class A:\n@@ def nope\n-  a\n+  z", "", `"def nope", which is not`},
		"unknown at the end":    {classes, "@@ class Nope:\n+  z\n*** End of File", "", "which is not in the file"},
		"anchor further down":   {classes, "@@ class B:\n-  a\n+  z", "class A:\n  z\n  b\nclass B:\n  c\n", "line 2, which does not follow its @@ line"},
		"one anchor twice":      {classes, "@@ class A:\n-  a\n@@ class A:\n-  b", "class A:\nclass B:\n  c\n", ""},
		"anchor in the hunk":    {classes, "@@ class B:\n-  b\n class B:", "class A:\n  a\nclass B:\n  c\n", ""},
		"closed anchor":         {"x\nf\nx\n", "@@ f @@\n-x\n+y", "x\nf\ny\n", ""},
		"dots for an anchor":    {"x\n", "@@ ... @@\n-x\n+y", "y\n", ""},
		"Makefile":              {"all:\n\techo a\n", " all:\n-    echo a\n+    echo b\n+    echo c", "all:\n\techo b\n\techo c\n", kept},
		"Makefile at its end":   {"all:\r\n\techo a\r\n", "-    echo a\n+    echo b\n*** End of File", "all:\r\n\techo b\r\n", kept},
		"deeper than the match": {"\tif a {\n\t\tb\n", "     if a {\n+        if c {\n+            d\n+\n         b", "\tif a {\n\t\tif c {\n\t\t\td\n\n\t\tb\n", kept},
		"shifted":               {"    a\n    b\n", " a\n+if x:\n+  y\n b", "    a\n    if x:\n      y\n    b\n", kept},
		"context with no mark":  {"    a\n    b\n", "    a\n+    x\n    b", "    a\n    x\n    b\n", kept},
		"nested otherwise":      {"  if a:\n    b\n", "   if a:\n-  b\n+  c", "", "would be a guess"},
		"nothing to indent":     {"  if a:\n    b\n", "   if a:\n-  b", "  if a:\n", kept},
	} {
		got, notes, err := patched(c.text, c.hunks)
		said := strings.Join(notes, " ")
		if err != nil {
			said = err.Error()
		}
		if got != c.want || !strings.Contains(said, c.said) || c.said == "" && said != "" {
			t.Errorf("%s: got %q, and %q", name, got, said)
		}
	}
}
