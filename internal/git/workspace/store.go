package workspace

import (
	"bufio"
	"crypto"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// storesFolder holds, below the state folder, one bare git directory for each repository.
const storesFolder = "trees"

// abandonedAfter is the age at which a temporary file is taken for the leavings of a killed process.
const abandonedAfter = 24 * time.Hour

// sha256Setting is in the configuration of a store whose ids are not SHA-1.
const sha256Setting = "objectFormat = sha256"

// store is a bare git directory from which only PruneStore removes objects. Every object is written under a temporary name
// and renamed once whole, and there is no index and there are no refs, so processes may share it and die at any point.
type store struct {
	dir    string
	format crypto.Hash
	umask  func() fs.FileMode

	mu    sync.Mutex
	inUse *storeLock // nil until the store is opened
	packs atomic.Pointer[[]packIndex]
	pins  pins
}

func newStore(stateDir, identity string, format crypto.Hash) *store {
	name := shortHash(identity + "\x00" + format.String())
	s := &store{dir: filepath.Join(stateDir, storesFolder, name), format: format}
	s.umask = sync.OnceValue(s.readUmask)
	return s
}

func shortHash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:10])
}

func (s *store) hex(id objectID) string { return hex.EncodeToString(id[:s.format.Size()]) }

func (s *store) tempDir() string { return filepath.Join(s.dir, "tmp") }
func (s *store) packDir() string { return filepath.Join(s.dir, "objects", "pack") }

// begin starts a batch of objects, making the store first if need be.
func (s *store) begin() (*batch, error) {
	if err := s.open(); err != nil {
		return nil, err
	}
	writing := s.writingLock()
	if err := writing.RLock(); err != nil {
		return nil, err
	}
	return &batch{store: s, writing: writing, seen: map[objectID]struct{}{}}, nil
}

// write runs fill on a new batch, which it commits unless fill fails.
func (s *store) write(fill func(*batch) error) error {
	b, err := s.begin()
	if err != nil {
		return err
	}
	if err = fill(b); err == nil {
		err = b.commit()
	}
	if err != nil {
		b.abandon()
	}
	return err
}

// open makes the store if need be, and keeps SweepStores off it until close.
func (s *store) open() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.inUse != nil {
		return nil
	}
	lock, err := lockStore(s.dir)
	if err != nil {
		return fmt.Errorf("make the snapshot store: %w", err)
	}
	if err := s.create(); err != nil {
		return errors.Join(fmt.Errorf("make the snapshot store: %w", err), lock.release())
	}
	s.removeLeftovers()
	s.removeEndedPins()
	s.inUse = lock
	s.packs.Store(new(readPackIndexes(s.packDir(), s.format.Size(), nil)))
	return nil
}

func (s *store) close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	lock := s.inUse
	s.inUse = nil
	if lock == nil {
		return nil
	}
	s.pins.drop()
	return lock.release()
}

func (s *store) knownPacks() []packIndex {
	if packs := s.packs.Load(); packs != nil {
		return *packs
	}
	return nil
}

func (s *store) addPack(index packIndex) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.packs.Store(new(append(slices.Clip(s.knownPacks()), index)))
}

// findNewPacks takes in what other processes have packed.
func (s *store) findNewPacks() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.packs.Store(new(readPackIndexes(s.packDir(), s.format.Size(), s.knownPacks())))
}

// create makes whatever is missing. HEAD comes last: git takes a folder without it for no repository at all.
func (s *store) create() error {
	head := filepath.Join(s.dir, "HEAD")
	if info, err := os.Stat(head); err == nil && info.Size() > 0 {
		return nil
	}
	for _, dir := range []string{s.tempDir(), s.packDir(), filepath.Join(s.dir, "refs")} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return err
		}
	}
	// No ref names the trees, so git must never collect garbage here.
	config := "[core]\n\trepositoryformatversion = 1\n\tbare = true\n[gc]\n\tauto = 0\n[extensions]\n\tpreciousObjects = true\n"
	if s.format == crypto.SHA256 {
		config += "\t" + sha256Setting + "\n"
	}
	if err := s.writeFile(filepath.Join(s.dir, "config"), writeParts([]byte(config))); err != nil {
		return err
	}
	return s.writeFile(head, writeParts([]byte("ref: refs/heads/none\n")))
}

// removeLeftovers removes what killed processes and removed folders left behind. A failure costs only disk space.
func (s *store) removeLeftovers() {
	s.sweepStampsIfDue()
	leftovers, _ := os.ReadDir(s.tempDir())
	for _, d := range leftovers {
		if info, err := d.Info(); err == nil && time.Since(info.ModTime()) > abandonedAfter {
			_ = os.RemoveAll(filepath.Join(s.tempDir(), d.Name()))
		}
	}
}

func (s *store) loosePath(id objectID) string {
	name := s.hex(id)
	return filepath.Join(s.dir, "objects", name[:2], name[2:])
}

// has reports whether the store has an object, which it then keeps. It is for use during a batch. It may miss an object
// that another process has just packed, which costs only a second copy.
func (s *store) has(id objectID) bool {
	if s.hasPacked(id) {
		return true
	}
	// A power cut can leave a renamed file empty.
	if info, err := os.Stat(s.loosePath(id)); err != nil || info.Size() == 0 {
		return false
	}
	s.pin(id)
	return true
}

func (s *store) hasPacked(id objectID) bool {
	return slices.ContainsFunc(s.knownPacks(), func(pack packIndex) bool { return pack.has(id) })
}

// writeFile makes path appear whole or not at all.
func (s *store) writeFile(path string, fill func(io.Writer) error) error {
	temp, err := s.writeTemp(fill)
	if err != nil {
		return err
	}
	return publish(temp, path)
}

func (s *store) writeTemp(fill func(io.Writer) error) (path string, err error) {
	f, err := os.CreateTemp(s.tempDir(), "")
	if err != nil {
		return "", err
	}
	w := bufio.NewWriterSize(f, 16<<10)
	if err = fill(w); err == nil {
		err = w.Flush()
	}
	if err = errors.Join(err, f.Close()); err != nil {
		_ = os.Remove(f.Name())
	}
	return f.Name(), err
}

// publish renames temp to path, making path's folder if it is missing.
func publish(temp, path string) error {
	err := os.Rename(temp, path)
	if errors.Is(err, os.ErrNotExist) {
		_ = os.Mkdir(filepath.Dir(path), 0o700) // another process may make it first, and the rename reports any other failure
		err = os.Rename(temp, path)
	}
	if err != nil {
		_ = os.Remove(temp)
	}
	return err
}
