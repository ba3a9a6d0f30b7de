package tool

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

type editCase struct{ file, old, new, want string }

func checkEdits(t *testing.T, cases ...editCase) {
	t.Helper()
	b := newBench(t, nil)
	for _, c := range cases {
		b.put("f", c.file)
		b.edit("f", c.old, c.new).ok()
		b.holds("f", c.want)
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
		b := newBench(t, files{name: encode("größe\r\n数\r\n")})
		b.read(name).is("1\tgröße\n2\t数")
		b.call(Search, arguments{"pattern": "^größe$"}).is(name + ":1:größe")
		b.edit(name, "größe", "\uFEFFsize").ok()
		b.holds(name, encode("size\r\n数\r\n"))
		b.write(name, "\uFEFFone\ntwo\nthree\n").ok()
		b.holds(name, encode("one\r\ntwo\r\nthree\r\n"))
	}
}

func TestLatin1FileChangesByOneByte(t *testing.T) {
	b := newBench(t, files{"f": "# Gr\xfc\xdfe\nn = 1\n"})
	b.read("f").ok("# Grüße")
	b.call(Search, arguments{"pattern": "Grüße"}).is("f:1:# Grüße")
	b.edit("f", "n = 1", "n = 2").ok()
	b.edit("f", "n = 2", "n = '€'").fails("Latin-1", "U+20AC")
	b.holds("f", "# Gr\xfc\xdfe\nn = 2\n")
	b.edit("f", "Grüße", "Käse").ok()
	b.holds("f", "# K\xe4se\nn = 2\n")
}

func TestDamagedBytesAreNeverReplaced(t *testing.T) {
	b := newBench(t, files{"8": "数据 \xff\nn = 1\n", "16": "\xff\xfea\x00\x00\xd8b\x00"})
	b.read("8").ok("数据 \uFFFD")
	b.edit("8", "1", "二").ok()
	b.write("8", "数据 \uFFFD\n").fails("U+FFFD")
	b.holds("8", "数据 \xff\nn = 二\n")
	b.edit("16", "a", "c").fails("damaged UTF-16")
}

func TestEditSentWithSpacesKeepsTheTab(t *testing.T) {
	b := newBench(t, files{"Makefile": "all:\n\tgo build ./...\n"})
	b.read("Makefile").ok("2\t\tgo build")
	b.edit("Makefile", "    go build", "    go vet").fails("Line 2 is indented with 1 tab where you sent 4 spaces", "2\t\tgo build ./...")
	b.edit("Makefile", "    go build ./...", "    go vet\n    go test").ok("whitespace ignored")
	b.holds("Makefile", "all:\n\tgo vet\n\tgo test\n")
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
	b := newBench(t, files{"f.py": "if a:\n    b()\nc()\n"})
	b.edit("f.py", "if a:\n    b()\n    c()", "if a:\n    d()").fails("Line 3 is indented with nothing where you sent 4 spaces")
}

func TestEditLeavesTheEndOfTheFile(t *testing.T) {
	checkEdits(t, editCase{"x\ny", "x", "z", "z\ny"}, editCase{"x\ny\n\n", "x", "z", "z\ny\n\n"})
}

func TestAmbiguousEditNamesEveryLine(t *testing.T) {
	file := strings.Repeat("\n", 7) + "\treturn nil\n" + strings.Repeat("\n", 22) + "\t\treturn nil\naaa"
	b := newBench(t, files{"f": file})
	b.edit("f", "return nil", "return err").fails("2 times", "lines 8 and 31")
	b.edit("f", "  return  nil", "  return err").fails("2 times", "lines 8 and 31")
	b.call(EditFile, arguments{"path": "f", "old_str": "  return nil", "new_str": "x", "replace_all": true}).fails("lines 8 and 31")
	b.edit("f", "aa", "b").fails("2 times")
	b.holds("f", file)
}

func TestNewTextIsWrittenLiterally(t *testing.T) {
	const text = `echo $$ $1 ${x} $& \1`
	checkEdits(t, editCase{"a\n", "a", text, text + "\n"}, editCase{"\ta\n", "  a", "  " + text, "\t" + text + "\n"})
	b := newBench(t, files{"f": "a\na\n"})
	b.call(EditFile, arguments{"path": "f", "old_str": "a", "new_str": text, "replace_all": true}).is("Edited f in 2 places, on lines 1 and 2.")
	b.holds("f", text+"\n"+text+"\n")
}

