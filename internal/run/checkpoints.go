package run

import (
	"context"
	"fmt"
	"slices"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/git/workspace"
	"github.com/tenon/tenon/internal/run/ownership"
)

// checkpoints keeps the journal's record of the files up to date.
type checkpoints struct {
	history     *history
	files       *workspace.Workspace
	safekeeping safekeeping
	// pending delivers the checkpoint that is being taken in the background, and is nil when none is.
	pending chan snapshot
	writing
}

// safekeeping is what a site does beside a checkpoint, so that the run can be resumed and undone.
type safekeeping interface {
	ShareTree(ctx context.Context, tree string) error
	SaveGitDirs(run string) (unsaved []string)
}

// noSafekeeping is for a run that is only being ended. It starts no command, and has no next stretch.
type noSafekeeping struct{}

func (noSafekeeping) ShareTree(context.Context, string) error { return nil }
func (noSafekeeping) SaveGitDirs(string) []string             { return nil }

// snapshot is the result of a look at the files that is not recorded yet.
type snapshot struct {
	events []event.Body
	err    error
}

// scope says how much a look takes in.
type scope int

const (
	treeOnly scope = iota
	// ignoredSparingly takes in the ignored files too, but not each version of a large one.
	ignoredSparingly
	everything
)

// looker returns a function that looks at the files, and makes the events for what has changed since the newest record.
// That may run on any goroutine. With needsCheckpoint, there is a checkpoint among them even if nothing has changed.
func (c *checkpoints) looker(ctx context.Context, s scope, needsCheckpoint bool) func() snapshot {
	record := c.history.files
	found := ownership.Found{Moment: record.Moment, Covers: c.history.journal.Seq(), Writer: c.writer, Until: c.until}
	if record.Tree == "" {
		return func() snapshot { return c.first(ctx, record, found.Covers) }
	}
	return func() snapshot {
		var err error
		if found.Moment, err = c.moment(ctx, s, record.Moment); err != nil {
			return snapshot{err: err}
		}
		if found.Tree != record.Tree {
			if err := c.safekeeping.ShareTree(ctx, found.Tree); err != nil {
				return snapshot{err: err}
			}
		}
		found.Head = record.HeadOf(ctx, c.files)
		events, err := record.Events(ctx, c.files, found)
		if needsCheckpoint && !slices.ContainsFunc(events, isCheckpoint) {
			events = append(events, &event.Checkpoint{Tree: found.Tree, Covers: found.Covers})
		}
		return snapshot{events, err}
	}
}

func isCheckpoint(body event.Body) bool {
	_, is := body.(*event.Checkpoint)
	return is
}

// moment records the files. What lies outside the scope is taken to be as it was.
func (c *checkpoints) moment(ctx context.Context, s scope, before workspace.Moment) (now workspace.Moment, err error) {
	switch s {
	case everything:
		return c.files.Record(ctx)
	case ignoredSparingly:
		return c.files.RecordSparingly(ctx)
	}
	now = before
	now.Tree, err = c.files.Snapshot(ctx)
	return now, err
}

// first makes the events of a run's starting point.
func (c *checkpoints) first(ctx context.Context, record ownership.Record, covers int64) snapshot {
	start, err := c.files.Record(ctx)
	if err == nil {
		err = c.safekeeping.ShareTree(ctx, start.Tree)
	}
	if err != nil {
		return snapshot{err: err}
	}
	events := []event.Body{&event.Checkpoint{Tree: start.Tree, Covers: covers, Head: record.HeadOf(ctx, c.files)}, ownership.Saved(start)}
	return snapshot{events: append(events, c.saveGitDirs()...)}
}

// saveGitDirs returns a notice for each git directory that could not be saved.
func (c *checkpoints) saveGitDirs() (notices []event.Body) {
	for _, path := range c.safekeeping.SaveGitDirs(c.history.ID()) {
		notices = append(notices, &event.Notice{Text: fmt.Sprintf("Commands can write to %s, and it is too large or unreadable to copy for an undo.", path)})
	}
	return notices
}

// begin takes a checkpoint in the background, so that it overlaps the wait for the model.
// The engine asks for it before anything else may change a file.
func (c *checkpoints) begin(ctx context.Context) {
	if c.pending != nil {
		return
	}
	look := c.looker(ctx, treeOnly, true)
	result := make(chan snapshot, 1)
	c.pending = result
	go func() { result <- look() }()
}

func (c *checkpoints) record(s snapshot) error {
	c.pending = nil
	if s.err != nil {
		return s.err
	}
	c.watchHead(s.events)
	return c.history.record(s.events...)
}

// recordNow takes a checkpoint on this goroutine, and records it.
func (c *checkpoints) recordNow(ctx context.Context) error {
	return c.record(c.looker(ctx, treeOnly, true)())
}

// update looks at the files on this goroutine, and records what the journal lacks. Before the first checkpoint it does nothing.
func (c *checkpoints) update(ctx context.Context, s scope) error {
	if c.pending != nil {
		// If that look has failed, the next one fails too or takes its place.
		_ = c.record(<-c.pending)
	}
	if !c.hasFiles() {
		return nil
	}
	return c.record(c.looker(ctx, s, c.history.state.Touched())())
}

// hasFiles is false before the first checkpoint, when nothing has been changed, and once the folder is gone.
func (c *checkpoints) hasFiles() bool { return c.history.state.Tree() != "" && c.files.Present() }

// catchUp records what changed while no process drove the run.
func (c *checkpoints) catchUp(ctx context.Context, atRest bool) error {
	h := c.history
	if h.state.Tree() == "" {
		return nil
	}
	for _, earlier := range slices.Compact([]string{h.files.Base, h.files.Tree}) {
		if err := c.files.Keep(ctx, earlier); err != nil {
			return err
		}
	}
	if h.files.Ignored != "" {
		if err := c.files.KeepIgnored(ctx, h.files.Ignored); err != nil {
			return err
		}
	}
	if err := c.updateAfterBreak(ctx, atRest); err != nil {
		return err
	}
	return h.record(c.saveGitDirs()...)
}

// awaitCheckpoint records the checkpoint that is being taken, or a new one.
func (r *Run) awaitCheckpoint(ctx context.Context) error {
	c := r.checkpoints
	c.begin(ctx)
	// With pending cleared, await leaves the snapshot to this function.
	pending := c.pending
	c.pending = nil
	var s snapshot
	select {
	case s = <-pending:
	default:
		if err := r.await(func() { s = <-pending }); err != nil {
			return err
		}
	}
	r.haltOn(c.record(s))
	return nil
}
