package deps

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/binary"
	"encoding/hex"
	"io/fs"
	"os"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"
)

// Stamp is the part of a file's metadata that moves when the file does. No file has the zero stamp.
type Stamp struct {
	Size, Modified int64
	// Changed is a time that, except on Windows, no program can set back.
	Changed int64
	Inode   uint64
}

// AppendTo adds the fields to data, as big-endian words of 8 bytes.
func (s Stamp) AppendTo(data []byte) []byte {
	for _, n := range []uint64{uint64(s.Size), uint64(s.Modified), uint64(s.Changed), s.Inode} {
		data = binary.BigEndian.AppendUint64(data, n)
	}
	return data
}

// ListFolder describes a folder's entries, in no order and without following links.
func ListFolder(dir string) ([]fs.FileInfo, error) {
	folder, err := os.Open(dir)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	return folder.Readdir(0)
}

// Fingerprint sums up the stamp of every file in the folders but for caches, so that any install, patch or edit changes it.
func Fingerprint(root string, folders []Folder) string {
	f := &fingerprint{root: root}
	f.walkers.SetLimit(runtime.GOMAXPROCS(0))
	for _, folder := range folders {
		if info, err := os.Lstat(onDisk(root, folder.Path)); err == nil {
			f.add(folder.Path, info)
		}
	}
	_ = f.walkers.Wait() // none fails
	return hex.EncodeToString(f.sum[:16])
}

// fingerprint joins hashes by exclusive or, so the order of the walk does not matter.
type fingerprint struct {
	root    string
	walkers errgroup.Group
	mu      sync.Mutex
	sum     [sha256.Size]byte
}

func (f *fingerprint) add(name string, info fs.FileInfo) {
	if info.IsDir() {
		if !f.walkers.TryGo(func() error { f.addFolder(name); return nil }) {
			f.addFolder(name)
		}
		return
	}
	hash := sha256.Sum256(StampOf(info).AppendTo([]byte(name)))
	f.mu.Lock()
	defer f.mu.Unlock()
	subtle.XORBytes(f.sum[:], f.sum[:], hash[:])
}

func (f *fingerprint) addFolder(dir string) {
	found, _ := ListFolder(onDisk(f.root, dir))
	for _, info := range found {
		if info.Name() != "__pycache__" && !isNodeCache(info.Name()) {
			f.add(dir+"/"+info.Name(), info)
		}
	}
}
