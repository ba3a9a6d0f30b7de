package workspace

import (
	"bufio"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"sync"

	"github.com/klauspost/compress/zlib"
)

// object is the content of a stored object, being read. Tenon's stores hold no deltas, so that takes no more than
// inflating, and no process.
type object struct {
	io.Reader
	kind     objectKind
	size     int64
	file     *os.File
	inflater *inflater
}

// inflater decompresses objects. Inflaters are pooled, because their buffers are larger than most objects.
type inflater struct {
	raw    bufio.Reader
	stream io.ReadCloser
}

var inflaters = sync.Pool{New: func() any { return &inflater{raw: *bufio.NewReader(nil)} }}

func (z *inflater) start() (err error) {
	if z.stream == nil {
		z.stream, err = zlib.NewReader(&z.raw)
		return err
	}
	return z.stream.(zlib.Resetter).Reset(&z.raw, nil)
}

func (o *object) close() {
	inflaters.Put(o.inflater)
	_ = o.file.Close() // it was only read
}

// parseIDs turns hexadecimal ids into objectIDs. It refuses one of another hash than the store's.
func (s *store) parseIDs(texts ...string) ([]objectID, error) {
	ids := make([]objectID, len(texts))
	for i, text := range texts {
		raw, err := hex.DecodeString(text)
		if err != nil || len(raw) != s.format.Size() {
			return nil, fmt.Errorf("%q is not the id of a snapshot", text)
		}
		copy(ids[i][:], raw)
	}
	return ids, nil
}

func (s *store) openObject(id objectID) (*object, error) {
	if err := s.open(); err != nil {
		return nil, err
	}
	o, err := s.findObject(id)
	if err != nil {
		s.findNewPacks()
		o, err = s.findObject(id)
	}
	if errors.Is(err, os.ErrNotExist) {
		// Not wrapped: to a caller, that error would mean that a tree has no such file.
		return nil, fmt.Errorf("object %s is no longer in the snapshot store %s", s.hex(id), s.dir)
	}
	if err != nil {
		return nil, fmt.Errorf("read object %s in %s: %w", s.hex(id), s.dir, err)
	}
	return o, nil
}

func (s *store) findObject(id objectID) (*object, error) {
	for _, index := range s.knownPacks() {
		if offset, found := index.offset(id); found {
			return openAt(index.pack, offset, (*object).startPacked)
		}
	}
	return openAt(s.loosePath(id), 0, (*object).startLoose)
}

func openAt(path string, offset int64, start func(*object) error) (*object, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	o := &object{file: f, inflater: inflaters.Get().(*inflater)}
	o.inflater.raw.Reset(io.NewSectionReader(f, offset, 1<<62))
	if err = start(o); err == nil && o.size < 0 {
		err = errDamaged
	}
	if err != nil {
		o.close()
		return nil, err
	}
	o.Reader = o.inflater.stream
	return o, nil
}

var errDamaged = errors.New("it is damaged")

func (o *object) startPacked() error {
	first, err := o.inflater.raw.ReadByte()
	if err != nil {
		return err
	}
	o.kind = objectKind(first >> 4 & 7)
	if o.kind != kindBlob && o.kind != kindTree {
		return errDamaged
	}
	var high uint64
	if first&0x80 != 0 {
		if high, err = binary.ReadUvarint(&o.inflater.raw); err != nil {
			return err
		}
	}
	o.size = int64(high<<4) | int64(first&0x0f)
	return o.inflater.start()
}

func (o *object) startLoose() (err error) {
	if err := o.inflater.start(); err != nil {
		return err
	}
	var header [32]byte
	for n := range header {
		if _, err := io.ReadFull(o.inflater.stream, header[n:n+1]); err != nil {
			return err
		}
		if header[n] == 0 {
			kind, size, _ := strings.Cut(string(header[:n]), " ")
			o.kind = kindBlob
			if kind == "tree" {
				o.kind = kindTree
			}
			o.size, err = strconv.ParseInt(size, 10, 64)
			return err
		}
	}
	return errDamaged
}

// read returns an object's content. It reads to the end of the stream, where the checksum is.
func (s *store) read(id objectID) ([]byte, error) {
	o, err := s.openObject(id)
	if err != nil {
		return nil, err
	}
	defer o.close()
	data := make([]byte, min(o.size, 2*MaxFileSize))
	if _, err = io.ReadFull(o, data); err == nil {
		_, err = io.Copy(io.Discard, o)
	}
	if err != nil {
		return nil, fmt.Errorf("read object %s in %s: %w", s.hex(id), s.dir, err)
	}
	return data, nil
}

func (s *store) sizeOf(id objectID) (int64, error) {
	o, err := s.openObject(id)
	if err != nil {
		return 0, err
	}
	defer o.close()
	return o.size, nil
}

// copyTo streams an object's content to w.
func (s *store) copyTo(w io.Writer, id objectID) error {
	o, err := s.openObject(id)
	if err != nil {
		return err
	}
	defer o.close()
	_, err = io.Copy(w, o)
	return err
}

func (s *store) isStandIn(n node) (bool, error) {
	if n.mode != modeFile && n.mode != modeExecutable {
		return false, nil
	}
	if size, err := s.sizeOf(n.id); err != nil || size > maxStandInSize {
		return false, err
	}
	data, err := s.read(n.id)
	return IsStandIn(data), err
}

const maxStandInSize = 256

// IsStandIn reports whether content read from a tree only describes the file. See StandInPrefix.
func IsStandIn(content []byte) bool {
	return len(content) <= maxStandInSize && strings.HasPrefix(string(content), StandInPrefix)
}
