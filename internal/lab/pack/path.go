package pack

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"unicode"

	"github.com/tenon/tenon/internal/config/tomldoc"
)

// Each of these errors is printed after the reference that it is about, which stands in quotes.
var (
	errEmpty     = errors.New("is an empty path; name a file")
	errBackslash = errors.New("has a backslash or a control character; separate folders with /")
	errGlob      = errors.New("is a glob; name one file, without *, ? or [")
	errAbsolute  = errors.New("is an absolute path; write it relative to the file that names it")
	errEscapes   = errors.New("escapes its root; keep the file in the application's folder or in the catalog, whose files cannot reach out of it")
	errMissing   = errors.New("does not exist; correct the path, which is relative to the file that names it")
	errIrregular = errors.New("is not a regular file; name a text file")
	errNoFolder  = errors.New("is not a folder; name the folder of the shared blueprints")
)

func checkSpelling(written string) error {
	switch {
	case tomldoc.Trim(written) == "":
		return errEmpty
	case strings.Contains(written, `\`) || strings.ContainsFunc(written, unicode.IsControl):
		return errBackslash
	case strings.ContainsAny(written, "*?["):
		return errGlob
	}
	return nil
}

// isAbsolute reports whether a path is absolute on Unix or on Windows, so that a package is judged alike on every system.
func isAbsolute(name string) bool {
	return strings.HasPrefix(name, "/") || len(name) > 1 && name[1] == ':'
}

// highestFolder is the highest folder that a path passes through on its way from dir.
func highestFolder(dir, relative string) string {
	for part := range strings.SplitSeq(filepath.Clean(relative), string(filepath.Separator)) {
		if part != ".." {
			break
		}
		dir = filepath.Dir(dir)
	}
	return dir
}

// statWithoutLinks refuses a link at any step from the folder down to name.
func statWithoutLinks(folder, name string) (info fs.FileInfo, err error) {
	rel, err := filepath.Rel(folder, name)
	if err != nil {
		return nil, errEscapes
	}
	for part := range strings.SplitSeq(rel, string(filepath.Separator)) {
		folder = filepath.Join(folder, part)
		info, err = os.Lstat(folder)
		switch {
		case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR):
			return nil, errMissing
		case err != nil:
			return nil, fmt.Errorf("cannot be read: %w", err)
		case info.Mode()&fs.ModeSymlink != 0:
			return nil, fmt.Errorf("passes through the symlink %s; put the real file or folder there", part)
		}
	}
	return info, nil
}

// readAtMost reads a regular file, up to one byte more than limit, so that the caller can tell that it is too large. It
// follows links.
func readAtMost(name string, limit int64) ([]byte, error) {
	if info, err := os.Stat(name); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file", name)
	}
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, limit+1))
}
