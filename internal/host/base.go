package host

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/files/textfile"
	"github.com/tenon/tenon/internal/git/workspace"
)

// base is the revision that a working tree is compared with.
type base struct {
	files *workspace.Workspace
	// revision is for git, and is empty in a repository with no commits. Name is for people.
	revision, name string
	commit, tree   string
}

// openBase opens the repository and reads a revision, or with "" the default one.
func (h *Host) openBase(ctx context.Context, revision string) (*base, error) {
	dir, err := h.WorkDir()
	if err != nil {
		return nil, err
	}
	machine, err := h.Machine()
	if err != nil {
		return nil, err
	}
	b := &base{revision: revision, name: revision}
	if b.files, err = workspace.Open(ctx, dir, machine.StateDir()); err != nil {
		return nil, err
	}
	if err := b.read(ctx); err != nil {
		b.close()
		return nil, err
	}
	return b, nil
}

// RepoFileAt returns the repository's tenon.toml as it is in a revision.
func (h *Host) RepoFileAt(ctx context.Context, revision string) (config.RepoSource, error) {
	b, err := h.openBase(ctx, revision)
	if err != nil {
		return config.RepoSource{}, err
	}
	defer b.close()
	return b.repoFile(ctx)
}

// baseSettings reads tenon.toml from the base, so that a change cannot choose how it is judged.
func (h *Host) baseSettings(ctx context.Context, b *base) (config.Settings, error) {
	repo, err := b.repoFile(ctx)
	if err != nil {
		return config.Settings{}, err
	}
	if editedSince(repo) {
		h.Tell("tenon: note: the change to %s has no effect yet, as the file is read from %s. Commit it first, or give the new settings as flags; tenon trust takes --base too.", config.RepoFile, b.name)
	}
	return h.Settings(Scope{Dir: b.files.Dir, Repo: &repo})
}

func (b *base) read(ctx context.Context) (err error) {
	if !b.files.IsRepo {
		return fmt.Errorf("%s is not in a git repository, so there is no old code to compare with; name one with -C, or run git init", b.files.Dir)
	}
	if b.revision == "" {
		if b.revision, b.name, err = b.files.DefaultBase(ctx); err != nil {
			return err
		}
		if b.revision == "" {
			b.name = "the empty repository"
		} else {
			b.name = fmt.Sprintf("%s (%.10s)", b.name, b.revision)
		}
	}
	if b.revision != "" {
		if b.commit, err = b.files.Commit(ctx, b.revision); err != nil {
			return err
		}
	}
	b.tree, err = b.files.Import(ctx, b.revision)
	return err
}

func (b *base) close() {
	go b.files.Close() // the kernel takes about 10 ms to let go of its watches
}

// repoFile is the base's tenon.toml: the nearest from the working folder up. Its text is empty if there is none.
func (b *base) repoFile(ctx context.Context) (config.RepoSource, error) {
	tree, err := b.files.TreeFS(ctx, b.tree)
	if err != nil {
		return config.RepoSource{}, err
	}
	for dir := path.Clean(b.files.Prefix()); ; dir = path.Dir(dir) {
		name := path.Join(dir, config.RepoFile)
		_, err := fs.Lstat(tree, name)
		if err != nil && dir != "." {
			continue
		}
		repo := config.RepoSource{Path: filepath.Join(b.files.Root, filepath.FromSlash(name))}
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

// editedSince reports whether the file on disk differs from that version of it.
func editedSince(repo config.RepoSource) bool {
	if info, err := os.Stat(repo.Path); err != nil || !info.Mode().IsRegular() {
		return repo.Text != ""
	}
	now, err := textfile.Read(repo.Path, 1<<20)
	then, _ := textfile.Decode([]byte(repo.Text)) // loading reports it
	return err != nil || now != then
}
