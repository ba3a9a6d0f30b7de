package workspace

import (
	"fmt"
	"slices"
	"testing"

	"github.com/tenon/tenon/internal/git"
)

// Each pattern gets a folder of its own, so that one call to git judges them all.
func TestIgnorePatternsAgreeWithGit(t *testing.T) {
	patterns := []string{
		"a", "/a", "a/", "a/b", "a/*", "a/**", "a/**/", "**/b", "**/b/", "a/**/c", "**/b/**", "*/b", "**", "/**", "**/", "*", "/*", "a**", "**c",
		"a/**b", "***/c", "*.o", "*.[oa]", "?", "x.?", "[!a]", "[^a]", "a[!x]b", "[a-c]", "[", "[]a]", "[[:upper:]]*", "[[:punct:]]*", "{a,b}", `\{a,b}`,
		"#x", `\#x`, `\!x`, "a  ", `sp\ `, `sp\  `, `a\`, "a\r", "\ufeffa", "/", "!", "é", "??", "A", "*\n!*/\n!*.o", "a\n!a/b", "a/*\n!a/b", "*.o\n!/x.o", "**/a/**/c", "*b*/*c",
	}
	names := []string{"a/b/c", "a/b/x.o", "a/c", "d/a", "d/b/c", "b", "x.o", "X.a", "#x", "!x", "{a,b}", "sp ", "é", "]"}
	f := newRepo(t, nil)
	for i, pattern := range patterns {
		content := files{".gitignore": pattern + "\n"}
		for _, name := range names {
			content[name] = ""
		}
		f.in(fmt.Sprintf("%02d %x", i, pattern)).write(content)
	}
	for _, foldCase := range []string{"false", "true"} {
		f.git("config", "core.ignoreCase", foldCase)
		want := git.SplitNul(f.git("ls-files", "-z", "--others", "--exclude-standard"))
		slices.Sort(want)
		f.wantFiles(f.open(), want...)
	}
}
