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
	cmd := a.readingCommand("diff RUN", "Print a run's change as a patch", func(ctx context.Context, s *store.Store, id string) error {
		return a.diff(ctx, s, id, stat)
	})
	cmd.Flags().BoolVar(&stat, "stat", false, "print a line for each file instead")
	return cmd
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
	case screen.IsTerminal(a.stdout):
		err = screen.Patch(a.stdout, a.style(a.stdout), &patch)
	default:
		_, err = patch.WriteTo(a.stdout)
	}
	return err
}