func TestMissedEditSaysWhatDiffers(t *testing.T) {
	b := newBench(t, files{"f": "package p\n\nfunc get() {\n\tcache.Set(key, ttl)\n\treturn value\n}\nkey := \"" + secret + "\"\n"})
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
	b := newBench(t, files{"cfg.go": "a\n"})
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
	b.holds("cfg.go", "c\ntheirs\n")

	b.read("cfg.go").ok()
	b.must(os.Chtimes(b.path("cfg.go"), time.Time{}, time.Unix(1e9, 0)))
	known := b.edit("cfg.go", "c", "d").ok()
	b.Box = NewBox(b.opts)
	b.Remember(known.Path, known.Digest)
	b.write("cfg.go", "mine\n").is("Replaced cfg.go (1 line).")
	b.write("cfg.go", "mine\n").ok("already")
}

func TestOverwriteDoesNotPutAPlaceholderOverASecret(t *testing.T) {
	b := newBench(t, files{"f": "key=" + secret + "\nn=1\n"})
	b.read("f").ok("key=[hidden]")
	b.write("f", "key=[hidden]\nn=2\n").fails("line 1 holds a secret")
	b.write("f", "n=2\n").ok()
}

// Any run of lines is replaced by any other, in every encoding and mix of endings.
func TestEditChangesOnlyTheBytesAskedFor(t *testing.T) {
	b := newBench(t, nil)
	body := rapid.StringOfN(rapid.RuneFrom([]rune("ab \t$\\{ü")), 0, 6, -1)
	property := rapid.Custom(func(t *rapid.T) bool {
		c := rapid.SampledFrom([]charset{plainUTF8, markedUTF8, utf16LE, utf16BE, latin1}).Draw(t, "charset")
		lines := rapid.SliceOfN(body, 1, 8).Draw(t, "lines")
		for i := range lines {
			lines[i] = fmt.Sprintf("%s<é%d>%s", lines[i], i, rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "ending"))
		}
		from := rapid.IntRange(0, len(lines)-1).Draw(t, "from")
		to := rapid.IntRange(from+1, len(lines)).Draw(t, "to")
		kept := slices.DeleteFunc(slices.Clone(lines[from:to]), func(string) bool { return rapid.Bool().Draw(t, "drop") })
		sent := slices.Insert(slices.Clone(kept), rapid.IntRange(0, len(kept)).Draw(t, "at"), body.Draw(t, "added")+"\n")
		head := strings.Join(lines[:from], "")
		tail := strings.Join(lines[to:], "") + rapid.SampledFrom([]string{"", "é", "é\n\n"}).Draw(t, "end")

		data, err := c.encode(head + strings.Join(lines[from:to], "") + tail)
		b.must(err)
		b.put("f", string(data))
		b.edit("f", toLF(strings.Join(lines[from:to], "")), toLF(strings.Join(sent, ""))).ok()

		edited, err := os.ReadFile(b.path("f"))
		b.must(err)
		text := c.toText(edited[len(c.mark()):])
		middle := strings.TrimSuffix(strings.TrimPrefix(text, head), tail)
		lost := slices.ContainsFunc(kept, func(line string) bool { return !strings.Contains(middle, line) })
		if !strings.HasPrefix(string(edited), c.mark()) || text != head+middle+tail || toLF(middle) != toLF(strings.Join(sent, "")) || lost {
			b.Fatalf("%q with lines %d-%d replaced by %q became %q", data, from, to, sent, edited)
		}
		return true
	})
	for seed := range 300 {
		property.Example(seed)
	}
}

func FuzzEdit(f *testing.F) {
	f.Add("a\r\n\tb\nc", "a\n  b", "a\n    x")
	f.Add("\tif a {\n\t}\n", "1\tif b {\n", "")
	f.Fuzz(func(t *testing.T, text, before, after string) {
		edited, _, err := edit{old: before, new: after, mask: hideSecret}.apply(text)
		if err != nil || strings.Contains(text+before+after, "\r") || !strings.Contains(text, before) {
			return
		}
		if want := strings.Replace(text, before, after, 1); edited != want {
			t.Errorf("got %q, want %q", edited, want)
		}
	})
}

func FuzzDecode(f *testing.F) {
	for _, seed := range []string{"plain", "\uFEFFé", "\xff\xfea\x00", "\xfe\xff\xd8\x00", "Gr\xfc\xdfe", "数据\xff"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		text, c, isText := decode(data)
		if !isText {
			return
		}
		saved, err := (&document{data: data, text: text, charset: c}).encode(text)
		if refusable := c == utf16LE || c == utf16BE; err != nil && !refusable || err == nil && string(saved) != string(data) {
			t.Errorf("%q was saved as %q, %v", data, saved, err)
		}
	})
}
