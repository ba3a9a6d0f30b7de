package scratch

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strconv"

	"golang.org/x/sync/errgroup"

	"github.com/tenon/tenon/internal/files/stamp"
	"github.com/tenon/tenon/internal/git/scratch/deps"
	"github.com/tenon/tenon/internal/git/workspace"
)

// writers is how many files are written or removed at once.
const writers = 8

// mirror makes a slot's files match a list. Its paths are from the top of those files.
type mirror struct {
	slot  *slot
	items []*item // each folder before what it holds
	named map[string]*item
	// builds says which folders to leave alone if nothing else wants their place, and what to remove from those.
	builds    map[string]bool
	keptBuild bool
}

// item is something that the slot must hold: a file of the tree, or else an entry.
type item struct {
	name    string
	file    *workspace.File
	entry   deps.Entry
	key     string // empty for a folder
	present bool
}

func (it *item) isFolder() bool { return it.key == "" }

func newMirror(s *slot, c *contents) *mirror {
	m := &mirror{slot: s, named: make(map[string]*item, len(c.files)), builds: map[string]bool{}}
	for name, kept := range c.builds {
		m.builds[c.top+"/"+name] = kept
	}
	return m
}

func treeKey(f workspace.File) string { return "G" + f.Mode + f.ID }

// entryKey returns text that changes whenever an entry's content does, or "" for a folder.
func entryKey(e deps.Entry) string {
	switch e.Kind {
	case deps.Dir:
		return ""
	case deps.Link:
		return "L" + e.Value
	case deps.Text:
		return fmt.Sprintf("T%o %x", e.Mode, sha256.Sum256([]byte(e.Value)))
	}
	key := []byte("C")
	for _, n := range []int64{e.Source.Size, e.Source.Modified, e.Source.Changed, int64(e.Source.Inode)} {
		key = append(strconv.AppendInt(key, n, 36), ' ')
	}
	return string(key)
}

func (m *mirror) add(it *item) {
	m.items = append(m.items, it)
	m.named[it.name] = it
}

// wantFolder adds a folder and those above it. It reports false if a file or a link has the place of one.
func (m *mirror) wantFolder(name string) bool {
	if it := m.named[name]; it != nil || name == "." {
		return it == nil || it.isFolder()
	}
	if !m.wantFolder(path.Dir(name)) {
		return false
	}
	m.add(&item{name: name})
	return true
}

// wantTree adds the files below top, but for those whose place is taken.
func (m *mirror) wantTree(top string, files []workspace.File) {
	for i, f := range files {
		if name := top + "/" + f.Path; m.named[name] == nil && m.wantFolder(path.Dir(name)) {
			m.add(&item{name: name, file: &files[i], key: treeKey(f)})
		}
	}
}

// wantEntries adds the entries below dir, but for those whose place is taken or that have no real folder to go in.
func (m *mirror) wantEntries(dir string, entries ...deps.Entry) {
	for _, e := range entries {
		e.Path = path.Join(dir, e.Path)
		folder := path.Dir(e.Path)
		parent := m.named[folder]
		hasFolder := folder == "." || (parent != nil && parent.isFolder())
		if hasFolder && m.named[e.Path] == nil {
			m.add(&item{name: e.Path, entry: e, key: entryKey(e)})
		}
	}
}

// prune removes all that is unwanted or has changed since it was written, and marks the rest as present. It follows no links.
func (m *mirror) prune(ctx context.Context, dir string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	found, err := deps.ListFolder(m.slot.inFiles(dir))
	if err != nil {
		return err
	}
	for _, info := range found {
		name := path.Join(dir, info.Name())
		switch it := m.named[name]; {
		case it != nil && it.isFolder() && info.IsDir():
			it.present = true
			if err = m.resetFolderMode(name, info.Mode()); err == nil {
				err = m.prune(ctx, name)
			}
		case it != nil && m.slot.ledger.lines[name] == line{it.key, stamp.Of(info)}:
			it.present = true
		case it == nil && m.builds[name] && info.IsDir():
			err = m.keepBuild(name, info.Mode())
		default:
			err = deps.RemoveAll(m.slot.inFiles(name))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// keepBuild leaves a folder of build output in place, but removes the parts of it that must not outlast a lease.
func (m *mirror) keepBuild(name string, mode fs.FileMode) error {
	m.keptBuild = true
	err := m.resetFolderMode(name, mode)
	for part, kept := range m.builds {
		if !kept && path.Dir(part) == name {
			err = errors.Join(err, deps.RemoveAll(m.slot.inFiles(part)))
		}
	}
	return err
}

// resetFolderMode undoes a change to a folder's mode.
func (m *mirror) resetFolderMode(name string, mode fs.FileMode) error {
	if mode == fs.ModeDir|0o755 || runtime.GOOS == "windows" {
		return nil
	}
	return os.Chmod(m.slot.inFiles(name), 0o755)
}

func (m *mirror) missing() (items []*item) {
	for _, it := range m.items {
		if !it.present {
			items = append(items, it)
		}
	}
	return items
}

// write makes the items. Those of the tree are left to export.
func (m *mirror) write(ctx context.Context, items []*item, export func([]workspace.File) error) error {
	var files []workspace.File
	var entries []deps.Entry
	for _, it := range items {
		switch {
		case it.file != nil:
			files = append(files, *it.file)
		case !it.isFolder():
			entries = append(entries, it.entry)
		default:
			if err := os.Mkdir(m.slot.inFiles(it.name), 0o755); err != nil {
				return err
			}
		}
	}
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(writers)
	if len(files) > 0 {
		group.Go(func() error { return export(files) })
	}
	root := m.slot.inFiles("")
	for i := 0; i < len(entries) && running.Err() == nil; i++ {
		group.Go(func() error { return entries[i].Create(root) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

// record writes the ledger, once every item is in place.
func (m *mirror) record(tree string) error {
	l := ledger{tree: tree, lines: make(map[string]line, len(m.items))}
	for _, it := range m.items {
		switch {
		case it.isFolder():
		case it.present:
			l.lines[it.name] = m.slot.ledger.lines[it.name]
		default:
			info, err := os.Lstat(m.slot.inFiles(it.name))
			if err != nil {
				return err
			}
			l.lines[it.name] = line{it.key, stamp.Of(info)}
		}
	}
	if err := m.slot.awaitTick(); err != nil {
		return err
	}
	m.slot.ledger = l
	return l.write(filepath.Join(m.slot.dir, ledgerFile))
}
