package sandbox

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/tenon/tenon/internal/files/lookup"
)

// maxTempBase leaves enough bytes for a Unix socket under the private temp folder: its whole path may have about 100 bytes.
const maxTempBase = 24

// folder holds a Box's own files. It is locked while the Box is open, so one that was left behind can be told and swept.
type folder struct {
	path string
	lock *flock.Flock
}

func (f *folder) temp() string { return filepath.Join(f.path, "tmp") }

// Folder holds the Box's own files, and nothing else. Close removes it.
func (b *Box) Folder() string { return b.folder.path }

func lockOf(path string) *flock.Flock { return flock.New(filepath.Join(path, "lock")) }

func newFolder(userTemp string) (*folder, error) {
	parent, err := parentFolder(userTemp)
	if err != nil {
		return nil, err
	}
	path := filepath.Join(parent, strings.ToLower(rand.Text()[:8]))
	if err := os.Mkdir(path, 0o700); err != nil {
		return nil, err
	}
	f := &folder{path: path, lock: lockOf(path)}
	if err := f.lock.Lock(); err != nil {
		return nil, errors.Join(err, os.RemoveAll(path))
	}
	if err := os.Mkdir(f.temp(), 0o700); err != nil {
		return nil, errors.Join(err, f.remove())
	}
	return f, nil
}

// parentFolder returns the folder of all this user's Boxes, which lets one mount hide them from each other.
func parentFolder(userTemp string) (string, error) {
	bases := []string{"/tmp", userTemp, os.TempDir()}
	if len(userTemp) <= maxTempBase {
		bases[0], bases[1] = bases[1], bases[0]
	}
	for _, base := range slices.DeleteFunc(bases, func(base string) bool { return !filepath.IsAbs(base) }) {
		// Containers that share a temp folder can have different users with one id.
		for _, suffix := range []string{"", "b", "c"} {
			parent := filepath.Join(resolve(base), "tenon-"+strconv.Itoa(os.Getuid())+suffix)
			_ = os.Mkdir(parent, 0o700) // whether it was there or not, what counts is whose it is
			if info, err := os.Lstat(parent); err == nil && info.IsDir() && isPrivate(info) {
				return parent, nil
			}
		}
	}
	return "", errors.New("no temp folder is both writable and safe from other users; set TMPDIR to a short path of your own")
}

// annexPrefix begins the name of each folder that a Box has outside its own.
const annexPrefix = "tenon-box-"

func (f *folder) annexName() string { return annexPrefix + filepath.Base(f.path) }

// annexList has a line for each folder that holds an annex, so that a sweep finds them too.
func (f *folder) annexList() string { return filepath.Join(f.path, "annexes") }

func (f *folder) annexParents() []string {
	list, _ := os.ReadFile(f.annexList()) // most Boxes have none
	return strings.FieldsFunc(string(list), func(r rune) bool { return r == '\n' })
}

// addAnnex makes a folder in parent that is removed with this one.
func (f *folder) addAnnex(parent string) (string, error) {
	if err := os.WriteFile(f.annexList(), []byte(strings.Join(append(f.annexParents(), parent), "\n")), 0o600); err != nil {
		return "", err
	}
	annex := filepath.Join(parent, f.annexName())
	return annex, os.MkdirAll(annex, 0o700)
}

func (f *folder) remove() (err error) {
	for _, parent := range f.annexParents() {
		err = errors.Join(err, removeAll(filepath.Join(parent, f.annexName())))
	}
	return errors.Join(err, f.lock.Unlock(), removeAll(f.path))
}

// removeAll also removes folders that a command made read-only, as Go does with its modules.
func removeAll(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	_ = filepath.WalkDir(path, func(dir string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(dir, 0o700) // RemoveAll reports what is left
		}
		return nil
	})
	return os.RemoveAll(path)
}

// sweptAt holds when this process last swept each parent folder. A sweep visits every Box, so not every Box can have one.
var sweptAt sync.Map

func sweepIfDue(parent string) {
	if last, swept := sweptAt.Load(parent); !swept || time.Since(last.(time.Time)) > time.Minute {
		sweptAt.Store(parent, time.Now())
		go sweep(parent)
	}
}

// sweep removes the folders of Boxes whose process died.
func sweep(parent string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		f := &folder{path: filepath.Join(parent, entry.Name())}
		info, err := entry.Info()
		if err != nil {
			continue
		}
		// A folder is locked before its temp folder is made, so a young one without that may be in the making.
		if !lookup.Exists(f.temp()) && time.Since(info.ModTime()) < time.Minute {
			continue
		}
		f.lock = lockOf(f.path)
		if free, _ := f.lock.TryLock(); free {
			_ = f.remove() // the next sweep tries again
		}
	}
}
