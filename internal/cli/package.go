package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/internal/engine/blueprint"
	"github.com/tenon/tenon/internal/lab/pack"
	"github.com/tenon/tenon/internal/report/prose"
)

type packageFlags struct {
	out             string
	outGiven, stats bool
}

func (a *app) packageCommand() *cobra.Command {
	var f packageFlags
	cmd := &cobra.Command{
		Use:     "package [APP]",
		Short:   "Package an application's roles, each with the files that it needs",
		Example: "  tenon package application.toml --out build/profiles\n  tenon package application.toml --stats",
		Args:    argumentCount(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			f.outGiven = cmd.Flags().Changed("out")
			return a.packageApplication(cmd.Context(), f, args)
		},
	}
	cmd.Flags().StringVar(&f.out, "out", "build/profiles", "write to this `folder`, which must be new, empty or an earlier package")
	cmd.Flags().BoolVar(&f.stats, "stats", false, "print the roles, files and bytes as JSON; without --out, write nothing")
	_ = cmd.MarkFlagDirname("out") // fails only for a flag that does not exist
	return cmd
}

func (a *app) packageApplication(ctx context.Context, f packageFlags, args []string) error {
	if _, err := a.host.WorkDir(); err != nil {
		return err
	}
	if f.out == "" {
		return errors.New("--out is empty; name a folder")
	}
	file := filepath.Join(a.dir, pack.ApplicationFile)
	if len(args) > 0 {
		file = a.userPath(args[0])
	}
	p, err := pack.Collect(ctx, file)
	if err != nil {
		return err
	}
	if f.stats && !f.outGiven {
		warnings, err := p.Check(ctx)
		if err != nil {
			return err
		}
		return a.printStats(p, warnings)
	}
	out := f.out
	if !filepath.IsAbs(out) {
		out = filepath.Join(a.dir, out)
	}
	result, err := p.Write(ctx, out)
	if err != nil {
		return err
	}
	if f.stats {
		return a.printStats(p, result.Warnings)
	}
	return a.printPackage(p.Stats(), result, out)
}

func (a *app) printStats(p *pack.Package, warnings blueprint.Findings) error {
	for _, f := range warnings {
		a.tell("%s", f)
	}
	return a.printJSON(map[string]any{"application": p.Stats()})
}

func (a *app) printPackage(stats pack.Stats, result *pack.Result, out string) error {
	if a.json {
		return a.printJSON(struct {
			Out string `json:"out"`
			*pack.Result
		}{out, result})
	}
	for _, f := range result.Warnings {
		a.tell("%s", f)
	}
	fmt.Fprintln(a.stdout, prose.Plain(fmt.Sprintf("Packaged %s in %s", stats.Name, out)))
	for _, r := range stats.Roles {
		size := fmt.Sprintf("%s, %s, %s", prose.Count(r.Files, "file"), prose.Count(r.Bytes, "byte"), prose.Count(r.ConfigMaps, "ConfigMap"))
		if r.Files == 0 {
			size = "built in"
		}
		fmt.Fprintf(a.stdout, "  %-8s  %s (%s)\n", r.Role, r.Profile, size)
	}
	return nil
}
