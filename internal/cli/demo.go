package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/internal/cli/demo"
	"github.com/tenon/tenon/internal/run"
	"github.com/tenon/tenon/internal/sandbox"
)

func (a *app) demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Watch tenon catch a scripted model cheating on a test; needs no key",
		Args:  arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			d, err := demo.New(cmd.Context())
			if err != nil {
				return err
			}
			defer d.Close()
			a.tell("The model in this demo is a script, served on this machine: it needs no key and costs nothing.\n" +
				"The rest is real: the engine, the tools, the sandbox, the proof, and a new repository with a failing test.\n")
			s := &session{app: a, options: d.Options}
			return s.drive(cmd.Context(), nil, func(host run.Host, options run.Options) (*run.Run, error) {
				r, err := run.Start(cmd.Context(), host, d.Task, options)
				if errors.Is(err, sandbox.ErrUnavailable) {
					a.tell("There is no sandbox on this machine. The script runs only its own test, so the demo goes on without one.\n")
					options.Settings.Sandbox.Off = true
					return run.Start(cmd.Context(), host, d.Task, options)
				}
				return r, err
			})
		},
	}
}
