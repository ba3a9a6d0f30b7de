package host

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/config/naming"
	"github.com/tenon/tenon/internal/journal/traceparent"
	"github.com/tenon/tenon/internal/model/provider"
	"github.com/tenon/tenon/internal/run"
	"github.com/tenon/tenon/internal/tool"
)

// Scope is what one piece of work brings to the process's settings.
type Scope struct {
	// Dir is where the search for tenon.toml starts. If it is empty, none is read. A service always uses its own.
	Dir string
	// Repo, if set, is read in place of the tenon.toml on disk, which a model may have written.
	Repo *config.RepoSource
	// Overrides are the work's own: those that a run has kept, or that a request gives. A person's flags and variables
	// beat them, and they beat a service's.
	Overrides map[string]string
}

// Settings gathers the settings for a piece of work, and tells the user what it ignored.
func (h *Host) Settings(scope Scope) (config.Settings, error) {
	if h.service != nil {
		return h.serviceSettings(scope)
	}
	settings, warnings, err := h.load(scope, h.overrides(scope.Overrides))
	for _, warning := range warnings {
		h.Tell("tenon: warning: %s", warning)
	}
	if h.store == nil {
		h.remote = settings.Loop.Remote
	}
	return settings, err
}

// FolderSettings returns the settings of the working folder, and that folder.
func (h *Host) FolderSettings() (_ config.Settings, dir string, err error) {
	if dir, err = h.WorkDir(); err != nil {
		return config.Settings{}, "", err
	}
	settings, err := h.Settings(Scope{Dir: dir})
	return settings, dir, err
}

// Options are those of a run or a loop, before its door has connected it to a display.
func (h *Host) Options(scope Scope) (run.Options, error) {
	settings, err := h.Settings(scope)
	if err != nil {
		return run.Options{}, err
	}
	options := NewOptions(settings, h.Getenv)
	if h.service != nil {
		h.service.connect(&options)
	} else {
		options.Traceparent = h.traceparent()
	}
	return options, nil
}

// NewOptions returns the options that follow from settings alone. The providers read their keys from getenv.
func NewOptions(settings config.Settings, getenv func(string) string) run.Options {
	return run.Options{Settings: settings, Providers: provider.New(settings, getenv)}
}

func (h *Host) traceparent() string { return traceparent.Valid(h.Getenv("TRACEPARENT")) }

// Sources names the files and variables that the settings of a folder come from, for a command that inspects them.
func (h *Host) Sources(dir string) config.Sources {
	return config.Sources{Getenv: h.Getenv, Dir: dir, Tools: tool.Names()}
}

// overrides are the settings that were not read from a file, by key. Paths in them are absolute.
type overrides struct {
	// flags are for config.Load, which reads the environment itself.
	flags map[string]string
	// all holds the variables too, and is what a resume keeps.
	all map[string]string
}

func (h *Host) load(scope Scope, o overrides) (config.Settings, []string, error) {
	from := h.Sources(scope.Dir)
	from.Repo = scope.Repo
	from.Flags = o.flags
	settings, warnings, err := config.Load(from)
	settings.Overrides = o.all
	return settings, warnings, err
}

// overrides returns what this process's flags and variables set, on top of those kept from before.
func (h *Host) overrides(kept map[string]string) overrides {
	o := overrides{map[string]string{}, map[string]string{}}
	o.replace(kept)
	for _, option := range config.Options() {
		if value := strings.TrimSpace(h.Getenv(option.Env())); value != "" {
			h.give(o.all, option, value)
			if _, wasKept := o.flags[option.Key]; wasKept {
				o.flags[option.Key] = o.all[option.Key]
			}
		}
		if value, given := h.Flags[option.Key]; given {
			h.give(o.all, option, value)
			h.give(o.flags, option, value)
		}
		// These say where this process serves and stores, which is nothing for a run to keep.
		if option.Group == config.ServeGroup || option.Key == config.StoreKey || option.Key == "temporal" {
			delete(o.all, option.Key)
		}
	}
	o.qualifyModel("model", o.all["agent"])
	o.qualifyModel("escalate", o.all["agent"])
	o.qualifyModel("review_model", cmp.Or(o.all["review_agent"], o.all["agent"]))
	return o
}

// give replaces a setting, or adds to it if it is a list.
func (h *Host) give(given map[string]string, option config.Option, text string) {
	text = option.Absolute(text, h.Dir, h.Getenv)
	if before := given[option.Key]; option.List && before != "" {
		text = before + "\n" + text
	}
	given[option.Key] = text
}

func (o overrides) replace(with map[string]string) {
	maps.Copy(o.flags, with)
	maps.Copy(o.all, with)
}

// qualifyModel lets a model that is given beside a coding CLI go by that CLI's own name for it.
func (o overrides) qualifyModel(key, agent string) {
	name := o.flags[key]
	if name != "" && !strings.Contains(name, "/") && slices.Contains(naming.Agents(), strings.ToLower(agent)) {
		o.replace(map[string]string{key: agent + "/" + name})
	}
}

// GivenFlags returns the settings that this process was given as flags, by key, with their paths made absolute.
func (h *Host) GivenFlags() map[string]string { return h.overrides(nil).flags }
