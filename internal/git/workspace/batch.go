package workspace

import (
	"bytes"
	"io"
	"path/filepath"
	"slices"
	"sync"

	"github.com/gofrs/flock"
)

// looseLimit is how many new objects a snapshot writes as files of their own before it starts a pack. It keeps a large
// snapshot from making a file for each object, and small ones from making a pack each.
const looseLimit = 64

// packingFile is locked by the batch that is moving a pack into the store.
const packingFile = "packing"

// batch collects the new objects of one snapshot, from several goroutines at once. They are sure to be in the store
// only after commit.
type batch struct {
	store *store
	// writing is shared until the batch is committed or abandoned.
	writing *flock.Flock

	mu   sync.Mutex
	seen map[objectID]struct{}
	pack *packWriter
}

func (b *batch) blob(data []byte) (objectID, error) {
	id := hashObject(b.store.format, kindBlob, data)
	return id, b.add(id, kindBlob, data)
}

// largeBlob stores content that is too large to keep in memory. It hashes first, since that is far cheaper than
// compressing what the store already has. The file may change between the two passes, so the object is named by the
// second.
func (b *batch) largeBlob(content io.ReaderAt, size int64) (objectID, error) {
	s := b.store
	id, err := streamBlob(s.format, io.Discard, content, size)
	if err != nil || s.has(id) {
		return id, err
	}
	temp, err := s.writeTemp(func(w io.Writer) error {
		return deflate(w, kindBlob, size, func(z io.Writer) (err error) {
			id, err = streamBlob(s.format, z, content, size)
			return err
		})
	})
	if err != nil {
		return id, err
	}
	s.pin(id)
	return id, publish(temp, s.loosePath(id))
}

func (b *batch) add(id objectID, kind objectKind, data []byte) error {
	if b.store.has(id) {
		return nil
	}
	size := int64(len(data))
	switch rank := b.register(id); {
	case rank == 0:
		return nil
	case rank <= looseLimit:
		b.store.pin(id)
		return b.store.writeFile(b.store.loosePath(id), func(w io.Writer) error {
			return deflate(w, kind, size, writeParts(objectHeader(kind, size), data))
		})
	}
	packed := bytes.NewBuffer(appendPackHeader(make([]byte, 0, size+32), kind, size))
	if err := deflate(packed, kind, size, writeParts(data)); err != nil {
		return err
	}
	return b.addPacked(id, packed.Bytes())
}

// register adds id to the batch's objects and returns how many there are then, or 0 if it was one of them already.
func (b *batch) register(id objectID) int {
	b.mu.Lock()
	defer b.mu.Unlock()
	if _, seen := b.seen[id]; seen {
		return 0
	}
	b.seen[id] = struct{}{}
	return len(b.seen)
}

func (b *batch) addPacked(id objectID, packed []byte) (err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.pack == nil {
		if b.pack, err = newPackWriter(b.store); err != nil {
			return err
		}
	}
	return b.pack.add(id, packed)
}

func (b *batch) commit() error {
	defer b.writing.Close()
	if err := b.finishPack(); err != nil {
		return err
	}
	return b.store.writePins()
}

// finishPack moves the batch's pack into the store, unless another has brought the same objects meanwhile. The lanes of a
// loop all store the same first snapshot at once, so they take turns here.
func (b *batch) finishPack() error {
	if b.pack == nil {
		return nil
	}
	s := b.store
	turn := flock.New(filepath.Join(s.dir, packingFile))
	if err := turn.Lock(); err != nil {
		return err
	}
	defer turn.Close()
	s.findNewPacks()
	if !slices.ContainsFunc(b.pack.objects, func(o packedObject) bool { return !s.has(o.id) }) {
		b.pack.discard()
		return nil
	}
	index, err := b.pack.finish()
	if err == nil {
		s.addPack(index)
	}
	return err
}

func (b *batch) abandon() {
	defer b.writing.Close()
	if b.pack != nil {
		b.pack.discard()
	}
}
