// Package site is where work happens: a folder's files, what is hidden there, the sandbox, and the prover.
//
//	guard, err := site.NewGuard(ctx, machine, settings, providers)
//	s, err := site.Open(ctx, site.Spec{Machine: machine, Guard: guard, Settings: settings, Place: site.Place{Dir: dir}})
//	defer s.Close()
//	author, err := s.OpenAuthor(outputDir) // a sandbox with tools, for a model
//	p, err := s.Prover.Prove(ctx, request)
//
// Open alone chooses between the user's folder, a worktree on this machine, and a worktree whose files travel through a
// cluster's remote. Its callers use all three in the same way.
package site

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/git/scratch"
	"github.com/tenon/tenon/internal/git/workspace"
	"github.com/tenon/tenon/internal/git/worktree"
	"github.com/tenon/tenon/internal/proof"
)

// Spec says which site to open.
type Spec struct {
	Machine  Machine
	Guard    Guard
	Settings config.Settings
	Place    Place
	// Start tells proofs how the files stood when a run began. It is nil where no model changes them.
	Start func() scratch.Start
	// Progress, if set, is told what a proof is running, from any goroutine.
	Progress func(step string)
}

// Place says where a site's files are. With Dir alone, they are the user's own.
type Place struct {
	Dir string
	// Opened, if set, stands in for Dir. It stays the caller's to close.
	Opened *workspace.Workspace

	// NewWorktree, if set, is made from the repository that Dir is in.
	NewWorktree *NewWorktree
	// Worktree, if set, is a run's own from before, and holds Dir.
	Worktree *event.Worktree
	// Earlier, if set, is a cluster's run, whose last checkpoint the NewWorktree is to hold.
	Earlier *event.Receipt

	// opening, if set, waits for the workspace in Dir.
	opening func() (*workspace.Workspace, error)
}

// OpenAhead begins what Open will do first, so that the caller can find the sandbox meanwhile. Nothing needs closing if
// Open is never called.
func (p *Place) OpenAhead(ctx context.Context, m Machine) {
	if p.NewWorktree == nil && p.Opened == nil {
		dir := p.Dir
		p.opening = begin(func() (*workspace.Workspace, error) { return workspace.Open(ctx, dir, m.StateDir()) })
	}
}

// begin starts work, and returns a function that waits for its result.
func begin[T any](work func() (T, error)) func() (T, error) {
	result := sync.OnceValues(work)
	go result() //nolint:errcheck // whoever waits gets it
	return result
}

// NewWorktree describes a worktree to make.
type NewWorktree struct {
	// Name is that of its folder, and by default that of its branch. It is usually a run's id.
	Name string
	// Branch and Base may be empty, for a branch of that name from the commit that is checked out.
	Branch, Base string
	// SharedRepository is set when other machines mount the repository too. The worktree is then locked, or their git would prune it.
	SharedRepository bool
	// Portable has its files travel through the cluster's remote, so that no machine keeps anything of it.
	Portable bool
}

// Site is an open place of work. Its fields do not change after Open.
type Site struct {
	Files *workspace.Workspace
	// Worktree is nil for the user's own folder.
	Worktree *event.Worktree
	Guard    Guard
	Prover   *proof.Prover
	// Warnings say what could not be brought into a new worktree.
	Warnings []string

	machine  Machine
	settings config.Settings
	// transport is nil unless the site is a cluster's.
	transport *transport
	// protection is nil unless a run works here.
	protection  *protection
	secretFiles secretFiles
	harmless    harmlessTokens
	// borrowed is set if Files is the caller's, and created if Open made the worktree.
	borrowed, created bool
	// setUp is set once the project's setup command has had its turn.
	setUp bool
	// gitState is nil until AskGit.
	gitState func() (string, error)
}

