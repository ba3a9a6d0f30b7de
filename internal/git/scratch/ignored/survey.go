package ignored

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/hex"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/files/stamp"
	"github.com/tenon/tenon/internal/git/scratch/deps"
)

// fingerprint joins hashes by exclusive or, so their order does not matter.
type fingerprint [sha256.Size]byte

func (f *fingerprint) add(data []byte) {
	hash := sha256.Sum256(data)
	subtle.XORBytes(f[:], f[:], hash[:])
}

func (f *fingerprint) String() string { return hex.EncodeToString(f[:16]) }

// WasChanged reports whether the work may have changed a file, or any in a folder, caches aside.
func WasChanged(file string, during func(time.Time) bool) bool {
	if during == nil {
		return false
	}
	_, changed := survey(file, during)
	return changed
}

// survey sums up the stamps of a file, or of every file in a folder but for caches, so that any install, patch or edit
// changes the sum. It also reports whether one of those changes was made during the work.
func survey(file string, during func(time.Time) bool) (sum fingerprint, changed bool) {
	s := &stampWalker{top: file, during: during}
	s.walkers.SetLimit(runtime.GOMAXPROCS(0))
	if info, err := os.Lstat(file); err == nil {
		s.visit(file, info)
	}
	_ = s.walkers.Wait() // none fails
	return s.sum, s.changed.Load()
}

type stampWalker struct {
	top     string
	during  func(time.Time) bool
	walkers errgroup.Group
	changed atomic.Bool

	mu  sync.Mutex
	sum fingerprint
}

// isRecent reports whether a file changed during the work. It goes by the time that no program can set back.
func (s *stampWalker) isRecent(info fs.FileInfo) bool {
	return s.during != nil && s.during(time.Unix(0, stamp.Of(info).Changed))
}

func (s *stampWalker) visit(file string, info fs.FileInfo) {
	if info.IsDir() {
		enter := func() error {
			s.enter(file, info)
			return nil
		}
		if !s.walkers.TryGo(enter) {
			s.enter(file, info)
		}
		return
	}
	if s.isRecent(info) {
		s.changed.Store(true)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sum.add(stamp.Of(info).AppendTo([]byte(file[len(s.top):])))
}

// enter visits what is in a folder. If the folder changed during the work and nothing in it did, a file was removed
// from it, which counts as a change.
func (s *stampWalker) enter(dir string, folder fs.FileInfo) {
	found, _ := deps.ListFolder(dir) // the user's own tests could not read it either
	explained := !s.isRecent(folder)
	for _, info := range found {
		explained = explained || s.isRecent(info)
		if !ecosystem.IsCache(info.Name()) {
			s.visit(filepath.Join(dir, info.Name()), info)
		}
	}
	if !explained {
		s.changed.Store(true)
	}
}
