package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/internal/cli/screen"
	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/tool"
)

type trustFlags struct {
	base           string
	revoke, dryRun bool
}

// trustResult is what `trust --json` prints.
type trustResult struct {
	File    string `json:"file"`
	Trusted bool   `json:"trusted"`
	// Changed is false when the command found things as it would have left them.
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
		Args: arguments(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error { return a.trust(cmd, t) },
	}
	cmd.Flags().BoolVar(&t.dryRun, "dry-run", false, "only list what the file would loosen")
	cmd.Flags().BoolVar(&t.revoke, "revoke", false, "take back the trust in every version of the file")
	cmd.Flags().StringVar(&t.base, "base", "", "take the file from this `revision`, as verify --base does")
	return cmd
}

func (a *app) trust(cmd *cobra.Command, t trustFlags) error {
	if t.revoke && t.dryRun {
		return errors.New("--dry-run does not go with --revoke; by itself it shows whether the file is trusted")
	}
	paths, err := config.Locate(a.getenv)
	if err != nil {
		return err
	}
	from, err := a.trustSources(cmd, t.base)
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

func (a *app) trustSources(cmd *cobra.Command, revision string) (config.Sources, error) {
	dir, err := a.workDir()
	from := config.Sources{Getenv: a.getenv, Dir: dir, Tools: tool.Names()}
	if err != nil || !cmd.Flags().Changed("base") {
		return from, err
	}
	old, err := a.openBase(cmd.Context(), cmd, revision)
	if err != nil {
		return from, err
	}
	defer old.close()
	repo, err := old.repoFile(cmd.Context())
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
		fmt.Fprintf(a.stdout, "%s is no longer trusted.\n", screen.Plain(file))
	default:
		fmt.Fprintf(a.stdout, "%s was not trusted.\n", screen.Plain(file))
	}
	return nil
}

func (a *app) printTrust(result trustResult) {
	if len(result.Loosens) == 0 {
		fmt.Fprintf(a.stdout, "%s has no setting that needs your trust.\n", screen.Plain(result.File))
	} else {
		fmt.Fprintf(a.stdout, "%s has settings that need your trust:\n", screen.Plain(result.File))
	}
	for _, l := range result.Loosens {
		fmt.Fprintf(a.stdout, "  line %d: %s\n", l.Line, screen.Plain(l.Key+" = "+l.Value))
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
