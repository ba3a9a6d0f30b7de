package patch

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

func unmasked(text string) string { return text }

// patched applies the hunks of one update.
func patched(text, hunks string) (result string, notes []string, err error) {
	sections, err := Parse(Begin + "\n*** Update File: a\n" + hunks + "\n" + end)
	if err != nil {
		return "", nil, err
	}
	return Apply(text, sections[0].Hunks, unmasked)
}

const twoClasses = "class A:\n  def f():\n    x\nclass B:\n  def g():\n    x\n  def f():\n    x\n"

func TestHunksFindTheirPlace(t *testing.T) {
	for name, c := range map[string]struct{ text, hunks, want, note string }{
		"no @@":              {"a\nb\n", " a\n-b\n+c", "a\nc\n", ""},
		"two anchors":        {twoClasses, "@@ class B:\n@@   def f():\n-    x\n+    y", strings.TrimSuffix(twoClasses, "x\n") + "y\n", ""},
		"part of an anchor":  {"func a() {\nx\nfunc b(n int) {\nx\n", "@@ func b\n-x\n+y", "func a() {\nx\nfunc b(n int) {\ny\n", ""},
		"repeated anchor":    {"f\nx\nf\nx\n", "@@ f\n f\n-x\n+y", "f\ny\nf\nx\n", ""},
		"line numbers":       {"a\nb\n", "@@ -1,2 +1,2 @@\n a\n-b\n+c\n\\ No newline at end of file", "a\nc\n", ""},
		"context as anchor":  {"x\nmark\nx\n", "@@\n mark\n@@\n-x\n+y", "x\nmark\ny\n", ""},
		"out of order":       {"a\nb\nc\n", "@@\n-c\n+C\n@@\n-a\n+A", "A\nb\nC\n", ""},
		"shared context":     {"a\nb\nc\n", "@@\n-a\n+A\n b\n@@\n b\n-c\n+C", "A\nb\nC\n", ""},
		"unmarked blank":     {"a\n\nb\n", " a\n\n-b\n+c\n", "a\n\nc\n", ""},
		"blank for the end":  {"a\n", "-a\n+b\n ", "b\n", ""},
		"end of file":        {"x\ny\nx\n", "-x\n+z\n*** End of File", "x\ny\nz\n", ""},
		"appended":           {"a\n", "@@\n+b", "a\nb\n", ""},
		"empty file":         {"", "+a", "a\n", ""},
		"no final newline":   {"a\r\nb", " b\n+c", "a\r\nb\r\nc", ""},
		"mixed endings":      {"a\r\nb\nc\r\n", " a\n-b\n+B\n c\n+d", "a\r\nB\nc\r\nd\r\n", ""},
		"trailing space":     {"a  \nb\n", " a\n-b\n+c", "a  \nc\n", ""},
		"quoted header":      {"*** Add File: b\nx\n", " *** Add File: b\n-x\n+y", "*** Add File: b\ny\n", ""},
		"exact before loose": {"  x\nx\n", "-x\n+y", "  x\ny\n", ""},
		"typography":         {"“a” – b\nx\n", " \"a\" - b\n-x\n+y", "“a” – b\ny\n", "punctuation ignored"},
		"several places":     {"x\nx\n", "-x\n+y", "y\nx\n", "fitted 2 places"},
	} {
		got, notes, err := patched(c.text, c.hunks)
		note := strings.Join(notes, " ")
		if got != c.want || err != nil || !strings.Contains(note, c.note) || c.note == "" && note != "" {
			t.Errorf("%s: got %q, %q, %v", name, got, note, err)
		}
	}
}

func TestAHunkThatCannotBePlacedSaysWhy(t *testing.T) {
	for hunks, want := range map[string]string{
		"-class C:\n+z":                        "The nearest lines are:\n1\tclass A:",
		"@@ class B:\n@@ class A:\n-    x\n+y": "at line 3 and line 6",
		"@@ class B:\n+y":                      "its place is unclear",
		"@@\n-class A:\n+1\n@@\n-class A:\n+2": "hunk 2: it changes lines that an earlier hunk covers",
		"class A:\n+y":                         `line 3 of the patch, "class A:": each line of a hunk must begin`,
		" class A:":                            "no line that begins with + or -",
	} {
		if _, _, err := patched(twoClasses, hunks); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", hunks, err, want)
		}
	}
}

