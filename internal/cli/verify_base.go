package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/files/textfile"
	"github.com/tenon/tenon/internal/git/workspace"
)

// base is the revision that a working tree is compared with.
type base struct {
	workspace *workspace.Workspace
	paths     config.Paths
	// revision is for git, and is empty in a repository with no commits. Name is for people.
	revision, name string
	commit, tree   string
}

// openBase opens the repository and reads the revision given by --base, or the default one.
func (a *app) openBase(ctx context.Context, cmd *cobra.Command, revision string) (*base, error) {
	if revision = strings.TrimSpace(revision); revision == "" && cmd.Flags().Changed("base") {
		return nil, errors.New("--base is empty; name a revision, such as main or HEAD~1")
	}
	dir, err := a.workDir()
	if err != nil {
		return nil, err
	}
	b := &base{revision: revision, name: revision}
	if b.paths, err = config.Locate(a.getenv); err != nil {
		return nil, err
	}
	if b.workspace, err = workspace.Open(ctx, dir, b.paths.State); err != nil {
		return nil, err
	}
	if err := b.read(ctx); err != nil {
		b.close()
		return nil, err
	}
	return b, nil
}

func (b *base) read(ctx context.Context) (err error) {
	if !b.workspace.IsRepo {
		return fmt.Errorf("%s is not in a git repository, so there is no old code to compare with; name one with -C, or run git init", b.workspace.Dir)
	}
	if b.revision == "" {
		if b.revision, b.name, err = b.workspace.DefaultBase(ctx); err != nil {
			return err
		}
		if b.revision == "" {
			b.name = "the empty repository"
		} else {
			b.name = fmt.Sprintf("%s (%.10s)", b.name, b.revision)
		}
	}
	if b.revision != "" {
		if b.commit, err = b.workspace.Commit(ctx, b.revision); err != nil {
			return err
		}
	}
	b.tree, err = b.workspace.Import(ctx, b.revision)
	return err
}

func (b *base) close() {
	go b.workspace.Close() // the kernel takes about 10 ms to let go of its watches
}

// repoFile is the base's tenon.toml: the nearest from the working folder up. Its text is empty if there is none.
func (b *base) repoFile(ctx context.Context) (config.RepoSource, error) {
	tree, err := b.workspace.TreeFS(ctx, b.tree)
	if err != nil {
		return config.RepoSource{}, err
	}
	for dir := path.Clean(b.workspace.Prefix()); ; dir = path.Dir(dir) {
		name := path.Join(dir, config.RepoFile)
		_, err := fs.Lstat(tree, name)
		if err != nil && dir != "." {
			continue
		}
		repo := config.RepoSource{Path: filepath.Join(b.workspace.Root, filepath.FromSlash(name))}
		if errors.Is(err, fs.ErrNotExist) {
			return repo, nil
		}
		data, err := fs.ReadFile(tree, name)
		if err != nil {
			return repo, fmt.Errorf("read %s as it is in %s: %w", name, b.name, err)
		}
		repo.Text = string(data)
		return repo, nil
	}
}

// baseSettings reads tenon.toml from the base, so that a change cannot choose how it is judged.
func (a *app) baseSettings(ctx context.Context, old *base, flags map[string]string) (config.Settings, error) {
	repo, err := old.repoFile(ctx)
	if err != nil {
		return config.Settings{}, err
	}
	if editedSince(repo) {
		a.tell("tenon: note: the change to %s has no effect yet, as the file is read from %s. Commit it first, or give the new settings as flags; tenon trust takes --base too.", config.RepoFile, old.name)
	}
	return a.loadPinnedSettings(old.workspace.Dir, flags, &repo)
}

func editedSince(repo config.RepoSource) bool {
	if info, err := os.Stat(repo.Path); err != nil || !info.Mode().IsRegular() {
		return repo.Text != ""
	}
	now, err := textfile.Read(repo.Path, 1<<20)
	then, _ := textfile.Decode([]byte(repo.Text)) // loading reports it
	return err != nil || now != then
}

func baseFlag(cmd *cobra.Command, revision *string) {
	cmd.Flags().StringVar(revision, "base", "", "compare with this `revision` (default the merge base with the default branch)")
}
