package workspace

import (
	"cmp"
	"context"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/files/stamp"
)

// Changes lists the files that differ between two snapshots, in the order of their paths from Root. Each path is given
// relative to Dir. A renamed file is one deletion and one addition.
func (w *Workspace) Changes(ctx context.Context, from, to string) ([]event.Change, error) {
	changes, err := w.RootChanges(ctx, from, to)
	for i := range changes {
		changes[i].Path = relativeTo(w.prefix, changes[i].Path)
	}
	return changes, err
}

// RootChanges is Changes with paths from Root. It reads only the folders that differ.
func (w *Workspace) RootChanges(ctx context.Context, from, to string) ([]event.Change, error) {
	if err := checkTreeIDs(from, to); err != nil || from == to {
		return nil, err
	}
	objects := w.recorder.store
	ids, err := objects.parseIDs(from, to)
	if err != nil {
		return nil, err
	}
	var changes []event.Change
	err = objects.compare(ctx, "", ids[0], ids[1], func(path string, before, after node) {
		if !isFolderPath(path) {
			changes = append(changes, event.Change{Path: path, Before: objects.side(before), After: objects.side(after)})
		}
	})
	if err != nil {
		return nil, fmt.Errorf("compare snapshots: %w", err)
	}
	w.markTracked(changes)
	return changes, nil
}

func (w *Workspace) markTracked(changes []event.Change) {
	s := w.scanner
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pollGitFiles()
	outermost := newRepository("", gitDirOf(w.Root)) // for when nothing has been listed yet
	for i, c := range changes {
		changes[i].Tracked = cmp.Or(s.root.nearest(c.Path).scope.repo, outermost).tracks(c.Path)
	}
}

// side writes a node as one side of an event.Change: "MODE:OBJECT-ID", or "" for no file.
func (s *store) side(n node) string {
	if n.mode == 0 {
		return ""
	}
	return modeText(n.mode) + ":" + s.hex(n.id)
}

// Content returns the bytes of one side of a change, and none where the file does not exist.
func (w *Workspace) Content(side string) ([]byte, error) {
	n, err := w.recorder.store.parseSide(side)
	if err != nil || n.mode == 0 {
		return nil, err
	}
	return w.recorder.store.read(n.id)
}

// HasRecorded reports whether a file, which may lie anywhere, has the content of one that was recorded.
func (w *Workspace) HasRecorded(file string) bool {
	f, err := os.OpenFile(file, stamp.OpenFlags, 0)
	if err != nil {
		return false
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil || info.Size() > MaxFileSize {
		return false
	}
	s := w.recorder.store
	id, err := streamBlob(s.format, io.Discard, f, info.Size())
	return err == nil && s.has(id)
}

// Patch returns the text diff between two trees, for people and models. Binary files are only named. With paths, which
// are from Root, it holds only those files.
func (w *Workspace) Patch(ctx context.Context, from, to string, paths []string) (string, error) {
	return w.patch(ctx, from, to, paths)
}

// PatchAsText is Patch for one file, whose lines it shows even if git takes it for binary.
func (w *Workspace) PatchAsText(ctx context.Context, from, to, path string) (string, error) {
	return w.patch(ctx, from, to, []string{path}, "--text")
}

func (w *Workspace) patch(ctx context.Context, from, to string, paths []string, flags ...string) (string, error) {
	if err := checkTreeIDs(from, to); err != nil {
		return "", err
	}
	if err := w.recorder.store.open(); err != nil {
		return "", err
	}
	var out strings.Builder
	args := slices.Concat([]string{"diff-tree", "-r", "-p", "--no-renames", "--no-ext-diff", "--no-textconv"}, flags, []string{from, to, "--"})
	for _, some := range splitForCommandLine(paths) {
		if err := storeGit(w.recorder.store.dir).Stream(ctx, &out, slices.Concat(args, some)...); err != nil {
			return "", fmt.Errorf("compare snapshots: %w", err)
		}
	}
	return out.String(), nil
}

// splitForCommandLine splits paths into one or more groups that each fit on a command line on every system.
func splitForCommandLine(paths []string) [][]string {
	const limit = 24 << 10
	groups := [][]string{nil}
	used := 0
	for _, path := range paths {
		used += len(path) + 3
		if used > limit {
			groups = append(groups, nil)
			used = len(path)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], path)
	}
	return groups
}

// relativeTo rewrites a path from the root as one from the folder at prefix.
func relativeTo(prefix, path string) string {
	up := ""
	for !strings.HasPrefix(path, prefix) {
		prefix = prefix[:strings.LastIndex(prefix[:len(prefix)-1], "/")+1]
		up += "../"
	}
	return up + path[len(prefix):]
}

// DiffOptions chooses the form of Diff's output.
type DiffOptions struct {
	// Stat gives a line for each file in place of the patch.
	Stat bool
	// Only, if not empty, lists the files to compare, by their paths from Root.
	Only []string
}

// Diff writes the patch between two snapshots, in the form that "git apply" takes at the workspace's Root, binary files
// included. It needs only the state folder and the name from Workspace.Store, not the folder that was recorded.
func Diff(ctx context.Context, stateDir, store, from, to string, opts DiffOptions, w io.Writer) error {
	if err := checkTreeIDs(from, to); err != nil {
		return err
	}
	dir, err := storeFolder(stateDir, store)
	if err != nil {
		return err
	}
	form := "--binary"
	if opts.Stat {
		form = "--stat"
	}
	args := []string{"diff-tree", "-r", "--no-renames", "--no-ext-diff", "--no-textconv", form, from, to, "--"}
	err = storeGit(dir).Stream(ctx, w, append(args, opts.Only...)...)
	if err != nil {
		return fmt.Errorf("compare snapshots: %w", err)
	}
	return nil
}

// Blob writes a file's content in a snapshot, by its object's id. Like Diff, it needs no workspace.
func Blob(ctx context.Context, stateDir, store, id string, w io.Writer) error {
	if err := checkTreeIDs(id); err != nil {
		return err
	}
	dir, err := storeFolder(stateDir, store)
	if err != nil {
		return err
	}
	return storeGit(dir).Stream(ctx, w, "cat-file", "blob", id)
}

func storeFolder(stateDir, store string) (string, error) {
	if !isHex(store) {
		return "", fmt.Errorf("%q does not name a snapshot store", store)
	}
	dir, err := filepath.Abs(filepath.Join(stateDir, storesFolder, store))
	if err == nil {
		_, err = os.Stat(dir)
	}
	if err != nil {
		return "", fmt.Errorf("the snapshots are no longer in the state folder: %w", err)
	}
	return dir, nil
}

// checkTreeIDs refuses ids that are not hexadecimal, which git could read as options or revisions.
func checkTreeIDs(ids ...string) error {
	for _, id := range ids {
		if !isHex(id) {
			return fmt.Errorf("%q is not the id of a snapshot", id)
		}
	}
	return nil
}

func isHex(text string) bool {
	_, err := hex.DecodeString(text)
	return err == nil && text != ""
}
