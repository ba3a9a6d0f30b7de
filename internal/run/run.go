// Package run drives one run: it performs the engine's effects, and records the events that come of them.
//
//	r, err := run.Start(ctx, runtime, task, options) // or run.Resume; an error here has changed nothing
//	receipt, err := r.Drive(ctx)
//
// Events are applied at once and stored in batches, each before the next action outside this process. That makes two
// commits a turn. One goroutine, the driver, owns the state. Slow work runs on others, and sends it updates; see await.
package run

import (
	"context"
	"os"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/engine/blueprint"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/model"
	"github.com/tenon/tenon/internal/model/provider"
	"github.com/tenon/tenon/internal/proof"
	"github.com/tenon/tenon/internal/run/ownership"
	"github.com/tenon/tenon/internal/run/role"
	"github.com/tenon/tenon/internal/run/setup"
	"github.com/tenon/tenon/internal/sandbox/secret"
	"github.com/tenon/tenon/internal/site"
	"github.com/tenon/tenon/internal/tool/mcpclient"
)

// Runtime is what all the runs of a process share.
type Runtime struct {
	site.Machine
	Version string
	// Trace, if set, is given each event of every run and loop once it is stored. It must not wait.
	Trace func(store.Record)
	Team  role.Team
	// Portable makes new runs and loops a cluster's, so that any machine can go on with them.
	Portable bool
}

// Options hold for one stretch of a run, which lasts from a start or a resume until the run ends or parks.
type Options struct {
	Settings  config.Settings
	Providers *provider.Set
	// Detached runs wait for `tenon respond` when they have a question.
	Detached bool
	// Parks lets a run go, with all that it has open, while it waits for a person or for quota. The caller resumes it when that is due.
	Parks bool
	// Conversation says that a person reads each reply, and may have asked for no change.
	Conversation bool
	// Traceparent is the W3C context that its spans belong to, or empty.
	Traceparent string
	// Ask puts a question to the person at the terminal. It is nil when there is none.
	Ask func(context.Context, event.QuestionAsked) (string, error)
	// Watch is given each event once it is stored.
	Watch func(store.Record)
	// Progress is told of a reply as it arrives, on another goroutine.
	Progress func(model.Progress)
	// Checking is told what a proof is running, on another goroutine.
	Checking func(step string)
	// Purse, if set, is a budget that binds beside the run's own.
	Purse Purse
	// Claim returns those of the files that a lane may change after all.
	Claim func(files []string) []string
}

// Run is a run that this process owns.
type Run struct {
	runtime Runtime
	options Options
	*history

	site        *site.Site
	checkpoints *checkpoints
	workplaces  *workplaces
	// agents is nil if no stage is done by a coding CLI, and mcp until a server is needed.
	agents   *site.Agents
	mcp      *mcpclient.Servers
	workers  workers
	baseline baseline
	// sent is what the run's last request held of its conversation.
	sent model.Memo
	// overview delivers the description of the project that is being made, and is nil when none is.
	overview chan string

	// agentWrites is set if a coding CLI may change the files.
	agentWrites bool

	// updates carries what slow work needs done to the state while it goes on.
	updates chan func() error
	// halt ends the effect under way, with the reason to end the run. It is set by Drive.
	halt context.CancelCauseFunc
	// onAnswer ends the wait for a person, and is nil when there is none.
	onAnswer context.CancelFunc
	// onMessage, if set, is given each message of the user's.
	onMessage func(text string)
	// reservedUpTo is what the run may have spent in all by the end of its reservation from the Purse.
	reservedUpTo float64
	// parkedUntil is when a run that parks is due again.
	parkedUntil time.Time
	// attemptsDue is when the attempts have used their share of the time limit. It is zero without one.
	attemptsDue time.Time
	// unlockFolder is nil unless the run has the lock on the user's folder.
	unlockFolder func()
}

