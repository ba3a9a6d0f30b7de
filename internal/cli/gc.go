package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/files/disk"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/report/prose"
	"github.com/tenon/tenon/internal/run/gc"
)

type gcFlags struct {
	age              string
	ageGiven, dryRun bool
}

func (a *app) gcCommand() *cobra.Command {
	var f gcFlags
	cmd := &cobra.Command{
		Use:   "gc [RUN...]",
		Short: "Remove old runs, their worktrees and unused caches; never unmerged work",
		Long: "Remove old runs with their trees, worktrees and branches, and the caches that have not been used since.\n\n" +
			"Named runs go whatever their age. With -C, only that folder's runs are looked at.\n" +
			"A run that is still going, or whose worktree has unmerged work, is kept and named.\n" +
			"What may be the only copy of a file of yours is moved to rescued/ in the state folder.",
		ValidArgsFunction: func(cmd *cobra.Command, _ []string, prefix string) ([]string, cobra.ShellCompDirective) {
			return a.completeRun(cmd, nil, prefix)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			f.ageGiven = cmd.Flags().Changed("older-than")
			return a.collectGarbage(cmd.Context(), f, args)
		},
	}
	cmd.Flags().StringVar(&f.age, "older-than", "30d", "remove what has not been used for this `long`, such as 12h, 7d or 0")
	cmd.Flags().BoolVar(&f.dryRun, "dry-run", false, "only say what would be removed")
	return cmd
}

func (a *app) collectGarbage(ctx context.Context, f gcFlags, args []string) (err error) {
	options := gc.Options{Named: len(args) > 0, DryRun: f.dryRun}
	if options.Named && f.ageGiven {
		return errors.New("named runs go whatever their age; give either runs or --older-than")
	}
	if options.OlderThan, err = parseAge(f.age); err != nil {
		return err
	}
	paths, err := config.Locate(a.host.Getenv)
	if err != nil {
		return err
	}
	restoreReserve := gc.MakeRoom(paths.State, f.dryRun)
	defer restoreReserve()
	options.Runs, err = a.runsToCollect(args)
	if errors.Is(err, disk.ErrFull) {
		return fmt.Errorf("%w, and the reserve in %s is used up. Free 1 MB there, and run tenon gc again without --dry-run", disk.ErrFull, paths.State)
	}
	if err != nil {
		return err
	}
	report, err := gc.Collect(ctx, a.store(), options)
	err = errors.Join(a.printGC(report), err)
	namedRunWasKept := options.Named && len(report.Kept) > 0
	if err != nil || namedRunWasKept {
		return exitError{exitFailed, err}
	}
	return nil
}

// parseAge reads a number of days, such as 7d, or anything that time.ParseDuration reads.
func parseAge(text string) (time.Duration, error) {
	const day = 24 * time.Hour
	if number, inDays := strings.CutSuffix(text, "d"); inDays {
		if days, err := strconv.ParseUint(number, 10, 16); err == nil {
			return time.Duration(days) * day, nil
		}
	} else if age, err := time.ParseDuration(text); err == nil && age >= 0 {
		return age, nil
	}
	return 0, fmt.Errorf("--older-than %q is not a length of time; write it like 30d, 12h or 0", text)
}

// runsToCollect returns the named runs, or else all of them, or with -C all of that folder's.
func (a *app) runsToCollect(names []string) (ids []string, err error) {
	if len(names) == 0 {
		return a.listRunIDs(store.Query{WithAttempts: true})
	}
	for _, name := range names {
		s, id, err := a.findRunHere(name)
		if err != nil {
			return nil, err
		}
		if slices.Contains(ids, id) {
			continue
		}
		ids = append(ids, id)
		receipt, _ := s.Receipt(id) // one that cannot be read is reported when it is collected
		for _, attempt := range receipt.Attempts {
			if stored, _ := s.Has(attempt.Run); stored && !slices.Contains(names, attempt.Run) {
				ids = append(ids, attempt.Run)
			}
		}
	}
	return ids, nil
}

func (a *app) printGC(r gc.Report) error {
	if a.json {
		return a.printJSON(r)
	}
	var text strings.Builder
	verb, moved := "Removed", "Moved"
	if r.DryRun {
		verb, moved = "Would remove", "Would move"
	}
	if len(r.Removed) > 0 || r.FreedBytes > 0 {
		fmt.Fprintf(&text, "%s %s and %.1f MB of files.\n", verb, prose.Count(len(r.Removed), "run"), float64(r.FreedBytes)/1e6)
	} else if len(r.Kept)+len(r.Notes)+len(r.Rescued) == 0 {
		text.WriteString("There is nothing to remove.\n")
	}
	writeFirstItems(&text, r.Removed, func(gone gc.Run) string {
		line := gone.Run + "  " + prose.Line(gone.Task, 60)
		if gone.Worktree != nil {
			line += " (with its worktree and the branch " + gone.Worktree.Branch + ")"
		}
		return line
	})
	for _, ignored := range r.Ignored {
		fmt.Fprintf(&text, "%s this ignored output with the worktree %s:\n", verb, ignored.Worktree)
		writeFirstItems(&text, ignored.Paths, func(path string) string { return path })
	}
	for _, rescued := range r.Rescued {
		fmt.Fprintf(&text, "%s what may be the only copies of these files to %s:\n", moved, rescued.Folder)
		writeFirstItems(&text, rescued.Paths, func(path string) string { return path })
	}
	for _, note := range r.Notes {
		fmt.Fprintln(&text, note)
	}
	for _, kept := range r.Kept {
		fmt.Fprintf(&text, "Kept %s: %s.\n", kept.Run, kept.Why)
		if t := kept.Worktree; t != nil {
			fmt.Fprintf(&text, "  The branch is %s, checked out in %s\n", t.Branch, t.Path)
		}
	}
	_, err := io.WriteString(a.stdout, prose.Plain(text.String()))
	return err
}
