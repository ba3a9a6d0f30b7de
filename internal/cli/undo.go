package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/internal/git/workspace"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/report/prose"
	"github.com/tenon/tenon/internal/run/undo"
)

func (a *app) undoCommand() *cobra.Command {
	var step int
	var keepMine, overwrite bool
	cmd := &cobra.Command{
		Use:   "undo RUN",
		Short: "Put back the files that a run changed, and keep what you changed since",
		Long: "Put back the files that a run changed, and keep what you changed since.\n\n" +
			"If your changes clash with the undo, it names the files and changes nothing.\n" +
			"A second undo straight after takes the first one back.",
		Args:              argumentCount(1, 1),
		ValidArgsFunction: a.completeRun,
		RunE: func(cmd *cobra.Command, args []string) error {
			var options undo.Options
			if cmd.Flags().Changed("to") {
				options.To = &step
			}
			switch {
			case keepMine && overwrite:
				return errors.New("--keep-mine and --overwrite are opposites; give one of them")
			case keepMine:
				options.OnClash = workspace.KeepLater
			case overwrite:
				options.OnClash = workspace.Overwrite
			}
			return a.undo(cmd.Context(), args, options)
		},
	}
	cmd.Flags().IntVar(&step, "to", 0, "go back only to the end of this `step`, as numbered by tenon logs; 0 is the start")
	cmd.Flags().BoolVar(&keepMine, "keep-mine", false, "leave the files that clash as they are, and undo the rest")
	cmd.Flags().BoolVar(&overwrite, "overwrite", false, "put back the files that clash too; a second undo returns your versions")
	return cmd
}

// findRunToUndo is findRunHere, but "last" passes over the runs that only answer or judge, unless there are no others.
func (a *app) findRunToUndo(name string) (*store.Store, string, error) {
	s, id, err := a.findRunHere(name)
	if err != nil || !store.IsLast(name) {
		return s, id, err
	}
	return a.lastThatWrites(s, id)
}

func (a *app) undo(ctx context.Context, args []string, options undo.Options) error {
	s, id, err := a.findRunToUndo(args[0])
	if err != nil {
		return err
	}
	report, err := undo.Run(ctx, s, id, options)
	switch {
	case errors.Is(err, undo.ErrClash):
		if a.json {
			if err := a.printJSON(report); err != nil {
				return err
			}
		}
		return exitError{exitFailed, errors.New(clashMessage(report))}
	case errors.Is(err, undo.ErrUnfinished):
		return exitError{exitFailed, err}
	case err != nil:
		return err
	case a.json:
		return a.printJSON(report)
	}
	var text strings.Builder
	writeUndo(&text, report)
	_, err = io.WriteString(a.stdout, prose.Plain(text.String()))
	return err
}

func clashMessage(r *undo.Report) string {
	var text strings.Builder
	fmt.Fprintf(&text, "nothing was changed, because later changes clash with the undo of run %s:\n", r.Run)
	writeRemarks(&text, r.Clashes)
	text.WriteString("Take those changes out and try again, or add one of:\n" +
		"  --keep-mine  to leave these files as they are and undo the rest\n" +
		"  --overwrite  to put them back too; a second undo returns your versions")
	return text.String()
}

func writeUndo(w io.Writer, r *undo.Report) {
	fmt.Fprintln(w, undoHeadline(r))
	writeFirstItems(w, r.Files, func(f undo.File) string {
		line := fmt.Sprintf("%-8s  %s", f.Action, f.Path)
		if f.Unsure {
			line += " *"
		}
		return line
	})
	if len(r.NotRestored) > 0 {
		fmt.Fprintln(w, "Not restored:")
		writeRemarks(w, r.NotRestored)
	}
	if len(r.Overwritten) > 0 {
		fmt.Fprintf(w, "Earlier versions of these files may have held edits of yours that the run overwrote. They are in %s\n", r.Kept)
		writeFirstItems(w, r.Overwritten, func(path string) string { return path })
	}
	if len(r.Files) == 0 {
		return
	}
	if r.CutOff {
		fmt.Fprintln(w, "The run was cut off in the middle of a change, so what changed until then was taken for its own.")
	}
	if slices.ContainsFunc(r.Files, func(f undo.File) bool { return f.Unsure }) {
		fmt.Fprintf(w, "The files with a * changed while a command of the run was at work, so an edit of yours may have been among the changes.\n"+
			"What they held before this undo is in %s\n", r.Kept)
	}
	if t := r.Worktree; t != nil {
		fmt.Fprintf(w, "These are the files of its worktree, %s. The branch %s is as it was.\n", t.Path, t.Branch)
	}
	fmt.Fprintf(w, "To take this back: tenon undo %s\n", r.Run)
}

func undoHeadline(r *undo.Report) string {
	target := "its start"
	if r.To > 0 {
		target = fmt.Sprintf("step %d", r.To)
	}
	switch {
	case len(r.Files) == 0:
		return fmt.Sprintf("Run %s has nothing to put back since %s.", r.Run, target)
	case r.Finished:
		return fmt.Sprintf("Finished the undo of run %s that was cut off, back to %s:", r.Run, target)
	case r.Reversed:
		return fmt.Sprintf("Reversed the last undo of run %s:", r.Run)
	}
	return fmt.Sprintf("Undid run %s, back to %s:", r.Run, target)
}

func writeRemarks(w io.Writer, remarks []workspace.Remark) {
	writeFirstItems(w, remarks, func(r workspace.Remark) string { return r.Path + ": " + r.Why })
}

// writeFirstItems writes an indented line for each of the first items, and counts the rest.
func writeFirstItems[T any](w io.Writer, items []T, line func(T) string) {
	const most = 40
	for _, item := range items[:min(len(items), most)] {
		fmt.Fprintln(w, " ", line(item))
	}
	if len(items) > most {
		fmt.Fprintf(w, "  and %d more\n", len(items)-most)
	}
}
