package sandbox

import "io/fs"

// isPrivate reports true, because each user of Windows has a temp folder of their own.
func isPrivate(fs.FileInfo) bool { return true }

func userMayWrite(string) bool { return false }
