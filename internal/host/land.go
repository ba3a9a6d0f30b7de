package host

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/tenon/tenon/event"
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
	if _, given := options.Settings.Overrides["merge"]; !given && options.Settings.Loop.Merge == event.MergeNone {
		options.Settings, err = options.Settings.With(map[string]string{"merge": string(event.MergeLocal)})
	}
	return work, options, err
}
