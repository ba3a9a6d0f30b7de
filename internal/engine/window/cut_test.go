package window

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestCutsSayHowMuchIsGone(t *testing.T) {
	text := "start" + strings.Repeat("é", 100) + "close"
	for _, c := range []struct{ got, want string }{
		{CutMiddle(text, len(text)), text},
		{CutEnd(text, len(text)), text},
		{CutMiddle(text, markerBytes+12), "start\n[... 200 bytes left out ...]\nclose"},
		{CutEnd(text, markerBytes+8), "starté\n[203 more bytes left out]"},
		{CutEnd("short", -1), "short"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

func FuzzCuts(f *testing.F) {
	f.Add(strings.Repeat("añ€😀", 30), int16(61))
	f.Add(strings.Repeat("\x80", 90), int16(-4))
	f.Fuzz(func(t *testing.T, text string, n int16) {
		limit := int(n)
		for _, cut := range []func(string, int) string{CutMiddle, CutEnd} {
			got := cut(text, limit)
			switch {
			case len(got) > max(limit, markerBytes):
				t.Errorf("%d bytes pass the limit of %d", len(got), limit)
			case utf8.ValidString(text) && !utf8.ValidString(got):
				t.Errorf("%q splits a character", got)
			case got != text && (len(text) <= limit || !strings.Contains(got, "bytes left out")):
				t.Errorf("%q is cut needlessly, or not marked", got)
			}
		}
	})
}

func TestJoinFilesNamesWhatItLeavesOut(t *testing.T) {
	long := strings.Repeat("x", 300)
	files := []File{{"a", long + "\n"}, {"b", "bee"}}
	const omitted = "\n\n[3 bytes left out; read these files where they bear on the work: b]"
	for _, c := range []struct {
		limit, given int
		whole        bool
		want, names  string
	}{
		{400, 2, false, "--- a ---\n" + long + "\n\n--- b ---\nbee", ""},
		{148, 1, false, "--- a ---\n" + long[:90] + "\n[210 more bytes left out]" + omitted, "b"},
		{148, 1, true, "--- a ---\n" + long + omitted, "b"},
	} {
		got, given, names := JoinFiles(files, c.limit, c.whole)
		if got != c.want || len(given) != c.given || List(names) != c.names {
			t.Errorf("got %q with %d files and without %q, want %+v", got, len(given), names, c)
		}
	}
}

func TestListCountsALongTail(t *testing.T) {
	var names []string
	for i := range 43 {
		names = append(names, fmt.Sprint(i))
	}
	if got := List(names); !strings.HasSuffix(got, "38, 39 and 3 more") {
		t.Errorf("got %q", got)
	}
}

func TestBytesThatAreNotUTF8AreCutNearTheLimit(t *testing.T) {
	text := "a" + strings.Repeat("\x80", 900) + "z"
	if start, end := head(text, 100), tail(text, 100); len(start) != 97 || len(end) != 97 {
		t.Errorf("of 100 bytes, the head has %d and the tail %d", len(start), len(end))
	}
}
