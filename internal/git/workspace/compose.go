package workspace

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Edit changes one file of a tree. With neither From nor Content it removes the file.
type Edit struct {
	// Path is from Root.
	Path string
	// From is a tree to take the file from, or its absence.
	From string
	// Content is used if From is empty. An executable file stays executable.
	Content []byte
}

// Compose stores the tree that results from edits, of which the last for a path counts. A file that is added displaces
// a folder of its name, and a file that stands where it needs a folder.
func (w *Workspace) Compose(ctx context.Context, tree string, edits []Edit) (string, error) {
	s := w.recorder.store
	ids, err := s.parseIDs(tree)
	if err != nil {
		return "", err
	}
	var result objectID
	err = s.write(func(b *batch) (err error) {
		nodes := map[string]node{}
		find := s.finder()
		for _, edit := range edits {
			if nodes[edit.Path], err = b.edited(find, ids[0], edit); err != nil {
				return err
			}
		}
		result, err = b.graft(ctx, ids[0], nodes)
		return err
	})
	if err != nil {
		return "", fmt.Errorf("compose a tree: %w", err)
	}
	return s.hex(result), nil
}

// edited returns the node that an edit puts at its path, and stores the edit's content if it has any.
func (b *batch) edited(find *finder, tree objectID, edit Edit) (node, error) {
	if err := checkPath(edit.Path); err != nil {
		return node{}, err
	}
	if edit.From != "" {
		from, err := b.store.parseIDs(edit.From)
		if err != nil {
			return node{}, err
		}
		return find.find(from[0], edit.Path)
	}
	n, err := find.find(tree, edit.Path)
	if err != nil || edit.Content == nil {
		return node{}, err
	}
	if n.mode != modeExecutable {
		n.mode = modeFile
	}
	n.id, err = b.blob(edit.Content)
	return n, err
}

// checkPath refuses what no snapshot can hold.
func checkPath(path string) error {
	for name := range strings.SplitSeq(path, "/") {
		if name == "" || name == "." || name == ".." || isDotGit(name) || strings.Contains(name, "\x00") {
			return fmt.Errorf("%q is not the path of a file in the workspace", path)
		}
	}
	return nil
}

// graft stores tree with nodes put at their paths. The zero node removes a file or an empty folder.
func (b *batch) graft(ctx context.Context, tree objectID, nodes map[string]node) (objectID, error) {
	top, err := b.graftFolder(ctx, tree, nodes)
	if err != nil || top.mode != 0 {
		return top.id, err
	}
	empty := b.store.emptyFolder().id
	return empty, b.add(empty, kindTree, nil)
}

// graftFolder is graft for one folder, with paths from that folder. It returns the zero node for a folder that ends up
// empty, unless nodes has an entry for the path "", which stands for the folder itself.
func (b *batch) graftFolder(ctx context.Context, id objectID, nodes map[string]node) (node, error) {
	entries, err := b.store.readTree(id)
	if err != nil {
		return node{}, err
	}
	byName := make(map[string]node, len(entries))
	for _, e := range entries {
		byName[e.name] = e.node
	}
	below := map[string]map[string]node{}
	for path, n := range nodes {
		name, rest, deeper := strings.Cut(path, "/")
		switch {
		case deeper && below[name] == nil:
			below[name] = map[string]node{rest: n}
		case deeper:
			below[name][rest] = n
		case name != "":
			setEntry(byName, name, name+"/", n)
		}
	}
	for name, nodes := range below {
		sub, err := b.graftFolder(ctx, byName[name+"/"].id, nodes)
		if err != nil {
			return node{}, err
		}
		setEntry(byName, name+"/", name, sub)
	}
	if len(byName) == 0 && nodes[""].mode == 0 {
		return node{}, ctx.Err()
	}
	return b.folder(byName)
}

// setEntry sets or removes name. Setting it displaces rival, the same name as the other of file and folder.
func setEntry(byName map[string]node, name, rival string, n node) {
	if n.mode == 0 {
		delete(byName, name)
		return
	}
	delete(byName, rival)
	byName[name] = n
}

func (b *batch) folder(byName map[string]node) (node, error) {
	var data []byte
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		data = treeEntry{name, byName[name]}.appendTo(data, b.store.format.Size())
	}
	id := hashObject(b.store.format, kindTree, data)
	return node{modeFolder, id}, b.add(id, kindTree, data)
}
