package blueprint

import "io/fs"

// Files is how a blueprint's files are read, since this package does no I/O. Package blueprintfile has the one for the disk.
type Files interface {
	// ReadText returns the decoded text of a file of at most limit bytes. Its error names the file.
	ReadText(path string, limit int64) (string, error)
	// Stat describes a file, following symbolic links.
	Stat(path string) (fs.FileInfo, error)
	// RealPath returns the same text for all paths that lead to one file.
	RealPath(path string) string
}

// noFiles is enough for the built-in blueprints, which name only each other and their own prompts.
type noFiles struct{}

func (noFiles) ReadText(string, int64) (string, error) { return "", fs.ErrNotExist }
func (noFiles) Stat(string) (fs.FileInfo, error)       { return nil, fs.ErrNotExist }
func (noFiles) RealPath(path string) string            { return path }
