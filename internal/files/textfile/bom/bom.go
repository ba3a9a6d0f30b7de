// Package bom converts between the bytes of a file and UTF-8, going by the file's byte-order mark alone.
//
// A file that starts with a mark of UTF-16 is converted. Any other keeps its bytes, valid UTF-8 or not, less a
// mark of UTF-8. Nothing is guessed.
//
//	text := bom.Decode(data)
//	data = bom.EncodeLike(data, edit(text))
package bom

import (
	"bytes"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// The marks, as the bytes that a file starts with.
const (
	UTF8    = "\uFEFF"
	UTF16LE = "\xff\xfe"
	UTF16BE = "\xfe\xff"
)

// Of returns the mark that data starts with, or "".
func Of(data []byte) string {
	for _, mark := range []string{UTF8, UTF16LE, UTF16BE} {
		if bytes.HasPrefix(data, []byte(mark)) {
			return mark
		}
	}
	return ""
}

// IsUTF16 reports whether data starts with a mark of UTF-16.
func IsUTF16(data []byte) bool {
	mark := Of(data)
	return mark == UTF16LE || mark == UTF16BE
}

// Decode returns the text of a whole file, without its mark. Broken UTF-16 becomes U+FFFD; see FirstBroken.
func Decode(data []byte) string {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // the decoders substitute, and never fail
	return string(text)
}

// NewReader decodes a file as it is read from its start.
func NewReader(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// EncodeLike returns the bytes of a file that has this text, with the mark and the encoding of original.
func EncodeLike(original []byte, text string) []byte {
	mark := Of(original)
	if IsUTF16(original) {
		order := unicode.LittleEndian
		if mark == UTF16BE {
			order = unicode.BigEndian
		}
		text, _ = unicode.UTF16(order, unicode.IgnoreBOM).NewEncoder().String(text) // UTF-16 has every character
	}
	return append([]byte(mark), text...)
}

// FirstBroken finds the first byte of a UTF-16 file that Decode loses, such as half of a character.
func FirstBroken(data []byte) (offset int, found bool) {
	if !IsUTF16(data) {
		return 0, false
	}
	again := EncodeLike(data, Decode(data))
	for offset < min(len(data), len(again)) && data[offset] == again[offset] {
		offset++
	}
	return offset, !bytes.Equal(data, again)
}
