package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/git/workspace"
	"github.com/tenon/tenon/internal/host"
	"github.com/tenon/tenon/internal/lab/audit"
	"github.com/tenon/tenon/internal/lab/pack"
	"github.com/tenon/tenon/internal/proof"
	"github.com/tenon/tenon/internal/report"
	"github.com/tenon/tenon/internal/report/prose"
	"github.com/tenon/tenon/internal/site"
)

type auditFlags struct {
	srds, application string
	denyWarnings      bool
}

func (a *app) auditCommand() *cobra.Command {
	var f auditFlags
	cmd := &cobra.Command{
		Use:   "audit",
		Short: "Check that requirements trace to tests that pass, with no model",
		Long: "Check that requirements, criteria and tests trace to each other, run the tests that are claimed,\n" +
			"and package and load the application if there is one. A skipped or missing test is no evidence.\n\n" +
			"The exit code is 0 with no error found, 1 with any, and 2 when nothing was audited.",
		Args: argumentCount(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error { return a.audit(cmd.Context(), f) },
	}
	cmd.Flags().StringVar(&f.srds, "srd", "", "read SRDs from this `path` (default the project's docs)")
	cmd.Flags().StringVar(&f.application, "application", "", "the application's `file` (default "+pack.ApplicationFile+", if there is one)")
	cmd.Flags().BoolVar(&f.denyWarnings, "deny-warnings", false, "fail on a warning too")
	settingFlags(cmd, keysOf(config.RunGroup, "build", "lint", "scope", "accept", "require", "strength_time")...)
	return cmd
}

func (a *app) audit(ctx context.Context, f auditFlags) error {
	dir, err := a.host.WorkDir()
	if err != nil {
		return err
	}
	o := audit.Options{Dir: dir, SRDPath: dir}
	if _, err := os.Lstat(filepath.Join(dir, pack.ApplicationFile)); err == nil {
		o.ApplicationFile = filepath.Join(dir, pack.ApplicationFile)
	}
	srdErr := a.overridePath(&o.SRDPath, "--srd", f.srds)
	applicationErr := a.overridePath(&o.ApplicationFile, "--application", f.application)
	if err := errors.Join(srdErr, applicationErr); err != nil {
		return err
	}
	settings, err := a.host.Settings(host.Scope{Dir: dir})
	if err != nil {
		return err
	}
	machine, err := a.host.Machine()
	if err != nil {
		return err
	}
	files, err := workspace.Open(ctx, dir, machine.StateDir())
	if err != nil {
		return err
	}
	defer files.Close()
	o.Prefix = files.Prefix()
	// The sandbox is looked for only if there is a test to run.
	o.RunTests = func(ctx context.Context, pick proof.Picker) ([]proof.TestRun, []string, error) {
		checks, err := a.host.OpenChecksAt(ctx, site.Place{Opened: files}, settings, a.verifyProgress())
		if err != nil {
			return nil, nil, err
		}
		defer checks.Close()
		return checks.RunTests(ctx, pick)
	}
	r, err := audit.Run(ctx, o)
	if err != nil {
		return err
	}
	if f.denyWarnings && r.Warnings > 0 {
		r.Passed = false
	}
	if err := a.printAudit(r); err != nil || !r.Passed {
		return exitError{exitFailed, err}
	}
	return nil
}

// overridePath replaces a default by the file or folder that a flag names, if it names one.
func (a *app) overridePath(into *string, flag, given string) (err error) {
	if given == "" {
		return nil
	}
	if _, err := os.Stat(a.userPath(given)); err != nil {
		return fmt.Errorf("%s names nothing that can be read: %w", flag, err)
	}
	*into, err = filepath.Abs(a.userPath(given))
	return err
}

func (a *app) printAudit(r *audit.Report) error {
	if a.json {
		return a.printJSON(r)
	}
	say := func(format string, args ...any) {
		fmt.Fprintln(a.stdout, report.Defuse(prose.Plain(fmt.Sprintf(format, args...))))
	}
	for _, f := range r.Findings {
		say("%s", f)
	}
	counts := map[audit.Status]int{}
	evidenced := 0
	shown := map[string]bool{"": true} // tests that share an output show it once, and an empty one never
	for _, t := range r.Tests {
		counts[t.Status]++
		if !shown[t.Output] {
			say("\n%s, %s:\n    %s\n", prose.Line(t.Name, 200), t.Status, strings.ReplaceAll(strings.TrimSpace(t.Output), "\n", "\n    "))
		}
		shown[t.Output] = true
	}
	for _, c := range r.Criteria {
		if c.Evidenced {
			evidenced++
		}
	}
	for _, note := range r.Notes {
		say("note: %s", note)
	}
	say("%s, %s; criteria with evidence: %d of %d", prose.Count(r.SRDs, "SRD"), prose.Count(r.Items, "item"), evidenced, len(r.Criteria))
	say("Tests claimed: %d passed, %d failed, %d skipped, %d missing, %d planned",
		counts[audit.Passed], counts[audit.Failed], counts[audit.Skipped], counts[audit.Missing], counts[audit.Planned])
	if r.Application != nil {
		say("Application %s: each role loads from its shard", r.Application.Name)
	}
	say("%s, %s", prose.Count(r.Errors, "error"), prose.Count(r.Warnings, "warning"))
	return nil
}
