// Package cluster spreads loops and runs over machines, with Temporal.
//
//	c, err := cluster.Join(ctx, h, settings, logger)
//	err = c.Wake(ctx, id)     // after storing a run or a loop that is due
//	err = c.Work(ctx, worker) // on each machine, until ctx ends
//
// Temporal decides who does what and when it is tried again. All else is in the journal, so its history holds only
// ids, counts and digests: no prompt, code, key or error's text.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"log"
	"log/slog"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	sdklog "go.temporal.io/sdk/log"

	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/host"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/site"
)

// The names in a history. A workflow that is under way needs them to stay as they are.
const (
	loopWorkflow, runWorkflow = "tenon.loop", "tenon.run"
	wakeSignal, stopSignal    = "wake", "stop"
)

const dialTimeout = 15 * time.Second

// Client reaches one task queue.
type Client struct {
	temporal client.Client
	settings config.Cluster
	log      *log.Logger
}

// Join connects to Temporal, and makes the host's new runs and loops the cluster's.
func Join(ctx context.Context, h *host.Host, settings config.Cluster, logger *log.Logger) (*Client, error) {
	if settings.Temporal == "" || settings.Store == "" {
		return nil, errors.New("a cluster needs both --temporal HOST:PORT and --store postgres://HOST/DATABASE")
	}
	if err := h.Open(); err != nil {
		return nil, err
	}
	h.Runtime.Portable = true
	if _, err := site.OpenDepot(ctx, h.Runtime.Store); err != nil {
		return nil, err
	}
	if settings.TaskQueue == "" {
		id, err := h.Runtime.Store.Identity()
		if err != nil {
			return nil, err
		}
		settings.TaskQueue = "tenon-" + id
	}
	return dial(ctx, settings, logger)
}

// dial connects to Temporal. It takes the namespace, TLS and an API key from Temporal's own TEMPORAL_* variables.
func dial(ctx context.Context, settings config.Cluster, logger *log.Logger) (*Client, error) {
	options, err := envconfig.LoadClientOptions(envconfig.LoadClientOptionsRequest{DisableFile: true})
	if err != nil {
		return nil, fmt.Errorf("read the TEMPORAL_* variables: %w", err)
	}
	options.HostPort = settings.Temporal
	options.Logger = sdklog.NewStructuredLogger(slog.New(slog.NewTextHandler(logger.Writer(), &slog.HandlerOptions{Level: slog.LevelWarn})))
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	temporal, err := client.DialContext(ctx, options)
	if err != nil {
		return nil, fmt.Errorf("reach Temporal at %s: %w; check --temporal, and that it is up", settings.Temporal, err)
	}
	return &Client{temporal, settings, logger}, nil
}

// Queue is the task queue's name.
func (c *Client) Queue() string { return c.settings.TaskQueue }

// Close closes the connection to Temporal.
func (c *Client) Close() { c.temporal.Close() }

// Ping returns an error if Temporal cannot be reached.
func (c *Client) Ping(ctx context.Context) error {
	_, err := c.temporal.CheckHealth(ctx, &client.CheckHealthRequest{})
	return err
}

// workflowInput is a workflow's input.
type workflowInput struct {
	ID string
	// Queue is the task queue for the activities that need a place on a worker.
	Queue     string
	Heartbeat time.Duration
}

// controlQueue names the second task queue. It takes the workflows, and the steps that only read and
// write the journal, so that those never wait for a place.
func controlQueue(queue string) string { return queue + "-control" }

func (c *Client) workflowID(id string) string { return c.settings.TaskQueue + "/" + id }

// Wake has the workers look at a stored run or loop. It may be called any number of times.
func (c *Client) Wake(ctx context.Context, id string) error {
	queue := c.settings.TaskQueue
	name := runWorkflow
	if store.IsLoop(id) {
		name = loopWorkflow
	}
	options := client.StartWorkflowOptions{TaskQueue: controlQueue(queue)}
	input := workflowInput{ID: id, Queue: queue, Heartbeat: c.settings.Heartbeat}
	if _, err := c.temporal.SignalWithStartWorkflow(ctx, c.workflowID(id), wakeSignal, nil, options, name, input); err != nil {
		return fmt.Errorf("hand %s to Temporal: %w", id, err)
	}
	return nil
}
