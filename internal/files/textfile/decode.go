package textfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
)

const (
	byteOrderMark = "\uFEFF"
	// padding is what DOS tools and fixed-size writers leave at the end of a file.
	padding = "\x00\x1a"
	// longestAccentRun is the most non-ASCII bytes in a row that Western text
	// plausibly has. A longer run is Cyrillic, Greek or CJK in a legacy code page,
	// which Windows-1252 would turn into nonsense without complaint.
	longestAccentRun = 3
)

// Decode turns UTF-8, UTF-16 (with or without a byte-order mark) or
// Windows-1252 into UTF-8 with "\n" line ends. It refuses binary data.
func Decode(data []byte) (string, error) {
	text, err := toUTF8(data)
	if err != nil {
		return "", err
	}
	text = strings.TrimRight(strings.TrimLeft(text, byteOrderMark), padding)
	if looksBinary(text) {
		return "", errBinary()
	}
	if before, _, found := strings.Cut(text, "\x00"); found {
		return "", fmt.Errorf("line %d has a NUL byte, which belongs in binary data, not text; remove it", lastLine(before))
	}
	return unixLines(text), nil
}

func errBinary() error {
	return errors.New("this is binary data, not text; save it as plain text in UTF-8")
}

func toUTF8(data []byte) (string, error) {
	if bytes.HasPrefix(data, []byte("\xff\xfe\x00\x00")) || bytes.HasPrefix(data, []byte("\x00\x00\xfe\xff")) {
		return "", errors.New("the text is in UTF-32; save it as UTF-8")
	}
	if order := utf16Order(data); order != nil {
		return fromUTF16(data, order)
	}
	data = bytes.TrimRight(bytes.TrimPrefix(data, []byte(byteOrderMark)), padding)
	switch {
	case utf8.Valid(data):
		return string(data), nil
	case looksBinary(string(data)):
		return "", errBinary()
	}
	return fromWindows1252(data)
}

// utf16Order returns nil unless data is UTF-16. Without a mark, that shows in
// the zero halves of ASCII characters, which all fall on the same side.
func utf16Order(data []byte) binary.ByteOrder {
	switch {
	case bytes.HasPrefix(data, []byte("\xff\xfe")):
		return binary.LittleEndian
	case bytes.HasPrefix(data, []byte("\xfe\xff")):
		return binary.BigEndian
	case bytes.IndexByte(bytes.TrimRight(data, padding), 0) < 0:
		return nil
	}
	var units, little, big int
	for ; len(data) >= 2; data = data[2:] {
		switch {
		case data[0] == 0 && data[1] == 0:
			continue
		case data[1] == 0:
			little++
		case data[0] == 0:
			big++
		}
		units++
	}
	switch {
	case little*4 > units && little > big*8:
		return binary.LittleEndian
	case big*4 > units && big > little*8:
		return binary.BigEndian
	}
	return nil
}

func fromUTF16(data []byte, order binary.ByteOrder) (string, error) {
	if len(data)%2 == 1 && strings.IndexByte(padding, data[len(data)-1]) < 0 {
		return "", errors.New("the UTF-16 text ends in the middle of a character; save it again, as UTF-8")
	}
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = order.Uint16(data[2*i:])
	}
	return string(utf16.Decode(units)), nil
}

// fromWindows1252 keeps the valid UTF-8 sequences of a file that has both
// encodings, as one does after text was pasted or appended by another program.
func fromWindows1252(data []byte) (string, error) {
	var out strings.Builder
	run := 0
	for i := 0; i < len(data); {
		r, width := utf8.DecodeRune(data[i:])
		stray := r == utf8.RuneError && width == 1
		if stray {
			r = charmap.Windows1252.DecodeByte(data[i])
		}
		switch {
		case r < utf8.RuneSelf:
			run = 0
		case stray && data[i] >= 0xc0 && (i == 0 || data[i] != data[i-1]):
			run++
		}
		if run > longestAccentRun || stray && r == utf8.RuneError {
			return "", fmt.Errorf("line %d is not in UTF-8, UTF-16 or Windows-1252; save the file as UTF-8", lastLine(out.String()))
		}
		out.WriteRune(r)
		i += width
	}
	return out.String(), nil
}

// looksBinary allows the control characters of pasted terminal output.
func looksBinary(text string) bool {
	controls := 0
	for i := range len(text) {
		if c := text[i]; c < '\a' || c > '\r' && c < ' ' && c != '\x1b' {
			controls++
		}
	}
	return controls > 1 && controls*20 > len(text) || strings.HasPrefix(text, "%PDF-")
}

func lastLine(text string) int { return 1 + strings.Count(unixLines(text), "\n") }

// unixLines also mends "\r\r\n", the result of converting line ends twice.
func unixLines(text string) string {
	if !strings.Contains(text, "\r") {
		return text
	}
	return strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n").Replace(text)
}
