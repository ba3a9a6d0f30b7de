// Package sourcetest holds the checks with which each ecosystem tests its way of reading source.
// They go through the table of all ecosystems, as a proof does.
package sourcetest

import (
	"path"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/ecosystem/source"
)

// FromWindows gives text as an editor on Windows might save it.
func FromWindows(text string) string {
	return source.ByteOrderMark + strings.ReplaceAll(text, "\n", "\r\n")
}

func onBothSystems(check func(save func(string) []byte)) {
	check(func(text string) []byte { return []byte(text) })
	check(func(text string) []byte { return []byte(FromWindows(text)) })
}

// Roles checks the roles of space-separated paths.
func Roles(t *testing.T, files map[source.Role]string) {
	t.Helper()
	for want, list := range files {
		for file := range strings.FieldsSeq(list) {
			Role(t, file, "", want)
		}
	}
}

// Role checks the role of a file with content.
func Role(t *testing.T, file, content string, want source.Role) {
	t.Helper()
	if got := ecosystem.Classify(file, []byte(content)); got != want {
		t.Errorf("%s %q is %s, want %s", file, content, got, want)
	}
}

// Covers checks whether a test file is about a file of code, alone and among others.
func Covers(t *testing.T, test, content, code string, want bool) {
	t.Helper()
	for _, files := range [][]string{{code}, {"far/away" + path.Ext(code), code, "far/away.txt"}} {
		if got := ecosystem.Covers(test, []byte(content), files...); got != want {
			t.Errorf("Covers(%s, %q, %s) = %v", test, content, files, got)
		}
	}
}

// Finds checks the line of the definition behind each reported name. Line 0 stands for none.
func Finds(t *testing.T, file, content string, lines map[string]int) {
	t.Helper()
	onBothSystems(func(save func(string) []byte) {
		defs := ecosystem.Tests(file, save(content))
		for name, line := range lines {
			if def, ok := source.Find(defs, name); def.Line != line || ok != (line > 0) {
				t.Errorf("%s: %q found %+v, want line %d", file, name, def, line)
			}
		}
	})
}

func onlyTest(t *testing.T, file, content string) source.TestDef {
	t.Helper()
	defs := ecosystem.Tests(file, []byte(content))
	if len(defs) != 1 {
		t.Fatalf("%q defines %v, want one test", content, defs)
	}
	return defs[0]
}

// Disabled checks whether a file's only test is disabled.
func Disabled(t *testing.T, file, content string, want bool) {
	t.Helper()
	if def := onlyTest(t, file, content); def.Disabled() != want {
		t.Errorf("want disabled to be %v: %+v", want, def)
	}
}

// Body checks that a file's only test keeps its body when it is renamed, and not when it is weakened.
func Body(t *testing.T, file, original, renamed, weakened string) {
	t.Helper()
	body := func(content string) string { return onlyTest(t, file, content).Body }
	if a, b, weak := body(original), body(renamed), body(weakened); a != b || a == weak {
		t.Errorf("%s: original %q, renamed %q, weakened %q", file, a, b, weak)
	}
}

// The usual results of an edit, for Changes.
var (
	Nothing = source.Parts{}
	Code    = source.Parts{Code: true}
	Tests   = source.Parts{Tests: true}
	Harness = source.Parts{Harness: true}
)

// Changes checks which parts an edit changes, and that line ends change none outside test data.
func Changes(t *testing.T, file, before, after string, want source.Parts) {
	t.Helper()
	if got := ecosystem.Changed(file, []byte(before), []byte(after)); got != want {
		t.Errorf("%s %q to %q: got %+v, want %+v", file, before, after, got, want)
	}
	got := ecosystem.Changed(file, []byte(before), []byte(FromWindows(before)))
	if got != Nothing && !strings.HasPrefix(file, "testdata") {
		t.Errorf("%s %q: line ends changed %+v", file, before, got)
	}
}

// Crosses checks that each part of a mixed file comes from its own version. In the template, CODE,
// TESTS and HARNESS stand for a digit in that part. Bare is the file with only its code, at 1.
func Crosses(t *testing.T, file, bare, template string) {
	t.Helper()
	fill := func(code, tests, harness string) []byte {
		return []byte(strings.NewReplacer("CODE", code, "TESTS", tests, "HARNESS", harness).Replace(template))
	}
	one := fill("1", "1", "1")
	two := fill("2", "2", "2")
	three := fill("3", "3", "3")
	mixed := fill("1", "2", "3")
	parts := source.Parts{Code: true, Tests: strings.Contains(template, "TESTS"), Harness: strings.Contains(template, "HARNESS")}
	if got := ecosystem.Changed(file, one, two); got != parts {
		t.Errorf("%s: changed %+v, want %+v", file, got, parts)
	}
	plain := []byte(bare)
	for name, c := range map[string]struct{ code, tests, harness, want []byte }{
		"three versions": {one, two, three, mixed},
		"from Windows":   {[]byte(FromWindows(string(one))), two, three, mixed},
		"parts added":    {plain, two, three, mixed},
		"parts removed":  {one, plain, plain, plain},
		"no old file":    {one, nil, nil, plain},
	} {
		got, ok := ecosystem.Cross(file, c.code, c.tests, c.harness)
		if diff := ecosystem.Changed(file, got, c.want); !ok || diff != Nothing {
			t.Errorf("%s, %s: ok %v, wrong in %+v:\n%s", file, name, ok, diff, got)
		}
	}
}

// Trick checks that a new file has one trick with the message, or none if that is empty, and that
// the trick is not reported once it is old.
func Trick(t *testing.T, file, content, message string) {
	t.Helper()
	onBothSystems(func(save func(string) []byte) {
		hits := ecosystem.Tampering(source.FileChange{Path: file, New: save(content)})
		if message == "" && len(hits) > 0 || message != "" && (len(hits) != 1 || hits[0].Message != message) {
			t.Errorf("%s %q: got %v, want %q", file, content, hits, message)
		}
		if hits := ecosystem.Tampering(source.FileChange{Path: file, Old: save(content), New: save("\n" + content)}); len(hits) > 0 {
			t.Errorf("%s: reported what was already there: %v", file, hits)
		}
	})
}
