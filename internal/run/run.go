// Package run drives one run: it performs the engine's effects and stores the events that come of them.
//
//	r, err := run.Start(ctx, host, task, options) // or run.Resume; an error here has changed nothing
//	receipt, err := r.Drive(ctx)
//
// Events are applied at once and stored in batches, each before the next action
// outside this process. That makes two commits a turn.
package run

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/engine/blueprint"
	"github.com/tenon/tenon/internal/git/workspace"
	"github.com/tenon/tenon/internal/git/worktree"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/model"
	"github.com/tenon/tenon/internal/model/provider"
	"github.com/tenon/tenon/internal/proof"
	"github.com/tenon/tenon/internal/tool"
	"github.com/tenon/tenon/internal/tool/mcpclient"
)

// Host is what all runs of a process share.
type Host struct {
	Store *store.Store
	Paths config.Paths
	// Environ is the environment that commands inherit, less its secrets.
	Environ []string
	Version string
	// Trace, if set, is given each event of every run and loop once it is stored. It must not wait.
	Trace func(store.Record)
	Team  Team
	// Portable has new runs and loops travel through the remote of a shared Store, so that any machine can go on with them.
	Portable bool
}

// Task is what a new run is to do.
type Task struct {
	// ID is the run's, or empty for a new one.
	ID     string
	Text   string
	Images []event.Image
	// Inputs are texts for the regions that are seeded by name.
	Inputs    map[string]string
	Dir       string
	Blueprint *blueprint.Blueprint
	Lane      *Lane
}

// Options hold for one stretch of a run, from a start or a resume to the next rest.
type Options struct {
	Settings  config.Settings
	Providers *provider.Set
	// Flags are the settings, by key, that a resume should keep.
	Flags map[string]string
	// Detached runs wait for `tenon respond` when they have a question.
	Detached bool
	// Parks lets a run go, with all that it holds, while it waits for a person or for quota. The caller resumes it when that is due.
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
	Host
	Options

	journal   journal
	state     *engine.State
	workspace *workspace.Workspace
	worktree  *event.Worktree
	travel    *travel
	envFiles  envFiles
	guard     Guard
	// author is the bench in the workspace, and read what its model knows of each file. reviewer is nil between reviews.
	author, reviewer *bench
	read             map[string]string
	agents           agents
	crew             crew
	// mcp is nil until a server is needed. mcpNotes say, at the start, why some are not used.
	mcp      *mcpclient.Servers
	mcpNotes []string
	job      job

	outset startRecord
	// baselineNews carries what the baseline finds broken to the driver.
	baselineNews chan string
	prover       *proof.Prover
	// baseline starts the old tree's test run, which background waits for.
	baseline   *time.Timer
	background sync.WaitGroup
	// ignored is the newest record of ignored files; steps counts the checkpoints that changed a file; moves, those that no call explains.
	ignored      event.IgnoredSaved
	steps, moves int
	// still is set while nothing of the run's can have written to the workspace since its processes were ended.
	still bool
	// reservedUpTo is what the run may have spent in all by the end of its reservation from a shared budget.
	reservedUpTo float64
	// asked is the task and the messages that followed it.
	asked string

	// snapshot delivers the checkpoint that is being taken, and is nil when none is.
	snapshot chan checkpointResult
	// halt ends the effect under way, with the reason to stop the run.
	halt    context.CancelCauseFunc
	mailDue <-chan struct{}
	// errands are what slow work needs done to the state while it goes on.
	errands chan func() error
	// answered ends the wait for a person, and is nil when there is none.
	answered context.CancelFunc
	// admitted is set while a server starts the run, setUp once a move has run the setup command, and due once the run parks.
	admitted, setUp bool
	due             time.Time
}

// Start checks that a task can run and seeds its context. Nothing is stored and no model is asked before Drive.
func Start(ctx context.Context, host Host, task Task, options Options) (*Run, error) {
	return begin(ctx, &Run{Host: host, Options: options}, task)
}

