package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/tenon/tenon/internal/engine/window"
	"github.com/tenon/tenon/internal/git/worktree"
	"github.com/tenon/tenon/internal/sandbox/proc"
)

// setUpWorktree runs the project's setup command, before the first checkpoint and so before the baseline.
func (r *Run) setUpWorktree(ctx context.Context) error {
	if r.worktree == nil || r.Settings.Setup == "" {
		return nil
	}
	before, err := r.workspace.Snapshot(ctx)
	if err != nil {
		return err
	}
	code, said, err := r.runUnrecorded(ctx, r.workspace.Dir, r.Settings.Setup)
	if err != nil {
		return err
	}
	if code != 0 {
		return fmt.Errorf("the setup command exited with %d; mend it, or the setting setup:\n%s", code, said)
	}
	after, err := r.workspace.Snapshot(ctx)
	if err != nil || after == before {
		return errors.Join(err, r.resetAuthor())
	}
	changes, err := r.workspace.Changes(ctx, before, after)
	if err != nil {
		return err
	}
	return fmt.Errorf("the setup command changed %s, which git does not ignore and which would be committed unproven; commit or ignore what it writes", changes[0].Path)
}

// updatePackages gives a worktree the packages that its commit has gained over the checkout, as from an earlier lane.
// The run can do without them, since its proofs install their own.
func (r *Run) updatePackages(ctx context.Context) (warnings []string, err error) {
	if r.worktree == nil || !worktree.HasPackages(*r.worktree) {
		return nil, nil
	}
	tree, err := r.workspace.Snapshot(ctx)
	if err != nil {
		return nil, err
	}
	updates, err := r.prover.Updates(ctx, tree)
	if err != nil || len(updates) == 0 {
		return nil, err
	}
	for _, update := range updates {
		code, said, err := r.runUnrecorded(ctx, filepath.Join(r.workspace.Root, update.Dir), update.Command)
		if err != nil {
			return nil, err
		}
		if code != 0 {
			warnings = append(warnings, fmt.Sprintf("The worktree's packages in %s could not be brought up to date:\n%s", update.Dir, said))
		}
	}
	return warnings, r.resetAuthor()
}

// runUnrecorded runs a script in the author's sandbox. It returns the output, masked and cut, only with a failure.
func (r *Run) runUnrecorded(ctx context.Context, dir, script string) (code int, said string, err error) {
	box, output := r.author.sandbox, &cappedBuffer{room: maxSeedOutput}
	exit, err := box.Shell.Run(ctx, proc.Command{Script: script, Dir: dir, Timeout: r.Settings.CheckTimeout, Stdout: output, Stderr: output})
	if err := cmp.Or(err, ctx.Err()); err != nil || exit.Code == 0 {
		return 0, "", err
	}
	said = box.Mask(r.guard.Mask(output.String()))
	return exit.Code, strings.TrimSpace(window.CutMiddle(said, 2000) + "\n" + box.Explain(said, exit.Code)), nil
}
