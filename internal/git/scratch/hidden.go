package scratch

import (
	"context"
	"slices"

	"github.com/tenon/tenon/internal/git/scratch/deps"
	"github.com/tenon/tenon/internal/git/withheld"
	"github.com/tenon/tenon/internal/git/workspace"
	"github.com/tenon/tenon/internal/sandbox"
)

// hiddenPaths returns the absolute paths of all that commands may not read. No copy gets any of it.
func (p *Pool) hiddenPaths() []string {
	hidden := p.options.Sandbox.HiddenPaths()
	if p.options.Secret != nil {
		hidden = append(hidden, p.options.Sandbox.Unallowed(p.options.Secret())...)
	}
	return hidden
}

// visibleFiles returns those of a tree's files that are not hidden.
func (l *lease) visibleFiles(files []workspace.File) []workspace.File {
	if len(l.hidden) == 0 {
		return files
	}
	return slices.DeleteFunc(slices.Clone(files), func(f workspace.File) bool { return withheld.Covers(l.hidden, f.Path) })
}

func (l *lease) visibleEntries(entries []deps.Entry) []deps.Entry {
	return slices.DeleteFunc(entries, func(e deps.Entry) bool { return withheld.Covers(l.hidden, e.Path) })
}

// openHistory keeps hidden files out of the objects that the copy borrows, until it is released.
func (l *lease) openHistory(ctx context.Context, c *Copy, commit string) (objects string, err error) {
	p := l.pool
	history, err := withheld.Open(ctx, withheld.Options{StateDir: p.stateDir, Checkout: p.origin, Root: p.ws.Root, Hidden: p.hiddenPaths(), Commit: commit})
	l.historyLock = history.Lock
	c.Area.History = func() (sandbox.History, error) { return sandbox.History{Hidden: history.Hidden}, nil }
	return history.Objects, err
}

func (l *lease) release() {
	if l.historyLock != nil {
		l.historyLock.Close()
	}
	l.slot.release()
}