func begin(ctx context.Context, r *Run, task Task) (*Run, error) {
	id, err := r.Store.NewID()
	if err != nil {
		return nil, err
	}
	if task.Lane != nil {
		id = task.Lane.Run
	}
	r.journal.run = cmp.Or(task.ID, id)
	if err := r.start(ctx, task); err != nil {
		r.close()
		if r.worktree != nil && r.travel == nil {
			err = errors.Join(err, worktree.Remove(context.WithoutCancel(ctx), *r.worktree))
		}
		return nil, err
	}
	return r, nil
}

func (r *Run) start(ctx context.Context, task Task) error {
	setup, err := r.setup(ctx, task.Blueprint)
	if err != nil {
		return err
	}
	definition, err := json.Marshal(task.Blueprint)
	if err != nil {
		return err
	}
	warnings, err := r.settleIn(ctx, task)
	if err != nil {
		return err
	}
	var rules *event.LaneRules
	if task.Lane != nil && task.Lane.Rules.Loop+task.Lane.Rules.Task != "" {
		rules = &task.Lane.Rules
	}
	err = r.record(&event.RunStarted{
		Task: r.guard.Mask(task.Text), Images: task.Images, Inputs: r.maskInputs(task.Inputs),
		Dir: r.workspace.Dir, Root: r.workspace.Root, Worktree: r.worktree, Lane: rules, Objects: r.workspace.Store(),
		Blueprint: task.Blueprint.Name, Definition: definition, Platform: runtime.GOOS, Version: r.Version, Setup: setup, Portable: r.Portable,
	})
	for _, warning := range append(warnings, r.mcpNotes...) {
		if err == nil {
			err = r.notice("%s", warning)
		}
	}
	if err != nil {
		return err
	}
	if err := r.adopt(ctx, task); err != nil {
		return err
	}
	if err := r.rehearse(ctx); err != nil {
		return err
	}
	r.journal.writer, err = r.Store.Create(r.journal.run)
	return err
}

// settleIn opens the folder that the run works in: the user's, or a new worktree.
func (r *Run) settleIn(ctx context.Context, task Task) (warnings []string, err error) {
	dir := task.Dir
	lane := cmp.Or(task.Lane, &Lane{})
	if r.Portable || lane.Branch != "" || r.admitted || r.Settings.Worktree && changesFiles(task.Blueprint) && !onlyJudges(task.Blueprint) {
		var tree event.Worktree
		options := worktree.Options{KeepIgnored: r.Settings.KeepIgnored, Hidden: r.guard.Confiner.Hides, Branch: lane.Branch, Base: lane.Base, Shared: r.Team.Role != ""}
		if r.Portable {
			options.Branch = ""
			if options.Base, err = r.setOut(ctx, lane.Base); err != nil {
				return nil, err
			}
		}
		if tree, dir, warnings, err = worktree.Create(ctx, dir, r.Store.Dir, r.journal.run, options); err != nil {
			return nil, err
		}
		r.worktree = &tree
	}
	if err := r.equip(ctx, dir); err != nil || r.admitted && lane.Work == nil {
		return warnings, err
	}
	if r.Settings.Setup == "" && lane.Base != "" {
		failures, err := r.updatePackages(ctx)
		return append(warnings, failures...), err
	}
	return warnings, r.setUpWorktree(ctx)
}

