package deps

import (
	"encoding/binary"
	"io/fs"
	"os"
)

// Stamp is the part of a file's metadata that moves when the file does. No file has the zero stamp.
type Stamp struct {
	Size, Modified int64
	// Changed is a time that, except on Windows, no program can set back.
	Changed int64
	Inode   uint64
}

// AppendTo adds the fields to data, as big-endian words of 8 bytes.
func (s Stamp) AppendTo(data []byte) []byte {
	for _, n := range []uint64{uint64(s.Size), uint64(s.Modified), uint64(s.Changed), s.Inode} {
		data = binary.BigEndian.AppendUint64(data, n)
	}
	return data
}

// ListFolder describes a folder's entries, in no order and without following links.
func ListFolder(dir string) ([]fs.FileInfo, error) {
	folder, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	return folder.Readdir(0)
}
