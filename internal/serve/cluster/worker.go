package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	sdk "go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/tenon/tenon/internal/host"
	"github.com/tenon/tenon/internal/loop"
	"github.com/tenon/tenon/internal/model/provider"
	"github.com/tenon/tenon/internal/run"
	"github.com/tenon/tenon/internal/serve/turns"
	"github.com/tenon/tenon/internal/site"
)

const (
	// maxControlActivities is the most activities that one worker takes from the control queue. Each open loop has one, its Listen.
	maxControlActivities = 10_000
	// maxHeartbeatInterval is the longest pause between heartbeats. A step learns of a stop only from the answer to one.
	maxHeartbeatInterval = 10 * time.Second
	// suspendTime is how long a step may take to suspend its run.
	suspendTime = 30 * time.Second
)

// Worker is the configuration of one machine's worker.
type Worker struct {
	// Host must have had BecomeService called.
	Host *host.Host
	// Places is the most runs, proofs and merges that the worker does at once.
	Places int
	// Drain is how long those may go on once it is told to stop.
	Drain time.Duration
	// Joined is called once it takes work.
	Joined func()
}

type worker struct {
	*Client
	Worker
	// listening ends as soon as the worker is told to stop, and working once the drain after that is over.
	listening, working context.Context
	// stepLocks keeps two attempts at the same step from running at once in this process.
	stepLocks turns.Locks
	shelf     loop.Shelf
}

// CheckWorker returns an error if this machine would fail at any work that it took. It also removes what a killed worker left here.
func CheckWorker(ctx context.Context, h *host.Host) error {
	options, err := h.Options(host.Scope{})
	if err != nil {
		return err
	}
	s := h.Runtime.Store
	depot, err := site.OpenDepot(ctx, s)
	if err != nil {
		return err
	}
	hasModel := slices.ContainsFunc(options.Providers.Status(), func(p provider.Status) bool { return p.Configured })
	if options.Settings.Agent == "" && !hasModel {
		return errors.New("this worker has no model to work with; set a provider's key, such as ANTHROPIC_API_KEY, or pass --agent")
	}
	_, reachErr := depot.Tip(ctx, "tenon")
	_, guardErr := site.NewGuard(ctx, h.Runtime.Machine, options.Settings, options.Providers)
	return errors.Join(reachErr, guardErr, depot.CheckCommitting(ctx), site.RemoveLeftovers(ctx, s, depot))
}

// Work takes work until ctx ends. What is then under way goes on for a while, and the rest is left to other workers.
func (c *Client) Work(ctx context.Context, config Worker) error {
	working, suspend := context.WithCancelCause(context.WithoutCancel(ctx))
	defer suspend(run.ErrSuspended)
	w := &worker{Client: c, Worker: config, listening: ctx, working: working}
	failed := make(chan error, 2)
	join := func(queue string, places int, control bool) sdk.Worker {
		joined := sdk.New(c.temporal, queue, sdk.Options{
			MaxConcurrentActivityExecutionSize: places,
			DisableWorkflowWorker:              !control,
			DisableEagerActivities:             true,
			MaxHeartbeatThrottleInterval:       maxHeartbeatInterval,
			WorkerStopTimeout:                  config.Drain + suspendTime,
			DeadlockDetectionTimeout:           time.Minute,
			OnFatalError:                       func(err error) { failed <- err },
		})
		joined.RegisterActivity(&steps{w})
		return joined
	}
	control := join(controlQueue(c.settings.TaskQueue), maxControlActivities, true)
	work := join(c.settings.TaskQueue, config.Places, false)
	control.RegisterWorkflowWithOptions(driveLoop, workflow.RegisterOptions{Name: loopWorkflow})
	control.RegisterWorkflowWithOptions(driveRun, workflow.RegisterOptions{Name: runWorkflow})
	err := errors.Join(control.Start(), work.Start())
	if err == nil {
		config.Joined()
		select {
		case <-ctx.Done():
		case err = <-failed:
		}
	}
	drainOver := time.AfterFunc(config.Drain, func() { suspend(run.ErrSuspended) })
	defer drainOver.Stop()
	var stopping sync.WaitGroup
	stopping.Go(control.Stop)
	stopping.Go(work.Stop)
	stopping.Wait()
	if err != nil {
		return fmt.Errorf("work on the task queue %s: %w", c.settings.TaskQueue, err)
	}
	return nil
}
