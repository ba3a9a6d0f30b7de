package site

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/tenon/tenon/internal/engine/window"
	"github.com/tenon/tenon/internal/git/worktree"
)

// shownFailureBytes is how much of a failed command's output an error quotes.
const shownFailureBytes = 2000

// NeedsSetUp reports whether the site is a worktree in which the project's setup command has not had its turn.
func (s *Site) NeedsSetUp() bool { return s.Worktree != nil && s.settings.Setup != "" && !s.setUp }

// SetUp runs the project's setup command, if the site needs it. That belongs before the first checkpoint, and so before
// the baseline. A workplace that was opened earlier does not know of what the command has installed.
func (s *Site) SetUp(ctx context.Context) error {
	if !s.NeedsSetUp() {
		return nil
	}
	s.setUp = true
	before, err := s.Files.Snapshot(ctx)
	if err != nil {
		return err
	}
	code, complaint, err := s.runPreparation(ctx, s.Files.Dir, s.settings.Setup)
	if err != nil {
		return err
	}
	if code != 0 {
		return fmt.Errorf("the setup command exited with %d; mend it, or the setting setup:\n%s", code, complaint)
	}
	after, err := s.Files.Snapshot(ctx)
	if err != nil || after == before {
		return err
	}
	changes, err := s.Files.Changes(ctx, before, after)
	if err != nil {
		return err
	}
	return fmt.Errorf("the setup command changed %s, which git does not ignore and which would be committed unproven; commit or ignore what it writes", changes[0].Path)
}

// UpdatePackages gives a worktree the packages that its commit has gained over the checkout, as from an earlier lane.
// An install that fails gives only a warning, since proofs install their own.
func (s *Site) UpdatePackages(ctx context.Context) (warnings []string, err error) {
	if s.Worktree == nil || !worktree.HasPackages(*s.Worktree) {
		return nil, nil
	}
	tree, err := s.Files.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	updates, err := s.Prover.Updates(ctx, tree)
	if err != nil {
		return nil, err
	}
	for _, update := range updates {
		code, complaint, err := s.runPreparation(ctx, filepath.Join(s.Files.Root, update.Dir), update.Command)
		if err != nil {
			return nil, err
		}
		if code != 0 {
			warnings = append(warnings, fmt.Sprintf("The worktree's packages in %s could not be brought up to date:\n%s", update.Dir, complaint))
		}
	}
	return warnings, nil
}

// runPreparation runs a command in a sandbox of its own. If it fails, the complaint is its output and what the sandbox refused.
func (s *Site) runPreparation(ctx context.Context, dir, command string) (code int, complaint string, err error) {
	// It is likely to install something, and gets no second try should a mount be in its way.
	if err := s.endLoans(); err != nil {
		return 0, "", err
	}
	w, err := s.OpenAuthor("")
	if err != nil {
		return 0, "", err
	}
	defer w.Close()
	result, err := w.RunScript(ctx, Script{Text: command, Dir: dir, Timeout: s.settings.CheckTimeout})
	if err := cmp.Or(err, ctx.Err()); err != nil || result.Code == 0 {
		return 0, "", err
	}
	complaint = window.CutMiddle(result.Output, shownFailureBytes) + "\n" + w.Sandbox.Explain(result.Output, result.Code)
	return result.Code, strings.TrimSpace(complaint), nil
}
