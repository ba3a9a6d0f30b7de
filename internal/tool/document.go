package tool

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"unicode/utf8"
)

// MaxFileSize is the largest file that is edited, replaced or read whole. read_file and search take any size.
const MaxFileSize = 16 << 20

// document is a text file held in memory.
type document struct {
	data    []byte
	text    string
	charset charset
	info    fs.FileInfo
}

func loadDocument(at place) (*document, error) {
	f, info, err := at.openFile()
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if info.Size() > MaxFileSize {
		return nil, fmt.Errorf("the file is %s, over the limit of %s; use bash for it", byteSize(info.Size()), byteSize(MaxFileSize))
	}
	var data bytes.Buffer
	data.Grow(int(info.Size()) + bytes.MinRead)
	if _, err := data.ReadFrom(f); err != nil {
		return nil, err
	}
	text, c, isText := decode(data.Bytes())
	if !isText {
		return nil, binaryError(data.Bytes(), info.Size())
	}
	return &document{data: data.Bytes(), text: text, charset: c, info: info}, nil
}

// encode returns the bytes for a new version of the text, or refuses where bytes would be lost.
func (d *document) encode(text string) ([]byte, error) {
	if same, err := d.charset.encode(d.text); err != nil || !bytes.Equal(same, d.data) {
		return nil, errors.New("the file is damaged UTF-16 and saving it would alter other bytes, so it is unchanged")
	}
	const substitute = string(utf8.RuneError)
	if !utf8.ValidString(d.text) && strings.Count(text, substitute) > strings.Count(d.text, substitute) {
		return nil, errors.New("U+FFFD stands for bytes in this file that are not UTF-8, and writing it would destroy them. " +
			"The file is unchanged; use edit_file on the text around them")
	}
	if d.charset != latin1 {
		text = keepMarks(d.text, text)
	}
	return d.charset.encode(text)
}

// keepMarks keeps a new text from bringing a byte order mark that the old one did not start with.
func keepMarks(old, text string) string {
	if strings.HasPrefix(old, byteOrderMark) {
		return text
	}
	return strings.TrimLeft(text, byteOrderMark)
}

func digestOf(data []byte) string {
	sum := sha256.Sum256(data)
	return formatDigest(sum[:])
}

func formatDigest(sum []byte) string { return hex.EncodeToString(sum[:16]) }
