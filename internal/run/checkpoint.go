package run

import (
	"context"
	"errors"
	"slices"

	"github.com/tenon/tenon/event"
)

type checkpointResult struct {
	checkpoint *event.Checkpoint
	// saved is what else is recorded with a run's first checkpoint.
	saved []event.Body
	err   error
}

// checkpoint returns a function that records the files against the newest checkpoint. It may run on any goroutine.
func (r *Run) checkpoint(ctx context.Context) func() checkpointResult {
	from := r.state.Tree()
	covers := r.journal.seq
	return func() checkpointResult {
		tree, err := r.workspace.Snapshot(ctx)
		if err == nil && tree != from {
			err = r.send(ctx, tree)
		}
		c := &event.Checkpoint{Tree: tree, Covers: covers}
		var saved []event.Body
		switch {
		case err != nil:
		case from == "":
			var ignored *event.IgnoredSaved
			ignored, err = r.saveIgnored(ctx)
			saved = append([]event.Body{ignored}, r.saveGitDirs()...)
		default:
			c.Changes, err = r.workspace.Changes(ctx, from, tree)
		}
		return checkpointResult{c, saved, err}
	}
}

func (r *Run) saveIgnored(ctx context.Context) (*event.IgnoredSaved, error) {
	tree, unsaved, err := r.workspace.SaveIgnored(ctx)
	return &event.IgnoredSaved{Tree: tree, Unsaved: unsaved}, err
}

// recordIgnored notes how the ignored files stand as the run comes to rest or leaves it, so that an undo can tell whose changes are whose.
func (r *Run) recordIgnored(ctx context.Context, outside bool) error {
	if r.state.Tree() == "" || !r.workspace.Present() {
		return nil
	}
	saved, err := r.saveIgnored(ctx)
	if err != nil || saved.Tree == r.ignored.Tree && slices.Equal(saved.Unsaved, r.ignored.Unsaved) {
		return err
	}
	saved.Outside = outside
	return r.record(saved)
}

// beginSnapshot takes a checkpoint in the background, so that it overlaps the wait for the model.
// The engine asks for it before anything else may change a file.
func (r *Run) beginSnapshot(ctx context.Context) {
	if r.snapshot == nil {
		take := r.checkpoint(ctx)
		result := make(chan checkpointResult, 1)
		r.snapshot = result
		go func() { result <- take() }()
	}
}

func (r *Run) awaitSnapshot(ctx context.Context) error {
	r.beginSnapshot(ctx)
	pending := r.snapshot
	r.snapshot = nil
	var result checkpointResult
	select {
	case result = <-pending:
	default:
		if err := r.outside(func() { result = <-pending }); err != nil {
			return err
		}
	}
	return r.orHalt(r.recordSnapshot(result))
}

func (r *Run) recordSnapshot(result checkpointResult) error {
	r.snapshot = nil
	if result.err != nil {
		return result.err
	}
	return r.record(append([]event.Body{result.checkpoint}, result.saved...)...)
}

// lastSnapshot also catches what background processes wrote. With no first checkpoint, nothing has been changed.
func (r *Run) lastSnapshot(ctx context.Context) error {
	if r.state.Tree() == "" || !r.workspace.Present() {
		return nil
	}
	if r.snapshot != nil {
		<-r.snapshot
		r.snapshot = nil
	}
	result := r.checkpoint(ctx)()
	result.checkpoint.Outside = r.still
	r.still = true
	return r.recordIfChanged(result)
}

// catchUp records what changed while no process drove the run. After a clean rest that
// is someone else's work; after a crash it may be the work of the call that was cut off.
func (r *Run) catchUp(ctx context.Context, outside bool) error {
	tree := r.state.Tree()
	if tree == "" {
		return nil
	}
	for _, earlier := range slices.Compact([]string{r.journal.tally.Receipt().BaseTree, tree}) {
		if err := r.workspace.Keep(ctx, earlier); err != nil {
			return err
		}
	}
	if r.ignored.Tree != "" {
		if err := r.workspace.KeepIgnored(ctx, r.ignored.Tree); err != nil {
			return err
		}
	}
	result := r.checkpoint(ctx)()
	result.checkpoint.Outside = outside
	if err := r.recordIfChanged(result); err != nil {
		return err
	}
	return errors.Join(r.recordIgnored(ctx, outside), r.record(r.saveGitDirs()...))
}

func (r *Run) recordIfChanged(result checkpointResult) error {
	if result.err == nil && result.checkpoint.Tree == r.state.Tree() && !r.state.Touched() {
		return nil
	}
	return r.recordSnapshot(result)
}
