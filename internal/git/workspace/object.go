package workspace

import (
	"crypto"
	"crypto/sha256"
	"io"
	"strconv"
	"sync"

	"github.com/klauspost/compress/zlib"
)

// objectID is a git object id. A SHA-1 id fills the front and leaves the rest zero.
type objectID [sha256.Size]byte

// objectKind has the values that a pack file uses.
type objectKind byte

const (
	kindTree objectKind = 2
	kindBlob objectKind = 3
)

// objectHeader precedes an object's content in its hash and in a loose file.
func objectHeader(kind objectKind, size int64) []byte {
	name := "blob "
	if kind == kindTree {
		name = "tree "
	}
	header := append(make([]byte, 0, 24), name...)
	header = strconv.AppendInt(header, size, 10)
	return append(header, 0)
}

func hashObject(format crypto.Hash, kind objectKind, data []byte) (id objectID) {
	h := format.New()
	h.Write(objectHeader(kind, int64(len(data))))
	h.Write(data)
	h.Sum(id[:0])
	return id
}

// streamBlob writes a blob, header first, to w and returns the id of exactly what it wrote.
func streamBlob(format crypto.Hash, w io.Writer, content io.ReaderAt, size int64) (id objectID, err error) {
	h := format.New()
	w = io.MultiWriter(h, w)
	if _, err := w.Write(objectHeader(kindBlob, size)); err != nil {
		return id, err
	}
	_, err = io.CopyN(w, io.NewSectionReader(content, 0, size), size)
	h.Sum(id[:0])
	return id, err
}

// hashOnly is the blobSink that stores nothing.
type hashOnly struct{ format crypto.Hash }

func (h hashOnly) blob(data []byte) (objectID, error) {
	return hashObject(h.format, kindBlob, data), nil
}

func (h hashOnly) largeBlob(content io.ReaderAt, size int64) (objectID, error) {
	return streamBlob(h.format, io.Discard, content, size)
}

// compressAbove is the size below which setting up compression costs more than the bytes it saves are worth.
const compressAbove = 1 << 10

// A zlib writer takes about a megabyte to make.
var storingWriters, compressingWriters sync.Pool

// deflate sends what fill writes to w as a zlib stream. Trees are mostly hashes, so they are not compressed.
func deflate(w io.Writer, kind objectKind, size int64, fill func(io.Writer) error) error {
	pool := &compressingWriters
	level := zlib.BestSpeed
	if kind == kindTree || size < compressAbove {
		pool = &storingWriters
		level = zlib.NoCompression
	}
	z, ok := pool.Get().(*zlib.Writer)
	if !ok {
		z, _ = zlib.NewWriterLevel(nil, level) // fails only for an unknown level
	}
	defer pool.Put(z)
	z.Reset(w)
	if err := fill(z); err != nil {
		return err
	}
	return z.Close()
}

// writeParts returns a function that writes the parts one after another.
func writeParts(parts ...[]byte) func(io.Writer) error {
	return func(w io.Writer) error {
		for _, part := range parts {
			if _, err := w.Write(part); err != nil {
				return err
			}
		}
		return nil
	}
}
