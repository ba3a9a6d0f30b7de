// Package ownership decides whose the changes in a run's folder are, and makes the events that say so.
//
// A run looks at the files before and after each call that can write. What changed while no call and no process of the
// run's was at work is someone else's. It moves the run's base, and so stays out of its diff, its proof and its undo.
// After a crash, the run's Lease says until when it may have been writing.
//
//	found := ownership.Found{Moment: now, Head: head, Writer: ownership.Nothing}
//	events, err := record.Events(ctx, files, found)
package ownership

import (
	"cmp"
	"encoding/json"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/blueprint"
	"github.com/tenon/tenon/internal/git/workspace"
)

// Record is what a run's journal says of its files. The zero Record is ready to fold events.
type Record struct {
	// Moment is the newest state of the files. Its Tree is empty before the first checkpoint.
	workspace.Moment
	// Base is the tree that the run's change is measured from.
	Base string
	// Head is nil unless the folder is shared and a repository.
	Head *event.Head
	// Shared is set for a run that makes a change in the user's own folder, where others work too. A worktree is the
	// run's alone: whatever is changed there is proved, reviewed and committed with its change.
	Shared bool
}

// Shares reports whether a run of this blueprint, with this worktree or nil, makes a change in the user's own folder.
func Shares(b *blueprint.Blueprint, worktree *event.Worktree) bool {
	return worktree == nil && b.ChangesFiles() && !b.OnlyJudges()
}

// Fold takes the run's next event.
func (r *Record) Fold(body event.Body) {
	switch b := body.(type) {
	case *event.RunStarted:
		var definition blueprint.Blueprint
		r.Shared = json.Unmarshal(b.Definition, &definition) == nil && Shares(&definition, b.Worktree)
	case *event.Checkpoint:
		r.Tree = b.Tree
		r.Base = cmp.Or(b.Base, r.Base, b.Tree)
		r.Head = cmp.Or(b.Head, r.Head)
	case *event.IgnoredSaved:
		r.Moment = workspace.Moment{Tree: r.Tree, Ignored: b.Tree, Unsaved: b.Unsaved, Modes: b.Modes}
	case *event.RunMoved:
		// The record of the ignored files is on the machine that the run has left.
		r.Moment = workspace.Moment{Tree: r.Tree}
	}
}

// Saved is the event that records all of a moment but its tree.
func Saved(m workspace.Moment) *event.IgnoredSaved {
	return &event.IgnoredSaved{Tree: m.Ignored, Unsaved: m.Unsaved, Modes: m.Modes}
}
