package site

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tenon/tenon/internal/git/withheld"
	"github.com/tenon/tenon/internal/git/workspace"
	"github.com/tenon/tenon/internal/git/worktree"
	"github.com/tenon/tenon/internal/sandbox"
)

// secretFiles are the ignored files with credentials that a site hides, by absolute path. None ever leaves
// the list, or an edit of .gitignore would hand the model their values.
type secretFiles struct {
	// searched guards the one search of all the ignored folders.
	searched sync.Once
	mu       sync.Mutex
	paths    []string
	// values has a function for each of the user's own files, which gives the secrets that it held when it was found.
	values map[string]func() []string
	// seen has the paths of the env files and keys whose maker has been decided.
	seen sync.Map
	// resumed says that the files of the run's start are known, and that others may be the run's own.
	resumed atomic.Bool
}

// addUsersSecretFiles adds files that the run did not make. No change may come to hold their secrets.
func (s *Site) addUsersSecretFiles(paths ...string) {
	s.addSecretFiles(paths...)
	list := &s.secretFiles
	list.mu.Lock()
	defer list.mu.Unlock()
	if list.values == nil {
		list.values = map[string]func() []string{}
	}
	for _, path := range paths {
		if list.values[path] == nil {
			list.values[path] = sandbox.SecretsOfFile(path)
		}
	}
}

// usersSecrets returns the distinctive values of the user's secret files and variables.
func (s *Site) usersSecrets() []string {
	s.SecretFiles()
	values := slices.Concat(s.Guard.keys, s.Guard.Confiner.SecretsOfVariables())
	list := &s.secretFiles
	list.mu.Lock()
	defer list.mu.Unlock()
	for _, ofFile := range list.values {
		values = append(values, ofFile()...)
	}
	slices.Sort(values)
	return slices.Compact(values)
}

// addSecretFiles returns the whole list. In the user's folder it also keeps the files out of the trees. A worktree's
// trees must match its commits, so there the worktree's own list decides that.
func (s *Site) addSecretFiles(paths ...string) []string {
	if s.Worktree == nil {
		s.Files.Withhold(withheld.NamesBelow(s.Files.Root, paths)...)
	}
	list := &s.secretFiles
	list.mu.Lock()
	defer list.mu.Unlock()
	list.paths = append(list.paths, paths...)
	slices.Sort(list.paths)
	list.paths = slices.Compact(list.paths)
	return slices.Clone(list.paths)
}

// SecretFiles lists the files with credentials that git ignored before a model could act, and the env files that it has
// ignored since. A key that the run makes for a test is not among them. It may be called from any goroutine.
func (s *Site) SecretFiles() []string {
	ctx := context.Background()
	s.secretFiles.searched.Do(func() {
		switch {
		case s.Worktree != nil:
		case s.secretFiles.resumed.Load():
			s.addSecretFiles(s.Files.IgnoredSecretFiles(ctx)...)
		default:
			s.addUsersSecretFiles(s.Files.IgnoredSecretFiles(ctx)...)
		}
	})
	return s.addSecretFiles(s.Files.IgnoredEnvFiles(ctx)...)
}

// HideUntrackedEnvFiles adds the user's own env files that git neither tracks nor ignores, as in a folder that is no
// repository yet. It is for the start of a run, before the first snapshot: one that the run writes is a part of its change.
func (s *Site) HideUntrackedEnvFiles(ctx context.Context) {
	if s.Worktree == nil {
		s.addUsersSecretFiles(s.Guard.Confiner.Unallowed(s.Files.UntrackedEnvFiles(ctx))...)
	}
}

// UnignoredSecretFiles returns, from the top, the secret files that "git add" would take. No diff shows them.
func (s *Site) UnignoredSecretFiles(ctx context.Context) ([]string, error) {
	if !s.Files.IsRepo {
		return nil, nil
	}
	// What is hidden by its path counts as ignored, although git may never have ignored it.
	files := slices.DeleteFunc(s.SecretFiles(), s.Guard.Confiner.Hides)
	return s.Files.NotIgnored(ctx, withheld.NamesBelow(s.Files.Root, files))
}

// withholdHidden keeps what is hidden out of the site's trees, and so out of every diff and copy.
func (s *Site) withholdHidden(ctx context.Context) error {
	if s.Worktree != nil {
		s.Files.Withhold(worktree.Withheld(*s.Worktree)...)
	} else {
		s.Files.Withhold(withheld.NamesBelow(s.Files.Root, s.Guard.Confiner.HiddenPaths())...)
	}
	checkout := worktree.OriginOf(s.Files.Root)
	if checkout == s.Files.Root {
		return nil
	}
	origin, err := workspace.Open(ctx, checkout, s.machine.StateDir())
	if err != nil {
		return err
	}
	s.addUsersSecretFiles(append(origin.IgnoredSecretFiles(ctx), origin.UntrackedEnvFiles(ctx)...)...)
	return origin.Close()
}

// HideSecretFilesOf adds those of a record of ignored files, such as the one from the start of a run that is resumed.
func (s *Site) HideSecretFilesOf(ctx context.Context, ignoredTree string, unsaved []string) error {
	files, err := s.Files.TreeFiles(ctx, ignoredTree)
	names := slices.Clone(unsaved)
	for _, f := range files {
		names = append(names, f.Path)
	}
	s.secretFiles.resumed.Store(true)
	s.addUsersSecretFiles(s.Files.SecretFilesIn(ctx, names)...)
	return err
}

// WithoutHidden returns a tree that lacks the hidden and the secret files.
func (s *Site) WithoutHidden(ctx context.Context, tree string) (string, error) {
	s.SecretFiles()
	return s.Files.WithoutWithheld(ctx, tree)
}

// Import returns a commit's tree without the hidden and the secret files, as the site's snapshots are.
func (s *Site) Import(ctx context.Context, revision string) (string, error) {
	tree, err := s.Files.Import(ctx, revision)
	if err != nil {
		return "", err
	}
	return s.WithoutHidden(ctx, tree)
}

// checkHiding returns an error if an author could read what is hidden. It also finds the secret files if no sandbox will
// ask for them, since they must be known before a model can change what git ignores.
func (s *Site) checkHiding() error {
	if s.Guard.Confiner.Kind() == sandbox.Off {
		s.SecretFiles()
	}
	return s.Guard.Confiner.CheckCredentials(s.Files.Root)
}

// CheckHidingFromAgent returns an error if a coding CLI that changes the site's files could read a secret file.
func (s *Site) CheckHidingFromAgent() error {
	if s.Worktree != nil || s.Guard.Confiner.Kind() != sandbox.Landlock {
		return nil
	}
	return s.Guard.Confiner.CheckUnmasked(s.Files.Root, s.SecretFiles())
}

// history keeps the hidden and the secret files out of the git objects that an author can read.
func (s *Site) history() (sandbox.History, error) {
	confiner := s.Guard.Confiner
	return withheld.Open(context.Background(), withheld.Options{
		StateDir: s.machine.StateDir(),
		Checkout: worktree.OriginOf(s.Files.Root),
		Root:     s.Files.Root,
		Hidden:   append(confiner.HiddenPaths(), confiner.Unallowed(s.SecretFiles())...),
	})
}
