package workspace

import (
	"context"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/tenon/tenon/event"
)

// Changes lists the files that differ between two snapshots, in the order of their paths from Root. Each path is given
// relative to Dir. A renamed file is one deletion and one addition.
func (w *Workspace) Changes(ctx context.Context, from, to string) ([]event.Change, error) {
	if err := checkTreeIDs(from, to); err != nil || from == to {
		return nil, err
	}
	var out strings.Builder
	err := storeGit(ctx, w.recorder.store.dir, &out, "diff-tree", "-r", "-z", "--raw", "--no-renames", from, to)
	if err != nil {
		return nil, fmt.Errorf("compare snapshots: %w", err)
	}
	s := w.scanner
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pollGitFiles()
	outermost := newRepository("", gitDirOf(w.Root))

	var changes []event.Change
	for fields := splitNul(out.String()); len(fields) >= 2; fields = fields[2:] {
		// ":OLD-MODE NEW-MODE OLD-ID NEW-ID STATUS", then the path.
		sides, path := strings.Fields(strings.TrimPrefix(fields[0], ":")), fields[1]
		if len(sides) != 5 {
			return nil, fmt.Errorf("compare snapshots: git printed %q", fields[0])
		}
		repo := s.root.nearest(path).scope.repo
		if repo == nil {
			repo = outermost // nothing has been listed yet
		}
		changes = append(changes, event.Change{
			Path:    relativeTo(w.prefix, path),
			Before:  side(sides[0], sides[2]),
			After:   side(sides[1], sides[3]),
			Tracked: repo.tracks(path),
		})
	}
	return changes, nil
}

func side(mode, id string) string {
	if mode == "000000" {
		return ""
	}
	return mode + ":" + id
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
	if !isHex(store) {
		return fmt.Errorf("%q does not name a snapshot store", store)
	}
	dir, err := filepath.Abs(filepath.Join(stateDir, storesFolder, store))
	if err == nil {
		_, err = os.Stat(dir)
	}
	if err != nil {
		return fmt.Errorf("the snapshots are no longer in the state folder: %w", err)
	}
	form := "--binary"
	if opts.Stat {
		form = "--stat"
	}
	args := []string{"--literal-pathspecs", "diff-tree", "-r", "--no-renames", "--no-ext-diff", "--no-textconv", form, from, to, "--"}
	err = storeGit(ctx, dir, w, append(args, opts.Only...)...)
	if err != nil {
		return fmt.Errorf("compare snapshots: %w", err)
	}
	return nil
}

// checkTreeIDs keeps anything that git would read as an option or a revision off its command line.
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
