package cli

import (
	"github.com/spf13/cobra"

	"github.com/tenon/tenon/internal/demo"
	"github.com/tenon/tenon/internal/run"
)

func (a *app) demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Watch a run fix a failing test, with a scripted model and no key",
		Args:  arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			d, err := demo.New(cmd.Context())
			if err != nil {
				return err
			}
			defer d.Close()
			a.tell("The model in this demo is a script, served on this machine: it needs no key and costs nothing.\n" +
				"The rest is real: the engine, the tools, the HTTP client, and a new repository with a failing test.\n")
			s := &session{app: a, options: d.Options}
			return s.drive(cmd.Context(), nil, func(host run.Host, options run.Options) (*run.Run, error) {
				return run.Start(cmd.Context(), host, d.Task, options)
			})
		},
	}
}
