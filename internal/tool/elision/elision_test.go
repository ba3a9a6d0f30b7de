package elision

import "testing"

const (
	head = "package cart\n\nfunc Total() int {\n\treturn 1\n}\n\n"
	rest = "func Tax() int {\n\treturn 2\n}\n\nfunc Fee() int {\n\treturn 3\n}\n"
)

func TestACommentCountsOnlyWhereCodeIsLost(t *testing.T) {
	for _, comment := range []string{
		"// the other functions are as before", "// ... existing code ...", "# ... rest of the file unchanged", "/* unchanged */", "// ...",
		"// Rest of the code remains the same", "{/* … other routes … */}", "<!-- remaining content omitted for brevity -->", "-- (keep existing code)",
		"// Tax and Fee are unchanged", "# your existing implementation here", "func Tax() int { /* same as before */ }", "... (rest of file)",
	} {
		if e, found := Find("a.go", head+rest, head+comment+"\n"); !found || e.Line != 7 || e.Lost != 4 {
			t.Errorf("%q in place of code: got %+v", comment, e)
		}
		for name, change := range map[string][2]string{
			"beside the code":    {head + rest, head + comment + "\n" + rest},
			"there before":       {head + comment + "\n" + rest, head + comment + "\n"},
			"far from a removal": {head + rest, comment + "\n" + head},
		} {
			if e, found := Find("a.go", change[0], change[1]); found {
				t.Errorf("%q %s: got %+v", comment, name, e)
			}
		}
	}
}

func TestHonestChangesPass(t *testing.T) {
	for _, replacement := range []string{
		"",
		"// An untouched line of the original is copied.\n",
		"var link = \"http://.../a\"\n",
		"// Tax and Fee have moved to fees.go.\n",
		"// The other fields are left to the caller.\n",
		"// The input is unchanged.\nfunc Sum() int {\n\tn := 2\n\treturn n + 3\n}\n",
		"var note = \"// ... existing code ...\"\n",
	} {
		if e, found := Find("a.go", head+rest, head+replacement); found {
			t.Errorf("%q: got %+v", replacement, e)
		}
	}
	if e, found := Find("a.md", "Intro\none\ntwo\nthree\n", "Intro\n# Existing code\n"); found {
		t.Errorf("a heading: got %+v", e)
	}
}