// rehearse runs the engine up to its first request. An error before that is a refusal to start.
func (r *Run) rehearse(ctx context.Context) error {
	for ctx.Err() == nil && !r.admitted {
		var err error
		switch effect := r.state.Next().(type) {
		case engine.Record:
			if usd, _ := r.state.Exposure(effect); usd > 0 && r.Purse != nil {
				return nil // Drive reserves it first
			}
			err = r.record(effect...)
		case engine.Describe:
			err = r.describe(ctx, effect)
		case engine.Seed:
			err = r.seed(ctx, effect)
		case engine.End:
			if effect.Cause == event.CauseError {
				return errors.New(effect.Reason)
			}
			return nil
		default:
			return nil
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}

// Resume takes up a run that no process is driving. The inputs, a message or an answer, are its next events.
func Resume(ctx context.Context, host Host, id string, options Options, inputs ...event.Body) (*Run, error) {
	writer, err := host.Store.Claim(id)
	if err != nil {
		return nil, err
	}
	r := &Run{Host: host, Options: options, journal: journal{run: id, writer: writer}}
	if err := r.resume(ctx, inputs); err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}

func (r *Run) resume(ctx context.Context, inputs []event.Body) error {
	events, err := r.replay()
	if err != nil {
		return err
	}
	setup, err := r.setup(ctx, r.state.Blueprint)
	if err != nil {
		return err
	}
	moved, err := r.reopenFiles(ctx, events)
	if err != nil {
		return err
	}
	r.restoreTools(events)
	r.tidyAfterCrew()
	atRest := r.state.AtRest()
	if err := r.record(append([]event.Body{&event.RunResumed{Setup: setup}}, moved...)...); err != nil {
		return err
	}
	if err := r.catchUp(ctx, atRest || moved != nil); err != nil {
		return err
	}
	return r.receive(inputs...)
}

// reopenFiles returns the events that tell of a move, if there was one.
func (r *Run) reopenFiles(ctx context.Context, events []event.Event) ([]event.Body, error) {
	if r.state.Started.Portable {
		return r.move(ctx, events)
	}
	r.worktree = r.state.Started.Worktree
	if err := r.equip(ctx, r.state.Started.Dir); err != nil {
		return nil, fmt.Errorf("%w; the run needs its folder back", err)
	}
	return nil, r.hideEarlierSecrets(ctx, events)
}

// restoreTools tells the tools which files the model has read, and clears up after a write that was cut off.
func (r *Run) restoreTools(events []event.Event) {
	var open event.Call
	for _, e := range events {
		switch b := e.Body.(type) {
		case *event.ToolStarted:
			open = b.Call
		case *event.ToolFinished:
			open = event.Call{}
			r.remember(b)
			r.author.tools.Remember(b.Path, b.Digest)
		}
	}
	if tool.Writes(open.Name) {
		r.author.tools.Tidy(tool.Subject(open))
	}
}

// replay rebuilds the state and the receipt from the journal.
func (r *Run) replay() ([]event.Event, error) {
	events, err := r.Store.Events(r.journal.run)
	if err != nil {
		return nil, err
	}
	for _, e := range events {
		_, body := event.Unwrap(e.Body)
		if unknown, ok := body.(*event.Unknown); ok {
			return nil, fmt.Errorf("run %s has a %q event, which a later tenon wrote; upgrade to go on with it", e.Run, unknown.Name)
		}
		r.follow(e)
	}
	r.state, err = engine.Replay(events, ecosystem.IsCode)
	return events, err
}

// equip opens the workspace and the tools.
func (r *Run) equip(ctx context.Context, dir string) (err error) {
	if r.workspace, err = r.openWorkspace(ctx, dir); err != nil {
		return err
	}
	if err := r.hideOriginSecrets(ctx); err != nil {
		return err
	}
	r.read = map[string]string{}
	r.prover = proof.New(proof.Options{
		Workspace: r.workspace, Start: r.outset.get, Sandbox: r.guard.Confiner, Settings: r.Settings,
		StateDir: r.Store.Dir, Mask: r.guard.Mask, Progress: r.Checking, Secret: r.secretFiles,
	})
	return r.resetAuthor()
}

// remember keeps what the model knows of a file for the author's next bench.
func (r *Run) remember(b *event.ToolFinished) {
	if b.Digest != "" {
		r.read[b.Path] = b.Digest
	}
	for path, digest := range b.Digests {
		r.read[path] = digest
		r.author.tools.Remember(path, digest)
	}
}

func (r *Run) openWorkspace(ctx context.Context, dir string) (*workspace.Workspace, error) {
	return workspace.Open(ctx, dir, r.Store.Dir)
}

func (r *Run) close() {
	r.abandonCrew()
	r.mcp.Close()
	r.dismissReviewer()
	r.author.close()
	if r.workspace != nil {
		go r.workspace.Close() // the kernel takes about 10 ms to let go of its watches
	}
	if r.travel != nil {
		_ = r.leaveNothing(context.Background()) // its next stretch here tries again
	}
	if r.journal.writer != nil {
		r.journal.writer.Close()
	}
}
