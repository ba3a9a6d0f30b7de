package workspace

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/git"
)

// Import stores a revision as the tree that Snapshot would give for a clean checkout of it, with the repository's line
// endings, filters, submodules and sparse checkout. The revision "" is the empty tree.
//
// It takes a snapshot and reverts what git would call changed, so it reads only the files that differ.
func (w *Workspace) Import(ctx context.Context, rev string) (tree string, err error) {
	s := w.recorder.store
	var commit string
	var id objectID
	if rev != "" {
		if commit, err = w.Commit(ctx, rev); err != nil {
			return "", err
		}
		if id, err = w.snapshotID(ctx); err != nil {
			return "", err
		}
	}
	err = s.write(func(b *batch) (err error) {
		reverts := map[string]node{}
		if commit != "" {
			top := importer{batch: b, snapshot: id, reverts: reverts, dir: w.Root, config: w.scanner.at.config}
			if err := top.revertTo(ctx, commit); err != nil {
				return err
			}
		}
		id, err = b.graft(ctx, id, reverts)
		return err
	})
	if err != nil {
		return "", fmt.Errorf("read revision %s: %w", rev, err)
	}
	return s.hex(id), nil
}

func (w *Workspace) snapshotID(ctx context.Context) (objectID, error) {
	tree, err := w.Snapshot(ctx)
	if err != nil {
		return objectID{}, err
	}
	ids, err := w.recorder.store.parseIDs(tree)
	if err != nil {
		return objectID{}, err
	}
	return ids[0], nil
}

// importer works out, for one repository, what turns the snapshot into a commit's checkout.
type importer struct {
	*batch
	snapshot objectID
	reverts  map[string]node // by path from the root, shared with the importers of submodules

	top, dir string // the repository as a folder path, and on disk
	config   gitConfig
}

// difference is a path, from the repository's top, whose raw bytes or mode are not as committed.
type difference struct {
	path               string
	committed, present node
}

func (m importer) revertTo(ctx context.Context, commit string) error {
	all, err := m.differences(ctx, commit)
	if err != nil {
		return err
	}
	var changed, missing, submodules []difference
	for _, d := range all {
		switch {
		case d.committed.mode == modeSubmodule:
			submodules = append(submodules, d)
			m.reverts[m.top+d.path] = node{}
		case d.committed.mode == 0:
			m.reverts[m.top+d.path] = node{}
		case d.present.mode == 0:
			missing = append(missing, d)
		default:
			changed = append(changed, d)
		}
	}
	if changed, err = m.withOtherContent(ctx, commit, changed); err != nil {
		return err
	}
	if missing, err = m.withoutSparse(ctx, missing); err != nil {
		return err
	}
	for _, d := range submodules {
		if err := m.revertSubmodule(ctx, d); err != nil {
			return err
		}
	}
	return m.checkOut(ctx, append(changed, missing...))
}

// differences lists the paths at which the snapshot differs from a commit. Git is given the store as a second source of
// objects, so that it can compare the two trees and skip the folders that are equal.
func (m importer) differences(ctx context.Context, commit string) (found []difference, err error) {
	s := m.store
	present, err := s.finder().find(m.snapshot, m.top)
	if err != nil {
		return nil, err
	}
	if present.mode == 0 {
		present = s.emptyFolder()
	}
	g := userGit(m.dir).WithEnv("GIT_ALTERNATE_OBJECT_DIRECTORIES=" + git.QuotePath(filepath.Join(s.dir, "objects")))
	changes, err := g.Changes(ctx, commit, s.hex(present.id))
	if err != nil {
		return nil, err
	}
	for _, c := range changes {
		ids, err := s.parseIDs(c.OldID, c.NewID)
		if err != nil {
			return nil, err
		}
		if err := checkPath(c.Path); err != nil {
			return nil, err
		}
		found = append(found, difference{c.Path, node{parseMode(c.OldMode), ids[0]}, node{parseMode(c.NewMode), ids[1]}})
	}
	return found, nil
}

// mode returns the mode that a checkout of the committed file would show. Where git is set up to leave links or the
// executable bit out of a checkout, that is the mode which the file has now.
func (m importer) mode(d difference) uint32 {
	if d.present.mode == 0 || d.present.mode == modeSymlink {
		return d.committed.mode
	}
	ignoresMode := m.config.noFileMode
	if d.committed.mode == modeSymlink {
		ignoresMode = m.config.noSymlinks
	}
	if ignoresMode {
		return d.present.mode
	}
	return d.committed.mode
}

