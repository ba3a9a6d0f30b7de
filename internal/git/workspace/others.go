package workspace

import (
	"bytes"
	"context"
	"fmt"
	"maps"
)

// Divide splits the changes between two moments by path. It returns the moment between them, which has all the changes
// but those to the paths that come later.
func (w *Workspace) Divide(ctx context.Context, span Span, comesLater func(path string) bool) (between Moment, err error) {
	s := w.recorder.store
	before, after, err := s.finder().views(span)
	if err != nil {
		return Moment{}, err
	}
	paths, err := before.differing(ctx, after)
	if err != nil {
		return Moment{}, err
	}
	earlier := map[string]version{}
	for _, path := range paths {
		if !comesLater(path) {
			continue
		}
		if earlier[path], err = before.at(path); err != nil {
			return Moment{}, err
		}
	}
	permissions := maps.Clone(after.modes)
	for path := range before.modes.differing(after.modes) {
		if comesLater(path) {
			permissions[path] = before.modes[path]
		}
	}
	err = s.write(func(b *batch) (err error) {
		between, err = after.with(ctx, b, earlier, after.unsaved, permissions)
		return err
	})
	return between, err
}

// Rebase stores the tree base with the changes from one snapshot to another applied to it. A file in which they edit
// lines that the first snapshot has and base lacks stays as base has it.
func (w *Workspace) Rebase(ctx context.Context, base, from, to string) (string, error) {
	s := w.recorder.store
	ids, err := s.parseIDs(base, from, to)
	if err != nil {
		return "", err
	}
	changes := map[string][2]node{}
	err = s.compare(ctx, "", ids[1], ids[2], func(path string, before, after node) {
		if !isFolderPath(path) {
			changes[path] = [2]node{before, after}
		}
	})
	if err != nil {
		return "", err
	}
	find := s.finder()
	nodes := map[string]node{}
	for path, change := range changes {
		inBase, err := find.find(ids[0], path)
		if err != nil {
			return "", err
		}
		if nodes[path], err = s.applyChange(inBase, change[0], change[1]); err != nil {
			return "", fmt.Errorf("merge %s: %w", path, err)
		}
	}
	var result objectID
	err = s.write(func(b *batch) (err error) {
		result, err = b.graft(ctx, ids[0], nodes)
		return err
	})
	return s.hex(result), err
}

// applyChange returns a file with the change from before to after applied to it, or as it is if that change edits lines
// which the file lacks.
func (s *store) applyChange(file, before, after node) (node, error) {
	if file == before || before.mode == 0 || after.mode == 0 {
		return after, nil
	}
	var texts [3][]byte
	for i, n := range []node{file, before, after} {
		if n.mode == 0 {
			continue
		}
		data, err := s.read(n.id)
		if err != nil {
			return file, err
		}
		if n.mode == modeSymlink || IsStandIn(data) || bytes.IndexByte(data, 0) >= 0 {
			return after, nil // what has no lines is replaced whole
		}
		texts[i] = data
	}
	text, ok := transplant(string(texts[0]), string(texts[1]), string(texts[2]))
	// A few lines that were added to a new file are no file of their own.
	if !ok || file.mode == 0 && text != string(texts[2]) {
		return file, nil
	}
	result := node{mode: after.mode}
	if file.mode != 0 && after.mode == before.mode {
		result.mode = file.mode
	}
	err := s.write(func(b *batch) (err error) {
		result.id, err = b.blob([]byte(text))
		return err
	})
	return result, err
}
