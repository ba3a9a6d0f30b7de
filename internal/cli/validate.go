package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/internal/engine/blueprint"
	"github.com/tenon/tenon/internal/host/blueprintfile"
	"github.com/tenon/tenon/internal/model/provider"
	"github.com/tenon/tenon/internal/report/prose"
	"github.com/tenon/tenon/internal/run/setup"
)

func (a *app) validateCommand() *cobra.Command {
	var denyWarnings, mermaid bool
	cmd := &cobra.Command{
		Use:   "validate BLUEPRINT",
		Short: "Check a blueprint, running nothing",
		Args:  argumentCount(1, 1),
		RunE:  func(_ *cobra.Command, args []string) error { return a.validate(args[0], denyWarnings, mermaid) },
	}
	cmd.Flags().BoolVar(&denyWarnings, "deny-warnings", false, "fail on a warning too")
	cmd.Flags().BoolVar(&mermaid, "mermaid", false, "print the graph of stages as Mermaid; findings go to standard error")
	return cmd
}

func (a *app) validate(name string, denyWarnings, mermaid bool) error {
	b, findings := blueprintfile.Load(a.blueprintPath(name))
	valid := findings.Count(blueprint.Error) == 0
	if valid {
		notes, err := a.blueprintNotes(b)
		if err != nil {
			return err
		}
		findings = append(findings, notes...)
	}
	if denyWarnings && findings.Count(blueprint.Warning) > 0 {
		valid = false
	}
	if err := a.printValidation(b, findings, valid, mermaid); err != nil {
		return err
	}
	if !valid {
		return exitError{exitUsage, errors.New(name + " is not valid")}
	}
	return nil
}

// blueprintNotes returns findings that say how the blueprint would run with this folder's settings. It asks no server.
func (a *app) blueprintNotes(b *blueprint.Blueprint) (blueprint.Findings, error) {
	settings, _, err := a.host.FolderSettings()
	if err != nil {
		return nil, err
	}
	providers := provider.New(settings, a.getenv)
	cast := setup.Caster(b, settings, providers, func() (names []string, err error) {
		// With its context ended, Defaults gives only what it knows without asking.
		ended, cancel := context.WithCancel(context.Background())
		cancel()
		if names, err = providers.Defaults(ended); errors.Is(err, context.Canceled) {
			return []string{"whichever model the local server offers"}, nil
		}
		return names, err
	})
	return b.Notes(settings.Permissions, func(stage *blueprint.Stage) string {
		if part, err := cast(stage); err == nil && len(part.Models) > 0 {
			return part.Models[0]
		}
		return ""
	}), nil
}

func (a *app) printValidation(b *blueprint.Blueprint, findings blueprint.Findings, valid, mermaid bool) error {
	errorCount := findings.Count(blueprint.Error)
	warningCount := findings.Count(blueprint.Warning)
	if a.json {
		result := map[string]any{"valid": valid, "errors": errorCount, "warnings": warningCount, "findings": append(blueprint.Findings{}, findings...), "blueprint": b}
		if mermaid && b != nil {
			result["mermaid"] = b.Mermaid()
		}
		return a.printJSON(result)
	}
	out := a.stdout
	switch {
	case b != nil && mermaid:
		fmt.Fprint(a.verbatim(), prose.Plain(b.Mermaid()))
		out = a.stderr
	case b != nil:
		fmt.Fprintln(out, prose.Plain(b.Outline()))
	}
	for _, f := range findings {
		if !mermaid || f.Severity != blueprint.Note {
			fmt.Fprintln(out, prose.Plain(f.String()))
		}
	}
	fmt.Fprintf(out, "%s, %s\n", prose.Count(errorCount, "error"), prose.Count(warningCount, "warning"))
	return nil
}
