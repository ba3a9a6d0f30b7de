package cli

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/engine/blueprint"
	"github.com/tenon/tenon/internal/host"
	"github.com/tenon/tenon/internal/loop"
	"github.com/tenon/tenon/internal/loop/board"
	"github.com/tenon/tenon/internal/run"
	"github.com/tenon/tenon/internal/run/setup"
	"github.com/tenon/tenon/internal/run/stored"
)

// A flag is idle when it is given and can have no effect. This file warns of those, and idle_rules.go says which they are.
// Variables and files get no warning, since they are meant for many commands.

// commandLine is what was typed.
type commandLine struct {
	// command is the first word after tenon, such as "run".
	command string
	// lookUp returns a flag's text, if it was given.
	lookUp func(flag string) (text string, given bool)
}

func (c commandLine) is(commands ...string) bool { return slices.Contains(commands, c.command) }

func (c commandLine) has(flag string) bool {
	text, given := c.lookUp(flag)
	return given && text != "false"
}

func (c commandLine) sets(flag, value string) bool {
	text, _ := c.lookUp(flag)
	return strings.EqualFold(text, value)
}

// workload is the work that a command's flags are to act on.
type workload struct {
	config.Settings
	// blueprint is nil for a command that has no single one. Nothing below is known then, except for onCluster.
	blueprint *blueprint.Blueprint
	// parts says who does each stage, by the stage's name. It returns nil if the work will be refused for want of a model.
	parts func() map[string]setup.Part
	// merge is empty for a run that is not to be landed.
	merge event.MergeMode

	isLoop, watches, onlyPlans, onCluster, readsIssues bool
	hasWorktree, hasBegun, canAsk                      bool
}

// idleRule says why some flags have no effect on a T, or returns "".
type idleRule[T any] struct {
	flags []string
	why   func(T) string
}

// warnOfIdle tries only the rules whose flags were given, and warns of each flag once.
func warnOfIdle[T any](a *app, rules []idleRule[T], subject T) {
	for _, rule := range rules {
		given := slices.DeleteFunc(slices.Clone(rule.flags), func(flag string) bool { return !a.line.has(flag) || slices.Contains(a.idle, flag) })
		if len(given) == 0 {
			continue
		}
		if why := rule.why(subject); why != "" {
			a.tellIdle(given, why)
		}
	}
}

func (a *app) tellIdle(flags []string, why string) {
	a.idle = append(a.idle, flags...)
	names := "--" + flags[len(flags)-1] + " has"
	if others := flags[:len(flags)-1]; len(others) > 0 {
		names = "--" + strings.Join(others, ", --") + " and --" + flags[len(flags)-1] + " have"
	}
	a.tell("tenon: warning: %s no effect here, as %s.", names, why)
}

// checkCommandLine warns of the flags that are idle whatever the work is. A command that works with one blueprint checks the
// rest once it knows that. For any other they are checked here.
func (a *app) checkCommandLine() {
	if a.isDetached() {
		return // its parent has done so
	}
	warnOfIdle(a, commandRules(), a.line)
	if len(a.host.Flags) == 0 || !a.line.is("init", "verify", "audit", "mcp", "eval", "serve", "worker", "acp") {
		return
	}
	// The command itself reports any mistake in the settings.
	if settings, _, err := a.quietHost().FolderSettings(); err == nil {
		warnOfIdle(a, settingRules(), workload{Settings: settings, onCluster: settings.Cluster.Temporal != ""})
	}
}

// quietHost is the host for a look at settings that the command will read again, and warn of then.
func (a *app) quietHost() *host.Host {
	quiet := *a.host
	quiet.Tell = func(string, ...any) {}
	return &quiet
}

// checkWork warns of the flags that have no effect on this work.
func (a *app) checkWork(ctx context.Context, w workload, options run.Options) {
	w.Settings = options.Settings
	w.parts = sync.OnceValue(func() map[string]setup.Part {
		cast := setup.Caster(w.blueprint, w.Settings, options.Providers, setup.DefaultModels(ctx, options.Providers))
		parts := map[string]setup.Part{}
		for _, stage := range w.blueprint.Stages {
			part, err := cast(stage)
			if err != nil {
				return nil
			}
			parts[stage.Name] = part
		}
		return parts
	})
	warnOfIdle(a, slices.Concat(loopRules(), blueprintRules(), castRules(), settingRules()), w)
}

// hasPerson reports whether a run that this process drives can put a question to someone.
func (a *app) hasPerson() bool {
	return a.isDetached() || a.terminal.CanListen()
}

func (a *app) checkNewRun(ctx context.Context, task run.Task, options run.Options) {
	a.checkWork(ctx, workload{
		blueprint: task.Blueprint, merge: task.Merge, readsIssues: task.Issue != 0, hasWorktree: options.Settings.Worktree, canAsk: a.hasPerson(),
	}, options)
}

func (a *app) checkNewLoop(ctx context.Context, work loop.Work, options run.Options) {
	a.checkWork(ctx, workload{
		blueprint: work.Blueprint, merge: options.Settings.Loop.Merge, readsIssues: work.Label != "", hasWorktree: true,
		isLoop: true, watches: a.line.has("watch"), onlyPlans: work.PlanOnly, onCluster: a.line.is("loop") && options.Settings.Cluster.Temporal != "",
	}, options)
}

// checkLanding, checkResumedRun and checkResumedLoop leave any error to the command, which is about to meet it too.
func (a *app) checkLanding(ctx context.Context, id string) {
	if len(a.host.Flags) == 0 || a.host.Open() != nil {
		return
	}
	if work, options, err := a.quietHost().WorkOfRun(id); err == nil {
		a.checkNewLoop(ctx, work, options)
	}
}

func (a *app) checkResumedRun(ctx context.Context, r event.Receipt) {
	if started, err := stored.Started(a.store(), r.Run); err == nil {
		a.checkStored(ctx, r.Run, started.Definition, workload{
			merge: started.Merge, hasWorktree: r.Worktree != nil, hasBegun: r.Turns > 0 || len(r.Attempts) > 0, canAsk: a.hasPerson(),
		})
	}
}

func (a *app) checkResumedLoop(ctx context.Context, b *board.Board) {
	a.checkStored(ctx, b.ID, b.Started.Definition, workload{
		merge: b.Started.Merge, readsIssues: b.Started.Label != "", hasWorktree: true,
		isLoop: true, watches: b.Started.Watches, onlyPlans: b.Started.PlanOnly, onCluster: b.Started.Portable,
	})
}

func (a *app) checkStored(ctx context.Context, id string, definition json.RawMessage, w workload) {
	if len(a.host.Flags) == 0 || a.host.Open() != nil || json.Unmarshal(definition, &w.blueprint) != nil || w.blueprint == nil {
		return
	}
	if options, err := a.quietHost().ResumeOptions(id, host.Resumption{}); err == nil {
		a.checkWork(ctx, w, options)
	}
}

// givenSettingFlags lists the flags on this command line that would change how work is done.
func (a *app) givenSettingFlags() (flags []string) {
	for _, o := range config.Options() {
		if _, given := a.host.Flags[o.Key]; given && o.Key != config.StoreKey {
			flags = append(flags, o.Flag())
		}
	}
	return flags
}
