package toolbox

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/tenon/tenon/internal/files/textfile/bom"
	"github.com/tenon/tenon/internal/tool"
	"github.com/tenon/tenon/internal/tool/textedit"
)

type editCase struct{ file, old, new, want string }

func checkEdits(t *testing.T, cases ...editCase) {
	t.Helper()
	b := newFixture(t, nil)
	for _, c := range cases {
		b.put("f", c.file)
		b.edit("f", c.old, c.new).ok()
		b.contains("f", c.want)
	}
}

func TestEditKeepsEachLinesEnding(t *testing.T) {
	checkEdits(t,
		editCase{"a=1\r\nb=2\r\nc=3\n", "a=1\nb=2", "a=1\nb=5", "a=1\r\nb=5\r\nc=3\n"},
		editCase{"a\r\nb\r\nc\n", "b", "b\nx", "a\r\nb\r\nx\r\nc\n"},
		editCase{"a\r\nb\nc\r\nd\n", "a\nb\nc\nd\n", "x\nb\nc\ny\n", "x\r\nb\nc\r\ny\n"},
		editCase{"a\r\nb\r\nc", "\nb", "", "a\r\nc"},
		editCase{"a\r\nb", "b", "b\nc", "a\r\nb\r\nc"},
		editCase{"a\nb\n", "a\r\nb", "a\r\nc", "a\nc\n"},
		editCase{"a\r\nb\r\n", "a\r\n", "a\n", "a\nb\r\n"},
	)
}

func utf16le(text string) string {
	var out strings.Builder
	for _, r := range text {
		out.Write([]byte{byte(r), byte(r >> 8)})
	}
	return out.String()
}

func TestFilesKeepTheirEncodingAndOneByteOrderMark(t *testing.T) {
	for name, encode := range map[string]func(string) string{
		"plain.txt":  func(s string) string { return s },
		"app.csproj": func(s string) string { return "\uFEFF" + s },
		"run.ps1":    func(s string) string { return utf16le("\uFEFF" + s) },
	} {
		b := newFixture(t, files{name: encode("größe\r\n数\r\n")})
		b.read(name).is("1\tgröße\n2\t数")
		b.call(tool.Search, arguments{"pattern": "^größe$"}).is(name + ":1:größe")
		b.edit(name, "größe", "\uFEFFsize").ok()
		b.contains(name, encode("size\r\n数\r\n"))
		b.write(name, "\uFEFFone\ntwo\nthree\n").ok()
		b.contains(name, encode("one\r\ntwo\r\nthree\r\n"))
	}
}

func TestFileInALegacyEncodingChangesByOneByte(t *testing.T) {
	for name, comment := range map[string]string{"latin-1": "Gr\xfc\xdfe", "shift-jis": "\x83e\x83X\x83g\x95\\\xe0\x82\xa0"} {
		b := newFixture(t, files{name: "# " + comment + "\r\nn = 1\n"})
		b.read(name).ok("\uFFFD", "2\tn = 1")
		b.call(tool.Search, arguments{"pattern": "^n"}).is(name + ":2:n = 1")
		b.edit(name, "n = 1", "n = 2").ok()
		b.edit(name, "n = 2", "n = '€'").fails("not UTF-8", "U+20AC", "iconv")
		b.write(name, "# Käse\n").fails("not UTF-8", "U+00E4")
		b.contains(name, "# "+comment+"\r\nn = 2\n")
	}
}

func TestDamagedBytesAreNeverReplaced(t *testing.T) {
	b := newFixture(t, files{"8": "数据 \xff\nn = 1\n", "16": "\xff\xfea\x00\x00\xd8b\x00"})
	b.read("8").ok("数据 \uFFFD")
	b.edit("8", "1", "数").ok()
	b.write("8", "数据 \uFFFD\n").fails("U+FFFD")
	b.contains("8", "数据 \xff\nn = 数\n")
	b.edit("16", "a", "c").fails("damaged UTF-16")
}

func TestEditSentWithSpacesKeepsTheTab(t *testing.T) {
	b := newFixture(t, files{"Makefile": "all:\n\tgo build ./...\n"})
	b.read("Makefile").ok("2\t\tgo build")
	b.edit("Makefile", "    go build", "    go vet").fails("Line 2 is indented with 1 tab where you sent 4 spaces", "2\t\tgo build ./...")
	b.edit("Makefile", "    go build ./...", "    go vet\n    go test").ok("whitespace ignored")
	b.contains("Makefile", "all:\n\tgo vet\n\tgo test\n")
}

