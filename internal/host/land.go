package host

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/loop"
	"github.com/tenon/tenon/internal/run"
	"github.com/tenon/tenon/internal/run/stored"
)

// PrepareTask fetches the issue that a task names. With --merge it also finds all that would keep the change from landing, before
// the run is paid for.
func (h *Host) PrepareTask(ctx context.Context, task *run.Task, options run.Options) error {
	if err := h.Open(); err != nil {
		return err
	}
	if err := loop.FetchIssue(ctx, h.Runtime, task, options.Settings.Loop.Remote); err != nil {
		return err
	}
	if _, lands := h.Flags["merge"]; !lands {
		return nil
	}
	task.Merge = options.Settings.Loop.Merge
	return loop.CheckLanding(ctx, h.Runtime, loop.Work{Dir: task.Dir, Blueprint: task.Blueprint}, options)
}

// MergeOf returns the mode that a run was started with, or "" if it is not to be landed.
func (h *Host) MergeOf(id string) event.MergeMode {
	started, err := stored.Started(h.Runtime.Store, id)
	if err != nil {
		return ""
	}
	return started.Merge
}

// WorkOfRun returns the work and the options of the loop that lands a run. They are the run's own, where nothing else is given.
func (h *Host) WorkOfRun(id string) (work loop.Work, options run.Options, err error) {
	if err := h.Open(); err != nil {
		return work, options, err
	}
	started, err := stored.Started(h.Runtime.Store, id)
	if err != nil {
		return work, options, err
	}
	if started.Portable {
		return work, options, fmt.Errorf("run %s worked on a cluster, which has pushed its branch %s; merge that", id, started.Worktree.Branch)
	}
	work = loop.Work{Dir: started.Folder(), Source: "run " + id, Run: id}
	if err := json.Unmarshal(started.Definition, &work.Blueprint); err != nil {
		return work, options, fmt.Errorf("read the run's blueprint: %w", err)
	}
	if options, err = h.ResumeOptions(id, Resumption{Dir: work.Dir}); err != nil {
		return work, options, err
	}
	options.Settings, err = options.Settings.With(h.landingOverrides(started, options.Settings))
	return work, options, err
}

// landingOverrides returns what a landing changes in the settings that its run has kept.
func (h *Host) landingOverrides(started *event.RunStarted, kept config.Settings) map[string]string {
	overrides := map[string]string{}
	mode := kept.Loop.Merge
	if _, given := kept.Overrides["merge"]; !given && mode == event.MergeNone {
		mode = event.MergeLocal
		overrides["merge"] = string(mode)
	}
	// A run's --push was for its own --merge local. With no --merge, the user was told that it has no effect.
	_, runHadPush := started.Setup.Flags["push"]
	_, isGivenAgain := h.overrides(nil).all["push"]
	if runHadPush && !isGivenAgain && (started.Merge == "" || mode != event.MergeLocal) {
		overrides["push"] = "false"
	}
	return overrides
}
