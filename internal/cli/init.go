package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/spf13/cobra"

	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/report"
	"github.com/tenon/tenon/internal/textfile"
)

func (a *app) initCommand() *cobra.Command {
	var write bool
	cmd := &cobra.Command{
		Use:   "init",
		Short: "Try the project's checks as a proof would, and propose tenon.toml",
		Long: "Try the project's checks as a proof would, with no model and no key.\n\n" +
			"It says what ran, what could not and why, and prints the tenon.toml that cures it. The exit code is 0\n" +
			"if the tests could be run, whether or not they pass, and 1 if some could not.",
		Example: "  tenon init\n  tenon init --write",
		Args:    arguments(0, 0),
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.tryProject(cmd, write) },
	}
	cmd.Flags().BoolVar(&write, "write", false, "save the proposed settings in tenon.toml")
	settingFlags(cmd, keysOf(config.RunGroup, "accept", "require", "scope", "flaky")...)
	return cmd
}

func (a *app) tryProject(cmd *cobra.Command, write bool) error {
	ctx := cmd.Context()
	site, err := a.openProofSite(cmd)
	if err != nil {
		return err
	}
	defer site.workspace.Close()
	tree, err := site.workspace.Snapshot(ctx)
	if err != nil {
		return err
	}
	runs, notes, err := site.prover.RunAll(ctx, tree)
	if err := site.failure(ctx, err); err != nil {
		return err
	}
	tryout := report.NewTryout(runs, notes)
	file := site.settings.Repo.Path
	if file == "" {
		file = filepath.Join(site.workspace.Root, config.RepoFile)
	}
	// A path in a settings file is from that file, so the file also works in another checkout.
	for i, cure := range tryout.Cures {
		if inside, err := filepath.Rel(filepath.Dir(file), cure.Value); err == nil && filepath.IsLocal(inside) {
			tryout.Cures[i].Value = filepath.ToSlash(inside)
		}
	}
	tryout.Settings = report.SettingsText(tryout.Cures)
	var unsaved error
	if write && len(tryout.Cures) > 0 {
		if unsaved = addSettings(file, tryout.Cures); unsaved == nil {
			tryout.Written = file
		}
	}
	if a.json {
		err = a.printJSON(tryout)
	} else {
		_, err = fmt.Fprint(a.stdout, tryout.Text(a.style(a.stdout)))
	}
	if err = errors.Join(err, unsaved); err != nil || !tryout.Ready {
		return exitError{exitFailed, err}
	}
	return nil
}

// addSettings puts the cures at the top of a settings file, where they belong to no table. It changes no line of the user's.
func addSettings(file string, cures []report.Cure) error {
	old, err := textfile.Read(file, 1<<20)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	var present map[string]any
	if err := toml.Unmarshal([]byte(old), &present); err != nil {
		return fmt.Errorf("%s was left as it is: %w", file, err)
	}
	if at := slices.IndexFunc(cures, func(c report.Cure) bool { return present[c.Key] != nil }); at >= 0 {
		return fmt.Errorf("%s already sets %s, so it was left as it is; add the values yourself", file, cures[at].Key)
	}
	text := report.SettingsText(cures)
	if strings.Contains(old, "\r\n") {
		text = strings.ReplaceAll(text, "\n", "\r\n")
	}
	draft := file + ".new"
	defer os.Remove(draft)
	if err := os.WriteFile(draft, []byte(text+old), 0o666); err != nil {
		return err
	}
	return os.Rename(draft, file)
}
