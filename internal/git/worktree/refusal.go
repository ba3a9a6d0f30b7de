package worktree

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/files/lookup"
	"github.com/tenon/tenon/internal/files/paths"
	"github.com/tenon/tenon/internal/git"
)

// explainRefusal says what in a checkout kept it from following a move, and what to do. Git's own advice is for someone who typed
// its command, so its error is returned only if nothing is found.
func (p *Repository) explainRefusal(ctx context.Context, checkout string, move event.Patch, refusal error) error {
	g := gitIn(checkout)
	if lock, found := inGitDir(ctx, g, "index.lock"); found {
		return fmt.Errorf("another git holds the lock %s. Let it finish, or remove that file if none is at work", lock)
	}
	for _, mark := range []string{"MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD"} {
		if _, found := inGitDir(ctx, g, mark); found {
			action := strings.ReplaceAll(strings.ToLower(strings.TrimSuffix(mark, "_HEAD")), "_", "-")
			return fmt.Errorf("you are in the middle of a %s. Finish or abort it", action)
		}
	}
	if files, _ := g.List(ctx, "diff", "-z", "--name-only", "--diff-filter=U"); len(files) > 0 {
		return fmt.Errorf("your checkout has conflicts in %s. Resolve them", firstFew(slices.Compact(files)))
	}
	files := p.uncommittedAmong(ctx, g, move)
	if conflict, ok := errors.AsType[*ConflictError](refusal); ok {
		files = conflict.Files
	}
	if len(files) == 0 {
		return fmt.Errorf("%w. Mend that", refusal)
	}
	return fmt.Errorf("that would overwrite your work in %s. Commit or stash that, or move it away", firstFew(files))
}

// inGitDir returns the path of a file in a checkout's git directory, and whether it exists.
func inGitDir(ctx context.Context, checkout git.Runner, name string) (path string, found bool) {
	path, err := checkout.Run(ctx, "rev-parse", "--path-format=absolute", "--git-path", name)
	return path, err == nil && lookup.Exists(path)
}

// uncommittedAmong lists a checkout's changed, untracked and ignored paths that a move would write at, above or below.
func (p *Repository) uncommittedAmong(ctx context.Context, checkout git.Runner, move event.Patch) (inTheWay []string) {
	moved, _ := p.Changed(ctx, move) // after a failure nothing is found
	entries, _ := checkout.List(ctx, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignored=matching")
	for _, entry := range entries {
		path := strings.TrimSuffix(entry[len("XY "):], "/")
		overlaps := func(file string) bool { return paths.Within(path, file) || paths.Within(file, path) }
		if slices.ContainsFunc(moved, overlaps) {
			inTheWay = append(inTheWay, path)
		}
	}
	return inTheWay
}
