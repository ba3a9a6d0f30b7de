package toolbox

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/tool"
)

func allocatedBy(f func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestPagesJoinUpToTheWholeFile(t *testing.T) {
	var file, want, got strings.Builder
	for i := 1; i <= 9000; i++ {
		fmt.Fprintf(&file, "line %d é\r\n", i)
		fmt.Fprintf(&want, "%d\tline %d é\n", i, i)
	}
	b := newFixture(t, files{"f": strings.TrimSuffix(file.String(), "\r\n"), "empty": ""})
	for offset, more := 1, true; more; {
		var page, footer string
		page, footer, more = strings.Cut(b.call(tool.ReadFile, arguments{"path": "f", "offset": offset}).ok().Text, "[Lines ")
		got.WriteString(page)
		if _, err := fmt.Sscanf(footer, "%d-%d of 9000. Read on with offset %d.]", new(int), new(int), &offset); more && err != nil {
			t.Fatalf("%q: %v", footer, err)
		}
	}
	if got.String()+"\n" != want.String() {
		t.Error("the pages differ from the file")
	}
	b.call(tool.ReadFile, arguments{"path": "f", "offset": 9001}).fails("has 9000 lines")
	b.read("empty").is("[The file is empty.]")
}

func TestHugeLogIsPagedInFlatMemory(t *testing.T) {
	b := newFixture(t, files{"log": strings.Repeat("an entry\n", 50_000)})
	b.must(os.Truncate(b.path("log"), 2<<30))
	used := allocatedBy(func() {
		b.call(tool.ReadFile, arguments{"path": "log", "offset": 40_000, "limit": 2}).
			is("40000\tan entry\n40001\tan entry\n[Lines 40000-40001 of a 2.0 GiB file. Read on with offset 40002.]")
		b.edit("log", "a", "b").fails("over the limit")
		b.must(os.Truncate(b.path("log"), 64<<20))
		b.call(tool.ReadFile, arguments{"path": "log", "offset": 50_001}).ok("line of 63.6 MiB cut")
	})
	if used > 2<<20 {
		t.Errorf("allocated %d bytes", used)
	}
}

func TestBinaryFileIsDescribedByTypeAndSize(t *testing.T) {
	b := newFixture(t, files{"app.db": "SQLite format 3\x00" + strings.Repeat("x", 4080), "a.png": "\x89PNG\r\n\x1a\n\x00"})
	b.read("app.db").fails("SQLite database, 4.0 KiB")
	b.read("a.png").fails("image/png")
	b.call(tool.Search, arguments{"pattern": "SQLite"}).is("No matches in 2 files.")
	b.call(tool.Search, arguments{"pattern": "SQLite", "path": "app.db"}).fails("binary")
}

func TestNoCutShowsPartOfASecret(t *testing.T) {
	b := newFixture(t, nil)
	for _, b.limit = range []int{tool.MinLimit, tool.MaxLimit} {
		for shift := range len(secret) {
			b.put("f", strings.Repeat("é", shift)+"x"+strings.Repeat(secret, 3000)+"needle"+strings.Repeat(secret, 3000))
			b.read("f").ok("[hidden]", "cut")
			b.call(tool.Search, arguments{"pattern": "needle"}).ok("[hidden]needle[hidden]")
			b.edit("f", "needle!", "").fails()
		}
		b.sh("cat f f f").ok("[hidden]", "cut here")
	}
}

func TestUnusualNamesWorkAndNearMissesAreOffered(t *testing.T) {
	for name, near := range map[string]string{
		"tests/größe test.py": "test/gro\u0308ße_test.py",
		"数据.go":               "数据.g",
		"my\u00a0notes.md":    "my notes.md",
	} {
		b := newFixture(t, files{name: "a\n"})
		if out := b.edit(name, "a", "b").ok(); out.Path != name {
			t.Errorf("Path is %q", out.Path)
		}
		b.read(name).is("1\tb")
		b.call(tool.Search, arguments{"pattern": "b"}).is(name + ":1:b")
		if out := b.read(near).fails(fmt.Sprintf("Did you mean %q?", name)); !out.Missing || out.Path != near {
			t.Errorf("got %+v", out.Outcome)
		}
		b.read("unrelated.go").is("read_file: unrelated.go: file does not exist.")
	}
}

func TestListDirIsSortedAndSaysWhatWasCut(t *testing.T) {
	b := newFixture(t, files{"b.txt": "abc", "a/x": "", ".hidden": ""})
	b.call(tool.ListDir, nil).is(".hidden\t0 B\na/\nb.txt\t3 B")
	b.call(tool.ListDir, arguments{"path": "b.txt"}).fails("read_file")
	b.read("a").fails("list_dir")
	for i := range 199 {
		b.put(fmt.Sprint("a/file", i), "")
	}
	b.limit = tool.MinLimit
	b.call(tool.ListDir, arguments{"path": "a/"}).ok("of 200 entries shown")
}
