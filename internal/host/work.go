package host

import (
	"cmp"
	"context"
	"errors"
	"maps"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/journal"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/loop"
	"github.com/tenon/tenon/internal/run"
	"github.com/tenon/tenon/internal/run/stored"
)

// Start opens a new run, which the caller then drives. A service's run gets a worktree, and parks when it has to wait.
func (h *Host) Start(ctx context.Context, task run.Task, options run.Options) (*run.Run, error) {
	if err := h.Open(); err != nil {
		return nil, err
	}
	task.Served = h.service != nil
	options.Parks = h.service != nil
	return orUnconfined(h, &options.Settings, func() (*run.Run, error) { return run.Start(ctx, h.Runtime, task, options) })
}

// StartLoop opens a new loop, which the caller then drives or hands to a cluster.
func (h *Host) StartLoop(ctx context.Context, work loop.Work, options run.Options) (*loop.Loop, error) {
	if err := h.Open(); err != nil {
		return nil, err
	}
	return loop.Start(ctx, h.Runtime, work, options)
}

// Resumption is what a door brings to a run or a loop that goes on. All of it is optional.
type Resumption struct {
	// Dir stands in for the work's own folder as the one that relative paths in variables are from.
	Dir string
	// Overrides replace those that it has kept.
	Overrides map[string]string
	// Connect ties the options to the door's display. An error refuses the resume.
	Connect func(*run.Options) error
	// Inputs are a run's next events, a message or an answer. Answers are a loop's.
	Inputs  []event.Body
	Answers []event.ItemAnswered
}

// Resume takes up a run that no process is driving, with the overrides and the tenon.toml that it had.
func (h *Host) Resume(ctx context.Context, id string, r Resumption) (*run.Run, error) {
	options, err := h.ResumeOptions(id, r)
	if err != nil {
		return nil, err
	}
	if err := loop.CheckNotHeld(h.Runtime.Store, id); err != nil {
		return nil, err
	}
	options.Parks = h.service != nil
	return orUnconfined(h, &options.Settings, func() (*run.Run, error) { return run.Resume(ctx, h.Runtime, id, options, r.Inputs...) })
}

// ResumeLoop is Resume for a loop.
func (h *Host) ResumeLoop(ctx context.Context, id string, r Resumption) (*loop.Loop, error) {
	options, err := h.ResumeOptions(id, r)
	if err != nil {
		return nil, err
	}
	return loop.Resume(ctx, h.Runtime, id, options, r.Answers...)
}

// ResumeOptions returns the options with which a stored run or loop would go on.
func (h *Host) ResumeOptions(id string, r Resumption) (run.Options, error) {
	if err := h.Open(); err != nil {
		return run.Options{}, err
	}
	scope, err := keptScope(h.Runtime.Store, id)
	if err != nil {
		return run.Options{}, err
	}
	scope.Dir = cmp.Or(r.Dir, scope.Dir)
	maps.Copy(scope.Overrides, r.Overrides)
	options, err := h.Options(scope)
	options.Traceparent = "" // it stays in the trace that it began in
	if err == nil && r.Connect != nil {
		err = r.Connect(&options)
	}
	return options, err
}

// keptScope is what a run or a loop has stored of its settings.
func keptScope(s *store.Store, id string) (Scope, error) {
	if !store.IsLoop(id) {
		setup, dir, err := stored.LastSetup(s, id)
		return newScope(dir, setup.Flags, setup.RepoFile, setup.RepoText), err
	}
	b, err := loop.Read(s, id)
	if err != nil {
		return Scope{}, err
	}
	scope := loopScope(b.Setup)
	scope.Dir = b.Started.Dir
	if b.Started.Portable {
		scope.Dir = s.Shared.Clone
	}
	return scope, nil
}

func loopScope(setup event.LoopSetup) Scope {
	return newScope("", setup.Flags, setup.RepoFile, setup.RepoText)
}

func newScope(dir string, overrides map[string]string, repoFile, repoText string) Scope {
	scope := Scope{Dir: dir, Repo: &config.RepoSource{Path: repoFile, Text: repoText}, Overrides: map[string]string{}}
	maps.Copy(scope.Overrides, overrides)
	return scope
}

// Stop stops a run or a loop, and waits until it has. The jobs that it has open on a planner's peers are cancelled.
//
// A loop that no process drives stays as it is, unless a server or a cluster would take it up again.
func (h *Host) Stop(ctx context.Context, id string) error {
	s, err := h.Store()
	if err != nil {
		return err
	}
	switch {
	case !store.IsLoop(id):
		err = run.Stop(ctx, s, id)
	case h.service != nil || journal.IsPortable(s, id):
		err = loop.StopOrEnd(ctx, s, id)
	default:
		_, err = loop.Stop(ctx, s, id)
	}
	if err == nil && len(h.Runtime.Team.Peers) > 0 {
		h.stopJobs(ctx, id)
	}
	return err
}

// stopJobs cancels what a stopped run, or the runs of a stopped loop, have open. A run that was being driven has done so itself.
func (h *Host) stopJobs(ctx context.Context, id string) {
	runs := []string{id}
	var err error
	if store.IsLoop(id) {
		b, unreadable := loop.Read(h.Runtime.Store, id)
		runs, err = b.Runs(), unreadable
	}
	for _, each := range runs {
		err = errors.Join(err, run.StopJob(ctx, h.Runtime, each))
	}
	if err != nil {
		h.Tell("tenon: the job of %s could not be cancelled: %v", id, err)
	}
}
