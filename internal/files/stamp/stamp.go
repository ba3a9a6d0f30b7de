// Package stamp tells from a file's metadata whether the file may have changed, so that it need not be read again.
//
//	began := time.Now()
//	info, err := os.Lstat(path)
//	s := stamp.Of(info)
//	// ... read the file, and keep s with the result only if s.SettledAt(began) ...
//
// A later stamp that equals a kept one then shows that the content is the same.
package stamp

import (
	"encoding/binary"
	"io/fs"
	"time"
)

// Stamp is the part of a file's metadata that changes when the file does. No file has the zero Stamp.
type Stamp struct {
	Size int64
	// Modified and Changed are in nanoseconds since 1970. On Linux and macOS, no program can set Changed back.
	Modified, Changed int64
	Inode             uint64
}

// ByModTime returns a stamp that goes by the size and the time of modification alone. Unlike the one from Of, it
// stays the same when only the file's mode, owner or links change.
func ByModTime(info fs.FileInfo) Stamp {
	modified := info.ModTime().UnixNano()
	return Stamp{Size: info.Size(), Modified: modified, Changed: modified, Inode: 1}
}

// A file system's clock advances in ticks, and a second write within a tick leaves the stamp as it was.
const (
	// FineTick is more than the tick of a file system that keeps fractions of a second.
	FineTick = 25 * time.Millisecond
	// CoarseTick is the longest tick of one that keeps whole seconds.
	CoarseTick = 2 * time.Second
)

// SettledAt reports whether any write after now is sure to change the stamp.
func (s Stamp) SettledAt(now time.Time) bool {
	tick := FineTick
	if s.Changed%int64(time.Second) == 0 {
		tick = CoarseTick
	}
	return now.UnixNano()-s.Changed > int64(tick)
}

// EncodedSize is the number of bytes that AppendTo adds.
const EncodedSize = 32

// AppendTo adds the fields to data, as big-endian words of 8 bytes. Caches on disk use this form, so it must not change.
func (s Stamp) AppendTo(data []byte) []byte {
	for _, word := range [...]uint64{uint64(s.Size), uint64(s.Modified), uint64(s.Changed), s.Inode} {
		data = binary.BigEndian.AppendUint64(data, word)
	}
	return data
}

// Decode reads what AppendTo wrote. Data that is cut short gives the zero Stamp, which matches no file.
func Decode(data []byte) Stamp {
	if len(data) < EncodedSize {
		return Stamp{}
	}
	return Stamp{
		Size:     int64(binary.BigEndian.Uint64(data)),
		Modified: int64(binary.BigEndian.Uint64(data[8:])),
		Changed:  int64(binary.BigEndian.Uint64(data[16:])),
		Inode:    binary.BigEndian.Uint64(data[24:]),
	}
}
