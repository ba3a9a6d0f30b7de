package cli

import (
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/internal/blueprint"
	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/tool"
)

// settingFlags gives a command a flag for each setting but the named ones.
func settingFlags(cmd *cobra.Command, without ...string) {
	choices := map[string][]string{"effort": {"low", "medium", "high", "xhigh", "max"}, "blueprint": blueprint.Builtins()}
	cmd.Flags().SortFlags = false
	for _, o := range config.Options() {
		switch {
		case slices.Contains(without, o.Key):
			continue
		case o.Switch:
			cmd.Flags().Bool(o.Flag(), false, o.Usage)
		case o.Default != "":
			cmd.Flags().String(o.Flag(), "", o.Usage+" (default "+o.Default+")")
		default:
			cmd.Flags().String(o.Flag(), "", o.Usage)
		}
		if values, ok := choices[o.Key]; ok {
			_ = cmd.RegisterFlagCompletionFunc(o.Flag(), cobra.FixedCompletions(values, cobra.ShellCompDirectiveDefault)) // the flag was just made
		}
	}
}

// givenSettings returns what this command line and its environment set, by key, on top of those kept from before.
func (a *app) givenSettings(cmd *cobra.Command, kept map[string]string) (flags, all map[string]string) {
	flags, all = maps.Clone(kept), maps.Clone(kept)
	if kept == nil {
		flags, all = map[string]string{}, map[string]string{}
	}
	for _, o := range config.Options() {
		if flag := cmd.Flags().Lookup(o.Flag()); flag != nil && flag.Changed {
			flags[o.Key], all[o.Key] = flag.Value.String(), flag.Value.String()
		} else if value := strings.TrimSpace(a.getenv(o.Env())); value != "" {
			delete(flags, o.Key)
			all[o.Key] = value
		}
	}
	return flags, all
}

// loadSettings reads the settings for work in dir, and says what it ignored.
func (a *app) loadSettings(dir string, flags map[string]string) (config.Settings, error) {
	settings, warnings, err := config.Load(config.Sources{Getenv: a.getenv, Dir: dir, Flags: flags, Tools: tool.Names()})
	for _, warning := range warnings {
		a.tell("tenon: warning: %s", warning)
	}
	return settings, err
}
