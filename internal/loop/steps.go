package loop

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/blueprint"
	"github.com/tenon/tenon/internal/git/worktree"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/loop/board"
	"github.com/tenon/tenon/internal/loop/forge"
	"github.com/tenon/tenon/internal/run"
	"github.com/tenon/tenon/internal/sandbox/proc"
)

// steps performs what a loop's coordinator asks for. Its methods may run on several goroutines at once.
type steps struct {
	runtime run.Runtime
	// options are what the lanes' runs start from.
	options   run.Options
	ledger    *ledger
	started   *event.LoopStarted
	blueprint *blueprint.Blueprint

	// dir is the loop's folder on this machine, and repo its repository.
	dir      string
	repo     *worktree.Repository
	branches branches
	// forge is nil unless the loop needs GitHub.
	forge    *forge.Client
	purse    purse
	progress progress

	// movingMain is locked from a lane's trial on main until its merge, and during a revert.
	movingMain sync.Mutex
	// checkingMain is locked while main is fetched and tested, so that no commit is tested twice.
	checkingMain sync.Mutex
	// runningHook is locked while the pre-push hook runs, as all its runs use one worktree.
	runningHook sync.Mutex
	// unrevertable is a red commit of main that no revert turns green. Only admit uses it.
	unrevertable string
}

// openSteps opens the repository and, if the loop needs it, GitHub. It is where this machine or a cluster is chosen.
func openSteps(ctx context.Context, runtime run.Runtime, options run.Options, led *ledger, started *event.LoopStarted) (*steps, error) {
	runtime.Portable = started.Portable
	options.Settings = options.Settings.Unattended()
	s := &steps{runtime: runtime, options: options, ledger: led, started: started}
	if err := json.Unmarshal(started.Definition, &s.blueprint); err != nil {
		return nil, fmt.Errorf("read the loop's blueprint: %w", err)
	}
	open := s.openLocal
	if started.Portable {
		open = s.openCluster
	}
	if err := open(ctx); err != nil {
		return nil, err
	}
	led.show(runtime.Trace, options.Watch)
	return s, s.openForge(ctx)
}

// show has the ledger's new events traced and watched. Either function may be nil.
func (l *ledger) show(trace, watch func(store.Record)) {
	l.journal.Watch = func(r store.Record) {
		// No process sees all of a cluster's loop, so whichever ends it traces the whole.
		if trace != nil && (!l.shared() || l.board.Ended()) {
			trace(r)
		}
		if watch != nil {
			watch(r)
		}
	}
}

func (s *steps) openLocal(ctx context.Context) (err error) {
	s.dir = s.started.Dir
	if s.repo, err = worktree.OpenRepository(ctx, s.dir, s.runtime.Store.RunDir(s.id())); err != nil {
		return err
	}
	s.branches = localBranches{repo: s.repo, store: s.runtime.Store, loop: s.id()}
	s.purse = newLocalPurse(s.budget)
	s.ledger.checkSpace = func() error { return s.runtime.CheckSpace(s.repo.CommonDir()) }
	return nil
}

// openForge connects to GitHub, whose token no run is given.
func (s *steps) openForge(ctx context.Context) error {
	settings := s.options.Settings.Loop
	if settings.Push && s.started.Merge != event.MergeLocal {
		return errors.New("--push is for --merge local; add that, or leave it out")
	}
	if _, given := s.options.Settings.Overrides["follow"]; given && settings.Follow && !s.opensPulls() {
		return errors.New("--follow is for --merge pr; add that, or leave it out")
	}
	needsForge := s.opensPulls() || s.started.Label != ""
	if !needsForge && !settings.Push {
		return nil
	}
	address, err := remoteAddress(ctx, s.repo, settings.Remote)
	if err != nil {
		return err
	}
	s.forge, err = forge.Open(address, proc.Getenv(s.runtime.Environ))
	switch {
	case err == nil:
	case needsForge:
		return err
	case settings.Release != "":
		return fmt.Errorf("a release that is pushed waits for CI, which tenon reads from GitHub: %w", err)
	default:
		return nil // any remote can be pushed to, and its CI goes unwatched
	}
	s.runtime.Environ = slices.DeleteFunc(slices.Clone(s.runtime.Environ), func(entry string) bool {
		return strings.Contains(entry, s.forge.Token()) && !strings.HasPrefix(entry, "COPILOT_")
	})
	return nil
}

func (s *steps) id() string { return s.ledger.journal.ID() }

// isNew reports whether the loop's first event has not been stored yet.
func (s *steps) isNew() bool {
	return look(s.ledger, func(b *board.Board) bool { return b.Started == nil })
}

func (s *steps) opensPulls() bool { return s.started.Merge.OpensPulls() }

// follows reports whether lanes stay with their pull requests.
func (s *steps) follows() bool {
	return s.started.Merge == event.MergePRAuto || s.started.Merge == event.MergePR && s.options.Settings.Loop.Follow
}

func (s *steps) planner() *blueprint.Blueprint {
	return cmp.Or(s.runtime.Team.Planner, blueprint.Builtin("planner"))
}

func (s *steps) budget() budget {
	return look(s.ledger, func(b *board.Board) budget { return budget{b.Budget(), b.Setup.Lanes} })
}
