package workspace

// Windows has access lists instead of permission bits.
const (
	hasPermissions = false
	umask          = 0
)
