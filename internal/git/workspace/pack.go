package workspace

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"strings"
)

// The layouts here are version 2 of the pack and of its index, described in git's manual page gitformat-pack.
const (
	packMagic      = "PACK\x00\x00\x00\x02"
	packIndexMagic = "\xfftOc\x00\x00\x00\x02"
	fanoutSize     = 256 * 4
	largeOffset    = 1 << 31
)

// packWriter writes a pack of whole objects, with no deltas.
type packWriter struct {
	store   *store
	file    *os.File
	out     *bufio.Writer
	size    int64
	objects []packedObject
}

type packedObject struct {
	id     objectID
	crc    uint32
	offset int64
}

func newPackWriter(s *store) (*packWriter, error) {
	f, err := os.CreateTemp(s.tempDir(), "pack")
	if err != nil {
		return nil, err
	}
	p := &packWriter{store: s, file: f, out: bufio.NewWriterSize(f, 256<<10)}
	n, err := p.out.WriteString(packMagic + "\x00\x00\x00\x00") // finish fills in the count
	p.size = int64(n)
	return p, err
}

// appendPackHeader adds what precedes an object's zlib stream in a pack.
func appendPackHeader(to []byte, kind objectKind, size int64) []byte {
	first := byte(kind)<<4 | byte(size&0x0f)
	if size < 0x10 {
		return append(to, first)
	}
	return binary.AppendUvarint(append(to, first|0x80), uint64(size>>4))
}

func (p *packWriter) add(id objectID, packed []byte) error {
	p.objects = append(p.objects, packedObject{id, crc32.ChecksumIEEE(packed), p.size})
	p.size += int64(len(packed))
	_, err := p.out.Write(packed)
	return err
}

// finish moves the pack into the store. The index goes last, because it is what makes git look at the pack.
func (p *packWriter) finish() (packIndex, error) {
	sum, err := p.seal()
	if err != nil {
		return packIndex{}, err
	}
	base := filepath.Join(p.store.packDir(), "pack-"+hex.EncodeToString(sum))
	if err := publish(p.file.Name(), base+".pack"); err != nil {
		return packIndex{}, err
	}
	data := p.encodeIndex(sum)
	index, _ := parsePackIndex(data, p.store.format.Size())
	index.pack = base + ".pack"
	return index, p.store.writeFile(base+".idx", writeParts(data))
}

// seal completes the header, appends the checksum and closes the file.
func (p *packWriter) seal() (sum []byte, err error) {
	if err := p.out.Flush(); err != nil {
		return nil, err
	}
	count := binary.BigEndian.AppendUint32(nil, uint32(len(p.objects)))
	if _, err := p.file.WriteAt(count, int64(len(packMagic))); err != nil {
		return nil, err
	}
	h := p.store.format.New()
	if _, err := io.Copy(h, io.NewSectionReader(p.file, 0, p.size)); err != nil {
		return nil, err
	}
	sum = h.Sum(nil)
	_, err = p.file.WriteAt(sum, p.size)
	return sum, errors.Join(err, p.file.Sync(), p.file.Close())
}

func (p *packWriter) encodeIndex(packSum []byte) []byte {
	slices.SortFunc(p.objects, func(a, b packedObject) int { return bytes.Compare(a.id[:], b.id[:]) })
	idSize := p.store.format.Size()
	data := append(make([]byte, 0, 2*fanoutSize+len(p.objects)*(idSize+8)), packIndexMagic...)
	for first := range 256 {
		upTo := sort.Search(len(p.objects), func(i int) bool { return int(p.objects[i].id[0]) > first })
		data = binary.BigEndian.AppendUint32(data, uint32(upTo))
	}
	for _, o := range p.objects {
		data = append(data, o.id[:idSize]...)
	}
	for _, o := range p.objects {
		data = binary.BigEndian.AppendUint32(data, o.crc)
	}
	var large []byte
	for _, o := range p.objects {
		slot := uint32(o.offset)
		if o.offset >= largeOffset {
			slot = largeOffset | uint32(len(large)/8)
			large = binary.BigEndian.AppendUint64(large, uint64(o.offset))
		}
		data = binary.BigEndian.AppendUint32(data, slot)
	}
	data = append(append(data, large...), packSum...)
	h := p.store.format.New()
	h.Write(data)
	return h.Sum(data)
}

func (p *packWriter) discard() {
	_ = p.file.Close()
	_ = os.Remove(p.file.Name())
}

// packIndex is the sorted ids of one pack, end to end, and where each object starts.
type packIndex struct {
	pack                      string
	ids, crcs, offsets, large []byte
	idSize                    int
}

// readPackIndexes adds to known the other indexes in dir. It skips one that it cannot read, so that the objects in its
// pack are stored again.
func readPackIndexes(dir string, idSize int, known []packIndex) []packIndex {
	indexes := slices.Clip(known)
	files, _ := os.ReadDir(dir)
	for _, file := range files {
		base, isIndex := strings.CutSuffix(filepath.Join(dir, file.Name()), ".idx")
		if !isIndex || slices.ContainsFunc(known, func(x packIndex) bool { return x.pack == base+".pack" }) {
			continue
		}
		if index, ok := parsePackIndex(readIfRegular(base+".idx"), idSize); ok {
			index.pack = base + ".pack"
			indexes = append(indexes, index)
		}
	}
	return indexes
}

func parsePackIndex(data []byte, idSize int) (packIndex, bool) {
	c := cursor{rest: data}
	magic := c.take(len(packIndexMagic))
	c.take(fanoutSize - 4)
	count := int(c.uint32())
	x := packIndex{ids: c.take(count * idSize), idSize: idSize}
	x.crcs = c.take(count * crc32.Size)
	x.offsets = c.take(count * 4)
	x.large = c.take(len(c.rest) - 2*idSize)
	return x, !c.failed && string(magic) == packIndexMagic
}

func (x packIndex) has(id objectID) bool {
	_, found := x.offset(id)
	return found
}

func (x packIndex) offset(id objectID) (int64, bool) {
	i, found := sort.Find(len(x.ids)/x.idSize, func(i int) int {
		return bytes.Compare(id[:x.idSize], x.ids[i*x.idSize:][:x.idSize])
	})
	if !found {
		return 0, false
	}
	slot := binary.BigEndian.Uint32(x.offsets[i*4:])
	if slot < largeOffset {
		return int64(slot), true
	}
	c := cursor{rest: x.large}
	c.take(int(slot-largeOffset) * 8)
	return int64(c.uint64()), !c.failed
}
