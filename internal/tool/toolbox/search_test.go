package toolbox

import (
	"fmt"
	"io"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/tool"
)

func TestSearchCoversUnignoredFilesAndWhatIsNamed(t *testing.T) {
	b := newFixture(t, files{"b.go": "x\nhit\n", "src/a.ts": "hit", "src/deep/c.go": "hit\r\n", "build/out.js": "hit", "debug.log": "hit"},
		listing("src/deep/c.go", "src/a.ts", "b.go", "deleted.go"))
	for _, c := range []struct{ path, glob, want string }{
		{"", "", "b.go:2:hit\nsrc/a.ts:1:hit\nsrc/deep/c.go:1:hit"},
		{"", "*.go", "b.go:2:hit\nsrc/deep/c.go:1:hit"},
		{"", "!*.go", "src/a.ts:1:hit"},
		{"", "src/**/*.{ts,js}", "src/a.ts:1:hit"},
		{"src", "deep/*", "src/deep/c.go:1:hit"},
		{"build", "", "build/out.js:1:hit"},
		{"debug.log", "", "debug.log:1:hit"},
	} {
		b.call(tool.Search, arguments{"pattern": "hit$", "path": c.path, "glob": c.glob}).is(c.want)
	}
	b.call(tool.Search, arguments{"pattern": "hit", "glob": "*.log"}).ok("No file matches")
	b.call(tool.Search, arguments{"pattern": "hit", "glob": "[a"}).fails("not valid")
	b.call(tool.Search, arguments{"pattern": "hit("}).fails(`use hit\(`)
	b.call(tool.Search, arguments{"pattern": `x\nhit`}).fails("one line")
}

func TestHitInAHugeLineShowsAShortWindow(t *testing.T) {
	filler := strings.Repeat("var a=1;", 320_000)
	b := newFixture(t, files{"bundle.js": "//\n" + filler + "needle()" + filler + "\nneedle"})
	if out := b.call(tool.Search, arguments{"pattern": "needle"}).ok("bundle.js:2:…", "a=1;needle()var", "bundle.js:3:needle"); len(out.Text) > 400 {
		t.Errorf("got %d bytes", len(out.Text))
	}
}

func TestSearchCountsLinesAcrossALargeFile(t *testing.T) {
	text := strings.Repeat("filler\n", 100_000) + "needle\n"
	b := newFixture(t, files{"8": text, "16": utf16le("\uFEFF" + text), "wide": strings.Repeat("word ", 2<<20) + "needle\nneedle"})
	b.call(tool.Search, arguments{"pattern": "needle"}).ok("16:100001:needle\n8:100001:needle\nwide:1:", "wide:2:needle")
}

func TestCutSearchIsRepeatableAndCountsTheRest(t *testing.T) {
	b := newFixture(t, nil)
	var all strings.Builder
	for i := range 600 {
		name := fmt.Sprintf("d%d/f%03d", i/100, i)
		b.put(name, "hit\nmiss\nhit\n")
		fmt.Fprintf(&all, "%s:1:hit\n%s:3:hit\n", name, name)
	}
	first := b.call(tool.Search, arguments{"pattern": "hit"}).ok("of 1200 matching lines in 600 files shown", "other files")
	if rows, _, _ := strings.Cut(first.Text, "["); !strings.HasPrefix(all.String(), rows) || len(rows) < b.limit-500 {
		t.Errorf("the rows are not the first that fit: %s", rows)
	}
	for range 10 {
		b.call(tool.Search, arguments{"pattern": "hit"}).is(first.Text)
	}
}

// The prefilter must never change which lines match.
func FuzzPrefilter(f *testing.F) {
	for _, pattern := range []string{"ab", "(?i)Kiss", "a|b+c", "x*", `^\w+(foo|ba[rz])$`, "(?i)grÜße", "(ab)?c{2}", "(?i:AB)c|Xy", "\uFFFD", `a\r`} {
		f.Add(pattern, "ab\r\n\u212aiſſ\nxbaz\n\nGRüße cc\naBc \xff\nXy a\r\n")
		f.Add(pattern, "@AZ[ some KISS or ABc\nxy")
	}
	f.Fuzz(func(t *testing.T, pattern, text string) {
		m, err := newMatcher(pattern)
		if err != nil {
			return
		}
		var got, want []string
		re := regexp.MustCompile(pattern)
		for line := range strings.Lines(text) {
			if line = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"); re.MatchString(line) {
				want = append(want, line)
			}
		}
		for s := range (&finder{matcher: m}).matchingLines([]byte(text)) {
			got = append(got, text[s.start:s.end])
		}
		if !slices.Equal(got, want) {
			t.Errorf("%q: got %q, want %q", pattern, got, want)
		}
	})
}

// BenchmarkSearch runs the same searches over 100,000 files of about 2 KB with search, git grep and grep.
func BenchmarkSearch(b *testing.B) {
	needProgram(b, "git")
	needProgram(b, "grep")
	names := make([]string, 100_000)
	tree := newFixture(b, nil, listing(names...))
	for i := range names {
		names[i] = fmt.Sprintf("src/pkg%02d/part%02d/file%02d.go", i/2500, i/50%50, i%50)
		var text strings.Builder
		for j := range 12 {
			fmt.Fprintf(&text, "// Handle%d answers a request for the cache.\nfunc (s *Server) Handle%d(ctx context.Context) error {\n\treturn s.store.Lookup(ctx, \"key-%d\", timeout)\n}\n\n", j, j, i)
		}
		if i%10_000 == 0 {
			text.WriteString("func RetryBudget() {}\n")
		}
		tree.put(names[i], text.String())
	}
	// The index needs only the names, as git grep reads the working tree.
	tree.sh("git init -q && git ls-files -o | git update-index --add --info-only --stdin").ok()
	for _, c := range []struct{ name, pattern, flag string }{
		{"literal", "RetryBudget", "-F"},
		{"any-case", "retrybudget", "-i"},
		{"regexp", "func [A-Z][a-z]+(Budget|Limit)", "-E"},
		{"everywhere", "Lookup", "-F"},
	} {
		b.Run(c.name+"/search", func(b *testing.B) {
			pattern := c.pattern
			if c.flag == "-i" {
				pattern = "(?i)" + pattern
			}
			for b.Loop() {
				tree.call(tool.Search, arguments{"pattern": pattern}).ok("file00.go:")
			}
		})
		for _, rival := range [][]string{{"git", "grep", "-nI"}, {"grep", "-rnI"}} {
			b.Run(c.name+"/"+rival[0], func(b *testing.B) {
				for b.Loop() {
					cmd := exec.Command(rival[0], append(rival[1:], c.flag, c.pattern, "src")...)
					// A real pipe, because grep stops at a file's first match when it writes to /dev/null.
					cmd.Dir, cmd.Stdout = tree.dir, io.Discard
					tree.must(cmd.Run())
				}
			})
		}
	}
}
