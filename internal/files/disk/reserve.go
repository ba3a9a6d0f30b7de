package disk

import (
	"io"
	"os"
	"path/filepath"
)

// A reserve is a file that only takes up room, because even removing a run from the journal needs some.
const (
	reserveFile = "reserve"
	reserveSize = 1 << 20
)

// Reserve sets some room aside in a folder, or as much of it as is left.
func Reserve(dir string) {
	f, err := os.OpenFile(filepath.Join(dir, reserveFile), os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		return
	}
	defer f.Close()
	if size, err := f.Seek(0, io.SeekEnd); err == nil && size < reserveSize {
		_, _ = io.CopyN(f, &noise{}, reserveSize-size) // the next call adds what this one could not
	}
}

// ReleaseReserve gives back the room that Reserve set aside, and reports whether that was the whole of it.
func ReleaseReserve(dir string) (whole bool) {
	path := filepath.Join(dir, reserveFile)
	info, err := os.Stat(path)
	return err == nil && os.Remove(path) == nil && info.Size() >= reserveSize
}
