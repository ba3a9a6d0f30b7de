package workspace

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/tenon/tenon/internal/files/stamp"
)

// Export writes files under dir, which it makes if need be. Whatever is in a file's way there is removed, never
// followed or written into. In place of a stand-in it copies the workspace's file, if that has not changed since.
func (w *Workspace) Export(ctx context.Context, files []File, dir string) error {
	if err := w.export(ctx, files, dir); err != nil {
		return fmt.Errorf("write a tree to %s: %w", dir, err)
	}
	return nil
}

func (w *Workspace) export(ctx context.Context, files []File, dir string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	made := map[string]bool{".": true}
	for _, f := range files {
		if err := checkPath(f.Path); err != nil {
			return err
		}
		if err := forceFolder(root, path.Dir(f.Path), made); err != nil {
			return err
		}
	}
	groups := groupByFolder(files)
	return inParallel(ctx, len(groups), func(i int) error { return w.exportGroup(root, groups[i]) })
}

// groupByFolder cuts files into runs that each lie in one folder. They are short enough to share a large folder among workers.
func groupByFolder(files []File) (groups [][]File) {
	const longest = 64
	for len(files) > 0 {
		n := 1
		for n < min(len(files), longest) && path.Dir(files[n].Path) == path.Dir(files[0].Path) {
			n++
		}
		groups = append(groups, files[:n])
		files = files[n:]
	}
	return groups
}

// exportGroup opens the files' folder once, as a Root takes a system call for each part of a path.
func (w *Workspace) exportGroup(root *os.Root, files []File) error {
	folder, err := root.OpenRoot(path.Dir(files[0].Path))
	if err != nil {
		return err
	}
	defer folder.Close()
	for _, f := range files {
		err := w.exportFile(folder, f)
		if errors.Is(err, fs.ErrExist) {
			err = errors.Join(folder.RemoveAll(path.Base(f.Path)), w.exportFile(folder, f))
		}
		if err != nil {
			return fmt.Errorf("%s: %w", f.Path, err)
		}
	}
	return nil
}

// forceFolder makes dir and those above it real folders.
func forceFolder(root *os.Root, dir string, made map[string]bool) error {
	if made[dir] {
		return nil
	}
	made[dir] = true
	if err := forceFolder(root, path.Dir(dir), made); err != nil {
		return err
	}
	info, err := root.Lstat(dir)
	if err == nil && info.IsDir() {
		return nil
	}
	if err == nil {
		if err := root.Remove(dir); err != nil {
			return err
		}
	}
	return root.Mkdir(dir, 0o777)
}

func (w *Workspace) exportFile(folder *os.Root, f File) error {
	s := w.recorder.store
	ids, err := s.parseIDs(f.ID)
	if err != nil {
		return err
	}
	n := node{parseMode(f.Mode), ids[0]}
	if n.mode == modeSymlink {
		return s.createLink(folder, path.Base(f.Path), n.id)
	}
	return createFile(folder, path.Base(f.Path), defaultPermissions(n.mode), func(to io.Writer) error { return w.copyOut(to, f.Path, n.id) })
}

// copyOut writes a file's content from the store or, in place of a stand-in, from the workspace's own file.
func (w *Workspace) copyOut(to io.Writer, path string, id objectID) error {
	o, err := w.recorder.store.openObject(id)
	if err != nil {
		return err
	}
	defer o.close()
	if o.size > maxStandInSize {
		_, err = io.Copy(to, o)
		return err
	}
	data, err := io.ReadAll(o)
	if err != nil {
		return err
	}
	if original := openOriginal(onDisk(w.Root, path), data); original != nil {
		defer original.Close()
		_, err = io.Copy(to, original)
		return err
	}
	return writeParts(data)(to)
}

// openOriginal opens the file at path if content is its stand-in, and otherwise returns nil.
func openOriginal(path string, content []byte) *os.File {
	if !IsStandIn(content) {
		return nil
	}
	f, err := os.OpenFile(path, stamp.OpenFlags, 0)
	if err != nil {
		return nil
	}
	if info, err := f.Stat(); err == nil && bytes.Equal(content, standIn(reasonTooLarge, info)) {
		return f
	}
	_ = f.Close()
	return nil
}

// defaultPermissions returns those of a new file with that git mode, which the umask then narrows.
func defaultPermissions(mode uint32) fs.FileMode {
	if mode == modeExecutable {
		return 0o777
	}
	return 0o666
}

// createFile makes a new file and has fill write it. It fails with fs.ErrExist if anything has the name.
func createFile(root *os.Root, path string, permissions fs.FileMode, fill func(io.Writer) error) error {
	f, err := root.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, permissions)
	if err != nil {
		return err
	}
	return errors.Join(fill(f), f.Close())
}

func (s *store) createLink(root *os.Root, path string, id objectID) error {
	target, err := s.read(id)
	if err != nil {
		return err
	}
	return root.Symlink(filepath.FromSlash(string(target)), path)
}
