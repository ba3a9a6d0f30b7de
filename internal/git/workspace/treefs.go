package workspace

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
	"time"
)

// TreeFS returns a read-only view of a tree, which reads a folder or a file only when asked for it. The view is safe
// for concurrent use, and is a ReadDirFS, ReadFileFS, StatFS and ReadLinkFS. Symlinks are followed within the tree;
// one that leads out of it dangles.
func (w *Workspace) TreeFS(_ context.Context, tree string) (fs.FS, error) {
	ids, err := w.recorder.store.parseIDs(tree)
	if err != nil {
		return nil, err
	}
	t := &treeFS{root: ids[0], store: w.recorder.store, finder: w.recorder.store.finder()}
	if _, err := t.finder.entries(t.root); err != nil {
		return nil, err
	}
	return t, nil
}

type treeFS struct {
	root  objectID
	store *store

	mu     sync.Mutex
	finder *finder
}

// maxLinks ends a loop of symlinks.
const maxLinks = 40

var (
	errIsFolder  = errors.New("is a folder")
	errNotFolder = errors.New("is not a folder")
)

func (t *treeFS) lookUp(op, name string, followLast bool) (treeInfo, error) {
	if !fs.ValidPath(name) {
		return treeInfo{}, &fs.PathError{Op: op, Path: name, Err: fs.ErrInvalid}
	}
	n, err := t.resolve(strings.Split(name, "/"), followLast)
	if err != nil {
		return treeInfo{}, &fs.PathError{Op: op, Path: name, Err: err}
	}
	return treeInfo{t.store, path.Base(name), n}, nil
}

func (t *treeFS) resolve(names []string, followLast bool) (node, error) {
	trail := []node{{modeFolder, t.root}}
	for links := 0; len(names) > 0; {
		name := names[0]
		at := trail[len(trail)-1]
		names = names[1:]
		switch {
		case at.mode != modeFolder, name == ".." && len(trail) == 1:
			return node{}, fs.ErrNotExist
		case name == "..":
			trail = trail[:len(trail)-1]
			continue
		case name == "." || name == "":
			continue
		}
		n, err := t.child(at, name)
		if err != nil {
			return node{}, err
		}
		follow := n.mode == modeSymlink && (len(names) > 0 || followLast)
		if !follow {
			trail = append(trail, n)
			continue
		}
		target, err := t.store.read(n.id)
		if err != nil {
			return node{}, err
		}
		links++
		if links > maxLinks || path.IsAbs(string(target)) {
			return node{}, fs.ErrNotExist
		}
		names = append(strings.Split(string(target), "/"), names...)
	}
	return trail[len(trail)-1], nil
}

func (t *treeFS) child(folder node, name string) (node, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, name := range []string{name + "/", name} {
		if n, err := t.finder.find(folder.id, name); err != nil || n.mode != 0 {
			return n, err
		}
	}
	return node{}, fs.ErrNotExist
}

func (t *treeFS) Stat(name string) (fs.FileInfo, error)  { return t.stat("stat", name, true) }
func (t *treeFS) Lstat(name string) (fs.FileInfo, error) { return t.stat("lstat", name, false) }

func (t *treeFS) stat(op, name string, follow bool) (fs.FileInfo, error) {
	info, err := t.lookUp(op, name, follow)
	if err != nil {
		return nil, err
	}
	return info, nil
}

func (t *treeFS) ReadLink(name string) (string, error) {
	info, err := t.lookUp("readlink", name, false)
	if err != nil {
		return "", err
	}
	if info.mode != modeSymlink {
		return "", &fs.PathError{Op: "readlink", Path: name, Err: fs.ErrInvalid}
	}
	target, err := t.store.read(info.id)
	return string(target), err
}

func (t *treeFS) ReadFile(name string) ([]byte, error) {
	info, err := t.lookUp("open", name, true)
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		return nil, &fs.PathError{Op: "read", Path: name, Err: errIsFolder}
	}
	return t.store.read(info.id)
}

func (t *treeFS) ReadDir(name string) ([]fs.DirEntry, error) {
	info, err := t.lookUp("open", name, true)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return nil, &fs.PathError{Op: "readdir", Path: name, Err: errNotFolder}
	}
	t.mu.Lock()
	entries, err := t.finder.entries(info.id)
	t.mu.Unlock()
	list := make([]fs.DirEntry, len(entries))
	for i, e := range entries {
		list[i] = fs.FileInfoToDirEntry(treeInfo{t.store, strings.TrimSuffix(e.name, "/"), e.node})
	}
	slices.SortFunc(list, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	return list, err
}

func (t *treeFS) Open(name string) (fs.File, error) {
	info, err := t.lookUp("open", name, true)
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		entries, err := t.ReadDir(name)
		return &openFolder{opened{info}, entries}, err
	}
	data, err := t.store.read(info.id)
	return &openFile{opened{info}, bytes.NewReader(data)}, err
}

// treeInfo describes an entry of a tree. It reads a file's size only when asked for it.
type treeInfo struct {
	store *store
	name  string
	node
}

func (i treeInfo) Name() string     { return i.name }
func (i treeInfo) IsDir() bool      { return i.mode == modeFolder }
func (treeInfo) ModTime() time.Time { return time.Time{} }
func (treeInfo) Sys() any           { return nil }

func (i treeInfo) Size() (size int64) {
	if !i.IsDir() {
		size, _ = i.store.sizeOf(i.id) // reading the file reports the fault
	}
	return size
}

func (i treeInfo) Mode() fs.FileMode {
	switch i.mode {
	case modeFolder:
		return fs.ModeDir | 0o755
	case modeSymlink:
		return fs.ModeSymlink | 0o777
	}
	return fs.FileMode(i.mode).Perm()
}

type opened struct{ info treeInfo }

func (o opened) Stat() (fs.FileInfo, error) { return o.info, nil }
func (opened) Close() error                 { return nil }

type openFile struct {
	opened
	*bytes.Reader
}

type openFolder struct {
	opened
	unread []fs.DirEntry
}

func (f *openFolder) Read([]byte) (int, error) {
	return 0, &fs.PathError{Op: "read", Path: f.info.name, Err: errIsFolder}
}

func (f *openFolder) ReadDir(n int) ([]fs.DirEntry, error) {
	if n > 0 && len(f.unread) == 0 {
		return nil, io.EOF
	}
	if n <= 0 || n > len(f.unread) {
		n = len(f.unread)
	}
	some := f.unread[:n]
	f.unread = f.unread[n:]
	return some, nil
}
