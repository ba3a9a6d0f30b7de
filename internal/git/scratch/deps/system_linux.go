package deps

import (
	"os"
)

func symlink(target, file string) error { return os.Symlink(target, file) }

// cloneFile reports false, since on Linux the ordinary copy already clones: io.Copy uses copy_file_range.
func cloneFile(_, _ string) bool { return false }
