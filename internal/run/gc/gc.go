// Package gc removes old runs and loops, with all that only they need in the state folder.
package gc

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/tenon/tenon/agentcli"
	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/files/lookup"
	"github.com/tenon/tenon/internal/git/scratch"
	"github.com/tenon/tenon/internal/git/workspace"
	"github.com/tenon/tenon/internal/git/worktree"
	"github.com/tenon/tenon/internal/journal"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/proof"
	"github.com/tenon/tenon/internal/run/ownership"
	"github.com/tenon/tenon/internal/site"
)

// Options says what Collect may remove.
type Options struct {
	// Runs are the ids to consider.
	Runs []string
	// Named removes them whatever their age, and leaves the caches alone.
	Named bool
	// OlderThan is how long ago a run's last event, or a cache's last use, must be.
	OlderThan time.Duration
	DryRun    bool
}

// Report says what Collect removed, or in a dry run would remove.
type Report struct {
	DryRun  bool  `json:"dry_run"`
	Removed []Run `json:"removed"`
	// Kept are the runs that were old enough, or named, and stay all the same.
	Kept []Run `json:"kept"`
	// Ignored has an entry for each worktree that went with ignored output in it.
	Ignored []Ignored `json:"ignored,omitempty"`
	// Rescued has an entry for each run whose folder may have held the only copies of some files.
	Rescued []Rescued `json:"rescued,omitempty"`
	// Notes are sentences on what could not be freed yet.
	Notes []string `json:"notes,omitempty"`
	// Stores counts the stores of trees that went.
	Stores     int   `json:"stores"`
	FreedBytes int64 `json:"freed_bytes"`
}

// Run is one run in a Report.
type Run struct {
	Run      string          `json:"run"`
	Task     string          `json:"task"`
	Worktree *event.Worktree `json:"worktree,omitempty"`
	// Why says what keeps it.
	Why string `json:"why,omitempty"`
}

// keptError is a reason to keep a run that is no fault.
type keptError string

func (k keptError) Error() string { return string(k) }

const errStillGoing = keptError("it is still going")

// Collect removes runs with their folders and worktrees, the trees that no other run needs, and unused caches. It never
// removes a live run, unmerged work or the bytes that a run or an undo set aside. It goes on after a failure, so the
// report holds even with an error.
func Collect(ctx context.Context, s *store.Store, options Options) (Report, error) {
	c := collector{store: s, Options: options, before: time.Now().Add(-options.OlderThan), vacated: map[string]bool{}}
	c.report = Report{DryRun: options.DryRun, Removed: []Run{}, Kept: []Run{}}
	var err error
	if !options.Named {
		c.noteRescued()
		err = errors.Join(c.collectCaches(), c.collectStrays(ctx))
	}
	err = errors.Join(err, c.collectRunsAndTrees(ctx))
	if ctx.Err() != nil {
		return c.report, ctx.Err()
	}
	if !options.Named {
		err = errors.Join(err, c.collectLoops(ctx), c.collectStrayWorktrees(ctx))
	}
	if !options.DryRun {
		agentcli.New(agentcli.Options{StateDir: site.AgentsDir(s.Dir)}).Sweep()
		freed, _ := s.Shrink() // if it fails, later runs reuse the room
		c.report.FreedBytes += freed
	}
	return c.report, err
}

// collectRunsAndTrees tries the runs that failed again for as long as others go, because they may only have lacked room.
func (c *collector) collectRunsAndTrees(ctx context.Context) (err error) {
	for left := c.Runs; ; {
		freedBefore := c.report.FreedBytes
		left, err = c.collectRuns(ctx, left)
		err = errors.Join(err, c.collectTrees(ctx))
		if len(left) == 0 || c.DryRun || c.report.FreedBytes == freedBefore {
			return err
		}
	}
}

func (c *collector) collectRuns(ctx context.Context, ids []string) (failed []string, err error) {
	for _, id := range ids {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if failure := c.collectWithAttempts(ctx, id); failure != nil {
			failed = append(failed, id)
			err = errors.Join(err, failure)
		}
	}
	return failed, err
}

type collector struct {
	Options
	store  *store.Store
	before time.Time
	report Report
	// vacated has the stores of trees that a removed run may have used.
	vacated map[string]bool
}

// due reports whether a run was named, or is old enough to go.
func (c *collector) due(r event.Receipt) bool { return c.Named || r.Updated.Before(c.before) }

func (c *collector) collectRun(ctx context.Context, id string) error {
	receipt, err := c.receipt(id)
	if err != nil || !c.due(receipt) {
		return err
	}
	entry := c.entryFor(id, receipt)
	var size int64
	if receipt.Worktree != nil {
		size = workspace.DiskUse(receipt.Worktree.Path)
	}
	prepare := func() error {
		folderSize, err := c.prepareRemoval(ctx, id)
		size += folderSize
		return err
	}
	stores := c.storesOf(id)
	switch {
	case c.store.Alive(id):
		err = errStillGoing
	case c.DryRun:
		err = prepare()
	default:
		err = c.store.Delete(id, prepare)
	}
	if errors.Is(err, store.ErrOwned) {
		err = errStillGoing
	}
	if err == nil {
		c.report.Removed = append(c.report.Removed, entry)
		c.report.FreedBytes += size
		for _, name := range stores {
			c.vacated[name] = true
		}
		return nil
	}
	if kept, ok := errors.AsType[keptError](err); ok {
		entry.Why = kept.Error()
		c.report.Kept = append(c.report.Kept, entry)
		return nil
	}
	return fmt.Errorf("run %s is kept: %w", id, err)
}

