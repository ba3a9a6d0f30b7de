package workspace

import (
	"encoding/binary"
	"hash/crc32"
	"io"
	"path/filepath"

	"github.com/tenon/tenon/internal/files/stamp"
)

// The stamp cache lets a run's first snapshot skip the files that an earlier run stored. It is a series of folders,
// each a path, a length and its files' records, followed by a checksum. Losing it costs only time.
const (
	stampsVersion = "stamps1-"
	// The cache is rewritten when more than one file in rewriteStampsOneIn was missing from it.
	rewriteStampsOneIn = 100
)

func (r *recorder) stampsPath() string {
	return filepath.Join(r.store.dir, stampsVersion+shortHash(r.root))
}

// loadStamps gives the files in p the records that the cache has for them, unless the object has since been lost.
func (r *recorder) loadStamps(p plan) {
	data := readChecked(r.stampsPath())
	if data == nil {
		return
	}
	byPath := make(map[string][]*entry, len(p.folders))
	for _, f := range p.folders {
		byPath[f.folder.path] = f.entries
	}
	for c := (cursor{rest: data}); len(c.rest) > 0; {
		entries := byPath[string(c.untilNul())]
		for files := (cursor{rest: c.take(int(c.uint32()))}); len(files.rest) > 0; {
			name := files.untilNul()
			cached := files.record(r.store.format.Size())
			for len(entries) > 0 && entries[0].name < string(name) {
				entries = entries[1:]
			}
			if len(entries) > 0 && entries[0].name == string(name) && r.store.has(cached.id) {
				entries[0].record = cached
			}
		}
	}
}

// readChecked returns a cache without the checksum that ends it, or nil if it is missing or damaged.
func readChecked(path string) []byte {
	data := readIfRegular(path)
	end := len(data) - crc32.Size
	if end < 0 || crc32.ChecksumIEEE(data[:end]) != binary.BigEndian.Uint32(data[end:]) {
		return nil
	}
	return data[:end]
}

// saveStamps writes the stamp cache. It must run only once the objects that p's records name are in the store. A
// failure costs only time.
func (r *recorder) saveStamps(p plan) {
	_ = r.store.writeFile(r.stampsPath()+rootSuffix, writeParts([]byte(r.root)))
	_ = r.store.writeFile(r.stampsPath(), func(w io.Writer) error {
		sum := crc32.NewIEEE()
		var files []byte
		for _, f := range p.folders {
			files = files[:0]
			for _, e := range f.entries {
				if e.record.stamp != (stamp.Stamp{}) {
					files = e.record.appendTo(appendName(files, e.name), r.store.format.Size())
				}
			}
			header := binary.BigEndian.AppendUint32([]byte(f.folder.path+"\x00"), uint32(len(files)))
			if err := writeParts(header, files)(io.MultiWriter(w, sum)); err != nil {
				return err
			}
		}
		return writeParts(sum.Sum(nil))(w)
	})
}

func (r record) appendTo(data []byte, idSize int) []byte {
	data = binary.BigEndian.AppendUint32(data, r.mode)
	data = r.stamp.AppendTo(data)
	return append(data, r.id[:idSize]...)
}

func (c *cursor) record(idSize int) (r record) {
	r.mode = c.uint32()
	r.stamp = stamp.Decode(c.take(stamp.EncodedSize))
	copy(r.id[:], c.take(idSize))
	return r
}

// appendName adds a name and the NUL that ends it, for cursor.untilNul to read.
func appendName(data []byte, name string) []byte { return append(append(data, name...), 0) }
