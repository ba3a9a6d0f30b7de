package window

import (
	"strings"
	"testing"
)

func FuzzSplitPatchLosesNothing(f *testing.F) {
	f.Add("diff --git a/x b/x\n@@ -1 +1 @@\n"+strings.Repeat("+größe\n", 200)+"diff --git a/y b/y\n+"+strings.Repeat("数", 500), 300)
	f.Add("", 0)
	f.Add(strings.Repeat("\x80", 900), 1)
	f.Fuzz(func(t *testing.T, patch string, limit int) {
		if strings.Contains(patch, "(continued)") {
			t.Skip()
		}
		joined := ""
		for _, part := range SplitPatch(patch, limit%5000) {
			if len(part) > max(limit%5000, 4*markerBytes) {
				t.Fatalf("a part has %d bytes", len(part))
			}
			if _, rest, continued := strings.Cut(part, " (continued)\n"); continued {
				part = rest
			}
			joined += part
		}
		if joined != patch {
			t.Fatalf("the parts give %q", joined)
		}
	})
}
