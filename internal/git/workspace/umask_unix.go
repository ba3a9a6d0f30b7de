//go:build unix

package workspace

import (
	"io/fs"
	"syscall"
)

const hasPermissions = true

// umask is read as the program starts, because it can be read only by setting it for a moment.
var umask = func() fs.FileMode {
	mask := syscall.Umask(0)
	syscall.Umask(mask)
	return fs.FileMode(mask)
}()
