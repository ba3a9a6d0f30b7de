// Package worktree gives a run a checkout of its own, and ends it with a commit on a branch.
//
//	tree, dir, warnings, err := worktree.Create(ctx, userDir, stateDir, runID, worktree.Options{})
//	// ... work in dir, with worktree.Env(tree, ".") ...
//	commit, err := worktree.Commit(ctx, tree, message, sandboxedShell)
//
// The user's files, index and configuration are never written. Since a model may have written anything in the worktree,
// git is told where the repository is, and nothing that lies there runs but through the given shell.
package worktree

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/ecosystem/install"
	"github.com/tenon/tenon/internal/git/scratch/deps"
)

// A worktree's home is worktrees/RUN below the state folder. It holds the checkout, links to the neighbours that the
// project names, the record and the loans.
const (
	homesFolder  = "worktrees"
	recordFile   = ".tenon-worktree.json"
	branchPrefix = "tenon/"
)

// record is what is known of a worktree without asking the worktree itself.
type record struct {
	// Path is the top of the worktree, and Checkout the top of the user's.
	Path, Checkout    string
	GitDir, CommonDir string
	// Carried lists the ignored folders that were copied in or lent. They are never committed.
	Carried    []string
	Submodules []submodule
	// Withheld lists the hidden paths and the checkout's secret files. No commit adds, changes or removes them.
	Withheld []string

	home string
}

// findRecord looks for the record of the worktree at path in the folders above it.
func findRecord(path string) (*record, bool) {
	for home := filepath.Dir(path); home != filepath.Dir(home); home = filepath.Dir(home) {
		if filepath.Base(filepath.Dir(home)) != homesFolder {
			continue
		}
		r := &record{home: home}
		if err := r.load(); err == nil && r.Path == path {
			return r, true
		}
	}
	return nil, false
}

func (r *record) load() error {
	data, err := os.ReadFile(filepath.Join(r.home, recordFile))
	if err != nil {
		return err
	}
	return json.Unmarshal(data, r)
}

func (r *record) save() error {
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(r.home, recordFile), data, 0o600)
}

// recordOrRebuilt returns the record or, if the home was deleted, as much as the user's repository still tells.
func recordOrRebuilt(ctx context.Context, tree event.Worktree) (*record, error) {
	if r, ok := findRecord(tree.Path); ok {
		return r, nil
	}
	if exists(tree.Path) {
		return nil, fmt.Errorf("%s is not a worktree that tenon made, or its %s was deleted", tree.Path, recordFile)
	}
	r := &record{Path: tree.Path}
	if !exists(tree.Origin) {
		return r, nil
	}
	var err error
	if r.CommonDir, err = commonDirOf(ctx, tree.Origin); err != nil {
		return nil, err
	}
	r.GitDir = gitDirOf(r.CommonDir, tree.Path)
	return r, nil
}

func commonDirOf(ctx context.Context, dir string) (string, error) {
	common, err := gitIn(dir).Run(ctx, "rev-parse", "--git-common-dir")
	return absolute(dir, common), err
}

// gitDirOf returns the directory in which the repository keeps the worktree at path, or "".
func gitDirOf(commonDir, path string) string {
	entries, _ := os.ReadDir(filepath.Join(commonDir, "worktrees"))
	for _, d := range entries {
		dir := filepath.Join(commonDir, "worktrees", d.Name())
		if isGitDirOf(dir, path) {
			return dir
		}
	}
	return ""
}

func isGitDirOf(dir, path string) bool {
	back, err := os.ReadFile(filepath.Join(dir, "gitdir"))
	return err == nil && filepath.Dir(absolute(dir, strings.TrimSpace(string(back)))) == path
}

func (r *record) move() deps.Move {
	return deps.Move{From: []string{r.Checkout}, To: r.Path}
}

// ownDir returns the folder for what sandboxed commands must read and not write. Neither the home nor the worktree's
// git directory will do: a sandbox hides the one, and covers the other with a stand-in.
func (r *record) ownDir() string { return filepath.Join(r.CommonDir, "tenon", filepath.Base(r.GitDir)) }

// Env returns the variables that make commands in dir, a folder from the worktree's top, load its code and use its dependencies.
func Env(tree event.Worktree, dir string) ([]string, error) {
	r, ok := findRecord(tree.Path)
	if !ok {
		return nil, nil
	}
	var err error
	env := &install.Env{User: os.Environ()}
	env.SetAll(r.move().Env())
	ecosystem.Enter(install.Copy{
		Root: r.Path, Files: r.files(), Dir: dir, Originals: []string{r.Checkout}, Packages: r.Carried,
		Hook: func(folder, name, text string) string {
			folder = filepath.Join(r.ownDir(), folder)
			err = errors.Join(err, os.MkdirAll(folder, 0o755), os.WriteFile(filepath.Join(folder, name), []byte(text), 0o644))
			return folder
		},
	}, env)
	return env.Changes(), err
}

// HasPackages reports whether the worktree got a copy or a loan of any of the user's ignored folders.
func HasPackages(tree event.Worktree) bool {
	r, ok := findRecord(tree.Path)
	return ok && len(r.Carried) > 0
}

// Readable returns the folders inside the state folder, other than the worktree, that its sandbox must be able to read:
// the one that holds its neighbours and version files.
func Readable(tree event.Worktree) []string {
	if r, ok := findRecord(tree.Path); ok {
		return []string{r.home}
	}
	return nil
}

// CommonDirOf returns the git directory that a worktree's commits go to, or "" if the worktree is gone.
func CommonDirOf(tree event.Worktree) string {
	if r, ok := findRecord(tree.Path); ok {
		return r.CommonDir
	}
	return ""
}

// OriginOf returns the top of the checkout that the worktree at root was made from, or root if it is no run's worktree.
func OriginOf(root string) string {
	if r, ok := findRecord(root); ok {
		return r.Checkout
	}
	return root
}

func absolute(from, file string) string {
	if filepath.IsAbs(file) {
		return filepath.Clean(file)
	}
	return filepath.Join(from, file)
}

// exists counts a path that cannot be examined as present, so that no work is taken to be gone.
func exists(file string) bool {
	_, err := os.Lstat(file)
	return file != "" && !errors.Is(err, os.ErrNotExist)
}