func TestLooseEditFollowsTheFilesIndentation(t *testing.T) {
	checkEdits(t,
		editCase{"\tif a {\n\t\tb()\n\t}\n", "  if a {\n    b()\n  }\n", "  if a {\n    for {\n      b()\n    }\n  }\n", "\tif a {\n\t\tfor {\n\t\t\tb()\n\t\t}\n\t}\n"},
		editCase{"    if a:\n        b\n", "if a:\n    b", "if a:\n    b\nelse:\n    c", "    if a:\n        b\n    else:\n        c\n"},
		editCase{"\ta()\n\tb()\n", "a()\n    b()", "x()\n    b()\n    c()", "\tx()\n\tb()\n\tc()\n"},
		editCase{"x  = 1 \r\ny = 2\r\n", "x = 1\ny = 2", "x = 1\ny = 3", "x  = 1 \r\ny = 3\r\n"},
		editCase{"a\n\tb\nc\n", "  b\n", "", "a\nc\n"},
		editCase{"a\n\tb\nc\n", "\n  b\n", "\n  x\n", "a\n\tx\nc\n"},
		editCase{"a\n\tb", "  b\n", "  c\n", "a\n\tc"},
	)
}

func TestLooseEditRefusesOtherNesting(t *testing.T) {
	b := newFixture(t, files{"f.py": "if a:\n    b()\nc()\n"})
	b.edit("f.py", "if a:\n    b()\n    c()", "if a:\n    d()").fails("Line 3 is indented with nothing where you sent 4 spaces")
}

func TestEditLeavesTheEndOfTheFile(t *testing.T) {
	checkEdits(t, editCase{"x\ny", "x", "z", "z\ny"}, editCase{"x\ny\n\n", "x", "z", "z\ny\n\n"})
}

func TestAmbiguousEditNamesEveryLine(t *testing.T) {
	file := strings.Repeat("\n", 7) + "\treturn nil\n" + strings.Repeat("\n", 22) + "\t\treturn nil\naaa"
	b := newFixture(t, files{"f": file})
	b.edit("f", "return nil", "return err").fails("2 times", "lines 8 and 31")
	b.edit("f", "  return  nil", "  return err").fails("2 times", "lines 8 and 31")
	b.call(tool.EditFile, arguments{"path": "f", "old_str": "  return nil", "new_str": "x", "replace_all": true}).fails("lines 8 and 31")
	b.edit("f", "aa", "b").fails("2 times")
	b.contains("f", file)
}

func TestNewTextIsWrittenLiterally(t *testing.T) {
	const text = `echo $$ $1 ${x} $& \1`
	checkEdits(t, editCase{"a\n", "a", text, text + "\n"}, editCase{"\ta\n", "  a", "  " + text, "\t" + text + "\n"})
	b := newFixture(t, files{"f": "a\na\n"})
	b.call(tool.EditFile, arguments{"path": "f", "old_str": "a", "new_str": text, "replace_all": true}).is("Edited f in 2 places, on lines 1 and 2.")
	b.contains("f", text+"\n"+text+"\n")
}

func TestMissedEditSaysWhatDiffers(t *testing.T) {
	b := newFixture(t, files{"f": "package p\n\nfunc get() {\n\tcache.Set(key, ttl)\n\treturn value\n}\nkey := \"" + secret + "\"\n"})
	b.edit("f", "func get() {\n\tcache.Set(key, timeout)\n\treturn value", "x").fails(`Line 4 has "ttl" where you sent "timeout"`, "3\tfunc get() {\n4\t")
	b.edit("f", "4\t\tcache.Set(key, ttl)\n5\t\treturn value\n", "x").fails("line numbers")
	b.edit("f", "\treturn\u00a0values", "x").fails(`\u00a0`)
	b.edit("f", "\treturn nothing", "\treturn value").fails("already at line 5")
	b.edit("f", `key := "[hidden]"`, "x").fails("secret")
	b.edit("f", `key = "[hidden]"`, "x").fails("Line 7")
	b.edit("f", "zzzz qqqq", "x").fails("Nothing in the file is close")
	b.edit("f", "", "x").fails("old_str is empty")
	b.edit("f", "p", "p").fails("the same")
}

