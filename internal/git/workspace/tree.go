package workspace

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// File is a file or symlink in a tree.
type File struct {
	// Path is from Root, with forward slashes.
	Path string
	// Mode is "100644", "100755" or "120000", and ID is that of the content.
	Mode, ID string
}

// node is what a tree holds under a name. The zero node is nothing.
type node struct {
	mode uint32
	id   objectID
}

// treeEntry is one name in a tree. The name ends in a slash if it is a folder.
type treeEntry struct {
	name string
	node
}

func isFolderPath(path string) bool { return strings.HasSuffix(path, "/") }

func modeText(mode uint32) string { return strconv.FormatUint(uint64(mode), 8) }

func parseMode(text string) uint32 {
	mode, _ := strconv.ParseUint(text, 8, 32) // a failure gives 0, which is no file's mode
	return uint32(mode)
}

func (e treeEntry) appendTo(tree []byte, idSize int) []byte {
	tree = append(strconv.AppendUint(tree, uint64(e.mode), 8), ' ')
	tree = append(append(tree, strings.TrimSuffix(e.name, "/")...), 0)
	return append(tree, e.id[:idSize]...)
}

// emptyFolder is how a tree of saved files notes a folder with nothing in it. Snapshots never hold one.
func (s *store) emptyFolder() node { return node{modeFolder, hashObject(s.format, kindTree, nil)} }

// readTree returns a tree's entries in order. The zero id is an empty tree.
func (s *store) readTree(id objectID) (entries []treeEntry, err error) {
	if id == (objectID{}) || id == s.emptyFolder().id {
		return nil, nil
	}
	data, err := s.read(id)
	if err != nil {
		return nil, err
	}
	for c := (cursor{rest: data}); len(c.rest) > 0; {
		mode, name, _ := bytes.Cut(c.untilNul(), []byte(" "))
		e := treeEntry{string(name), node{mode: parseMode(string(mode))}}
		copy(e.id[:], c.take(s.format.Size()))
		if c.failed || e.mode == 0 {
			return nil, fmt.Errorf("object %s in %s is not a tree", s.hex(id), s.dir)
		}
		if e.mode == modeFolder {
			e.name += "/"
		}
		entries = append(entries, e)
	}
	return entries, nil
}

// walk visits every entry below a tree in the order of their paths, each folder before what it holds.
func (s *store) walk(ctx context.Context, dir string, id objectID, visit func(dir string, e treeEntry)) error {
	entries, err := s.readTree(id)
	if err != nil {
		return err
	}
	for _, e := range entries {
		visit(dir, e)
		if e.mode == modeFolder {
			if err := s.walk(ctx, dir+e.name, e.id, visit); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

func (s *store) walkNamed(ctx context.Context, tree string, visit func(dir string, e treeEntry)) error {
	ids, err := s.parseIDs(tree)
	if err != nil {
		return err
	}
	if err := s.walk(ctx, "", ids[0], visit); err != nil {
		return fmt.Errorf("read snapshot %s: %w", tree, err)
	}
	return nil
}

// TreeFiles lists a tree's files and symlinks, sorted by path.
func (w *Workspace) TreeFiles(ctx context.Context, tree string) (files []File, err error) {
	s := w.recorder.store
	err = s.walkNamed(ctx, tree, func(dir string, e treeEntry) {
		if e.mode != modeFolder {
			files = append(files, File{dir + e.name, modeText(e.mode), s.hex(e.id)})
		}
	})
	return files, err
}

// compare visits, in order, the files and empty folders that differ between two trees.
func (s *store) compare(ctx context.Context, dir string, from, to objectID, visit func(path string, before, after node)) error {
	if from == to {
		return nil
	}
	olds, err := s.readTree(from)
	if err != nil {
		return err
	}
	news, err := s.readTree(to)
	for err == nil && len(olds)+len(news) > 0 {
		var before, after treeEntry
		name := firstName(olds, news)
		if len(olds) > 0 && olds[0].name == name {
			before = olds[0]
			olds = olds[1:]
		}
		if len(news) > 0 && news[0].name == name {
			after = news[0]
			news = news[1:]
		}
		if before.node == after.node {
			continue
		}
		if a, b := s.leaf(before.node), s.leaf(after.node); a != b {
			visit(dir+name, a, b)
		}
		if isFolderPath(name) {
			err = s.compare(ctx, dir+name, before.id, after.id, visit)
		}
	}
	if err != nil {
		return err
	}
	return ctx.Err()
}

// leaf returns n unless it is a folder that holds something.
func (s *store) leaf(n node) node {
	if n.mode == modeFolder && n != s.emptyFolder() {
		return node{}
	}
	return n
}

func firstName(a, b []treeEntry) string {
	if len(b) == 0 || (len(a) > 0 && a[0].name < b[0].name) {
		return a[0].name
	}
	return b[0].name
}

// finder looks paths up in trees, and reads each folder once. It is for one goroutine.
type finder struct {
	store   *store
	folders map[objectID][]treeEntry
}

func (s *store) finder() *finder { return &finder{s, map[objectID][]treeEntry{}} }

func (f *finder) entries(id objectID) (entries []treeEntry, err error) {
	entries, known := f.folders[id]
	if !known {
		if entries, err = f.store.readTree(id); err == nil {
			f.folders[id] = entries
		}
	}
	return entries, err
}

// find returns the node at path, which ends in a slash to mean a folder.
func (f *finder) find(tree objectID, path string) (node, error) {
	at := node{modeFolder, tree}
	for name := range strings.SplitAfterSeq(path, "/") {
		if name == "" {
			break
		}
		entries, err := f.entries(at.id)
		i, found := slices.BinarySearchFunc(entries, name, func(e treeEntry, name string) int { return strings.Compare(e.name, name) })
		if !found {
			return node{}, err
		}
		at = entries[i].node
	}
	return at, nil
}
