package workspace

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/files/stamp"
)

// A database or a log may change between any two looks. These limits keep its versions from filling the store.
const (
	// alwaysStoredSize is the size up to which each version of a file is stored. Files that people edit are smaller.
	alwaysStoredSize = 256 << 10
	maxStoredAgain   = 32 << 20
)

// sparing is what RecordSparingly remembers between calls.
type sparing struct {
	storedAgain int64
	// passedOver holds the newest stamp of each file whose newest content is not stored.
	passedOver map[string]stamp.Stamp
	// listed holds the tools' caches and the folders that are too large, as they were last listed. They have most of a
	// project's ignored files, and nobody's work.
	listed map[string]listedUnit
}

type listedUnit struct {
	unit saveUnit
	fits bool
}

// unitOnceAt is unitAt, but does not list again what the saver has as listed.
func (w *Workspace) unitOnceAt(name string) (saveUnit, bool) {
	if known, isListed := w.saver.listed[name]; isListed {
		return known.unit, known.fits
	}
	unit, fits := w.unitAt(name)
	if !fits || unit.isToolsCache {
		if w.saver.listed == nil {
			w.saver.listed = map[string]listedUnit{}
		}
		w.saver.listed[name] = listedUnit{unit, fits}
	}
	return unit, fits
}

// isToolsCache reports whether a path is a folder such as __pycache__, which only a known tool writes.
func isToolsCache(name string) bool {
	return isFolderPath(name) && IsInCache(name) && slices.Contains(strings.Fields(Litter), path.Base(name)+"/")
}

// passOver chooses the changed files that are not to be stored again.
func (s *sparing) passOver(files []foundFile, stored map[string]record) {
	for _, f := range files {
		known, wasStored := stored[f.path]
		now := stamp.Of(f.info)
		switch {
		case !wasStored, now.Size <= alwaysStoredSize, known.stamp == now:
		case s.storedAgain+now.Size <= maxStoredAgain:
			s.storedAgain += now.Size
		default:
			s.passedOver[f.path] = now
		}
	}
}

// PassedOver returns the files whose newest content the last RecordSparingly did not store, with the stamps that it saw.
func (w *Workspace) PassedOver() map[string]stamp.Stamp {
	w.saver.mu.Lock()
	defer w.saver.mu.Unlock()
	return maps.Clone(w.saver.passedOver)
}
