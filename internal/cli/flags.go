package cli

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/engine/blueprint"
)

// settingFlags gives a command a flag for each setting but a loop's, a server's, a cluster's and the named ones.
func settingFlags(cmd *cobra.Command, without ...string) {
	cmd.Flags().SortFlags = false
	for _, o := range config.Options() {
		if !slices.Contains(without, o.Key) && o.Group != config.LoopGroup && o.Group != config.ServeGroup && o.Group != config.ClusterGroup {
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
		cmd.Flags().Var(&lines{}, o.Flag(), o.Usage+" (repeatable)")
	case o.Default != "":
		cmd.Flags().String(o.Flag(), "", o.Usage+" (default "+o.Default+")")
	default:
		cmd.Flags().String(o.Flag(), "", o.Usage)
	}
	choices, files := o.Choices, cobra.ShellCompDirectiveNoFileComp
	if o.Key == "blueprint" {
		choices = blueprint.Builtins()
		files = cobra.ShellCompDirectiveDefault
	}
	if len(choices) > 0 {
		_ = cmd.RegisterFlagCompletionFunc(o.Flag(), cobra.FixedCompletions(choices, files)) // the flag was just made
	}
}

// lines is a repeatable flag whose text has a value a line.
type lines []string

func (l *lines) String() string { return strings.Join(*l, "\n") }

// Type is the name by which cobra knows to offer a flag again.
func (l *lines) Type() string { return "stringArray" }

func (l *lines) Set(value string) error {
	*l = append(*l, value)
	return nil
}

// givenSettings returns the text of each setting that the command line gives, by its key.
func givenSettings(cmd *cobra.Command) map[string]string {
	given := map[string]string{}
	for _, o := range config.Options() {
		if flag := cmd.Flags().Lookup(o.Flag()); flag != nil && flag.Changed {
			given[o.Key] = flag.Value.String()
		}
	}
	return given
}

func baseFlag(cmd *cobra.Command, revision *string) {
	cmd.Flags().StringVar(revision, "base", "", "compare with this `revision` (default the merge base with the default branch)")
}

// checkBase trims the revision that --base gives, and refuses an empty one.
func checkBase(cmd *cobra.Command, revision *string) error {
	*revision = strings.TrimSpace(*revision)
	if *revision == "" && cmd.Flags().Changed("base") {
		return errors.New("--base is empty; name a revision, such as main or HEAD~1")
	}
	return nil
}
