package worktree

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/tenon/tenon/internal/git"
)

// submodule is a checkout inside the worktree, at the commit that its parent pins. It borrows the objects of the user's
// clone, and its git directory lies in the worktree's.
type submodule struct {
	// Path is from the top of the worktree, with forward slashes.
	Path, GitDir, Commit string
}

func (r *record) inSubmodule(s submodule) git.Runner {
	return gitAt(s.GitDir, filepath.Join(r.Path, s.Path))
}

func (c *creation) addSubmodules(ctx context.Context) error {
	return c.addSubmodulesOf(ctx, c.checkout(), "")
}

func (c *creation) addSubmodulesOf(ctx context.Context, parent git.Runner, dir string) error {
	staged, err := parent.List(ctx, "ls-files", "-z", "--stage")
	if err != nil {
		return err
	}
	for _, line := range staged {
		if rest, ok := strings.CutPrefix(line, git.SubmoduleMode+" "); ok {
			commit, _, _ := strings.Cut(rest, " ")
			_, name, _ := strings.Cut(rest, "\t")
			if err := c.addSubmodule(ctx, parent, name, submodule{Path: path.Join(dir, name), Commit: commit}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *creation) addSubmodule(ctx context.Context, parent git.Runner, name string, s submodule) error {
	if !exists(filepath.Join(c.Path, s.Path)) {
		return nil // a sparse checkout leaves it out
	}
	source := filepath.Join(c.Checkout, s.Path)
	if !cloneHasCommit(ctx, source, s.Commit) {
		if isOptional(ctx, parent, name) {
			c.warnings = append(c.warnings, fmt.Sprintf("The submodule %s is empty in the worktree, since your checkout lacks its commit %.12s. Check it out if the task needs it.", s.Path, s.Commit))
			return nil
		}
		return fmt.Errorf("your checkout lacks commit %.12s of the submodule %s, which HEAD pins. Run \"git submodule update --init --recursive\", or leave --worktree out",
			s.Commit, s.Path)
	}
	s.GitDir = filepath.Join(c.GitDir, "modules", strconv.Itoa(len(c.Submodules)))
	if err := os.MkdirAll(filepath.Dir(s.GitDir), 0o755); err != nil {
		return err
	}
	_, err := c.user.WithSettings("protocol.file.allow=always").Run(ctx, "clone", "--quiet", "--shared", "--no-checkout", "--template=",
		"--separate-git-dir", s.GitDir, source, filepath.Join(c.Path, s.Path))
	if err == nil {
		_, err = c.inSubmodule(s).Run(ctx, "checkout", "--quiet", "--force", "--detach", s.Commit)
	}
	if err != nil {
		return fmt.Errorf("check out the submodule %s: %w", s.Path, err)
	}
	c.Submodules = append(c.Submodules, s)
	return c.addSubmodulesOf(ctx, c.inSubmodule(s), s.Path)
}

func cloneHasCommit(ctx context.Context, clone, commit string) bool {
	if !exists(filepath.Join(clone, ".git")) {
		return false
	}
	found, _ := gitIn(clone).CommitOf(ctx, commit)
	return found != ""
}

// isOptional reports whether "git submodule update" would leave the submodule at name empty too.
func isOptional(ctx context.Context, parent git.Runner, name string) bool {
	settings, _ := parent.List(ctx, "config", "-z", "--blob", "HEAD:.gitmodules", "--list")
	values := map[string]string{}
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "\n")
		values[key] = value
	}
	for key, value := range values {
		if section, ok := strings.CutSuffix(key, ".path"); ok && value == name {
			return values[section+".update"] == "none"
		}
	}
	return true
}

// changedInSubmodules lists the files that differ from what is pinned.
func (r *record) changedInSubmodules(ctx context.Context) (files []string, err error) {
	for _, s := range r.Submodules {
		if !exists(filepath.Join(r.Path, s.Path)) {
			continue
		}
		changed, err := r.uncommitted(ctx, r.inSubmodule(s), s.GitDir, s.Path, s.Commit)
		if err != nil {
			return nil, err
		}
		files = append(files, changed...)
	}
	return files, nil
}