// withOtherContent settles the files whose content is as committed once git has converted it, and returns the others.
func (m importer) withOtherContent(ctx context.Context, commit string, files []difference) (others []difference, err error) {
	clean, err := m.unchangedInIndex(ctx, commit, len(files))
	if err != nil {
		return nil, err
	}
	var uncertain []difference
	var paths strings.Builder
	for _, d := range files {
		switch {
		case d.committed.id == d.present.id || clean[d.path]:
			m.reverts[m.top+d.path] = node{m.mode(d), d.present.id}
		case d.committed.mode == modeSymlink || d.present.mode == modeSymlink:
			others = append(others, d)
		default:
			uncertain = append(uncertain, d)
			paths.WriteString(git.QuotePath(d.path) + "\n")
		}
	}
	if len(uncertain) == 0 {
		return others, nil
	}
	// Git stops at a file that it cannot read. That one and the rest then count as changed, which is always safe.
	out, _ := userGit(m.dir).WithSettings("core.safecrlf=false").WithInput(paths.String()).Output(ctx, "hash-object", "--stdin-paths")
	ids := strings.Fields(out)
	for i, d := range uncertain {
		if i < len(ids) && ids[i] == m.store.hex(d.committed.id) {
			m.reverts[m.top+d.path] = node{m.mode(d), d.present.id}
		} else {
			others = append(others, d)
		}
	}
	return others, ctx.Err()
}

// askIndexAbove is the number of files above which hashing them costs more than a look at the whole index, as when
// every file's line endings are converted.
const askIndexAbove = 200

// unchangedInIndex returns files that the index shows to be as committed. It takes no notice of a file that git was told
// to assume unchanged.
func (m importer) unchangedInIndex(ctx context.Context, commit string, uncertain int) (map[string]bool, error) {
	if uncertain <= askIndexAbove {
		return nil, nil
	}
	clean, err := m.tagged(ctx, "H")
	if err != nil {
		return nil, err
	}
	changed, err := userGit(m.dir).List(ctx, "diff-index", "-z", "--name-only", "--no-renames", "--ignore-submodules", commit, "--")
	for _, path := range changed {
		delete(clean, path)
	}
	return clean, err
}

// tagged returns the paths in the index to which "git ls-files -v" gives that tag.
func (m importer) tagged(ctx context.Context, tag string) (map[string]bool, error) {
	lines, err := userGit(m.dir).List(ctx, "ls-files", "-z", "-v")
	paths := map[string]bool{}
	for _, line := range lines {
		if path, ok := strings.CutPrefix(line, tag+" "); ok {
			paths[path] = true
		}
	}
	return paths, err
}

// withoutSparse drops the files that are missing only because a sparse checkout leaves them out.
func (m importer) withoutSparse(ctx context.Context, missing []difference) ([]difference, error) {
	if !m.config.sparse || len(missing) == 0 {
		return missing, nil
	}
	skipped, err := m.tagged(ctx, "S")
	return slices.DeleteFunc(missing, func(d difference) bool { return skipped[d.path] }), err
}

// revertSubmodule does for a submodule what revertTo does. It leaves out one that is not checked out, as a snapshot
// does.
func (m importer) revertSubmodule(ctx context.Context, d difference) (err error) {
	sub := m
	sub.top = m.top + d.path + "/"
	sub.dir = onDisk(m.dir, d.path)
	if gitDirOf(sub.dir) == "" {
		return nil
	}
	maps.DeleteFunc(m.reverts, func(path string, _ node) bool { return strings.HasPrefix(path, sub.top) })
	pinned := m.store.hex(d.committed.id)
	commit, err := findCommit(ctx, sub.dir, pinned)
	if err != nil {
		return err
	}
	if commit == "" {
		return fmt.Errorf("%w: the submodule %s lacks commit %s. Get it with: git -C %q fetch origin %[3]s", ErrNoRevision, m.top+d.path, pinned, sub.dir)
	}
	if sub.config, err = readConfig(ctx, sub.dir); err != nil {
		return err
	}
	return sub.revertTo(ctx, commit)
}

// checkOut has git write the committed files to a temporary folder, through an index of their own, and stores them.
func (m importer) checkOut(ctx context.Context, files []difference) error {
	if len(files) == 0 {
		return nil
	}
	temp, err := os.MkdirTemp(m.store.tempDir(), "import")
	if err != nil {
		return err
	}
	defer os.RemoveAll(temp)
	var entries strings.Builder
	for _, d := range files {
		fmt.Fprintf(&entries, "%s %s\t%s\x00", modeText(d.committed.mode), m.store.hex(d.committed.id), d.path)
	}
	into := filepath.Join(temp, "files")
	g := userGit(m.dir).WithEnv("GIT_INDEX_FILE="+filepath.Join(temp, "index")).WithSettings("core.sparseCheckout=false", "index.sparse=false")
	if _, err := g.WithInput(entries.String()).Run(ctx, "update-index", "-z", "--index-info"); err != nil {
		return err
	}
	if _, err := g.Run(ctx, "checkout-index", "--all", "--force", "--prefix="+filepath.ToSlash(into)+"/"); err != nil {
		return err
	}
	ids := make([]objectID, len(files))
	err = inParallel(ctx, len(files), func(i int) error {
		path := onDisk(into, files[i].path)
		info, err := os.Lstat(path)
		if err == nil {
			ids[i], err = readBlob(path, info, m.batch)
		}
		return err
	})
	for i, d := range files {
		m.reverts[m.top+d.path] = node{m.mode(d), ids[i]}
	}
	return err
}
