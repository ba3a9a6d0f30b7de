package workspace

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Moment is all that was recorded of the files at one time.
type Moment struct {
	// Tree is from Snapshot. Ignored and Unsaved are from SaveIgnored, and may be empty.
	Tree    string   `json:"tree"`
	Ignored string   `json:"ignored,omitempty"`
	Unsaved []string `json:"unsaved,omitempty"`
	// Modes names the list of unusual permissions, and is empty if they were not recorded.
	Modes string `json:"modes,omitempty"`
}

// SameBesideTree reports whether two moments agree in all that a snapshot leaves out.
func (m Moment) SameBesideTree(other Moment) bool {
	return m.Ignored == other.Ignored && m.Modes == other.Modes && slices.Equal(m.Unsaved, other.Unsaved)
}

// Span is the changes between two moments.
type Span struct{ Before, After Moment }

// Reopen opens the workspace that had this Root, Dir and Store. Dir need not exist any more.
func Reopen(ctx context.Context, root, dir, store, stateDir string) (*Workspace, error) {
	w, err := Open(ctx, root, stateDir)
	if err != nil {
		return nil, err
	}
	if w.Root != root || w.Store() != store {
		return nil, fmt.Errorf("%s is no longer the top of the repository or folder that was recorded", root)
	}
	w.Dir = dir
	w.prefix = folderPath(root, dir)
	return w, nil
}

// KeepIgnored makes later calls of SaveIgnored go on saving the files of one of its earlier trees, even if their folder
// has outgrown the limits. Like Keep, it is for a process that takes over from another.
func (w *Workspace) KeepIgnored(ctx context.Context, tree string) error {
	w.saver.mu.Lock()
	defer w.saver.mu.Unlock()
	return w.recorder.store.walkNamed(ctx, tree, func(dir string, e treeEntry) {
		if e.mode != modeFolder {
			w.saver.follow(dir + e.name)
		}
	})
}

// Record takes a snapshot, and saves the ignored files and the permissions.
func (w *Workspace) Record(ctx context.Context) (Moment, error) { return w.record(ctx, false) }

// RecordSparingly is Record for a caller that looks again and again. Once large ignored files have been stored anew for
// maxStoredAgain bytes, it gives such a file's last stored content instead of its newest. PassedOver then lists it.
// It also takes the tools' caches, and the folders that were too large, to be as they were.
func (w *Workspace) RecordSparingly(ctx context.Context) (Moment, error) { return w.record(ctx, true) }

func (w *Workspace) record(ctx context.Context, sparingly bool) (Moment, error) {
	tree, err := w.Snapshot(ctx)
	if err != nil {
		return Moment{}, err
	}
	m, permissions, err := w.saveLeftOut(ctx, sparingly)
	if err != nil {
		return Moment{}, err
	}
	m.Tree = tree
	m.Modes, err = w.saveModes(permissions)
	return m, err
}

// view is a Moment that can be asked about paths. It joins the two trees, so that a file which only became ignored,
// or stopped being so, is not taken for one that came or went.
type view struct {
	finder        *finder
	tree, ignored objectID
	unsaved       []string
	modes         modes
}

// version is what a moment says of one path.
type version struct {
	node
	place place
}

type place uint8

const (
	inSnapshot place = iota
	inIgnored
	unrecorded // the path lies in something too large to save, so nothing is known of it
)

func (f *finder) view(m Moment) (view, error) {
	trees := []string{m.Tree}
	if m.Ignored != "" {
		trees = append(trees, m.Ignored)
	}
	ids, err := f.store.parseIDs(trees...)
	if err != nil {
		return view{}, err
	}
	ids = append(ids, objectID{}) // the empty tree, for a moment with no ignored files
	permissions, err := f.store.readModes(m.Modes)
	return view{f, ids[0], ids[1], slices.Sorted(slices.Values(m.Unsaved)), permissions}, err
}

func (f *finder) views(span Span) (before, after view, err error) {
	if before, err = f.view(span.Before); err != nil {
		return view{}, view{}, err
	}
	after, err = f.view(span.After)
	return before, after, err
}

func (v view) at(path string) (version, error) {
	s := v.finder.store
	if n, err := v.finder.find(v.tree, path); err != nil || s.leaf(n).mode != 0 {
		return version{n, inSnapshot}, err
	}
	if n, err := v.finder.find(v.ignored, path); err != nil || s.leaf(n).mode != 0 {
		return version{n, inIgnored}, err
	}
	if enclosing(v.unsaved, path) != "" {
		return version{place: unrecorded}, nil
	}
	return version{}, nil
}

// differing lists the files and empty folders that may differ between two views.
func (v view) differing(ctx context.Context, other view) ([]string, error) {
	paths := map[string]bool{}
	note := func(path string, _, _ node) { paths[path] = true }
	err := v.finder.store.compare(ctx, "", v.tree, other.tree, note)
	if err == nil {
		err = v.finder.store.compare(ctx, "", v.ignored, other.ignored, note)
	}
	return slices.Sorted(maps.Keys(paths)), err
}

// with stores the moment in which the given paths have other versions.
func (v view) with(ctx context.Context, b *batch, versions map[string]version, unsaved []string, permissions modes) (Moment, error) {
	inTree := map[string]node{}
	ignored := map[string]node{}
	for path, to := range versions {
		inTree[path] = node{}
		ignored[path] = node{}
		switch to.place {
		case inSnapshot:
			inTree[path] = to.node
		case inIgnored:
			ignored[path] = to.node
		}
	}
	tree, err := b.graft(ctx, v.tree, inTree)
	if err != nil {
		return Moment{}, err
	}
	saved, err := b.graft(ctx, v.ignored, ignored)
	if err != nil {
		return Moment{}, err
	}
	list, err := b.modes(permissions)
	return Moment{b.store.hex(tree), b.store.hex(saved), unsaved, list}, err
}

// parseSide reads what side wrote.
func (s *store) parseSide(text string) (node, error) {
	if text == "" {
		return node{}, nil
	}
	mode, id, _ := strings.Cut(text, ":")
	ids, err := s.parseIDs(id)
	if err != nil {
		return node{}, err
	}
	return node{parseMode(mode), ids[0]}, nil
}
