package tool

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

// sniffSize is how much of a file decides whether it is text.
const sniffSize = 8 << 10

// charset is how a file's bytes stand for text.
type charset int

const (
	plainUTF8 charset = iota
	markedUTF8
	utf16LE
	utf16BE
	latin1
)

const byteOrderMark = "\uFEFF"

// mark returns the bytes that a file in this charset starts with.
func (c charset) mark() string {
	switch c {
	case markedUTF8:
		return byteOrderMark
	case utf16LE:
		return "\xff\xfe"
	case utf16BE:
		return "\xfe\xff"
	}
	return ""
}

// codec is nil for UTF-8, whose bytes are kept as they are, valid or not.
func (c charset) codec() encoding.Encoding {
	switch c {
	case utf16LE:
		return unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case utf16BE:
		return unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	case latin1:
		return charmap.ISO8859_1
	}
	return nil
}

// sniff tells from a file's start whether it is text, and which mark it has. It never answers latin1.
func sniff(head []byte) (c charset, isText bool) {
	head = head[:min(len(head), sniffSize)]
	for _, marked := range []charset{markedUTF8, utf16LE, utf16BE} {
		if bytes.HasPrefix(head, []byte(marked.mark())) {
			c = marked
		}
	}
	if c != utf16LE && c != utf16BE {
		return c, bytes.IndexByte(head, 0) < 0
	}
	for i := 0; i+1 < len(head); i += 2 {
		if head[i] == 0 && head[i+1] == 0 {
			return c, false
		}
	}
	return c, true
}

// looksLatin1 tells a one-byte encoding from UTF-8 with a few damaged bytes.
func looksLatin1(data []byte) bool {
	if utf8.Valid(data) {
		return false
	}
	balance := 0
	for len(data) > 0 {
		r, size := utf8.DecodeRune(data)
		if size > 1 {
			balance--
		} else if r == utf8.RuneError {
			balance++
		}
		data = data[size:]
	}
	return balance > 0
}

// decode returns a whole file's text, without its mark.
func decode(data []byte) (text string, c charset, isText bool) {
	if c, isText = sniff(data); !isText {
		return "", c, false
	}
	if c == plainUTF8 && looksLatin1(data) {
		c = latin1
	}
	return c.toText(data[len(c.mark()):]), c, true
}

func (c charset) toText(data []byte) string {
	if codec := c.codec(); codec != nil {
		data, _ = codec.NewDecoder().Bytes(data) // decoders substitute; they never fail
	}
	return string(data)
}

// stream decodes r, which must be past the mark.
func (c charset) stream(r io.Reader) io.Reader {
	if codec := c.codec(); codec != nil {
		return codec.NewDecoder().Reader(r)
	}
	return r
}

// displayLine returns one line of a streamed file as valid UTF-8.
func displayLine(line []byte) string {
	if looksLatin1(line) {
		return latin1.toText(line)
	}
	return validUTF8(string(line))
}

// encode returns the bytes of a whole file, mark included.
func (c charset) encode(text string) ([]byte, error) {
	if c == latin1 {
		for _, r := range text {
			if r > 0xff {
				return nil, fmt.Errorf("the file is Latin-1, which cannot hold %q (%U), so it is unchanged. "+
					"Write the character as an escape, or convert the file with iconv first", r, r)
			}
		}
	}
	var err error
	if codec := c.codec(); codec != nil {
		text, err = codec.NewEncoder().String(text)
	}
	return append([]byte(c.mark()), text...), err
}

// binaryError describes a file that is not text by its type and size.
func binaryError(head []byte, size int64) error {
	kind := http.DetectContentType(head)
	switch {
	case bytes.HasPrefix(head, []byte("SQLite format 3\x00")):
		kind = "SQLite database"
	case bytes.HasPrefix(head, []byte("\x7fELF")):
		kind = "ELF program or library"
	case kind == "application/octet-stream" || strings.HasPrefix(kind, "text/"):
		kind = "unknown type"
	}
	return fmt.Errorf("this is a binary file (%s, %s), not text; use bash for it", kind, byteSize(size))
}