const sample = Begin + "\n*** Add File: a b\n+1\n\n+2\n\n*** Update File: c\n*** Move to: d\n*** Delete File: e\n" + end

func TestWrappingsAreForgivenAndHalfAPatchIsNot(t *testing.T) {
	for _, text := range []string{sample, "\n " + sample + " \n", "```diff\n" + sample + "\n```", "<<'EOF'\n" + sample + "\nEOF\n", strings.ReplaceAll(sample, "\n", "\r\n")} {
		sections, err := Parse(text)
		if err != nil || strings.Join(Paths(sections), ",") != "a b,c,d,e" || sections[0].Content != "1\n\n2\n" {
			t.Errorf("%q: got %+v, %v", text, sections, err)
		}
	}
	for text, want := range map[string]string{
		strings.TrimSuffix(sample, end):            "the last line must be",
		"--- a/x\n+++ b/x\n":                       "the first line must be",
		Begin + "\n" + end:                         "names no file",
		Begin + "\n*** Add File: a\nx\n" + end:     "must begin with +",
		Begin + "\n*** Rename File: a\n+x\n" + end: "line 2 of the patch",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestOnlyACommandThatIsAPatchAloneIsTakenForOne(t *testing.T) {
	for command, want := range map[string]string{
		"apply_patch <<'EOF'\n" + sample + "\nEOF\n":               "a b,c,d,e",
		"cd 'my app' && applypatch <<PATCH\n" + sample + "\nPATCH": "my app/a b,my app/c,my app/d,my app/e",
		"apply_patch <<'EOF'\n" + sample + "\nEOF\nmake test":      "",
		"make && apply_patch <<'EOF'\n" + sample + "\nEOF":         "",
		"apply_patch '" + sample + "'":                             "",
	} {
		text, _ := FromCommand(command)
		sections, _ := Parse(text)
		if got := strings.Join(Paths(sections), ","); got != want || !IsRunBy(command) {
			t.Errorf("%q: got %q, and IsRunBy is %t", command, got, IsRunBy(command))
		}
	}
	if IsRunBy("cat > notes.md <<'X'\napply_patch <<EOF\n" + sample + "\nEOF\nX") {
		t.Error("a text about apply_patch was taken for a call of it")
	}
}

func TestARandomChangeComesOutAsItWasMade(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		ending := []string{"\n", "\r\n"}[random.IntN(2)]
		var before, after, hunks strings.Builder
		for n := range 2 + random.IntN(20) {
			line := []string{"", "\t", "+", "@@ ", "*** "}[random.IntN(5)] + strconv.Itoa(n)
			mark := "-+  "[random.IntN(4)]
			if n < 2 {
				mark = " -"[n]
			} else if mark == ' ' && random.IntN(2) == 0 {
				hunks.WriteString("@@\n")
			}
			hunks.WriteString(string(mark) + line + "\n")
			if mark != '+' {
				before.WriteString(line + ending)
			}
			if mark != '-' {
				after.WriteString(line + ending)
			}
		}
		if got, _, err := patched(before.String(), hunks.String()); got != after.String() {
			t.Fatalf("%q on %q gave %q, %v", hunks.String(), before.String(), got, err)
		}
	}
}

// Whatever applies changes the number of lines by just what the patch says.
func FuzzPatch(f *testing.F) {
	f.Add(twoClasses, "@@ class B:\n-    x\n+y\n@@\n+z\n*** End of File")
	f.Add("a\r\n\nb", " a\n\n-b\n \n*** Add File: c\n+d\n*** Update File: e\n*** Move to: f")
	f.Fuzz(func(t *testing.T, text, hunks string) {
		FromCommand(hunks)
		_, _ = Parse(hunks)
		sections, err := Parse(Begin + "\n*** Update File: a\n" + hunks + "\n" + end)
		if err != nil {
			return
		}
		got, _, err := Apply(text, sections[0].Hunks, unmasked)
		if err != nil || !strings.HasSuffix(text, "\n") {
			return
		}
		want := strings.Count(text, "\n")
		for _, hunk := range sections[0].Hunks {
			for _, line := range hunk.Lines {
				want += map[byte]int{'+': 1, '-': -1}[line.Mark]
			}
		}
		if strings.Count(got, "\n") != want {
			t.Errorf("got %q, want %d lines", got, want)
		}
	})
}
