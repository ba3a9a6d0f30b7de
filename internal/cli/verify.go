package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/host"
	"github.com/tenon/tenon/internal/report"
)

type verifyFlags struct {
	base, commits, format string
	outputs               []string
	ifChanged             bool
}

func (a *app) verifyCommand() *cobra.Command {
	var v verifyFlags
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Say whether to trust your own change, by its tests; needs no model",
		Long: "Judge the working tree's change by its tests, with no model and no key.\n\n" +
			"The old and the new tests are run on the old and the new code, in copies. The change is then broken\n" +
			"in small ways, to see whether its tests would notice a fault.\n\n" +
			"The exit code is 0 for proven, partial and clean, and for suspect once every finding is accepted;\n" +
			"1 for any other verdict, or one below --require; and 2 when nothing was judged.",
		Example: "  tenon verify\n  tenon verify --base HEAD~1 --require proven\n  tenon verify --commits HEAD~10..HEAD\n  tenon verify --output /tmp/tenon.sarif --output /tmp/tenon.xml",
		Args:    argumentCount(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !cmd.Flags().Changed("commits") {
				if err := checkBase(&v.base, cmd.Flags().Changed("base")); err != nil {
					return err
				}
				return a.verify(cmd.Context(), v)
			}
			for _, other := range []string{"base", "output", "if-changed"} {
				if cmd.Flags().Changed(other) {
					return fmt.Errorf("--%s is for one change, and --commits judges many; leave one of them out", other)
				}
			}
			return a.verifyCommits(cmd.Context(), v)
		},
	}
	baseFlag(cmd, &v.base)
	cmd.Flags().StringVar(&v.commits, "commits", "", "judge each commit of this `range` against its parent, and print a table")
	cmd.Flags().StringVar(&v.format, "format", "", "print the report in this `format`: "+strings.Join(report.Formats(), ", "))
	cmd.Flags().StringArrayVar(&v.outputs, "output", nil, "also write it to `[FORMAT=]FILE`; .txt, .json, .md, .xml and .sarif imply the format (repeatable)")
	cmd.Flags().BoolVar(&v.ifChanged, "if-changed", false, "exit 0, with no report, when nothing has changed")
	completeFlag(cmd, "format", report.Formats()...)
	settingFlags(cmd, keysOf(config.RunGroup)...)
	return cmd
}

func (a *app) verify(ctx context.Context, v verifyFlags) error {
	outputs, err := a.reportOutputs(v)
	if err != nil {
		return err
	}
	r, err := a.host.Verify(ctx, v.base, a.verifyProgress())
	if same, ok := errors.AsType[host.UnchangedError](err); ok && v.ifChanged {
		a.tell("Nothing has changed since %s.", same.Base)
		return nil
	}
	if err != nil {
		return err
	}
	if err := a.writeReports(r, outputs); err != nil || !r.Passes() {
		return exitError{exitFailed, err}
	}
	return nil
}

func (a *app) verifyProgress() func(string) {
	var mu sync.Mutex
	style := a.style(a.stderr)
	return func(step string) {
		mu.Lock()
		defer mu.Unlock()
		fmt.Fprintln(a.stderr, style.Dim(report.Defuse(step)))
	}
}
