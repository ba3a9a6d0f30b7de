package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/proof"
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
		Short: "Judge the working tree's change by its tests, with no model",
		Long: "Judge the working tree's change by its tests, with no model and no key.\n\n" +
			"The old and the new tests are run on the old and the new code, in copies. The exit code is 0 for\n" +
			"proven and clean, and for suspect once every finding is accepted; 1 for any other verdict; and 2\n" +
			"when nothing was judged.",
		Example: "  tenon verify\n  tenon verify --base HEAD~1 --require proven\n  tenon verify --commits HEAD~10..HEAD\n  tenon verify --output /tmp/tenon.sarif --output /tmp/tenon.xml",
		Args:    arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if cmd.Flags().Changed("commits") {
				return a.verifyCommits(cmd, v)
			}
			return a.verify(cmd, v)
		},
	}
	baseFlag(cmd, &v.base)
	cmd.Flags().StringVar(&v.commits, "commits", "", "judge each commit of this `range` against its parent, and print a table")
	cmd.Flags().StringVar(&v.format, "format", "", "print the report in this `format`: "+strings.Join(report.Formats(), ", "))
	cmd.Flags().StringArrayVar(&v.outputs, "output", nil, "also write it to `[FORMAT=]FILE`; .txt, .json, .md, .xml and .sarif imply the format (repeatable)")
	cmd.Flags().BoolVar(&v.ifChanged, "if-changed", false, "exit 0, with no report, when nothing has changed")
	_ = cmd.RegisterFlagCompletionFunc("format", cobra.FixedCompletions(report.Formats(), cobra.ShellCompDirectiveNoFileComp)) // the flag was just made
	settingFlags(cmd, keysOf(config.RunGroup)...)
	return cmd
}

func (a *app) verify(cmd *cobra.Command, v verifyFlags) error {
	outputs, err := a.reportOutputs(v)
	if err != nil {
		return err
	}
	r, err := a.verifyTree(cmd.Context(), cmd, v.base, a.verifyProgress())
	if same, ok := errors.AsType[unchangedError](err); ok && v.ifChanged {
		a.tell("Nothing has changed since %s.", same.base)
		return nil
	} else if err != nil {
		return err
	}
	if err := a.writeReports(r, outputs); err != nil || !r.Passes() {
		return exitError{exitFailed, err}
	}
	return nil
}

// unchangedError says that the working tree is the base's.
type unchangedError struct{ base string }

func (e unchangedError) Error() string {
	return fmt.Sprintf("nothing to verify: the working tree is identical to %s. To judge what is committed, name an earlier revision, such as --base HEAD~1, or --base @{upstream} for all that is not pushed", e.base)
}

// verifyTree judges the working tree as it is now, by the command's flags.
func (a *app) verifyTree(ctx context.Context, cmd *cobra.Command, revision string, progress func(step string)) (report.Report, error) {
	old, err := a.openBase(ctx, cmd, revision)
	if err != nil {
		return report.Report{}, err
	}
	defer old.close()
	flags, _ := a.givenSettings(cmd, nil)
	settings, err := a.baseSettings(ctx, old, flags)
	if err != nil {
		return report.Report{}, err
	}
	tree, err := old.workspace.Snapshot(ctx)
	if err != nil {
		return report.Report{}, err
	}
	if tree == old.tree {
		return report.Report{}, unchangedError{old.name}
	}
	r, err := a.judge(ctx, old, tree, settings, progress)
	if err == nil {
		a.acceptFindings(r.Proof, settings.Accept)
	}
	return r, err
}

func (a *app) judge(ctx context.Context, old *base, tree string, settings config.Settings, progress func(string)) (report.Report, error) {
	site, err := a.newProofSite(ctx, old.workspace, old.paths, settings, progress)
	if err != nil {
		return report.Report{}, err
	}
	changes, err := old.workspace.Changes(ctx, old.tree, tree)
	if err != nil {
		return report.Report{}, err
	}
	site.prover.Pin(old.tree, old.commit)
	began := time.Now()
	p, err := site.prover.Prove(ctx, proof.Request{Base: old.tree, Tree: tree, Scope: settings.Scope})
	a.traceProof(began, p)
	if err := site.failure(ctx, err); err != nil {
		return report.Report{}, err
	}
	return report.Report{Proof: p, Base: old.name, Files: len(changes), Require: settings.Require, Gaps: site.guard.Confiner.Gaps(), Version: version()}, nil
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

// acceptFindings says so when an id accepts nothing. A kind is a standing choice, and need not occur.
func (a *app) acceptFindings(p *event.Proof, accept []string) {
	for _, name := range accept {
		p.Accept(name, event.Acceptance{By: "user", Reason: "--accept " + name})
		switch i := slices.IndexFunc(p.Findings, func(f event.Finding) bool { return f.ID == name }); {
		case event.FindingKind(name).Suspect():
		case i < 0:
			a.tell("tenon: warning: there is no finding %s to accept", name)
		case p.Findings[i].Kind == event.NotRun:
			a.tell("tenon: warning: %s is of a test that was not run, which cannot be accepted", name)
		case p.Findings[i].Kind.Fails():
			a.tell("tenon: warning: %s is of the kind %s, which fails a proof and cannot be accepted", name, p.Findings[i].Kind)
		}
	}
}
