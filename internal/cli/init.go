package cli

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/report"
	"github.com/tenon/tenon/internal/report/prose"
)

func (a *app) initCommand() *cobra.Command {
	var write bool
	cmd := &cobra.Command{
		Use:   "init",
		Short: "See whether tenon can run this project's tests, and propose tenon.toml",
		Long: "See whether tenon can run this project's tests, build and linters. It needs no model and no key.\n\n" +
			"It says what ran, what could not and why, and prints the tenon.toml that cures it. The exit code is 0\n" +
			"if the tests could be run, whether or not they pass, and 1 if there are none or some could not.",
		Example: "  tenon init\n  tenon init --write\n  tenon init --check \"make test\" --write",
		Args:    argumentCount(0, 0),
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.tryProject(cmd.Context(), write) },
	}
	cmd.Flags().BoolVar(&write, "write", false, "save the proposed settings, and those given as flags, in tenon.toml")
	settingFlags(cmd, keysOf(config.RunGroup, "accept", "require", "scope", "flaky", "strength_time")...)
	return cmd
}

func (a *app) tryProject(ctx context.Context, write bool) error {
	checks, err := a.host.OpenChecksAsInRun(ctx, a.verifyProgress())
	if err != nil {
		return err
	}
	defer checks.Close()
	runs, notes, err := checks.RunAll(ctx)
	if err != nil {
		return err
	}
	tryout := report.NewTryout(runs, notes)
	file := settingsFile{checks.Settings.Repo}
	if file.Path == "" {
		file.Path = filepath.Join(checks.Files.Root, config.RepoFile)
	}
	tryout.Cures = file.missingCures(append(a.triedSettings(), tryout.Cures...))
	tryout.Settings = report.SettingsText(tryout.Cures)
	var saveErr error
	if write && len(tryout.Cures) > 0 {
		saveErr = file.add(tryout.Cures)
		if saveErr == nil {
			tryout.Written = file.Path
		}
	}
	found, _ := config.Inspect(a.host.Sources(checks.Files.Dir)) // tenon trust reports the mistakes
	tryout.Untrusted = !found.Trusted && len(found.Loosens) > 0
	if a.json {
		err = a.printJSON(tryout)
	} else {
		_, err = fmt.Fprint(a.stdout, tryout.Text(a.style(a.stdout)))
	}
	if err = errors.Join(err, saveErr); err != nil || !tryout.Ready {
		return exitError{exitFailed, err}
	}
	return nil
}

// triedSettings returns the settings on this command line that belong in the project's file. Those that
// describe this machine, such as its sandbox and its store, are left out.
func (a *app) triedSettings() (tried []prose.Cure) {
	flags := a.host.GivenFlags()
	for _, o := range config.Options() {
		text := flags[o.Key]
		isMachineSetting := slices.Contains([]string{"sandbox", "hide", config.StoreKey}, o.Key)
		switch {
		case text == "", isMachineSetting:
		case o.List:
			for item := range strings.SplitSeq(text, "\n") {
				tried = append(tried, prose.Cure{Key: o.Key, Value: item})
			}
		default:
			tried = append(tried, prose.Cure{Key: o.Key, Value: text})
		}
	}
	return tried
}
