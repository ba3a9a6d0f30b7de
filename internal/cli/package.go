package cli

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/internal/engine/blueprint"
	"github.com/tenon/tenon/internal/lab/pack"
	"github.com/tenon/tenon/internal/report/prose"
)

func (a *app) packageCommand() *cobra.Command {
	var out string
	var stats bool
	cmd := &cobra.Command{
		Use:     "package [APP]",
		Short:   "Package an application's roles, each with the files that it needs",
		Example: "  tenon package application.toml --out build/profiles\n  tenon package application.toml --stats",
		Args:    arguments(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if _, err := a.host.WorkDir(); err != nil {
				return err
			}
			if out == "" {
				return errors.New("--out is empty; name a folder")
			}
			file := filepath.Join(a.dir, pack.ApplicationFile)
			if len(args) > 0 {
				file = a.userPath(args[0])
			}
			p, err := pack.Collect(cmd.Context(), file)
			if err != nil {
				return err
			}
			if stats && !cmd.Flags().Changed("out") {
				warnings, err := p.Check(cmd.Context())
				if err != nil {
					return err
				}
				return a.printStats(p, warnings)
			}
			if !filepath.IsAbs(out) {
				out = filepath.Join(a.dir, out)
			}
			result, err := p.Write(cmd.Context(), out)
			if err != nil {
				return err
			}
			if stats {
				return a.printStats(p, result.Warnings)
			}
			return a.printPackage(p.Stats(), result, out)
		},
	}
	cmd.Flags().StringVar(&out, "out", "build/profiles", "write to this `folder`, which must be new, empty or an earlier package")
	cmd.Flags().BoolVar(&stats, "stats", false, "print the roles, files and bytes as JSON; without --out, write nothing")
	_ = cmd.MarkFlagDirname("out") // fails only for a flag that does not exist
	return cmd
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
