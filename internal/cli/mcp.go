package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/report"
	"github.com/tenon/tenon/internal/serve/mcpserver"
)

func (a *app) mcpCommand() *cobra.Command {
	var base string
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Offer verify to other agents, as an MCP server",
		Long: "Offer verify to other agents, as an MCP server on standard input and output.\n\n" +
			"The tool takes no arguments. The folder, the base, the checks, the accepted findings and the sandbox are set here.",
		Example: "  claude mcp add tenon -- tenon mcp\n  codex mcp add tenon -- tenon mcp --require proven",
		Args:    argumentCount(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.serveMCP(cmd.Context(), cmd.CommandPath(), base, cmd.Flags().Changed("base"))
		},
	}
	baseFlag(cmd, &base)
	settingFlags(cmd, keysOf(config.RunGroup)...)
	return cmd
}

func (a *app) serveMCP(ctx context.Context, command, base string, baseGiven bool) error {
	if _, err := a.host.WorkDir(); err != nil {
		return err
	}
	if err := checkBase(&base, baseGiven); err != nil {
		return err
	}
	a.explainProtocol(command, "an agent")
	verify := func(ctx context.Context, progress func(string)) (report.Report, error) {
		return a.host.Verify(ctx, base, progress)
	}
	if err := mcpserver.Serve(ctx, a.stdin, a.verbatim(), version(), verify); err != nil {
		return exitError{exitFailed, err}
	}
	return nil
}
