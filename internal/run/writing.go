package run

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/files/stamp"
	"github.com/tenon/tenon/internal/files/wording"
	"github.com/tenon/tenon/internal/git/workspace"
	"github.com/tenon/tenon/internal/run/ownership"
	"github.com/tenon/tenon/internal/tool"
)

// writing follows when the run can write to its files, so that what changes at other times is known to be someone else's.
// In a folder that is shared, each such time lies between two looks. In a worktree it lasts until the files are frozen.
type writing struct {
	// writer is what has been able to write since the last look. until is set only after a crash, to when that had ended.
	writer ownership.Writer
	until  time.Time
	// calls counts those that are under way and can write. Only a fan-out has more than one.
	calls int
	lease *ownership.Lease
	// passedOver is the workspace's list as of the last look. othersWriteLarge is set once someone else has changed such a file.
	passedOver       map[string]stamp.Stamp
	othersWriteLarge bool
	// stop ends the run so that it can be resumed. It is nil until the run is driven.
	stop func(reason string)
}

func newCheckpoints(h *history, files *workspace.Workspace, keeping safekeeping, runDir string) *checkpoints {
	return &checkpoints{history: h, files: files, safekeeping: keeping, writing: writing{writer: ownership.Process, lease: ownership.NewLease(runDir)}}
}

func (c *checkpoints) shared() bool { return c.history.files.Shared }

// updateShared looks at all the files of a shared folder.
func (c *checkpoints) updateShared(ctx context.Context) error {
	err := c.update(ctx, ignoredSparingly)
	passedOver := c.files.PassedOver()
	if c.writer == ownership.Nothing && !maps.Equal(passedOver, c.passedOver) {
		c.othersWriteLarge = true
	}
	c.passedOver = passedOver
	return err
}

// beginWriting records what has changed so far, and lets the writer write.
func (c *checkpoints) beginWriting(ctx context.Context, writer ownership.Writer) (err error) {
	if c.shared() {
		if c.calls == 0 {
			err = c.updateShared(ctx)
		}
		c.lease.Open()
	}
	c.calls++
	c.writer = max(c.writer, writer)
	return err
}

// stopWriting says that nothing of the run's can write, and that the journal has all that it wrote.
func (c *checkpoints) stopWriting() {
	c.writer = ownership.Nothing
	if c.shared() {
		c.lease.Close(c.history.journal.Seq())
	}
}

// updateAfterBreak records what changed since the run came to rest, or since its process died.
func (c *checkpoints) updateAfterBreak(ctx context.Context, atRest bool) error {
	c.writer = ownership.Nothing
	if !atRest {
		c.writer, c.until, _ = c.lease.AfterCrash(c.history.breakAt)
	}
	err := c.update(ctx, everything)
	c.until = time.Time{}
	c.writer = ownership.Process
	return err
}

// updateAtRest records all of the ignored files as the run comes to rest. Its processes have ended, and the tree is recorded.
func (c *checkpoints) updateAtRest(ctx context.Context) error {
	if !c.hasFiles() {
		return nil
	}
	record := c.history.files
	now, err := c.files.Record(ctx)
	if err != nil {
		return err
	}
	// The run has ended on the recorded tree. A later change to that is found when it is taken up again.
	now.Tree = record.Tree
	found := ownership.Found{Moment: now, Writer: ownership.Process}
	if c.othersWriteLarge {
		found.Writer = ownership.Nothing
	}
	events, err := record.Events(ctx, c.files, found)
	return c.record(snapshot{events, err})
}

// watchHead stops the run if the events show that the checkout has gone to other work. A commit or a pull between the
// run's calls only moves its base.
func (c *checkpoints) watchHead(events []event.Body) {
	was := c.history.files.Head
	for _, body := range events {
		moved, is := body.(*event.Checkpoint)
		if !is || moved.Head == nil || was == nil || was.Commit == moved.Head.Commit || c.stop == nil {
			continue
		}
		switch {
		case was.Branch != moved.Head.Branch:
			c.stop(fmt.Sprintf("the checkout was switched from %s to %s; a resume goes on from whatever is checked out then", nameOf(*was), nameOf(*moved.Head)))
		case c.writer != ownership.Nothing && len(moved.Changes) > 0:
			c.stop(fmt.Sprintf("HEAD moved to %.10s while a command of the run was at work; a resume goes on from there", moved.Head.Commit))
		}
	}
}

func nameOf(head event.Head) string { return cmp.Or(head.Branch, fmt.Sprintf("%.10s", head.Commit)) }

// beginWriting comes before anything that can write to the run's files, and endWriting after its result is recorded.
func (r *Run) beginWriting(ctx context.Context, writer ownership.Writer) {
	r.haltOn(r.checkpoints.beginWriting(context.WithoutCancel(ctx), writer))
	if len(r.savedByOthers) > 0 && r.checkpoints.shared() {
		r.haltOn(r.site.ProtectNew(r.savedByOthers))
	}
	r.savedByOthers = nil
}

func (r *Run) endWriting(ctx context.Context) { r.haltOn(r.endCall(context.WithoutCancel(ctx))) }

// endCall records at once what a call wrote to a shared folder, before the next request gives others time to write
// too. While a process of the run is left, the writing goes on.
func (r *Run) endCall(ctx context.Context) error {
	c := r.checkpoints
	c.calls--
	if !c.shared() || c.calls > 0 || r.hasProcesses() {
		return nil
	}
	return r.finishWriting(ctx)
}

// finishWriting records what the run's processes wrote, once they have ended.
func (r *Run) finishWriting(ctx context.Context) error {
	c := r.checkpoints
	var err error
	if c.shared() {
		err = c.updateShared(ctx)
	} else {
		err = c.update(ctx, treeOnly)
	}
	if err == nil && c.files.Present() && !r.hasMCPPrograms() {
		c.stopWriting()
	}
	return err
}

func (r *Run) hasProcesses() bool {
	return r.hasMCPPrograms() || r.checkpoints.writer == ownership.Process && r.workplaces.author.Sandbox.Shell.HasProcesses()
}

// hasMCPPrograms reports whether the run may have started a server on this machine. Those live as long as it does.
func (r *Run) hasMCPPrograms() bool {
	if r.mcp == nil {
		return false
	}
	for _, server := range r.options.Settings.MCP {
		if len(server.Command) > 0 {
			return true
		}
	}
	return false
}

// writerOf says what a call lets write to the run's own files. A reviewer's tools work in a copy, but MCP servers do not.
func writerOf(t engine.RunTool) ownership.Writer {
	switch {
	case t.MCP != nil:
		return ownership.Process
	case t.Briefing != 0 || !t.Changes():
		return ownership.Nothing
	case tool.Writes(tool.Canonical(t.Call.Name)):
		return ownership.FileTool
	}
	return ownership.Process
}

// beginCall is beginWriting for a call of the author's. It tells the model of others' changes, lest it take them back.
func (r *Run) beginCall(ctx context.Context, writer ownership.Writer) error {
	const most = 10
	r.lastOutside = nil
	r.beginWriting(ctx, writer)
	var paths []string
	for _, change := range r.lastOutside {
		paths = append(paths, change.Path)
	}
	if len(paths) == 0 {
		return nil
	}
	text := fmt.Sprintf("Someone else has changed %s. Those changes are not part of this run, and should stay.", wording.List(paths, most))
	return r.record(&event.Notice{Text: r.mask(text), ForModel: true})
}
