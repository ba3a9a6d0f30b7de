package cli

import (
	"bytes"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/cli/screen"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/run/stored"
)

func (a *app) diffCommand() *cobra.Command {
	var stat bool
	cmd := &cobra.Command{
		Use:               "diff [RUN | LOOP | [LOOP/]LANE]",
		Short:             "Print the change of a run, a loop or a lane as a patch",
		Args:              argumentCount(0, 1),
		ValidArgsFunction: a.completeRun,
		RunE:              func(cmd *cobra.Command, args []string) error { return a.diffNamed(cmd.Context(), args, stat) },
	}
	cmd.Flags().BoolVar(&stat, "stat", false, "print a line for each file instead")
	return cmd
}

func (a *app) diffNamed(ctx context.Context, args []string, stat bool) error {
	if len(args) > 0 {
		b, lane, found, err := a.findLane(args[0])
		if err != nil {
			return err
		}
		if found {
			return a.diffLane(ctx, b, lane, stat)
		}
	}
	s, id, err := a.findChangePastAsk(args)
	if err != nil {
		return err
	}
	if strings.HasPrefix(id, store.LoopPrefix) {
		return a.diffLoop(ctx, id, stat)
	}
	return a.diff(ctx, s, id, stat)
}

func (a *app) diff(ctx context.Context, s *store.Store, id string, stat bool) error {
	var patch bytes.Buffer
	files, mixed, err := stored.Diff(ctx, s, id, stat, &patch)
	if len(mixed) > 0 {
		a.tell("The patch also holds edits that someone else made, in: %s", strings.Join(mixed, ", "))
	}
	if receipt, err := s.Receipt(id); err == nil && receipt.Status == event.Interrupted {
		a.tell("Run %s is interrupted: %s.", id, receipt.Reason)
	}
	switch {
	case err != nil:
		return err
	case a.json:
		return a.printJSON(map[string]any{"run": id, "files": files, "diff": patch.String()})
	case len(files) == 0:
		a.tell("Run %s changed no file.", id)
		return nil
	}
	return a.printPatch(&patch)
}

func (a *app) printPatch(patch *bytes.Buffer) error {
	if screen.IsTerminal(a.stdout) {
		return screen.Patch(a.verbatim(), a.style(a.stdout), patch)
	}
	_, err := patch.WriteTo(a.stdout)
	return err
}
