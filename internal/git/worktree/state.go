package worktree

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
)

// State says how far a checkout is one commit.
type State struct {
	// Commit is HEAD, or "" before the first commit. Tags are those that name it.
	Commit string
	Tags   map[string]bool
	Dirty  bool
}

// StateOf describes the checkout that holds dir. It is dirty if git reports a change that is not exempt, or cannot vouch
// for one of the needed files: an ignored one, or one that it was told to assume unchanged. All paths are absolute.
func StateOf(ctx context.Context, dir string, needed []string, exempt func(name string) bool) (State, error) {
	repository, err := OpenRepository(ctx, dir, "")
	if err != nil {
		return State{}, err
	}
	top := filepath.FromSlash(repository.r.Checkout)
	g := gitIn(top)
	state := State{Tags: map[string]bool{}}
	if state.Commit, err = g.CommitOf(ctx, "HEAD"); err != nil || state.Commit == "" {
		return state, err
	}
	tags, err := g.Run(ctx, "for-each-ref", "--points-at", state.Commit, "--format=%(refname:strip=2)", "refs/tags")
	if err != nil {
		return state, err
	}
	for tag := range strings.FieldsSeq(tags) {
		state.Tags[tag] = true
	}
	changes, err := g.List(ctx, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=none")
	if err != nil {
		return state, err
	}
	state.Dirty = slices.ContainsFunc(changes, func(line string) bool { return !exempt(filepath.Join(top, line[len("XY "):])) })
	if state.Dirty {
		return state, nil
	}
	index, err := g.List(ctx, "ls-files", "-z", "-v", "--recurse-submodules")
	watched := map[string]bool{}
	for _, line := range index {
		if name, ok := strings.CutPrefix(line, "H "); ok {
			watched[filepath.Join(top, name)] = true
		}
	}
	state.Dirty = slices.ContainsFunc(needed, func(name string) bool { return !watched[name] })
	return state, err
}
