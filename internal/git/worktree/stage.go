package worktree

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/files/paths"
	"github.com/tenon/tenon/internal/git"
	"github.com/tenon/tenon/internal/git/scratch/deps"
	"github.com/tenon/tenon/internal/git/withheld"
	"github.com/tenon/tenon/internal/git/workspace"
)

// stage is a private index of a checkout. "git add" and "git status" are avoided: they start git inside each submodule,
// with whatever configuration has been put there.
type stage struct {
	git.Runner
	folder, index string
	// prefix is the checkout's place in the worktree: "", or the path of a submodule.
	prefix string
	// carried and withheld are the record's.
	carried, withheld []string
	// nested lists the repositories that were made inside the checkout, which git will not add.
	nested []string
}

// newStage makes a private index that starts from the commit, which may be "". The caller closes the stage.
func (r *record) newStage(ctx context.Context, g git.Runner, gitDir, dir, commit string) (*stage, error) {
	filters, err := r.filtersInUsersFolder(ctx, g)
	if err != nil {
		return nil, err
	}
	folder, err := os.MkdirTemp(gitDir, "stage-")
	if err != nil {
		return nil, err
	}
	s := &stage{folder: folder, index: filepath.Join(folder, "index"), prefix: dir, carried: r.Carried, withheld: r.Withheld}
	s.Runner = g.WithSettings(filters...).WithEnv("GIT_INDEX_FILE=" + s.index)
	// Starting from the real index saves reading unchanged files, and keeps a sparse checkout's marks. Git goes by the
	// index's own time to tell which stamps it can trust.
	if info, err := os.Stat(filepath.Join(gitDir, "index")); err == nil {
		_ = deps.Entry{Path: "index", Kind: deps.Copy, Value: filepath.Join(gitDir, "index"), Mode: 0o644}.Create(folder)
		_ = os.Chtimes(s.index, info.ModTime(), info.ModTime())
	}
	tree, err := g.TreeOf(ctx, commit)
	if err == nil {
		_, err = s.Run(ctx, "read-tree", "--reset", tree)
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

func (s *stage) close() { _ = os.RemoveAll(s.folder) }

// filtersInUsersFolder makes the user's filters start in the user's checkout, so that one which names a script
// by a relative path runs the user's version of it.
func (r *record) filtersInUsersFolder(ctx context.Context, g git.Runner) (settings []string, err error) {
	out, err := g.Optional(ctx, "config", "-z", "--get-regexp", `^filter\..*\.(clean|smudge|process)$`)
	for _, setting := range git.SplitNul(out) {
		if key, command, _ := strings.Cut(setting, "\n"); command != "" {
			settings = append(settings, key+"=cd "+deps.ShellQuote(filepath.ToSlash(r.Checkout))+" || exit; "+command)
		}
	}
	return settings, err
}

// update records the files as they are now. The options are those of update-index.
func (s *stage) update(ctx context.Context, options ...string) error {
	tracked, err := s.List(ctx, "ls-files", "-z", "--stage")
	if err != nil {
		return err
	}
	var gone, present []string
	folders := map[string]bool{".": true}
	for _, line := range tracked {
		_, name, _ := strings.Cut(line, "\t")
		switch isThere, isFolder := s.lstat(name, folders); {
		case withheld.Covers(s.withheld, path.Join(s.prefix, name)):
			// It stays as it is committed.
		case isFolder && strings.HasPrefix(line, git.SubmoduleMode):
			// A submodule stays at the commit that is pinned.
		case isThere && !isFolder:
			present = append(present, name)
		default:
			gone = append(gone, name)
		}
	}
	if err := s.remove(ctx, gone); err != nil {
		return err
	}
	added, err := s.untracked(ctx)
	if err != nil {
		return err
	}
	args := slices.Concat([]string{"update-index", "--add", "--replace"}, options, []string{"-z", "--stdin"})
	_, err = s.WithInput(strings.Join(append(present, added...), "\x00")).Run(ctx, args...)
	return err
}

// lstat reports what the checkout has at a path. It does not see through a link, which may have taken a folder's place.
// folders remembers which of the paths above are real folders.
func (s *stage) lstat(name string, folders map[string]bool) (isThere, isFolder bool) {
	dir := path.Dir(name)
	if _, known := folders[dir]; !known {
		_, folders[dir] = s.lstat(dir, folders)
	}
	if !folders[dir] {
		return false, false
	}
	info, err := os.Lstat(filepath.Join(s.Dir, name))
	return !errors.Is(err, os.ErrNotExist), err == nil && info.IsDir()
}

// remove drops the files from the index, but for those that a sparse checkout leaves out.
func (s *stage) remove(ctx context.Context, names []string) error {
	if len(names) == 0 {
		return nil
	}
	marked, err := s.List(ctx, "ls-files", "-z", "-t")
	if err != nil {
		return err
	}
	sparse := map[string]bool{}
	for _, line := range marked {
		if name, ok := strings.CutPrefix(line, "S "); ok {
			sparse[name] = true
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool { return sparse[name] })
	_, err = s.WithInput(strings.Join(names, "\x00")).Run(ctx, "update-index", "--force-remove", "-z", "--stdin")
	return err
}

// untracked lists the new files that git should add, and notes the nested repositories.
func (s *stage) untracked(ctx context.Context) (files []string, err error) {
	litter := filepath.Join(s.folder, "litter")
	if err := os.WriteFile(litter, []byte(workspace.Litter), 0o600); err != nil {
		return nil, err
	}
	others, err := s.List(ctx, "ls-files", "-z", "--others", "--exclude-from", litter, "--exclude-standard")
	s.nested = nil
	for _, name := range others {
		full := path.Join(s.prefix, name)
		switch {
		case slices.ContainsFunc(s.carried, func(dir string) bool { return paths.Within(dir, full) }):
			// It was copied in from the user's ignored files, and is never committed.
		case withheld.Covers(s.withheld, full):
			// It is no part of the run's change.
		case strings.HasSuffix(name, "/"):
			s.nested = append(s.nested, full)
		default:
			files = append(files, name)
		}
	}
	return files, err
}

// uncommitted lists, from the top of the worktree, what differs between a checkout and a commit. It stores no objects.
func (r *record) uncommitted(ctx context.Context, g git.Runner, gitDir, dir, commit string) ([]string, error) {
	s, err := r.newStage(ctx, g, gitDir, dir, commit)
	if err != nil {
		return nil, err
	}
	defer s.close()
	if err := s.update(ctx, "--info-only"); err != nil {
		return nil, err
	}
	tree, err := g.TreeOf(ctx, commit)
	if err != nil {
		return nil, err
	}
	names, err := s.List(ctx, "diff-index", "--cached", "--name-only", "--no-renames", "-z", tree)
	for i, name := range names {
		names[i] = path.Join(dir, name)
	}
	return append(names, s.nested...), err
}