// open builds a run on its site. The caller must still open the author's workplace.
func open(ctx context.Context, runtime Runtime, options Options, h *history, plan setup.Plan, place site.Place) (*Run, error) {
	s, err := site.Open(ctx, site.Spec{
		Machine:  runtime.Machine,
		Guard:    plan.Guard,
		Settings: options.Settings,
		Place:    place,
		Start:    h.outset.get,
		Progress: options.Checking,
	})
	if err != nil {
		return nil, err
	}
	s.Protect(h.ID())
	h.journal.Watch = func(record store.Record) {
		if runtime.Trace != nil {
			runtime.Trace(record)
		}
		if options.Watch != nil {
			options.Watch(record)
		}
	}
	return &Run{
		runtime:     runtime,
		options:     options,
		history:     h,
		site:        s,
		checkpoints: newCheckpoints(h, s.Files, s, runtime.Store.RunDir(h.ID())),
		workplaces:  newWorkplaces(s, runtime.Store.RunDir(h.ID())),
		agents:      plan.Agents,
		agentWrites: plan.AgentWrites,
		workers:     newWorkers(),
		baseline:    baseline{results: make(chan proof.BaselineResult)},
		updates:     make(chan func() error),
	}, nil
}

// makePlan decides how a blueprint will run. Earlier is the setup of a run that is resumed, or nil.
func makePlan(ctx context.Context, runtime Runtime, options Options, b *blueprint.Blueprint, earlier *event.Setup) (setup.Plan, error) {
	return setup.Make(ctx, setup.Request{
		Blueprint:    b,
		Machine:      runtime.Machine,
		Team:         runtime.Team,
		Settings:     options.Settings,
		Providers:    options.Providers,
		Attended:     options.Detached || options.Parks || options.Ask != nil,
		Detached:     options.Detached,
		Conversation: options.Conversation,
		Traceparent:  options.Traceparent,
		Earlier:      earlier,
	})
}

// Check says why a blueprint cannot run with these options. It stores nothing.
func Check(ctx context.Context, runtime Runtime, b *blueprint.Blueprint, options Options) error {
	_, err := makePlan(ctx, runtime, options, b, nil)
	return err
}

// Secrets returns what the run masks, for whoever shows what the journal does not hold: replies as they arrive, and files.
func (r *Run) Secrets() secret.Masker { return r.site.Guard.Masker }

func (r *Run) mask(text string) string { return r.site.Guard.Mask(text) }

// Save stores the events of a start or a resume ahead of Drive.
func (r *Run) Save() error { return r.flush() }

// Queue stores the run as one that waits for a free place, and lets it go.
func (r *Run) Queue() error {
	defer r.Abandon()
	return r.recordNow(&event.RunQueued{})
}

// Abandon lets a run go without driving it, and forgets the events that are not stored. If none is, nothing is left of it.
func (r *Run) Abandon() {
	if r.journal.HasStored() {
		r.close()
		return
	}
	_ = r.discard(context.Background()) // tenon gc removes what is left
	if !r.site.Portable() {
		_ = os.RemoveAll(r.runtime.Store.RunDir(r.ID()))
	}
}

func (r *Run) close() {
	r.endProcesses()
	r.site.Close()
	r.journal.Close()
}

// discard is close for a run that was never stored. It removes the worktree too.
func (r *Run) discard(ctx context.Context) error {
	defer r.journal.Close()
	r.endProcesses()
	return r.site.Discard(ctx)
}

func (r *Run) endProcesses() {
	r.abandonWorkers()
	r.mcp.Close()
	r.workplaces.close()
	r.checkpoints.lease.Abandon()
	if r.unlockFolder != nil {
		r.unlockFolder()
	}
}

// lockFolder keeps other runs from changing the user's folder, if this one is to change it.
func (r *Run) lockFolder(ctx context.Context, b *blueprint.Blueprint) (err error) {
	if ownership.Shares(b, r.site.Worktree) {
		r.unlockFolder, err = ownership.LockFolder(ctx, r.site.Files.Root)
	}
	return err
}
