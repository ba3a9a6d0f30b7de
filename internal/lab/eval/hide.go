package eval

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/files/lookup"
	"github.com/tenon/tenon/internal/files/paths"
	"github.com/tenon/tenon/internal/git"
)

// Secrets lists where the hidden tests and the solutions can be read: the tasks' folders, the git history
// that holds them, and the same folders in that repository's other worktrees.
func (s *Suite) Secrets(ctx context.Context) []string {
	places := slices.Clone(s.folders)
	repositories := slices.Clone(s.folders)
	for _, t := range s.Tasks {
		for dir := t.dir; paths.Within(s.folders[0], dir); dir = filepath.Dir(dir) {
			if exists(dir, ".git") && !slices.Contains(repositories, dir) {
				repositories = append(repositories, dir)
			}
			if dir == s.folders[0] {
				break
			}
		}
	}
	for _, dir := range repositories {
		places = append(places, copiesInGit(ctx, dir)...)
	}
	slices.Sort(places)
	return slices.Compact(places)
}

// copiesInGit returns the git folder of the repository that contains dir, and the same folder as dir in each of its worktrees.
func copiesInGit(ctx context.Context, dir string) []string {
	// These commands run nothing of a repository's, so one that another user owns can be asked too.
	ask := func(args ...string) string {
		runner := git.Runner{Dir: dir, UserConfig: true, Settings: []string{"safe.directory=*"}}
		out, _ := runner.Run(ctx, args...) // outside a repository there is no answer
		return out
	}
	history := ask("rev-parse", "--git-common-dir")
	prefix := ask("rev-parse", "--show-prefix")
	if history == "" {
		return nil
	}
	if !filepath.IsAbs(history) {
		history = filepath.Join(dir, history)
	}
	places := []string{history}
	for line := range strings.SplitSeq(ask("worktree", "list", "--porcelain"), "\n") {
		if top, ok := strings.CutPrefix(line, "worktree "); ok {
			places = append(places, filepath.Join(top, prefix))
		}
	}
	return places
}

// checkHiding refuses settings that would open a part of what is hidden again.
func checkHiding(s config.Sandbox) error {
	for _, allowed := range slices.Concat(s.AllowRead, s.AllowWrite, s.AllowSockets) {
		resolved, err := lookup.RealPath(allowed)
		isHidden := err == nil && slices.ContainsFunc(s.Hide, func(dir string) bool { return paths.Within(dir, resolved) })
		if isHidden {
			return fmt.Errorf("the sandbox is told to allow %s, which could show the agent the hidden tests; take it out of allow_read, allow_write or allow_socket", allowed)
		}
	}
	return nil
}
