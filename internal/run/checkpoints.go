package run

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/git/workspace"
)

// checkpoints keeps the journal's record of the files up to date.
type checkpoints struct {
	history     *history
	files       *workspace.Workspace
	safekeeping safekeeping
	// pending delivers the checkpoint that is being taken in the background, and is nil when none is.
	pending chan snapshot
	// untouched is set while nothing of the run's can have written to the files since its processes were ended.
	// A change that is found then is someone else's.
	untouched bool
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

// snapshot is a checkpoint that has been taken and is not recorded yet.
type snapshot struct {
	checkpoint *event.Checkpoint
	// others are the events that go with a run's first checkpoint.
	others []event.Body
	err    error
}

// taker returns a function that takes a snapshot against the newest checkpoint. That may run on any goroutine.
func (c *checkpoints) taker(ctx context.Context) func() snapshot {
	previous := c.history.state.Tree()
	covers := c.history.journal.Seq()
	return func() snapshot {
		s := snapshot{checkpoint: &event.Checkpoint{Covers: covers}}
		s.err = c.fill(ctx, &s, previous)
		return s
	}
}

func (c *checkpoints) fill(ctx context.Context, s *snapshot, previous string) error {
	tree, err := c.files.Snapshot(ctx)
	if err != nil {
		return err
	}
	s.checkpoint.Tree = tree
	if tree != previous {
		if err := c.safekeeping.ShareTree(ctx, tree); err != nil {
			return err
		}
	}
	if previous != "" {
		s.checkpoint.Changes, err = c.files.Changes(ctx, previous, tree)
		return err
	}
	ignored, err := c.saveIgnored(ctx)
	s.others = append([]event.Body{ignored}, c.saveGitDirs()...)
	return err
}

func (c *checkpoints) saveIgnored(ctx context.Context) (*event.IgnoredSaved, error) {
	tree, unsaved, err := c.files.SaveIgnored(ctx)
	return &event.IgnoredSaved{Tree: tree, Unsaved: unsaved}, err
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
	take := c.taker(ctx)
	result := make(chan snapshot, 1)
	c.pending = result
	go func() { result <- take() }()
}

func (c *checkpoints) record(s snapshot) error {
	c.pending = nil
	if s.err != nil {
		return s.err
	}
	return c.history.record(append([]event.Body{s.checkpoint}, s.others...)...)
}

// recordNow takes a checkpoint on this goroutine, and records it.
func (c *checkpoints) recordNow(ctx context.Context) error { return c.record(c.taker(ctx)()) }

// recordIfChanged is recordNow, but records nothing if the newest checkpoint holds all. With byOthers, a change is not the run's.
func (c *checkpoints) recordIfChanged(ctx context.Context, byOthers bool) error {
	s := c.taker(ctx)()
	s.checkpoint.Outside = byOthers
	state := c.history.state
	if s.err == nil && s.checkpoint.Tree == state.Tree() && !state.Touched() {
		return nil
	}
	return c.record(s)
}

// hasFiles is false before the first checkpoint, when nothing has been changed, and once the folder is gone.
func (c *checkpoints) hasFiles() bool { return c.history.state.Tree() != "" && c.files.Present() }

// recordLast is for when the run's processes have been ended. It catches what those in the background wrote.
func (c *checkpoints) recordLast(ctx context.Context) error {
	if !c.hasFiles() {
		return nil
	}
	if c.pending != nil {
		<-c.pending
		c.pending = nil
	}
	byOthers := c.untouched
	c.untouched = true
	return c.recordIfChanged(ctx, byOthers)
}

// recordIgnored notes how the ignored files stand as the run comes to rest or leaves it, so that an undo can tell whose changes are whose.
func (c *checkpoints) recordIgnored(ctx context.Context, byOthers bool) error {
	if !c.hasFiles() {
		return nil
	}
	saved, err := c.saveIgnored(ctx)
	if err != nil {
		return err
	}
	if last := c.history.ignored; saved.Tree == last.Tree && slices.Equal(saved.Unsaved, last.Unsaved) {
		return nil
	}
	saved.Outside = byOthers
	return c.history.record(saved)
}

// catchUp records what changed while no process drove the run.
func (c *checkpoints) catchUp(ctx context.Context, byOthers bool) error {
	h := c.history
	if h.state.Tree() == "" {
		return nil
	}
	for _, earlier := range slices.Compact([]string{h.receipt().BaseTree, h.state.Tree()}) {
		if err := c.files.Keep(ctx, earlier); err != nil {
			return err
		}
	}
	if h.ignored.Tree != "" {
		if err := c.files.KeepIgnored(ctx, h.ignored.Tree); err != nil {
			return err
		}
	}
	if err := c.recordIfChanged(ctx, byOthers); err != nil {
		return err
	}
	return errors.Join(c.recordIgnored(ctx, byOthers), h.record(c.saveGitDirs()...))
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
