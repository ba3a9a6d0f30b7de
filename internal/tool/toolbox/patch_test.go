package toolbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/tool"
)

func (b *fixture) patch(lines ...string) result {
	b.Helper()
	return b.call(tool.ApplyPatch, arguments{"input": "*** Begin Patch\n" + strings.Join(lines, "\n") + "\n*** End Patch\n"})
}

// state lists every name in the folder, with its mode and content.
func (b *fixture) state() string {
	var text strings.Builder
	b.must(filepath.Walk(b.dir, func(path string, info fs.FileInfo, err error) error {
		content, _ := os.ReadFile(path)
		text.WriteString(strings.TrimPrefix(path, b.dir) + " " + info.Mode().String() + " " + string(content) + "\n")
		return err
	}))
	return text.String()
}

func TestAPatchKeepsWhatASaveKeeps(t *testing.T) {
	b := newFixture(t, files{"wide": "\xff\xfea\x00\r\x00\n\x00", "run": "old\n", "logo": "\x00", "again": "1\r\n"})
	b.must(os.Chmod(b.path("run"), 0o750))
	b.read("again").ok()
	out := b.patch("*** Update File: wide", "-a", "+b", "*** Update File: run", "*** Move to: bin/run", "-old", "+new", "*** Delete File: logo",
		"*** Add File: src/new", "+1", "*** Update File: ./src/new", " 1", "+2", "*** Delete File: again", "*** Add File: again", "+2")
	out.is("Edited wide.\nEdited run.\nMoved run to bin/run.\nDeleted logo.\nCreated src/new (1 line).\nEdited src/new.\nReplaced again (1 line).")
	b.contains("wide", "\xff\xfeb\x00\r\x00\n\x00")
	b.contains("src/new", "1\n2\n")
	b.contains("again", "2\r\n")
	if state := b.state(); !strings.Contains(state, "/bin/run -rwxr-x--- new\n") || strings.Contains(state, "logo") || strings.Contains(state, ".tenon") || len(out.Digests) != 6 {
		t.Errorf("%s\n%v", state, out.Digests)
	}
	b.write("src/new", "3").ok()
	b.write("bin/run", "3").fails("have not read it")
}

func TestAPatchChangesAllFilesOrNone(t *testing.T) {
	b := newFixture(t, files{"a": "a\n", "b": "b\n", "c": "c\n", "locked": "l\n", "key": "k = " + secret + "\nx\n", ".env": "", "data.db": "", "dir/x": "", "code.go": "f()\ng()\n"},
		func(o *Options) {
			o.Hides = func(path string) (string, bool) { return "It is hidden.", filepath.Base(path) == ".env" }
			o.Refuses = func(path string, _ bool) string {
				return map[string]string{"data.db": "It is protected."}[filepath.Base(path)]
			}
		})
	b.must(os.Chmod(b.path("locked"), 0o444))
	b.must(os.Symlink("dir/x", b.path("link")))
	b.must(os.Symlink("a", b.path("alias")))
	before := b.state()
	for last, want := range map[string]string{
		"*** Update File: locked\n-l\n+m":                             "read-only",
		"*** Delete File: locked":                                     "read-only",
		"*** Add File: new/er/file/below\n+x":                         "new/er/file/below",
		"*** Update File: lockd\n-l\n+m":                              `Did you mean "locked"?`,
		"*** Update File: key\n-y\n+z":                                "key: hunk 1",
		"*** Update File: key\n-k = [hidden]\n+z":                     "covers a secret",
		"*** Add File: key\n+z":                                       "have not read it",
		"*** Delete File: key\n*** Add File: key\n+z":                 "have not read it",
		"*** Update File: key\n*** Move to: locked":                   "which exists",
		"*** Update File: key\n*** Move to: ../out":                   "outside the workspace",
		"*** Update File: .env\n*** Move to: shown":                   "It is hidden.",
		"*** Delete File: data.db":                                    "It is protected.",
		"*** Add File: .git/hooks/pre-commit\n+x":                     "inside .git",
		"*** Delete File: dir":                                        "this is a folder",
		"*** Delete File: link":                                       "symbolic link",
		"*** Update File: alias\n+x":                                  "are one file",
		"*** Update File: code.go\n-f()\n-g()\n+// ... existing code": "would take the place of 2 lines",
	} {
		b.patch("*** Update File: a", "-a", "+A", "*** Delete File: b", "*** Update File: c", "*** Move to: moved/c", "*** Add File: new/er/file", "+1", last).
			fails("no file was changed", want)
		if after := b.state(); after != before {
			t.Fatalf("%q left:\n%s", last, after)
		}
	}
}

func TestEveryWritingToolRefusesACommentInPlaceOfCode(t *testing.T) {
	const code = "def a():\n    return 1\n\ndef b():\n    return 2\n"
	b := newFixture(t, files{"m.py": code})
	b.read("m.py").ok()
	b.write("m.py", "def a():\n    return 3\n\n# the other functions are as before\n").fails("at line 4", "Nothing was written")
	b.edit("m.py", "    return 2", "    # ... existing code ...").fails("take the place of 1 line")
	b.contains("m.py", code)
	b.write("m.py", "def a():\n    return 3\n").ok()
}
