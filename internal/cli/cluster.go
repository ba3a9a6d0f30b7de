package cli

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/cli/screen"
	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/loop"
	"github.com/tenon/tenon/internal/model/provider"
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
		Args:    arguments(0, 0),
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.work(cmd) },
	}
	groupFlags(cmd, config.ClusterGroup, config.StoreKey, "heartbeat")
	for _, o := range config.Options() {
		if o.Key == "max_runs" || o.Key == "drain" || o.Key == "remote" {
			settingFlag(cmd, o)
		}
	}
	settingFlags(cmd, "worktree", "blueprint")
	return cmd
}

func (a *app) work(cmd *cobra.Command) error {
	ctx := cmd.Context()
	dir, err := a.workDir()
	if err != nil {
		return err
	}
	flags, all := a.givenSettings(cmd, nil)
	settings, err := a.loadSettings(dir, flags)
	if err != nil {
		return err
	}
	host, client, err := a.joinCluster(ctx, settings)
	if err != nil {
		return err
	}
	defer client.Close()
	providers := provider.New(settings, a.getenv)
	if err := checkWorker(ctx, host, settings, providers); err != nil {
		return err
	}
	err = client.Work(ctx, cluster.Worker{
		Keeper: run.Keeper{Host: host, Load: a.sharedOptions(dir, flags, all, providers), Watch: a.logEnds},
		Getenv: a.getenv, Places: settings.Serve.MaxRuns, Drain: settings.Serve.Drain,
		Joined: func() {
			a.tell("Working for the task queue %s in %s, up to %s at once. Ctrl-C stops it.", client.Queue(), dir, screen.Count(settings.Serve.MaxRuns, "run"))
		},
	})
	if err != nil {
		return exitError{exitFailed, err}
	}
	return nil
}

// checkWorker keeps a machine from joining that would fail whatever it took.
func checkWorker(ctx context.Context, host run.Host, settings config.Settings, providers *provider.Set) error {
	depot, err := run.OpenDepot(ctx, host.Store)
	if err != nil {
		return err
	}
	if settings.Agent == "" && !slices.ContainsFunc(providers.Status(), func(p provider.Status) bool { return p.Configured }) {
		return errors.New("this worker has no model to work with; set a provider's key, such as ANTHROPIC_API_KEY, or pass --agent")
	}
	_, reachErr := depot.Tip(ctx, "tenon")
	_, guardErr := run.NewGuard(ctx, host, settings, providers)
	return errors.Join(reachErr, guardErr, depot.CheckCommitting(ctx), run.ClearTravels(ctx, host.Store, depot))
}

// logEnds gives a worker's log a line for each stretch of a run.
func (a *app) logEnds(r store.Record) {
	switch b := r.Event.Body.(type) {
	case *event.RunStarted, *event.RunResumed, *event.RunQueued, *event.RunWaiting:
		a.tell("%s %s", r.Event.Run, b.Type())
	case *event.RunEnded:
		a.tell("%s %s", r.Event.Run, b.Status)
	}
}

// joinCluster returns a host whose new runs and loops are portable.
func (a *app) joinCluster(ctx context.Context, settings config.Settings) (run.Host, *cluster.Client, error) {
	if c := settings.Cluster; c.Temporal == "" || c.Store == "" {
		return run.Host{}, nil, errors.New("a cluster needs both --temporal HOST:PORT and --store postgres://HOST/DATABASE")
	}
	host, err := a.host()
	host.Portable = true
	if err != nil {
		return host, nil, err
	}
	if _, err := run.OpenDepot(ctx, host.Store); err != nil {
		return host, nil, err
	}
	if settings.Cluster.TaskQueue == "" {
		id, err := host.Store.Identity()
		settings.Cluster.TaskQueue = "tenon-" + id
		if err != nil {
			return host, nil, err
		}
	}
	client, err := cluster.Dial(ctx, settings.Cluster, log.New(plainWriter{a}, "tenon: ", 0))
	return host, client, err
}

// handLoop is driveLoop for a cluster: it stores the loop, and shows what the workers make of it.
func (s *session) handLoop(ctx context.Context, background bool, open func(run.Host, loop.Options) (*loop.Loop, error)) error {
	host, client, err := s.joinCluster(ctx, s.options.Settings)
	if err != nil {
		return err
	}
	defer client.Close()
	var first store.Record
	s.options.Watch = func(r store.Record) {
		if first.JSON == nil {
			first = r
		}
	}
	l, err := open(host, loop.Options{Run: s.options, Getenv: s.getenv})
	if err != nil {
		return err
	}
	if main, ahead := l.Unpushed(ctx); ahead {
		s.tell("tenon: warning: your %s has commits that the remote lacks, and the workers start without them", main)
	}
	id, err := l.ID(), l.Save()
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
		s.tell("The workers go on with %[1]s. Follow it with: tenon logs %[1]s -f", id)
		return nil
	}
	return s.followLoop(ctx, host.Store, id, first.Event.Seq-1)
}

// followLoop stops the loop when ctx ends, as one on this machine would be.
func (s *session) followLoop(ctx context.Context, journal *store.Store, id string, after int64) error {
	table := screen.NewLanes(s.stderr, false)
	stopping := false
	var ended *event.LoopEnded
	for began, warned := time.Now(), false; ended == nil || journal.Alive(id); time.Sleep(followInterval) {
		if ctx.Err() != nil && !stopping {
			s.tell("Stopping. Ctrl-C again leaves the rest to the workers.")
			stopping = true
			if loop.Halt(context.WithoutCancel(ctx), journal, id) != nil {
				return exitError{exitFailed, fmt.Errorf("the loop may still be going; try: tenon stop %s", id)}
			}
		}
		if !warned && time.Since(began) > workerPatience {
			warned = true
			if ended == nil && !journal.Alive(id) {
				s.tell("No worker has taken the loop yet. Start tenon worker in a clone, with the same --store, --temporal and --task-queue.")
			}
		}
		err := journal.Each(id, after, func(r store.Record) error {
			if end, ok := r.Event.Body.(*event.LoopEnded); ok {
				ended = end
			}
			after = r.Event.Seq
			s.watchLoop(table, r)
			return nil
		})
		if err != nil {
			return exitError{exitFailed, fmt.Errorf("%w. The workers go on; see how it stands with: tenon board %s", err, id)}
		}
	}
	if !s.json {
		fmt.Fprintln(s.stderr)
		screen.Board(s.stdout, s.style(s.stdout), ended.LoopReport)
	}
	return exitFor(ended.Status)
}

const workerPatience = 10 * time.Second
