package textfile

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"
)

func inUTF16(text string, order binary.AppendByteOrder) string {
	var data []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		data = order.AppendUint16(data, unit)
	}
	return string(data)
}

func TestDecodeGivesTheSameTextHoweverItWasSaved(t *testing.T) {
	const text = "café “5 €”\ngröße\n"
	crlf := strings.ReplaceAll(text, "\n", "\r\n")
	for name, data := range map[string]string{
		"UTF-8":              text,
		"UTF-8 with mark":    "\uFEFF" + text,
		"two marks":          "\uFEFF\uFEFF" + text,
		"CRLF":               crlf,
		"CR":                 strings.ReplaceAll(text, "\n", "\r"),
		"CRLF twice":         strings.ReplaceAll(text, "\n", "\r\r\n"),
		"Ctrl-Z":             crlf + "\x1a",
		"UTF-16LE with mark": inUTF16("\uFEFF"+crlf, binary.LittleEndian),
		"UTF-16BE with mark": inUTF16("\uFEFF"+text, binary.BigEndian),
	} {
		if got, err := Decode([]byte(data)); got != text || err != nil {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestDecodeKeepsUnusualText(t *testing.T) {
	for _, text := range []string{"", "a", "日本語 🙂", "\uFFFD", "\x1b[31mFAIL\x1b[0m\tx\f"} {
		for _, data := range []string{text, inUTF16("\uFEFF"+text, binary.LittleEndian)} {
			if got, err := Decode([]byte(data)); got != text || err != nil {
				t.Errorf("%q: got %q, %v", data, got, err)
			}
		}
	}
}

func TestDecodeRefusesWhatItWouldMisread(t *testing.T) {
	for name, c := range map[string]struct{ data, want string }{
		"PNG":             {"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR\x00\x00\x01\x00", "binary"},
		"zip":             {"PK\x03\x04\x14\x00\x06\x00\x08\x00\x00\x00!\x00\xdf\xa4\xd2lZ\x01", "binary"},
		"PDF":             {"%PDF-1.7\n1 0 obj\n", "binary"},
		"inner NUL":       {"some\r\ntext\x00with more after it", "line 2 has a NUL"},
		"UTF-32":          {"\xff\xfe\x00\x00a\x00\x00\x00", "line 1 is binary"},
		"cut UTF-16":      {"\xff\xfea\x00\n\x00b", "line 2 has broken UTF-16"},
		"lone surrogate":  {"\xfe\xff\x00\n\x00\n\xd8\x00\x00a", "line 3 has broken UTF-16"},
		"unmarked UTF-16": {inUTF16("a = 1\n", binary.LittleEndian), "line 1 is binary data, not text; save the file as plain text in UTF-8"},
		"NUL padding":     {"a = 1\n\x00", "line 2 has a NUL"},
		"Windows-1252":    {"café\r\ngr\xf6\xdfe\r\n", "line 2 is not valid UTF-8; save the file as UTF-8"},
		"bad after mark":  {"\uFEFFcaf\xe9", "line 1 is not valid UTF-8"},
		"Windows-1251":    {"ok\n\xef\xf0\xe8\xe2\xe5\xf2", "line 2"},
		"Shift-JIS":       {"\x83e\x83X\x83g\x81B", "line 1"},
	} {
		if got, err := Decode([]byte(c.data)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %q, %v; want an error with %q", name, got, err, c.want)
		}
	}
}

func TestRead(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "task.md")
	if err := os.WriteFile(path, []byte("12345\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	if got, err := Read(path, 7); got != "12345\n" || err != nil {
		t.Errorf("at the limit: %q, %v", got, err)
	}
	if _, err := Read(path, 6); err == nil || !strings.Contains(err.Error(), "task.md is larger than the limit of 6 bytes") {
		t.Errorf("over the limit: %v", err)
	}
	if err := os.WriteFile(path, []byte("a\n\xe9"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Read(path, 7); err == nil || !strings.Contains(err.Error(), "task.md: line 2 ") {
		t.Errorf("not UTF-8: %v", err)
	}
	if _, err := Read(dir, 7); err == nil || !strings.Contains(err.Error(), "is a folder") {
		t.Errorf("folder: %v", err)
	}
	if _, err := Read(path+"x", 7); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("missing: %v", err)
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestReadFromStopsOnAnEndlessStream(t *testing.T) {
	if _, err := ReadFrom(endless{}, "stdin", 1<<20); err == nil || !strings.Contains(err.Error(), "stdin is larger than the limit of 1 MiB") {
		t.Errorf("got %v", err)
	}
}

func FuzzDecode(f *testing.F) {
	for _, seed := range []string{"a\r\nb", "\xff\xfea\x00", "\x00a\x00b", "caf\xe9\x1a"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		text, err := Decode(data)
		if err == nil && (!utf8.ValidString(text) || strings.ContainsAny(text, "\r\x00") || strings.HasPrefix(text, "\uFEFF")) {
			t.Errorf("%q gave %q", data, text)
		}
	})
}
