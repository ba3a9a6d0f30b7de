package cli

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/tenon/tenon/internal/loop"
	"github.com/tenon/tenon/internal/run"
)

func (f loopFlags) checkWatching() error {
	switch {
	case !f.watch:
		return nil
	case f.backlog == "" && f.label == "":
		return errors.New("--watch looks for new tasks in --backlog FILE or --issues LABEL; give one of those")
	case f.planOnly || f.dryRun:
		return errors.New("--watch works the tasks that it finds; leave out --plan-only and --dry-run")
	}
	return nil
}

// watch stands by for new tasks. The same command goes on with the same loop, so that a service can simply be started again.
func (a *app) watch(ctx context.Context, f loopFlags, work loop.Work, options run.Options) (err error) {
	work.Watches = true
	if f.backlog != "" {
		if work.Backlog, err = filepath.Abs(a.userPath(f.backlog)); err != nil {
			return err
		}
	}
	if err := a.host.Open(); err != nil {
		return err
	}
	id, err := loop.StandingBy(a.store(), work, options.Settings.Loop.Merge)
	if err != nil {
		return err
	}
	if id == "" {
		return a.newSession().startLoop(ctx, work, options)
	}
	b, err := loop.Read(a.store(), id)
	if err != nil {
		return err
	}
	return a.resumeLoop(ctx, b, false)
}
