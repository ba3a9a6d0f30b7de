package toolbox

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/tool"
	"github.com/tenon/tenon/internal/tool/document"
	"github.com/tenon/tenon/internal/tool/show"
)

// openFile opens a regular file for reading. It never waits on a FIFO or a device.
func (p place) openFile() (*os.File, fs.FileInfo, error) {
	info, err := p.root.Stat(p.real)
	if err == nil {
		err = mustBeRegular(info)
	}
	if err != nil {
		return nil, nil, err
	}
	f, err := p.root.OpenFile(p.real, os.O_RDONLY|openNoWait, 0)
	return f, info, err
}

func mustBeRegular(info fs.FileInfo) error {
	switch {
	case info.IsDir():
		return errors.New("this is a folder, not a file; list_dir shows what is in it")
	case !info.Mode().IsRegular():
		return fmt.Errorf("this is a %s, not a file", show.SpecialKind(info.Mode()))
	}
	return nil
}

func (p place) CheckFile() error {
	if p.isOutside() {
		return fmt.Errorf("this is %w", errOutside)
	}
	f, _, err := p.openFile()
	if err != nil {
		return err
	}
	return f.Close()
}

func (p place) OpenText(ctx context.Context) (io.ReadCloser, int64, error) {
	f, info, err := p.openFile()
	if err != nil {
		return nil, 0, err
	}
	head := make([]byte, document.HeadSize)
	n, _, err := fill(f, head)
	if err == nil {
		err = mustBeText(head[:n], info.Size())
	}
	if err != nil {
		f.Close()
		return nil, 0, err
	}
	whole := io.MultiReader(bytes.NewReader(head[:n]), f)
	return readCloser{contextReader{ctx, whole}, f}, info.Size(), nil
}

type readCloser struct {
	io.Reader
	io.Closer
}

// contextReader stops a long read once its context ends.
type contextReader struct {
	ctx context.Context
	r   io.Reader
}

func (c contextReader) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.r.Read(p)
}

func (p place) Load() (*document.Document, error) {
	f, info, err := p.openFile()
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if info.Size() > document.MaxSize {
		return nil, fmt.Errorf("the file is %s, over the limit of %s; use bash for it", show.ByteSize(info.Size()), show.ByteSize(document.MaxSize))
	}
	var data bytes.Buffer
	data.Grow(int(info.Size()) + bytes.MinRead)
	if _, err := data.ReadFrom(f); err != nil {
		return nil, err
	}
	if err := mustBeText(data.Bytes(), info.Size()); err != nil {
		return nil, err
	}
	return document.New(data.Bytes()), nil
}

// mustBeText refuses a file that is not text, going by its start. The error describes it by its type and size.
func mustBeText(head []byte, size int64) error {
	if document.IsText(head) {
		return nil
	}
	kind := http.DetectContentType(head)
	switch {
	case kind == "image/png" || kind == "image/jpeg":
		return fmt.Errorf("%w (%s, %s), not text; read_file shows it", tool.ErrPicture, kind, show.ByteSize(size))
	case strings.HasPrefix(kind, "image/"):
		return fmt.Errorf("this is a binary file (%s, %s). To see it, convert it to PNG or JPEG", kind, show.ByteSize(size))
	case bytes.HasPrefix(head, []byte("SQLite format 3\x00")):
		kind = "SQLite database"
	case bytes.HasPrefix(head, []byte("\x7fELF")):
		kind = "ELF program or library"
	case kind == "application/octet-stream" || strings.HasPrefix(kind, "text/"):
		kind = "unknown type"
	}
	return fmt.Errorf("this is a binary file (%s, %s), not text; use bash for it", kind, show.ByteSize(size))
}

func (p place) Seen() string {
	known, _ := p.box.known.Load(p.key())
	digest, _ := known.(string)
	return digest
}

func (p place) SetSeen(digest string) { p.box.known.Store(p.key(), digest) }

// key tells files of the same name under different tops apart.
func (p place) key() string { return filepath.Join(cmp.Or(p.shownAt, p.top), p.real) }

func (p place) List() ([]tool.Entry, error) {
	found, err := readDir(p.root, p.real)
	entries := make([]tool.Entry, len(found))
	for i, entry := range found {
		entries[i].DirEntry = entry
		if entry.Type()&fs.ModeSymlink != 0 {
			entries[i].Target, _ = p.root.Readlink(filepath.Join(p.real, entry.Name())) // a link that has just gone shows no target
		}
	}
	return entries, err
}

// readDir returns a folder's entries sorted by name.
func readDir(root *os.Root, dir string) ([]fs.DirEntry, error) {
	info, err := root.Stat(dir)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return nil, errors.New("this is not a folder; read_file shows a file")
	}
	f, err := root.OpenFile(dir, os.O_RDONLY|openNoWait, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	entries, err := f.ReadDir(-1)
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return entries, err
}
