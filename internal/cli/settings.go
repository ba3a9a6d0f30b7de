package cli

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/engine/blueprint"
	"github.com/tenon/tenon/internal/tool"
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

// givenSettings returns what this command line and its environment set, by key, on top of those kept from before.
// Flags is for loadSettings, which reads the environment itself; all is for a later resume. Paths in both are absolute.
func (a *app) givenSettings(cmd *cobra.Command, kept map[string]string) (flags, all map[string]string) {
	flags, all = map[string]string{}, map[string]string{}
	maps.Copy(flags, kept)
	maps.Copy(all, kept)
	for _, o := range config.Options() {
		if value := strings.TrimSpace(a.getenv(o.Env())); value != "" {
			a.give(all, o, value)
			if _, wasKept := flags[o.Key]; wasKept {
				flags[o.Key] = all[o.Key]
			}
		}
		if flag := cmd.Flags().Lookup(o.Flag()); flag != nil && flag.Changed {
			a.give(all, o, flag.Value.String())
			a.give(flags, o, flag.Value.String())
		}
	}
	for _, key := range keysOf(config.ServeGroup, config.StoreKey, "temporal") {
		delete(all, key)
	}
	// Beside a CLI, a model may go by the CLI's own name for it.
	for model, agent := range map[string]string{"model": all["agent"], "review_model": cmp.Or(all["review_agent"], all["agent"])} {
		if name := flags[model]; name != "" && !strings.Contains(name, "/") && slices.Contains(config.Agents(), strings.ToLower(agent)) {
			flags[model] = agent + "/" + name
			all[model] = agent + "/" + name
		}
	}
	return flags, all
}

// give replaces a setting, or adds to it if it is a list.
func (a *app) give(given map[string]string, o config.Option, text string) {
	text = o.Absolute(text, a.dir, a.getenv)
	if before := given[o.Key]; o.List && before != "" {
		text = before + "\n" + text
	}
	given[o.Key] = text
}

// loadSettings reads the settings for work in dir, and says what it ignored.
func (a *app) loadSettings(dir string, flags map[string]string) (config.Settings, error) {
	return a.loadPinnedSettings(dir, flags, nil)
}

// loadPinnedSettings is loadSettings with that version of tenon.toml, or with the working copy's if repo is nil.
func (a *app) loadPinnedSettings(dir string, flags map[string]string, repo *config.RepoSource) (config.Settings, error) {
	settings, warnings, err := config.Load(config.Sources{Getenv: a.getenv, Dir: dir, Repo: repo, Flags: flags, Tools: tool.Names()})
	for _, warning := range warnings {
		a.tell("tenon: warning: %s", warning)
	}
	a.remote = settings.Loop.Remote
	return settings, err
}