// entryFor names no worktree for a cluster's run, which keeps none, or for an attempt whose contest has removed it.
func (c *collector) entryFor(id string, receipt event.Receipt) Run {
	entry := Run{Run: id, Task: receipt.Task, Worktree: receipt.Worktree}
	_, isAttempt := event.WholeOf(id)
	if journal.IsPortable(c.store, id) || isAttempt && entry.Worktree != nil && !lookup.Exists(entry.Worktree.Path) {
		entry.Worktree = nil
	}
	return entry
}

// prepareRemoval deals with all that must not simply go with a run's folder, and returns the size of what may.
func (c *collector) prepareRemoval(ctx context.Context, id string) (folderBytes int64, err error) {
	root := c.rootOf(id)
	copies := c.findOnlyCopies(ctx, id, root) // before the worktree goes, or its repositories would seem lost
	if err := c.release(ctx, id); err != nil {
		return 0, err
	}
	c.removeLockFile(ctx, id, root)
	return c.rescue(id, copies)
}

// rootOf returns the folder that a run's trees cover, or "" if its first event cannot say.
func (c *collector) rootOf(id string) string {
	first, _ := c.store.At(id, 1)
	if started, ok := first.Event.Body.(*event.RunStarted); ok {
		return started.Root
	}
	return ""
}

// removeLockFile takes and releases the lock on the checkout of a run that was killed, which has left the lock's file.
func (c *collector) removeLockFile(ctx context.Context, id, root string) {
	last, err := c.store.Last(id)
	if c.DryRun || root == "" || err != nil || event.ReceiptIn(last.Event.Body) != nil {
		return
	}
	if unlock, err := ownership.LockFolder(ctx, root); err == nil {
		unlock()
	}
}

// release removes a run's worktree, or says why the run must stay. It reads the receipt again, as the run may have
// gone on before it was locked.
func (c *collector) release(ctx context.Context, id string) error {
	receipt, err := c.receipt(id)
	switch {
	case err != nil:
		return err
	case !c.due(receipt):
		return keptError("it has just been used")
	case receipt.Loop != "" && c.store.Alive(receipt.Loop):
		return keptError("its loop is still going")
	case receipt.Worktree == nil:
		return nil
	case journal.IsPortable(c.store, id):
		return c.releasePortable(ctx, receipt)
	case !lookup.Exists(receipt.Worktree.Path) && receipt.Lane != "":
		return nil // its loop has removed the worktree, and the branch of that name is a later run's
	}
	switch what, err := worktree.Unmerged(ctx, *receipt.Worktree); {
	case err != nil:
		return err
	case what != "":
		return keptError("its worktree has " + what)
	}
	return c.removeWorktree(ctx, *receipt.Worktree)
}

func (c *collector) collectCaches() error {
	copies, copiesErr := scratch.Sweep(c.store.Dir, c.OlderThan, c.DryRun)
	results, resultsErr := proof.Sweep(c.store.Dir, c.OlderThan, c.DryRun)
	c.report.FreedBytes += copies + results
	return errors.Join(copiesErr, resultsErr)
}

// collectLoops removes the old loops that have no run left.
func (c *collector) collectLoops(ctx context.Context) error {
	ids, err := c.store.Loops("")
	for _, id := range ids {
		if c.DryRun || c.store.Alive(id) {
			continue
		}
		needed, failure := c.isLoopNeeded(id)
		if failure == nil && !needed {
			failure = c.store.Delete(id, func() error { return c.dropFromDepot(ctx, id) })
		}
		err = errors.Join(err, failure)
	}
	return err
}

// isLoopNeeded reports whether a loop is young or still has a run, going by the events that can be read.
func (c *collector) isLoopNeeded(id string) (needed bool, err error) {
	var runs []string
	err = eachReadable(c.store, id, func(e event.Event) {
		needed = needed || !e.Time.Before(c.before)
		if started, ok := e.Body.(*event.LaneStarted); ok {
			runs = append(runs, started.LaneRun)
		}
	})
	for i := 0; i < len(runs) && !needed && err == nil; i++ {
		needed, err = c.store.Has(runs[i])
	}
	return needed, err
}

// startPatience is longer than a run takes to get from its first file to its first event.
const startPatience = 24 * time.Hour

// collectStrays removes the folders of runs whose process was killed before it stored them, or whose journal was
// moved aside.
func (c *collector) collectStrays(ctx context.Context) error {
	strays, err := c.store.Strays(time.Now().Add(-max(c.OlderThan, startPatience)))
	for _, dir := range strays {
		id := filepath.Base(dir)
		size, failure := c.rescue(id, c.findOnlyCopies(ctx, id, ""))
		if failure == nil && !c.DryRun {
			failure = os.RemoveAll(dir)
		}
		if failure == nil {
			c.report.FreedBytes += size
		}
		err = errors.Join(err, failure)
	}
	return err
}

// collectStrayWorktrees removes those whose process was killed before it stored the run, unless they hold work.
func (c *collector) collectStrayWorktrees(ctx context.Context) (err error) {
	for id, tree := range worktree.MadeBefore(c.store.Dir, time.Now().Add(-max(c.OlderThan, startPatience))) {
		if known, unsure := c.store.Has(id); known || unsure != nil {
			continue
		}
		if work, unsure := worktree.Unmerged(ctx, tree); work != "" || unsure != nil {
			continue
		}
		c.report.FreedBytes += workspace.DiskUse(tree.Path)
		err = errors.Join(err, c.removeWorktree(ctx, tree))
	}
	return err
}
