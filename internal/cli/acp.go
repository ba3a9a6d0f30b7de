package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/internal/cli/screen"
	"github.com/tenon/tenon/internal/serve/acp"
)

func (a *app) acpCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "acp",
		Short: "Work for an editor, over the Agent Client Protocol",
		Long: "Work for an editor, over the Agent Client Protocol on standard input and output.\n\n" +
			"The editor starts this command and names the folder. The flags of run hold for every conversation.",
		Example: `  {"agent_servers": {"tenon": {"type": "custom", "command": "tenon", "args": ["acp"]}}}`,
		Args:    argumentCount(0, 0),
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.serveACP(cmd.Context(), cmd.CommandPath()) },
	}
	settingFlags(cmd)
	return cmd
}

func (a *app) serveACP(ctx context.Context, command string) error {
	if err := a.host.Open(); err != nil {
		return err
	}
	a.explainProtocol(command, "an editor")
	if err := acp.Serve(ctx, a.stdin, a.verbatim(), acp.Config{Host: a.host, Blueprints: a.offeredBlueprints}); err != nil {
		return exitError{exitFailed, err}
	}
	return nil
}

// explainProtocol tells a person who started a server by hand why nothing happens.
func (a *app) explainProtocol(command, client string) {
	if screen.IsTerminal(a.stdin) {
		a.tell("%s is for %s to start, and waits for its messages; --help shows how. Ctrl-C ends it.", command, client)
	}
}
