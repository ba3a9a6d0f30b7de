// Package textfile is the one reader of text that people wrote: blueprints,
// prompts, settings and tasks. The caller gets valid UTF-8 with "\n" line ends,
// or an error that names the file, the line, and how to save it again.
package textfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"

	"github.com/tenon/tenon/internal/files/textfile/plaintext"
)

// Read returns the text of a file of at most limit bytes. The error for a
// missing file matches fs.ErrNotExist.
func Read(path string, limit int64) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", readError(path, err)
	}
	defer f.Close()
	if info, err := f.Stat(); err == nil && info.IsDir() {
		return "", fmt.Errorf("%s is a folder; name a text file", path)
	}
	return ReadFrom(f, path, limit)
}

// ReadFrom is Read for a stream, which errors call name. It stops reading once the limit is passed.
func ReadFrom(r io.Reader, name string, limit int64) (string, error) {
	data, err := io.ReadAll(io.LimitReader(r, min(limit, math.MaxInt64-1)+1))
	if err != nil {
		return "", readError(name, err)
	}
	if int64(len(data)) > limit {
		return "", fmt.Errorf("%s is larger than the limit of %s; shorten it", name, size(limit))
	}
	text, err := Decode(data)
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	return text, nil
}

// Decode is Read for bytes that the caller has already. Its error names the line, and the caller adds the file.
func Decode(data []byte) (string, error) { return plaintext.Decode(data) }

func readError(name string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("cannot read %s: %w", name, err)
}

func size(bytes int64) string {
	switch {
	case bytes >= 1<<20 && bytes%(1<<20) == 0:
		return fmt.Sprintf("%d MiB", bytes>>20)
	case bytes >= 1<<10 && bytes%(1<<10) == 0:
		return fmt.Sprintf("%d KiB", bytes>>10)
	}
	return fmt.Sprintf("%d bytes", bytes)
}
