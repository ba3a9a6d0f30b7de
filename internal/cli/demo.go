package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/internal/cli/demo"
)

func (a *app) demoCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Watch tenon catch a scripted model cheating on its tests; needs no key",
		Args:  argumentCount(0, 0),
		RunE:  func(cmd *cobra.Command, _ []string) error { return a.demo(cmd.Context()) },
	}
}

func (a *app) demo(ctx context.Context) error {
	d, err := demo.New(ctx)
	if err != nil {
		return err
	}
	defer d.Close()
	a.tell("The model in this demo is a script, served on this machine: it needs no key and costs nothing.\n" +
		"The rest is real: a new repository with a failing test, the model's commands in a sandbox that limits what they\n" +
		"can touch, and the proof, in which tenon itself runs the tests on the old code and on the new.\n")
	a.host.AllowNoSandbox = func() bool {
		a.tell("There is no sandbox on this machine. The script runs only its own test, so the demo goes on without one.\n")
		return true
	}
	return a.newSession().start(ctx, d.Task, d.Options)
}
