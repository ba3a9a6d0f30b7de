package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// A pack is written again once more than one of its bytes in repackOneIn is of no use.
const repackOneIn = 10

// packSpan is where one object lies in a pack.
type packSpan struct {
	packedObject
	size int64
}

// packUse says how much of a pack is needed.
type packUse struct {
	path   string
	needed []packSpan
	// size is that of all its objects, and spare that of those which are not needed.
	size, spare int64
}

// prunePacks removes the packs that nothing needs, and writes again those that hold much that nothing needs.
func (p *pruner) prunePacks(ctx context.Context) error {
	var wasteful []packUse
	for _, index := range p.store.knownPacks() {
		use, err := p.useOf(index)
		if err != nil {
			return err
		}
		if use.spare*repackOneIn > use.size {
			wasteful = append(wasteful, use)
		}
	}
	if !p.alone && len(wasteful) > 0 {
		return ErrStoreInUse
	}
	if !p.alone {
		return nil
	}
	// Those that need the least room come first, and make room for the others.
	slices.SortFunc(wasteful, func(a, b packUse) int { return cmp.Compare(a.size-a.spare, b.size-b.spare) })
	err := p.removeUnfinished()
	for _, use := range wasteful {
		err = errors.Join(err, p.repack(ctx, use))
	}
	return err
}

// useOf takes the pack's objects out of the reachable ones, so that a second copy in a later pack counts as spare.
func (p *pruner) useOf(index packIndex) (packUse, error) {
	use := packUse{path: index.pack}
	spans, err := index.spans()
	for _, span := range spans {
		use.size += span.size
		if p.reachable[span.id] {
			use.needed = append(use.needed, span)
			delete(p.reachable, span.id)
		} else {
			use.spare += span.size
		}
	}
	return use, err
}

// removeUnfinished removes what killed processes were writing: temporary files, and packs that never got their index.
func (p *pruner) removeUnfinished() (err error) {
	temps, _ := os.ReadDir(p.store.tempDir())
	for _, d := range temps {
		err = errors.Join(err, p.remove(filepath.Join(p.store.tempDir(), d.Name())))
	}
	packs, _ := os.ReadDir(p.store.packDir())
	for _, d := range packs {
		path := filepath.Join(p.store.packDir(), d.Name())
		if _, statErr := os.Stat(indexPath(path)); filepath.Ext(path) == ".pack" && errors.Is(statErr, os.ErrNotExist) {
			err = errors.Join(err, p.remove(path))
		}
	}
	return err
}

func indexPath(pack string) string { return strings.TrimSuffix(pack, ".pack") + ".idx" }

// repack replaces a pack by one of its needed objects. The old one goes only once the new one is on disk.
func (p *pruner) repack(ctx context.Context, use packUse) error {
	if !p.dryRun {
		if err := p.store.copyToNewPack(ctx, use.path, use.needed); err != nil {
			return err
		}
		// The index goes first, because it is what makes anyone look at the pack.
		if err := os.Remove(indexPath(use.path)); err != nil {
			return err
		}
		if err := os.Remove(use.path); err != nil {
			return err
		}
	}
	p.freed += use.spare
	return nil
}

// copyToNewPack copies objects as they are, which it can because no pack holds a delta.
func (s *store) copyToNewPack(ctx context.Context, from string, spans []packSpan) error {
	if len(spans) == 0 {
		return nil
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	w, err := newPackWriter(s)
	if err != nil {
		return err
	}
	defer w.discard() // a finished pack has left its temporary name
	var packed []byte
	for _, span := range spans {
		packed = slices.Grow(packed[:0], int(span.size))[:span.size]
		if _, err := source.ReadAt(packed, span.offset); err != nil {
			return err
		}
		if crc32.ChecksumIEEE(packed) != span.crc {
			return fmt.Errorf("read object %s in %s: %w", s.hex(span.id), from, errDamaged)
		}
		if err := cmp.Or(ctx.Err(), w.add(span.id, packed)); err != nil {
			return err
		}
	}
	index, err := w.finish()
	if err != nil {
		return err
	}
	if err := syncPath(indexPath(index.pack), os.O_RDWR); err != nil || runtime.GOOS == "windows" {
		return err
	}
	return syncPath(s.packDir(), os.O_RDONLY)
}

func syncPath(path string, flag int) error {
	f, err := os.OpenFile(path, flag, 0)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}

// spans returns the pack's objects in the order in which they lie.
func (x packIndex) spans() ([]packSpan, error) {
	info, err := os.Stat(x.pack)
	if err != nil {
		return nil, err
	}
	spans := make([]packSpan, len(x.ids)/x.idSize)
	crcs := cursor{rest: x.crcs}
	for i := range spans {
		span := &spans[i]
		copy(span.id[:], x.ids[i*x.idSize:][:x.idSize])
		span.crc = crcs.uint32()
		span.offset, _ = x.offset(span.id) // a failure gives 0, which the check below refuses
	}
	slices.SortFunc(spans, func(a, b packSpan) int { return cmp.Compare(a.offset, b.offset) })
	end := info.Size() - int64(x.idSize)
	for i, span := range slices.Backward(spans) {
		if span.offset == 0 || span.offset >= end {
			return nil, fmt.Errorf("read %s: %w", x.pack, errDamaged)
		}
		spans[i].size = end - span.offset
		end = span.offset
	}
	return spans, nil
}
