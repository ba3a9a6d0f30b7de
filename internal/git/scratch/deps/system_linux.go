package deps

import (
	"os"
)

func symlink(target, file string) error { return os.Symlink(target, file) }

// cloneFile has nothing to add here: io.Copy uses copy_file_range, which clones.
func cloneFile(_, _ string) bool { return false }
