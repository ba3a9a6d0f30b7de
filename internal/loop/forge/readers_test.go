package forge

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestParseReference(t *testing.T) {
	for text, want := range map[string]string{
		" #12\n":                           "12 true <nil>",
		"O/R#3":                            "3 true <nil>",
		"https://github.com/o/r/issues/4":  "4 true <nil>",
		"www.github.com/o/r/pull/5/files":  "5 true <nil>",
		"https://github.com/o/r/pull/6#r1": "6 true <nil>",
		"x/r#3":                            "0 true x/r#3 is in github.com/x/r",
		"https://git.example/o/r/issues/4": "0 true https://git.example/o/r/issues/4 is in git.example/o/r",
		"#0":                               "0 true 0 is not the number",
		"#99999999999999999999":            "0 true 99999999999999999999 is not the number",
		"12":                               "0 false <nil>",
		"Fix #12":                          "0 false <nil>",
	} {
		if got := fmt.Sprintln(ParseReference(text, Repo{dotCom, "o", "r"})); !strings.HasPrefix(got, want) {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
}

func TestTheTokenMayComeFromGH(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the stand-in is a shell script")
	}
	dir := t.TempDir()
	script := "#!/bin/sh\n[ \"$*\" = 'auth token --hostname github.com' ] && echo from-gh\n"
	if err := os.WriteFile(filepath.Join(dir, "gh"), []byte(script), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Chdir(dir)
	for _, tc := range []struct{ host, variable, want string }{
		{"github.com", "", "from-gh"},
		{"github.com", "GH_TOKEN=first", "first"},
		{"alias", "GITHUB_API_URL=https://api.github.com", "from-gh"},
		{"git.example", "", ""},
		{"github.com", "PATH=.", ""},
	} {
		c, err := Open("git@"+tc.host+":o/r", lookup([]string{"PATH=" + dir, tc.variable}))
		if (err != nil) != (tc.want == "") || err == nil && c.Token() != tc.want {
			t.Errorf("%+v: got another token, or the error %v", tc, err)
		}
	}
}

func TestInert(t *testing.T) {
	for text, want := range map[string]string{
		"Mended in abc123, see #4; a < b":     "Mended in abc123, see #4; a < b",
		"@ann, &#64;bob, <!-- x --> ![a](b)":  "@_ann, &_#64;bob, <_!-- x --> !_[a](b)",
		"Fixes #1, **closes**: o/r#2\n /lgtm": "F_ixes #1, **c_loses**: o/r#2\n /_lgtm",
	} {
		if got := strings.ReplaceAll(Inert(text), "\u200b", "_"); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestALongLogKeepsItsFailure(t *testing.T) {
	passing := strings.Repeat("--- PASS: TestParseError (0.00s)\n", 5000)
	passing += strings.Repeat("java.io.IOException: logged\n", 200)
	log := "##[group]Run setup\n##[error]harmless\n##[group]Run go test\nshell: bash\nenv:\n  A: b\n##[endgroup]\n" + passing +
		"    cart_test.go:9: got 3, want 4\n--- FAIL: TestCart\n" + passing + "##[error]Process completed with exit code 1.\nPost job cleanup.\n"
	got := cutLog(log, 2000)
	for text, isKept := range map[string]bool{
		"Run go test": true, "got 3, want 4": true, "exit code 1": true, "lines left out": true, "harmless": false, "A: b": false, "cleanup": false,
	} {
		if strings.Contains(got, text) != isKept {
			t.Errorf("%q: kept is not %v in\n%s", text, isKept, got)
		}
	}
}

func TestLooksFlaky(t *testing.T) {
	for log, want := range map[string]bool{
		"npm error code ECONNRESET":                                true,
		"##[error]The runner has received a shutdown signal.":      true,
		"curl: (22) The requested URL returned error: 503":         true,
		"warn: connection reset\nAssertionError: 3 != 4":           false,
		"x_test.go:3: got i/o timeout, want nil":                   false,
		"✓ retries on ECONNRESET\nlint: 2 problems":                false,
		"main.go:3:1: undefined: x\nProcess completed with code 1": false,
	} {
		if LooksFlaky(log) != want {
			t.Errorf("%q: want %v", log, want)
		}
	}
}

func FuzzText(f *testing.F) {
	f.Add("##[group]Run a\nshell: b\n##[endgroup]\n\x1b[31mé FAIL\r\n##[error]x\nfixes #1 @a", uint16(30))
	f.Add("o/r#1", uint16(0))
	f.Fuzz(func(t *testing.T, text string, limit uint16) {
		if cut := cutLog(text, int(limit)); len(cut) > int(limit) || !utf8.ValidString(cut) || strings.Contains(cut, "\x1b") {
			t.Errorf("cutLog gives %q", cut)
		}
		if number, isReference, err := ParseReference(text, Repo{dotCom, "o", "r"}); (number > 0) != (isReference && err == nil) {
			t.Errorf("ParseReference gives %d, %v, %v", number, isReference, err)
		}
		if !isUneditedPullBody(markPullBody(text)) {
			t.Error("a new body counts as edited")
		}
		if utf8.ValidString(text) && strings.ReplaceAll(Inert(text), "\u200b", "") != strings.ReplaceAll(text, "\u200b", "") {
			t.Errorf("Inert gives %q", Inert(text))
		}
	})
}
