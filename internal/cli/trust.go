package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/report/prose"
)

type trustFlags struct {
	base           string
	revoke, dryRun bool
}

// trustResult is what `trust --json` prints.
type trustResult struct {
	File    string `json:"file"`
	Trusted bool   `json:"trusted"`
	// Changed is false if the file was already trusted, or already not trusted, as the command asked.
	Changed bool               `json:"changed"`
	Loosens []config.Loosening `json:"loosens"`
}

func (a *app) trustCommand() *cobra.Command {
	var t trustFlags
	cmd := &cobra.Command{
		Use:   "trust",
		Short: "Let the repository's tenon.toml loosen your settings",
		Long: "Let the repository's tenon.toml loosen your settings, and list what it loosens.\n\n" +
			"The trust is for that exact text in that folder. Any edit voids it.",
		Args: argumentCount(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := checkBase(&t.base, cmd.Flags().Changed("base")); err != nil {
				return err
			}
			return a.trust(cmd.Context(), t)
		},
	}
	cmd.Flags().BoolVar(&t.dryRun, "dry-run", false, "only list what the file would loosen")
	cmd.Flags().BoolVar(&t.revoke, "revoke", false, "take back the trust in every version of the file")
	cmd.Flags().StringVar(&t.base, "base", "", "take the file from this `revision`, as verify --base does")
	return cmd
}

func (a *app) trust(ctx context.Context, t trustFlags) error {
	if t.revoke && t.dryRun {
		return errors.New("--dry-run does not go with --revoke; by itself it shows whether the file is trusted")
	}
	paths, err := config.Locate(a.getenv)
	if err != nil {
		return err
	}
	from, err := a.trustSources(ctx, t.base)
	if err != nil {
		return err
	}
	if t.revoke {
		return a.revokeTrust(paths, from)
	}
	found, err := config.Inspect(from)
	switch {
	case err != nil:
		return err
	case found.Repo.Text == "":
		return fmt.Errorf("there is nothing to trust: %s has no %s, or an empty one", from.Dir, config.RepoFile)
	}
	result := trustResult{File: found.Repo.Path, Trusted: found.Trusted, Loosens: append([]config.Loosening{}, found.Loosens...)}
	if !found.Trusted && !t.dryRun {
		if err := paths.Trust(found.Repo); err != nil {
			return err
		}
		result.Trusted = true
		result.Changed = true
	}
	if a.json {
		return a.printJSON(result)
	}
	a.printTrust(result)
	return nil
}

// trustSources returns the sources of settings, with the tenon.toml of a revision. An empty revision means the file on disk.
func (a *app) trustSources(ctx context.Context, revision string) (config.Sources, error) {
	dir, err := a.host.WorkDir()
	from := a.host.Sources(dir)
	if err != nil || revision == "" {
		return from, err
	}
	repo, err := a.host.RepoFileAt(ctx, revision)
	from.Repo = &repo
	return from, err
}

func (a *app) revokeTrust(paths config.Paths, from config.Sources) error {
	file, had, err := paths.Revoke(from)
	switch {
	case err != nil:
		return err
	case a.json:
		return a.printJSON(trustResult{File: file, Changed: had, Loosens: []config.Loosening{}})
	case had:
		fmt.Fprintf(a.stdout, "%s is no longer trusted.\n", prose.Plain(file))
	default:
		fmt.Fprintf(a.stdout, "%s was not trusted.\n", prose.Plain(file))
	}
	return nil
}

func (a *app) printTrust(result trustResult) {
	if len(result.Loosens) == 0 {
		fmt.Fprintf(a.stdout, "%s has no setting that needs your trust.\n", prose.Plain(result.File))
	} else {
		fmt.Fprintf(a.stdout, "%s has settings that need your trust:\n", prose.Plain(result.File))
	}
	for _, l := range result.Loosens {
		fmt.Fprintf(a.stdout, "  line %d: %s\n", l.Line, prose.Plain(l.Key+" = "+l.Value))
	}
	switch {
	case result.Changed:
		fmt.Fprintln(a.stdout, "It is now trusted, until it is edited. To take that back: tenon trust --revoke")
	case result.Trusted:
		fmt.Fprintln(a.stdout, "It is already trusted. To take that back: tenon trust --revoke")
	default:
		fmt.Fprintln(a.stdout, "It is not trusted. To trust it, leave out --dry-run.")
	}
}
