//go:build !linux && !darwin

package workspace

import (
	"io/fs"
	"os"
)

const openFlags = os.O_RDONLY

// stampOf has only size and modification time to go by here.
func stampOf(info fs.FileInfo) (s stamp, linked bool) {
	modified := info.ModTime().UnixNano()
	return stamp{size: info.Size(), modified: modified, changed: modified, inode: 1}, false
}