func TestOverwriteNeedsAReadOfTheCurrentContent(t *testing.T) {
	b := newFixture(t, files{"cfg.go": "a\n"})
	b.write("cfg.go", "mine\n").fails("not read")
	if out := b.edit("cfg.go", "a", "b").ok(); out.Digest != "" {
		t.Error("an edit counted as a read")
	}
	b.write("cfg.go", "mine\n").fails("not read")
	b.read("cfg.go").ok()
	b.put("cfg.go", "b\ntheirs\n")
	b.write("cfg.go", "mine\n").fails("changed since you read it")
	b.edit("cfg.go", "b", "c").ok()
	b.write("cfg.go", "mine\n").fails("changed since you read it")
	b.contains("cfg.go", "c\ntheirs\n")

	b.read("cfg.go").ok()
	b.must(os.Chtimes(b.path("cfg.go"), time.Time{}, time.Unix(1e9, 0)))
	known := b.edit("cfg.go", "c", "d").ok()
	b.Box = New(b.opts)
	b.Remember(known.Path, known.Digest)
	b.write("cfg.go", "mine\n").is("Replaced cfg.go (1 line).")
	b.write("cfg.go", "mine\n").ok("already")
}

func TestOverwriteDoesNotPutAPlaceholderOverASecret(t *testing.T) {
	b := newFixture(t, files{"f": "key=" + secret + "\nn=1\n"})
	b.read("f").ok("key=[hidden]")
	b.write("f", "key=[hidden]\nn=2\n").fails("line 1 holds a secret")
	b.write("f", "n=2\n").ok()
}

// Any run of lines is replaced by any other, in every encoding and mix of endings.
func TestEditChangesOnlyTheBytesAskedFor(t *testing.T) {
	b := newFixture(t, nil)
	body := rapid.StringOfN(rapid.RuneFrom([]rune("ab \t$\\{ü")), 0, 6, -1)
	property := rapid.Custom(func(t *rapid.T) bool {
		mark := []byte(rapid.SampledFrom([]string{"", bom.UTF8, bom.UTF16LE, bom.UTF16BE}).Draw(t, "mark"))
		lines := rapid.SliceOfN(body, 1, 8).Draw(t, "lines")
		for i := range lines {
			lines[i] = fmt.Sprintf("%s<ü%d>%s", lines[i], i, rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "ending"))
		}
		from := rapid.IntRange(0, len(lines)-1).Draw(t, "from")
		to := rapid.IntRange(from+1, len(lines)).Draw(t, "to")
		kept := slices.DeleteFunc(slices.Clone(lines[from:to]), func(string) bool { return rapid.Bool().Draw(t, "drop") })
		sent := slices.Insert(slices.Clone(kept), rapid.IntRange(0, len(kept)).Draw(t, "at"), body.Draw(t, "added")+"\n")
		head := strings.Join(lines[:from], "")
		if !bom.IsUTF16(mark) {
			head = rapid.SampledFrom([]string{"", "Gr\xfc\xdfe\n", "\x83e\x83X\x83g\r\n"}).Draw(t, "legacy bytes") + head
		}
		tail := strings.Join(lines[to:], "") + rapid.SampledFrom([]string{"", "é", "é\n\n"}).Draw(t, "end")

		data := bom.EncodeLike(mark, head+strings.Join(lines[from:to], "")+tail)
		b.put("f", string(data))
		b.edit("f", textedit.ToLF(strings.Join(lines[from:to], "")), textedit.ToLF(strings.Join(sent, ""))).ok()

		edited, err := os.ReadFile(b.path("f"))
		b.must(err)
		text := bom.Decode(edited)
		middle := strings.TrimSuffix(strings.TrimPrefix(text, head), tail)
		lost := slices.ContainsFunc(kept, func(line string) bool { return !strings.Contains(middle, line) })
		if bom.Of(edited) != string(mark) || text != head+middle+tail || textedit.ToLF(middle) != textedit.ToLF(strings.Join(sent, "")) || lost {
			b.Fatalf("%q with lines %d-%d replaced by %q became %q", data, from, to, sent, edited)
		}
		return true
	})
	seeds := 300
	if testing.Short() {
		seeds = 40
	}
	for seed := range seeds {
		property.Example(seed)
	}
}
