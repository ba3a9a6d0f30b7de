// Package loop works a backlog: it plans, runs tasks side by side in lanes, and lands what is proven and reviewed.
//
//	l, err := loop.Start(ctx, host, work, options) // or loop.Resume; an error here has changed nothing
//	report, err := l.Drive(ctx)
//
// It asks no model itself. A lane's work is an ordinary run, and the loop's own journal says which run that is and
// what became of it. Each step is stored before it is taken, and can be taken again after a crash.
package loop

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/blueprint"
	"github.com/tenon/tenon/internal/git/worktree"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/loop/forge"
	"github.com/tenon/tenon/internal/run"
)

// Work is what a new loop is to do: tasks, a goal, or the issues that have a label.
type Work struct {
	Dir string
	// Source says where it came from, for people.
	Source      string
	Tasks       []event.Task
	Goal, Label string
	Blueprint   *blueprint.Blueprint
	PlanOnly    bool
}

// Options hold for one stretch of a loop.
type Options struct {
	// Run holds what the lanes' runs start from. Its Watch is given the events of the loop and of every run, from any goroutine.
	Run    run.Options
	Getenv func(string) string
}

// Loop is a loop that this process owns.
type Loop struct {
	host run.Host
	Options
	// dir is the loop's folder on this machine. depot is nil unless the loop is on a cluster.
	dir       string
	repo      *worktree.Repository
	depot     *worktree.Depot
	forge     *forge.Client
	blueprint *blueprint.Blueprint
	purse     budget
	// closers let go of what the loop holds, last first.
	closers []func()

	// mu guards the board, the journal and what follows.
	mu     sync.Mutex
	board  *Board
	writer *store.Writer
	// unstored are the first events, which Drive stores.
	unstored []event.Body
	active   map[string]bool
	tallies  map[string]*event.Tally
	// stepping is set when this is one of Steps, which starts only the picked lanes. wrote is set once an event is stored.
	stepping, wrote bool
	picked          []string
	// halt stops every lane. wake tells the coordinator to look again.
	halt context.CancelCauseFunc
	wake chan struct{}

	// merging is held by the one lane that is landing, judging while main is being checked, and hooking while a pre-push hook runs.
	merging, judging, hooking sync.Mutex
	// pastMending is a commit of main that no revert turns green. Only the coordinator uses it.
	pastMending string
}

func newLoop(host run.Host, options Options, id string) *Loop {
	return &Loop{
		host: host, Options: options, board: &Board{ID: id}, purse: newPurse(),
		active: map[string]bool{}, tallies: map[string]*event.Tally{}, wake: make(chan struct{}, 1), halt: func(error) {},
	}
}

// Start checks that the work can be done. Nothing is stored and no model is asked before Drive.
func Start(ctx context.Context, host run.Host, work Work, options Options) (*Loop, error) {
	id, err := host.Store.NewID()
	if err != nil {
		return nil, err
	}
	l := newLoop(host, options, store.LoopPrefix+id)
	if l.writer, err = host.Store.Create(l.board.ID); err != nil {
		return nil, err
	}
	l.onClose(func() { l.writer.Close() })
	started, err := l.survey(ctx, work)
	if err == nil {
		err = l.equip(ctx, started)
	}
	if err != nil {
		l.close()
		return nil, errors.Join(err, os.RemoveAll(host.Store.RunDir(l.board.ID)))
	}
	l.unstored = []event.Body{started}
	return l, nil
}

// survey reads the repository and the forge, and returns the loop's first event.
func (l *Loop) survey(ctx context.Context, work Work) (s *event.LoopStarted, err error) {
	s = &event.LoopStarted{
		Dir: work.Dir, Merge: l.Run.Settings.Loop.Merge, Source: work.Source, Goal: work.Goal, Tasks: work.Tasks,
		PlanOnly: work.PlanOnly, Version: l.host.Version, Setup: l.setup(), Portable: l.host.Portable,
	}
	if s.Definition, err = json.Marshal(work.Blueprint); err != nil {
		return nil, err
	}
	if err := l.connect(ctx, s, work.Label != ""); err != nil {
		return nil, err
	}
	if s.Main, err = l.repo.Branch(ctx); err == nil && s.Main == "" {
		err = errors.New("no branch is checked out; switch to the one that the work should start from and land on")
	}
	if err == nil {
		s.Base, err = l.mainTip(ctx, s)
	}
	if err == nil && work.Label != "" {
		s.Tasks, err = l.readIssues(ctx, work.Label)
	}
	if err != nil {
		return nil, err
	}
	history, err := l.repo.History(ctx, s.Base, taskTrailer)
	for i, task := range s.Tasks {
		s.Tasks[i].Done = task.Done || history.Standing[fingerprint(task)] != ""
		s.Tasks[i].Cuttable = task.Cuttable && !l.Run.Settings.Loop.Cuttable
	}
	return s, err
}

func (l *Loop) setup() event.LoopSetup {
	s := l.Run.Settings
	return event.LoopSetup{
		Lanes: s.Loop.Lanes, MaxCostUSD: s.MaxCost, PerTask: l.Run.Flags["max_cost"] == "",
		RepoFile: s.Repo.Path, RepoText: s.Repo.Text, Flags: l.Run.Flags, Traceparent: cmp.Or(l.board.Setup.Traceparent, l.Run.Traceparent),
	}
}

