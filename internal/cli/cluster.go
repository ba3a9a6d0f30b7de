package cli

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/host"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/loop"
	"github.com/tenon/tenon/internal/report/prose"
	"github.com/tenon/tenon/internal/run"
	"github.com/tenon/tenon/internal/serve/cluster"
)

func (a *app) workerCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "worker",
		Short: "Do a cluster's runs and loops, in this clone of its repository",
		Long: "Do a cluster's runs and loops, in this clone of its repository.\n\n" +
			"The keys, the sandbox and the permissions are the worker's own. The rest comes with the work, where it was given there.",
		Example: "  tenon worker --temporal localhost:7233 --store postgres://tenon@db.example.com/tenon --max-runs 4",
		Args:    argumentCount(0, 0),
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.runWorker(cmd.Context()) },
	}
	groupFlags(cmd, config.ClusterGroup, config.StoreKey, "heartbeat")
	namedSettingFlags(cmd, "max_runs", "drain", "remote")
	settingFlags(cmd, "worktree", "blueprint")
	return cmd
}

func (a *app) runWorker(ctx context.Context) error {
	settings, dir, err := a.host.FolderSettings()
	if err != nil {
		return err
	}
	client, err := a.joinCluster(ctx, settings)
	if err != nil {
		return err
	}
	defer client.Close()
	a.host.BecomeService(host.Service{Dir: dir, Settings: settings, Watch: a.logRunStatus})
	if err := cluster.CheckWorker(ctx, a.host); err != nil {
		return err
	}
	err = client.Work(ctx, cluster.Worker{
		Host: a.host, Places: settings.Serve.MaxRuns, Drain: settings.Serve.Drain,
		Joined: func() {
			a.tell("Working for the task queue %s in %s, up to %s at once. Ctrl-C stops it.", client.Queue(), dir, prose.Count(settings.Serve.MaxRuns, "run"))
		},
	})
	if err != nil {
		return exitError{exitFailed, err}
	}
	return nil
}

// logRunStatus writes a line to a worker's log whenever a run starts, resumes, is queued, waits or ends.
func (a *app) logRunStatus(r store.Record) {
	switch b := r.Event.Body.(type) {
	case *event.RunStarted, *event.RunResumed, *event.RunQueued, *event.RunWaiting:
		a.tell("%s %s", r.Event.Run, b.Type())
	case *event.RunEnded:
		a.tell("%s %s", r.Event.Run, b.Status)
	}
}

// joinCluster connects to the cluster. From then on, the runs and loops that the host makes are for its workers.
func (a *app) joinCluster(ctx context.Context, settings config.Settings) (*cluster.Client, error) {
	return cluster.Join(ctx, a.host, settings.Cluster, log.New(plainWriter{a}, "tenon: ", 0))
}

// handLoopToCluster stores a loop for a cluster's workers to drive. Unless background is set, it then shows their progress.
func (s *session) handLoopToCluster(ctx context.Context, background bool, open func(connector) (*loop.Loop, error)) error {
	var client *cluster.Client
	var first store.Record
	l, err := open(func(options *run.Options) (err error) {
		options.Watch = func(r store.Record) {
			if first.JSON == nil {
				first = r
			}
		}
		client, err = s.joinCluster(ctx, options.Settings)
		return err
	})
	if client != nil {
		defer client.Close()
	}
	if err != nil {
		return err
	}
	if main, ahead := l.Unpushed(ctx); ahead {
		s.tell("tenon: warning: your %s has commits that the remote lacks, and the workers start without them", main)
	}
	id := l.ID()
	err = l.Save()
	l.Abandon()
	if err == nil {
		err = client.Wake(ctx, id)
	}
	switch {
	case err != nil:
		return exitError{exitFailed, fmt.Errorf("%w. Once that is mended, go on with: tenon resume %s", err, id)}
	case background && s.json:
		return s.printEvent(first, nil)
	case background:
		fmt.Fprintln(s.stdout, id)
		s.tell("The workers go on with %[1]s%[2]s. Follow it with: tenon logs %[1]s -f", id, describeBudget(first.Event))
		return nil
	}
	return s.followLoop(ctx, s.store(), id, first.Event.Seq-1)
}

// followLoop shows the events of a cluster's loop that come after the given seq, until the loop ends. When ctx
// ends it stops the loop, as Ctrl-C would stop one on this machine.
func (s *session) followLoop(ctx context.Context, db *store.Store, id string, after int64) error {
	s.listen(ctx, id)
	stopping := false
	var ended *event.LoopEnded
	began := time.Now()
	warned := false
	for ended == nil || db.Alive(id) {
		if ctx.Err() != nil && !stopping {
			s.tell("Stopping. Ctrl-C again leaves the rest to the workers.")
			stopping = true
			if s.host.Stop(context.WithoutCancel(ctx), id) != nil {
				return exitError{exitFailed, fmt.Errorf("the loop may still be going; try: tenon stop %s", id)}
			}
		}
		if !warned && time.Since(began) > noWorkerWarningDelay {
			warned = true
			if ended == nil && !db.Alive(id) {
				s.tell("No worker has taken the loop yet. Start tenon worker in a clone, with the same --store, --temporal and --task-queue.")
			}
		}
		err := db.Each(id, after, func(r store.Record) error {
			if end, ok := r.Event.Body.(*event.LoopEnded); ok {
				ended = end
			}
			after = r.Event.Seq
			s.watchLoop(r)
			return nil
		})
		if err != nil {
			return exitError{exitFailed, fmt.Errorf("%w. The workers go on; see how it stands with: tenon board %s", err, id)}
		}
		time.Sleep(followInterval)
	}
	if !s.json {
		fmt.Fprintln(s.stderr)
		writeBoard(s.terminal.Out, ended.LoopReport)
	}
	return exitFor(ended.Status)
}

// noWorkerWarningDelay is how long a loop may wait for a worker before the user is told that none has taken it.
const noWorkerWarningDelay = 10 * time.Second
