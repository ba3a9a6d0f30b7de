package cli

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/engine/blueprint"
)

// settingFlags gives a command a flag for each setting of a run. It leaves out the named keys, and the
// settings that are only for a loop, a server or a cluster.
func settingFlags(cmd *cobra.Command, without ...string) {
	cmd.Flags().SortFlags = false
	for _, o := range config.Options() {
		isForRuns := o.Group != config.LoopGroup && o.Group != config.ServeGroup && o.Group != config.ClusterGroup
		if isForRuns && !slices.Contains(without, o.Key) {
			settingFlag(cmd, o)
		}
	}
}

// groupFlags gives a command a flag for each setting of a group but the named ones.
func groupFlags(cmd *cobra.Command, group config.Group, without ...string) {
	for _, o := range config.Options() {
		if o.Group == group && !slices.Contains(without, o.Key) {
			settingFlag(cmd, o)
		}
	}
}

// namedSettingFlags gives a command a flag for each of the named settings.
func namedSettingFlags(cmd *cobra.Command, keys ...string) {
	for _, o := range config.Options() {
		if slices.Contains(keys, o.Key) {
			settingFlag(cmd, o)
		}
	}
}

// keysOf lists the settings of a group, and any more, for settingFlags to leave out.
func keysOf(group config.Group, more ...string) []string {
	for _, o := range config.Options() {
		if o.Group == group {
			more = append(more, o.Key)
		}
	}
	return more
}

func settingFlag(cmd *cobra.Command, o config.Option) {
	switch {
	case o.Switch:
		cmd.Flags().Bool(o.Flag(), false, o.Usage)
	case o.List:
		cmd.Flags().Var(&linesFlag{}, o.Flag(), o.Usage+" (repeatable)")
	case o.Default != "":
		cmd.Flags().String(o.Flag(), "", o.Usage+" (default "+o.Default+")")
	default:
		cmd.Flags().String(o.Flag(), "", o.Usage)
	}
	switch {
	case o.Key == "blueprint":
		builtinsOrFiles := cobra.FixedCompletions(blueprint.Builtins(), cobra.ShellCompDirectiveDefault)
		_ = cmd.RegisterFlagCompletionFunc(o.Flag(), builtinsOrFiles) // fails only for a flag that does not exist
	case len(o.Choices) > 0:
		completeFlag(cmd, o.Flag(), o.Choices...)
	}
}

// completeFlag has the shell offer these values for a flag, and no file names.
func completeFlag(cmd *cobra.Command, flag string, choices ...string) {
	onlyChoices := cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)
	_ = cmd.RegisterFlagCompletionFunc(flag, onlyChoices) // fails only for a flag that does not exist
}

// linesFlag is a flag that may be repeated. Its text has one value on each line.
type linesFlag []string

func (l *linesFlag) String() string { return strings.Join(*l, "\n") }

// Type returns the name that tells cobra's completion that the flag may be repeated.
func (l *linesFlag) Type() string { return "stringArray" }

func (l *linesFlag) Set(value string) error {
	*l = append(*l, value)
	return nil
}

// givenSettings returns the text of each setting that the command line gives, by its key.
func givenSettings(cmd *cobra.Command) map[string]string {
	given := map[string]string{}
	line := commandLineOf(cmd)
	for _, o := range config.Options() {
		if text, isGiven := line.lookUp(o.Flag()); isGiven {
			given[o.Key] = text
		}
	}
	return given
}

func commandLineOf(cmd *cobra.Command) commandLine {
	command, _, _ := strings.Cut(strings.TrimPrefix(cmd.CommandPath(), "tenon "), " ")
	return commandLine{command, func(name string) (string, bool) {
		if flag := cmd.Flags().Lookup(name); flag != nil && flag.Changed {
			return flag.Value.String(), true
		}
		return "", false
	}}
}

func baseFlag(cmd *cobra.Command, revision *string) {
	cmd.Flags().StringVar(revision, "base", "", "compare with this `revision` (default the merge base with the default branch)")
}

// checkBase trims the revision of --base, and refuses an empty one if the flag was given.
func checkBase(revision *string, given bool) error {
	*revision = strings.TrimSpace(*revision)
	if given && *revision == "" {
		return errors.New("--base is empty; name a revision, such as main or HEAD~1")
	}
	return nil
}