// connect opens the repository and, if the loop needs it, GitHub, whose token no run is given.
func (l *Loop) connect(ctx context.Context, s *event.LoopStarted, forIssues bool) (err error) {
	l.dir = s.Dir
	if s.Portable {
		err = l.openDepot(ctx, s.Merge)
	} else {
		l.repo, err = worktree.OpenRepository(ctx, s.Dir, l.host.Store.RunDir(l.board.ID))
	}
	if err != nil {
		return err
	}
	settings := l.Run.Settings.Loop
	if settings.Push && s.Merge != event.MergeLocal {
		return errors.New("--push is for --merge local; add that, or leave it out")
	}
	if !settings.Push && !opensPulls(s.Merge) && !forIssues {
		return nil
	}
	address, err := l.repo.RemoteURL(ctx, settings.Remote)
	if err != nil || address == "" {
		return errors.Join(err, fmt.Errorf("the repository has no remote %s; add it, or name another with --remote", settings.Remote))
	}
	if l.forge, err = forge.Open(address, l.Getenv); err != nil {
		if opensPulls(s.Merge) || forIssues {
			return err
		}
		if settings.Release != "" {
			return fmt.Errorf("a release that is pushed waits for CI, which tenon reads from GitHub: %w", err)
		}
		return nil // any remote can be pushed to, and its CI goes unwatched
	}
	l.host.Environ = slices.DeleteFunc(slices.Clone(l.host.Environ), func(entry string) bool {
		return strings.Contains(entry, l.forge.Token()) && !strings.HasPrefix(entry, "COPILOT_")
	})
	return nil
}

func opensPulls(mode event.MergeMode) bool { return mode == event.MergePR || mode == event.MergePRAuto }

// equip finds all that would fail every lane, and takes the repository for this loop.
func (l *Loop) equip(ctx context.Context, s *event.LoopStarted) error {
	if err := l.readBlueprint(s); err != nil {
		return err
	}
	if _, given := l.Run.Flags["wait_for_quota"]; !given {
		l.Run.Settings.WaitForQuota = true
	}
	if s.Portable {
		// The keys, the sandbox and the hooks that count are the workers'.
		return errors.Join(l.checkRelease(ctx, s.Merge), l.checkUntaken(s), l.host.Store.Refill(l.board.ID))
	}
	if s.PlanOnly {
		return run.Check(ctx, l.host, l.planner(), l.Run)
	}
	if err := errors.Join(run.Check(ctx, l.host, l.blueprint, l.Run), l.repo.CheckCommitting(ctx)); err != nil {
		return err
	}
	if err := errors.Join(l.checkPushing(ctx, s.Merge), l.checkRelease(ctx, s.Merge)); err != nil {
		return err
	}
	release, err := lockRepository(ctx, l.repo.CommonDir())
	if err == nil {
		l.onClose(release)
	}
	return err
}

func (l *Loop) readBlueprint(s *event.LoopStarted) error {
	if err := json.Unmarshal(s.Definition, &l.blueprint); err != nil {
		return fmt.Errorf("read the loop's blueprint: %w", err)
	}
	return nil
}

func (l *Loop) planner() *blueprint.Blueprint {
	return cmp.Or(l.host.Team.Planner, blueprint.Builtin("planner"))
}

// Resume takes up a loop that no process is driving. The answers are its next events.
func Resume(ctx context.Context, host run.Host, id string, options Options, answers ...event.ItemAnswered) (*Loop, error) {
	writer, err := host.Store.Claim(id)
	if err != nil {
		return nil, err
	}
	l := newLoop(host, options, id)
	l.writer = writer
	l.onClose(func() { writer.Close() })
	if err := l.resume(ctx, answers); err != nil {
		l.close()
		return nil, err
	}
	return l, nil
}

func (l *Loop) resume(ctx context.Context, answers []event.ItemAnswered) (err error) {
	if l.board, err = Read(l.host.Store, l.board.ID); err != nil {
		return err
	}
	if err := l.connect(ctx, l.board.Started, false); err != nil {
		return err
	}
	if err := l.equip(ctx, l.board.Started); err != nil {
		return err
	}
	for _, id := range l.board.Runs() {
		spent, err := run.Spent(l.host.Store, id)
		if err != nil {
			return err
		}
		l.purse.Settle(id, spent)
	}
	for _, answer := range answers {
		l.unstored = append(l.unstored, l.board.eventsOf(answer)...)
	}
	l.unstored = append(l.unstored, &event.LoopResumed{Setup: l.setup()})
	return nil
}

func (l *Loop) onClose(f func()) { l.closers = append(l.closers, f) }

func (l *Loop) close() {
	for _, f := range slices.Backward(l.closers) {
		f()
	}
}

// ID is the loop's.
func (l *Loop) ID() string { return l.board.ID }

// Save stores the events of a start or a resume ahead of Drive.
func (l *Loop) Save() error {
	bodies := l.unstored
	l.unstored = nil
	return l.record(bodies...)
}

// Abandon lets the loop go without driving it.
func (l *Loop) Abandon() { l.close() }