// Open opens a site. After an error, nothing that it made is left.
func Open(ctx context.Context, spec Spec) (*Site, error) {
	s := &Site{Guard: spec.Guard, Worktree: spec.Place.Worktree, machine: spec.Machine, settings: spec.Settings}
	if err := s.openFiles(ctx, spec.Place); err != nil {
		return nil, errors.Join(err, s.Discard(ctx))
	}
	s.Prover = proof.New(proof.Options{
		Workspace:    s.Files,
		Sandbox:      s.Guard.Confiner,
		Settings:     spec.Settings,
		StateDir:     s.machine.StateDir(),
		Mask:         s.MaskOutput,
		SecretValues: s.usersSecrets,
		Secret:       s.SecretFiles,
		Start:        spec.Start,
		Progress:     spec.Progress,
	})
	return s, nil
}

func (s *Site) openFiles(ctx context.Context, place Place) (err error) {
	dir := place.Dir
	if place.NewWorktree != nil {
		if dir, err = s.createWorktree(ctx, place); err != nil {
			return err
		}
	}
	switch {
	case place.Opened != nil:
		s.Files = place.Opened
		s.borrowed = true
	case place.opening != nil:
		s.Files, err = place.opening()
	default:
		s.Files, err = workspace.Open(ctx, dir, s.machine.StateDir())
	}
	if err != nil {
		return err
	}
	if err := s.withholdHidden(ctx); err != nil {
		return err
	}
	if place.Earlier == nil || place.Earlier.Tree == "" {
		return nil
	}
	if err := s.restore(ctx, *place.Earlier); err != nil {
		return fmt.Errorf("get the files of run %s from %s: %w", place.Earlier.Run, s.transport.remote, err)
	}
	return nil
}

// createWorktree returns the folder in the new worktree that stands for the place's Dir.
func (s *Site) createWorktree(ctx context.Context, place Place) (dir string, err error) {
	want := *place.NewWorktree
	options := worktree.Options{
		KeepIgnored: s.settings.KeepIgnored,
		HiddenPaths: s.Guard.Confiner.HiddenPaths(),
		Unallowed:   s.Guard.Confiner.Unallowed,
		CanLend:     s.canLend,
		Branch:      want.Branch,
		Base:        want.Base,
		Shared:      want.SharedRepository,
	}
	if want.Portable {
		if s.transport, err = openTransport(ctx, s.machine.Store, want.Name); err != nil {
			return "", err
		}
		// A lane's branch is the remote's, and the loop moves it.
		options.Branch = ""
		if options.Base, err = s.transport.fetchBase(ctx, want.Base); err != nil {
			return "", err
		}
	}
	tree, dir, warnings, err := worktree.Create(ctx, place.Dir, s.machine.StateDir(), want.Name, options)
	if err != nil {
		return "", err
	}
	if place.Earlier != nil {
		tree.Commit = place.Earlier.Worktree.Commit
		tree.Unseen = 0
	}
	s.Worktree = &tree
	s.Warnings = warnings
	s.created = true
	return dir, nil
}

// Portable reports whether the site is a cluster's.
func (s *Site) Portable() bool { return s.transport != nil }

// Close lets the site go. A worktree stays, unless it is a cluster's.
func (s *Site) Close() {
	s.protection.close()
	if s.Prover != nil {
		s.Prover.TrimCopies(s.machine.Trimmer)
	}
	if s.Files != nil && !s.borrowed {
		go s.Files.Close() // the kernel takes about 10 ms to let go of its watches
	}
	if s.transport != nil {
		_ = s.transport.removeWorktree(context.Background()) // the run's next stretch on this machine tries again
	}
}

// Discard is Close, and also removes a worktree that Open made.
func (s *Site) Discard(ctx context.Context) error {
	s.Close()
	if !s.created || s.Portable() {
		return nil
	}
	return worktree.Remove(context.WithoutCancel(ctx), *s.Worktree)
}

// CheckSpace is the machine's CheckSpace, also for the repository that a worktree commits to.
func (s *Site) CheckSpace() error {
	if s.Worktree == nil {
		return s.machine.CheckSpace()
	}
	return s.machine.CheckSpace(worktree.CommonDirOf(*s.Worktree))
}
