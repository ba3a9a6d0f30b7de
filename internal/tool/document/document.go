// Package document is a text file in memory, which can be saved again with every untouched byte as it was.
//
// A file with a byte-order mark of UTF-16 is converted. Any other keeps its bytes in Text, even those that are not
// UTF-8, so a file in Latin-1 or Shift JIS survives an edit although its encoding is never known.
package document

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/tenon/tenon/internal/files/textfile/bom"
)

// MaxSize is the largest file that is edited, replaced or read whole. read_file and search take any size.
const MaxSize = 16 << 20

// HeadSize is how much of a file's start decides whether it is text.
const HeadSize = 8 << 10

// IsText reports whether a file that starts with head is text, which it is unless it has a NUL character.
func IsText(head []byte) bool {
	head = head[:min(len(head), HeadSize)]
	if bom.IsUTF16(head) {
		return !strings.Contains(bom.Decode(head), "\x00")
	}
	return bytes.IndexByte(head, 0) < 0
}

// Document is the content of a text file.
type Document struct {
	// Data is the file's bytes, and Text what they say, without the mark.
	Data []byte
	Text string
}

// New decodes the bytes of a text file.
func New(data []byte) *Document { return &Document{Data: data, Text: bom.Decode(data)} }

// Encode returns the bytes for a new version of the text. It refuses where bytes would be lost or encodings mixed.
func (d *Document) Encode(text string) ([]byte, error) {
	if _, broken := bom.FirstBroken(d.Data); broken {
		return nil, errors.New("the file is damaged UTF-16 and saving it would alter other bytes, so it is unchanged")
	}
	text = d.WithoutNewMark(text)
	if !utf8.ValidString(d.Text) {
		if err := d.checkAddsOnlyASCII(text); err != nil {
			return nil, err
		}
	}
	return bom.EncodeLike(d.Data, text), nil
}

// checkAddsOnlyASCII refuses a new text that a file of unknown encoding cannot safely be given.
func (d *Document) checkAddsOnlyASCII(text string) error {
	const substitute = string(utf8.RuneError)
	if strings.Count(text, substitute) > strings.Count(d.Text, substitute) {
		return errors.New("U+FFFD stands for bytes in this file that are not UTF-8, and writing it would destroy them. " +
			"The file is unchanged; use edit_file on the text around them")
	}
	had := map[rune]bool{utf8.RuneError: true}
	for _, r := range d.Text {
		if r >= utf8.RuneSelf {
			had[r] = true
		}
	}
	for _, r := range text {
		if r >= utf8.RuneSelf && !had[r] {
			return fmt.Errorf("the file is not UTF-8, and %q (%U) cannot be written in an encoding that is not known, so it is unchanged. "+
				"Write the character as an escape, or convert the file with iconv first", r, r)
		}
	}
	return nil
}

// WithoutNewMark drops a byte-order mark from the start of a new text, unless the old text started with one too.
func (d *Document) WithoutNewMark(text string) string {
	if strings.HasPrefix(d.Text, bom.UTF8) {
		return text
	}
	return strings.TrimLeft(text, bom.UTF8)
}

// Digest identifies the content of a file.
func Digest(data []byte) string {
	sum := sha256.Sum256(data)
	return FormatDigest(sum[:])
}

// FormatDigest is Digest for a content whose SHA-256 sum the caller has.
func FormatDigest(sum []byte) string { return hex.EncodeToString(sum[:16]) }
