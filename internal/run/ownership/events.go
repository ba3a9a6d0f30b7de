package ownership

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/files/stamp"
	"github.com/tenon/tenon/internal/git/workspace"
)

// Writer is what of the run's has been able to write since the files were last recorded. A larger one can do more.
type Writer int

const (
	// Nothing of the run's has, so any change is someone else's.
	Nothing Writer = iota
	// FileTool is one of tenon's own tools, which takes a moment.
	FileTool
	// Process is a command, a coding CLI or an MCP server. Others may have written meanwhile, and cannot be told from it.
	Process
)

// Found is the result of a look at the files.
type Found struct {
	workspace.Moment
	// Head is nil where it is not followed.
	Head *event.Head
	// Covers is the last event whose effects the look has seen.
	Covers int64
	Writer Writer
	// Until, if set, is the time by which the Writer had ended.
	Until time.Time
}

// namedIgnored is how many ignored files one record names as changed by others.
const namedIgnored = 20

// Events returns what brings the journal from the record to what was found: the run's own changes, and then those of
// others. There are none if nothing differs.
func (r Record) Events(ctx context.Context, files *workspace.Workspace, found Found) ([]event.Body, error) {
	own, err := r.ownPart(ctx, files, found)
	if err != nil {
		return nil, err
	}
	// The ignored files come first, so that going back to a checkpoint's step keeps them as that step left them.
	var events []event.Body
	if !own.SameBesideTree(r.Moment) {
		events = append(events, Saved(own))
	}
	if own.Tree != r.Tree {
		changes, err := files.Changes(ctx, r.Tree, own.Tree)
		if err != nil {
			return nil, err
		}
		events = append(events, &event.Checkpoint{Tree: own.Tree, Covers: found.Covers, Changes: changes, Unsure: r.isUnsure(found)})
	}
	if !found.SameBesideTree(own) {
		saved, err := savedByOthers(ctx, files, own, found.Moment)
		if err != nil {
			return nil, err
		}
		saved.Unsure = r.isUnsure(found)
		events = append(events, saved)
	}
	if found.Tree == own.Tree && !r.headMovedTo(found.Head) {
		return events, nil
	}
	checkpoint, err := r.checkpointOfOthers(ctx, files, own.Tree, found)
	return append(events, checkpoint), err
}

// isUnsure reports whether both the run and others can have written what was found.
func (r Record) isUnsure(found Found) bool { return r.Shared && found.Writer == Process }

func (r Record) headMovedTo(head *event.Head) bool {
	return head != nil && (r.Head == nil || *r.Head != *head)
}

// ownPart returns the record's moment with those of the changes that count as the run's.
func (r Record) ownPart(ctx context.Context, files *workspace.Workspace, found Found) (workspace.Moment, error) {
	if found.Writer == Nothing {
		return r.Moment, nil
	}
	committed := r.committedByOthers(ctx, files, found.Head)
	if len(committed) == 0 && found.Until.IsZero() {
		return found.Moment, nil
	}
	return files.Divide(ctx, workspace.Span{Before: r.Moment, After: found.Moment}, func(path string) bool {
		return committed[path] || changedAfter(filepath.Join(files.Root, path), found.Until)
	})
}

// committedByOthers returns the files in which a new HEAD differs from the recorded one. Commands get a git that cannot
// move HEAD, except on Windows. There are none if the old commit is gone.
func (r Record) committedByOthers(ctx context.Context, files *workspace.Workspace, head *event.Head) map[string]bool {
	if r.Head == nil || head == nil || r.Head.Commit == head.Commit || runtime.GOOS == "windows" {
		return nil
	}
	paths, _ := files.ChangedBetween(ctx, r.Head.Commit, head.Commit)
	return paths
}

// changedAfter is false for the zero time, and for a file that is gone: an undo that brings one back loses nothing.
func changedAfter(path string, t time.Time) bool {
	if t.IsZero() {
		return false
	}
	info, err := os.Lstat(path)
	return err == nil && stamp.Of(info).Changed > t.UnixNano()
}

func savedByOthers(ctx context.Context, files *workspace.Workspace, before, after workspace.Moment) (*event.IgnoredSaved, error) {
	saved := Saved(after)
	saved.Outside = true
	if before.Ignored == "" {
		return saved, nil
	}
	changes, err := files.Changes(ctx, before.Ignored, after.Ignored)
	for _, c := range changes {
		if len(saved.Changed) < namedIgnored && !workspace.IsInCache(c.Path) {
			saved.Changed = append(saved.Changed, c.Path)
		}
	}
	return saved, err
}

// checkpointOfOthers leads from a tree to the one found, and in a shared folder moves the base along.
func (r Record) checkpointOfOthers(ctx context.Context, files *workspace.Workspace, from string, found Found) (c *event.Checkpoint, err error) {
	c = &event.Checkpoint{Tree: found.Tree, Covers: found.Covers, Outside: true, Unsure: r.isUnsure(found)}
	if r.headMovedTo(found.Head) {
		c.Head = found.Head
	}
	if c.Changes, err = files.Changes(ctx, from, found.Tree); err != nil || !r.Shared {
		return c, err
	}
	base, err := files.Rebase(ctx, r.Base, from, found.Tree)
	if err != nil || base == r.Base {
		return c, err
	}
	c.Base = base
	c.BaseChanges, err = files.Changes(ctx, r.Base, base)
	return c, err
}

// HeadOf returns what is checked out, or nil where that is not followed.
func (r Record) HeadOf(ctx context.Context, files *workspace.Workspace) *event.Head {
	if !r.Shared {
		return nil
	}
	if head := files.Head(ctx); head != (event.Head{}) {
		return &head
	}
	return nil
}
