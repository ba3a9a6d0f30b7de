//go:build !linux && !darwin

package stamp

import (
	"io/fs"
	"os"
)

// OpenFlags are for reading a file whose stamp has just been taken.
const OpenFlags = os.O_RDONLY

// Of returns the stamp of a file on disk, which on this system has only the size and the time of modification to go by.
func Of(info fs.FileInfo) Stamp { return ByModTime(info) }

// HasOtherLinks reports false, since this system's metadata does not count a file's names.
func HasOtherLinks(fs.FileInfo) bool { return false }
