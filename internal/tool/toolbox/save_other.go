//go:build !linux

package toolbox

import (
	"errors"
	"io/fs"
	"os"
)

// createFilled needs files with no name, which only Linux has.
func createFilled(*os.Root, string, fs.FileMode, func(*os.File) error) error {
	return errors.ErrUnsupported
}

// copyAttributes does nothing, as only Linux's extended attributes are kept.
func copyAttributes(*os.File, place) error { return nil }
