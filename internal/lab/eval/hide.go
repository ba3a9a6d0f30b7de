package eval

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/config"
)

// Secrets lists where the hidden tests and the solutions can be read: the tasks' folders, the git history
// that holds them, and the same folders in that repository's other worktrees.
func (s *Suite) Secrets(ctx context.Context) []string {
	paths := slices.Clone(s.places)
	repositories := slices.Clone(s.places)
	for _, t := range s.Tasks {
		for dir := t.dir; within(s.places[0], dir); dir = filepath.Dir(dir) {
			if exists(dir, ".git") && !slices.Contains(repositories, dir) {
				repositories = append(repositories, dir)
			}
			if dir == s.places[0] {
				break
			}
		}
	}
	for _, dir := range repositories {
		paths = append(paths, copiesInGit(ctx, dir)...)
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

func copiesInGit(ctx context.Context, dir string) []string {
	// These commands run nothing of a repository's, so one that another user owns can be asked too.
	ask := func(args ...string) string {
		out, _ := exec.CommandContext(ctx, "git", append([]string{"-c", "safe.directory=*", "-C", dir}, args...)...).Output() // outside a repository there is no answer
		return strings.TrimSuffix(string(out), "\n")
	}
	history := ask("rev-parse", "--git-common-dir")
	prefix := ask("rev-parse", "--show-prefix")
	if history == "" {
		return nil
	}
	if !filepath.IsAbs(history) {
		history = filepath.Join(dir, history)
	}
	paths := []string{history}
	for line := range strings.SplitSeq(ask("worktree", "list", "--porcelain"), "\n") {
		if top, ok := strings.CutPrefix(line, "worktree "); ok {
			paths = append(paths, filepath.Join(top, prefix))
		}
	}
	return paths
}

func within(dir, name string) bool {
	below, err := filepath.Rel(dir, name)
	return err == nil && filepath.IsLocal(below)
}

// checkHiding refuses settings that would open a part of what is hidden again.
func checkHiding(s config.Sandbox) error {
	for _, allowed := range slices.Concat(s.AllowRead, s.AllowWrite, s.AllowSockets) {
		if resolved, err := resolve(allowed); err == nil && slices.ContainsFunc(s.Hide, func(dir string) bool { return within(dir, resolved) }) {
			return fmt.Errorf("the sandbox is told to allow %s, which could show the agent the hidden tests; take it out of allow_read, allow_write or allow_socket", allowed)
		}
	}
	return nil
}
