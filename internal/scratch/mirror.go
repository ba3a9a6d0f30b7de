package scratch

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strconv"

	"golang.org/x/sync/errgroup"

	"github.com/tenon/tenon/internal/scratch/deps"
	"github.com/tenon/tenon/internal/workspace"
)

// writers is how many files are written at once.
const writers = 8

// mirror makes a slot's files match a list. Its paths are from the top of those files.
type mirror struct {
	slot  *slot
	items []*item // each folder before what it holds
	named map[string]*item
	// caches has the folders to leave alone if nothing else wants their place.
	caches    map[string]bool
	keptCache bool
}

// item is something that the slot must hold: a file of the tree, or else an entry.
type item struct {
	name    string
	file    *workspace.File
	entry   deps.Entry
	key     string // empty for a folder
	present bool
}

func newMirror(s *slot, size int) *mirror {
	return &mirror{slot: s, named: make(map[string]*item, size), caches: map[string]bool{}}
}

const treeKeyPrefix = "G"

func treeKey(f workspace.File) string { return treeKeyPrefix + f.Mode + f.ID }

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
	m.items, m.named[it.name] = append(m.items, it), it
}

func (m *mirror) wantFolder(name string) {
	if name != "." && m.named[name] == nil {
		m.wantFolder(path.Dir(name))
		m.add(&item{name: name})
	}
}

func (m *mirror) wantTree(top string, files []workspace.File) {
	for i, f := range files {
		name := top + "/" + f.Path
		m.wantFolder(path.Dir(name))
		m.add(&item{name: name, file: &files[i], key: treeKey(f)})
	}
}

// wantEntries adds the entries below dir, but for those whose place is taken or that have no real folder to go in.
func (m *mirror) wantEntries(dir string, entries ...deps.Entry) {
	for _, e := range entries {
		e.Path = path.Join(dir, e.Path)
		folder := path.Dir(e.Path)
		if parent := m.named[folder]; m.named[e.Path] == nil && (folder == "." || parent != nil && parent.key == "") {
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
		case it != nil && it.key == "" && info.IsDir():
			it.present = true
			if err = m.reopen(name, info.Mode()); err == nil {
				err = m.prune(ctx, name)
			}
		case it != nil && m.slot.ledger.lines[name] == line{it.key, deps.StampOf(info)}:
			it.present = true
		case it == nil && m.caches[name] && info.IsDir():
			m.keptCache = true
			if err = m.reopen(name, info.Mode()); err == nil {
				// Gradle reports old results, and runs nothing, for as long as these exist.
				err = deps.RemoveAll(m.slot.inFiles(name + "/test-results"))
			}
		default:
			err = deps.RemoveAll(m.slot.inFiles(name))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// reopen undoes a change to a folder's mode.
func (m *mirror) reopen(name string, mode fs.FileMode) error {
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
		case it.key != "":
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

// replace writes an entry below dir, over what is there.
func (m *mirror) replace(dir string, e deps.Entry) error {
	e.Path = path.Join(dir, e.Path)
	if m.named[e.Path] == nil {
		m.add(&item{name: e.Path})
	}
	*m.named[e.Path] = item{name: e.Path, entry: e, key: entryKey(e)}
	if err := os.RemoveAll(m.slot.inFiles(e.Path)); err != nil {
		return err
	}
	return e.Create(m.slot.inFiles(""))
}

// record writes the ledger, once every item is in place.
func (m *mirror) record(tree, top string) error {
	l := ledger{tree: tree, top: top, lines: make(map[string]line, len(m.items))}
	for _, it := range m.items {
		switch {
		case it.key == "":
		case it.present:
			l.lines[it.name] = m.slot.ledger.lines[it.name]
		default:
			info, err := os.Lstat(m.slot.inFiles(it.name))
			if err != nil {
				return err
			}
			l.lines[it.name] = line{it.key, deps.StampOf(info)}
		}
	}
	if err := m.slot.awaitTick(); err != nil {
		return err
	}
	return l.write(filepath.Join(m.slot.dir, ledgerFile))
}
