package scratch

import (
	"encoding/binary"
	"hash/crc32"
	"os"
	"strings"

	"github.com/tenon/tenon/internal/files/stamp"
)

const ledgerVersion = "ledger2"

// ledger is what a slot held when it was last handed out. It is absent while the slot is being changed, and losing it
// costs only time.
type ledger struct {
	tree string
	// lines has each file and link, by its path among the slot's files.
	lines map[string]line
}

type line struct {
	// key stands for the content, and stamp is what the file had when it was written.
	key   string
	stamp stamp.Stamp
}

// countMatching counts the wanted files that the slot has already. The very same tree scores one more than any other
// can.
func (l ledger) countMatching(wanted *contents) (same int) {
	if l.tree == wanted.tree {
		return len(wanted.files) + 1
	}
	for _, f := range wanted.files {
		if l.lines[wanted.top+"/"+f.Path].key == treeKey(f) {
			same++
		}
	}
	return same
}

func (l ledger) write(file string) error {
	data := appendText(appendText(nil, ledgerVersion), l.tree)
	for name, line := range l.lines {
		data = appendText(data, name)
		data = appendText(data, line.key)
		data = line.stamp.AppendTo(data)
	}
	return os.WriteFile(file, binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data)), 0o600)
}

func readLedger(file string) ledger {
	data, _ := os.ReadFile(file)
	end := len(data) - crc32.Size
	if end < 0 || crc32.ChecksumIEEE(data[:end]) != binary.BigEndian.Uint32(data[end:]) {
		return ledger{}
	}
	rest := fields(data[:end])
	if rest.text() != ledgerVersion {
		return ledger{}
	}
	l := ledger{tree: rest.text(), lines: make(map[string]line, end/128)}
	for rest != "" {
		name := rest.text()
		key := rest.text()
		l.lines[name] = line{key, rest.stamp()}
	}
	return l
}

func appendText(data []byte, text string) []byte { return append(append(data, text...), 0) }

// fields is what is left to read of a ledger.
type fields string

func (f *fields) text() string {
	text, rest, _ := strings.Cut(string(*f), "\x00")
	*f = fields(rest)
	return text
}

func (f *fields) stamp() stamp.Stamp {
	var encoded [stamp.EncodedSize]byte
	n := copy(encoded[:], *f)
	*f = (*f)[n:]
	return stamp.Decode(encoded[:n])
}
