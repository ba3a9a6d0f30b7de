// Package loop works a backlog: it plans, runs tasks side by side in lanes, and lands what is proven and reviewed.
//
//	l, err := loop.Start(ctx, runtime, work, options) // or loop.Resume; an error here has changed nothing
//	report, err := l.Drive(ctx)
//
// It asks no model itself. A lane's work is an ordinary run, and the loop's own journal says which run that is and
// what became of it. Each step is stored before it is taken, and can be taken again after a crash.
//
// The rules are in package board, and this package performs the steps that they ask for. Drive takes them on this
// machine, and Remote takes one at a time for a cluster.
package loop

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/engine/blueprint"
	"github.com/tenon/tenon/internal/journal"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/loop/board"
	"github.com/tenon/tenon/internal/run"
	"github.com/tenon/tenon/internal/run/stored"
)

// Work is what a new loop is to do: tasks, a goal, the issues that have a label, to land a run, or to follow a pull request.
type Work struct {
	Dir string
	// Source says where it came from, for people.
	Source      string
	Tasks       []event.Task
	Goal, Label string
	// Run is an id, and Pull a number or an address.
	Run, Pull string
	// Watches keeps the loop standing by for more issues, or for more tasks in Backlog, which is an absolute path.
	Watches   bool
	Backlog   string
	Blueprint *blueprint.Blueprint
	PlanOnly  bool
	// CeilingUSD, if set, lowers the most that the budgets of the tasks add up to.
	CeilingUSD float64
}

// Loop is a loop that this process owns.
type Loop struct {
	*steps
	// opening holds the events of the start or the resume, until Save stores them.
	opening []event.Body
	// unlock lets another loop into the repository. It is nil if this one keeps none out.
	unlock func()
}

// Start checks that the work can be done. Nothing is stored and no model is asked before Drive.
// The options are what the lanes' runs start from. Their Watch is given the events of the loop and of every run, from any goroutine.
func Start(ctx context.Context, runtime run.Runtime, work Work, options run.Options) (*Loop, error) {
	id, err := runtime.Store.NewID()
	if err != nil {
		return nil, err
	}
	id = store.LoopPrefix + id
	led := newLedger(runtime.Store, id)
	if err := led.journal.Create(); err != nil {
		return nil, err
	}
	l, err := start(ctx, runtime, work, options, led)
	if err != nil {
		led.close()
		return nil, errors.Join(err, os.RemoveAll(runtime.Store.RunDir(id)))
	}
	return l, nil
}

func start(ctx context.Context, runtime run.Runtime, work Work, options run.Options, led *ledger) (*Loop, error) {
	s, opening, err := prepare(ctx, runtime, work, options, led)
	if err != nil {
		return nil, err
	}
	l := &Loop{steps: s, opening: opening}
	if work.Run != "" {
		if err := l.countRun(work.Run); err != nil {
			return nil, err
		}
	}
	return l, l.checkAndLock(ctx)
}

// prepare reads the repository and the forge, and makes the first events of a new loop.
func prepare(ctx context.Context, runtime run.Runtime, work Work, options run.Options, led *ledger) (_ *steps, opening []event.Body, err error) {
	definition, err := json.Marshal(work.Blueprint)
	if err != nil {
		return nil, nil, err
	}
	started := &event.LoopStarted{
		Dir: work.Dir, Source: work.Source, Goal: work.Goal, PlanOnly: work.PlanOnly, Definition: definition,
		Label: work.Label, LandsRun: work.Run, Watches: work.Watches, Backlog: work.Backlog,
		Merge: options.Settings.Loop.Merge, Setup: setupOf(options, work.CeilingUSD, work.Watches), Version: runtime.Version, Portable: runtime.Portable,
	}
	s, err := openSteps(ctx, runtime, options, led, started)
	if err != nil {
		return nil, nil, err
	}
	if started.Main, err = s.repo.Branch(ctx); err != nil {
		return nil, nil, err
	}
	in, err := s.readWork(ctx, work)
	if err != nil {
		return nil, nil, err
	}
	if started.Main == "" {
		return nil, nil, errors.New("no branch is checked out; switch to the one that the work should start from and land on")
	}
	if started.Base, err = s.mainTip(ctx); err != nil {
		return nil, nil, err
	}
	history, err := s.repo.History(ctx, started.Base, board.TaskTrailer)
	in.tasks = s.withLeftOutMarked(in.tasks, history.Standing)
	started.Tasks = in.tasks
	started.Setup.BudgetUSD = board.Budget(started.Setup, started.Tasks)
	return s, append([]event.Body{started}, in.holds(func(string) bool { return true })...), err
}

// readWork returns the tasks that a new loop begins with.
func (s *steps) readWork(ctx context.Context, work Work) (intake, error) {
	switch {
	case work.Run != "":
		task, err := s.taskOfRun(ctx, work.Run)
		return intake{tasks: []event.Task{task}}, err
	case work.Pull != "":
		task, err := s.taskOfPull(ctx, work.Pull)
		return intake{tasks: []event.Task{task}}, err
	case work.Label == "":
		return intake{tasks: work.Tasks}, nil
	}
	in, err := s.readIssues(ctx)
	switch {
	case err != nil || work.Watches: // one that stands by reports an issue that it cannot read, and goes on
		return in, err
	case len(in.tasks) == 0 && in.unreadable == nil:
		return in, fmt.Errorf("no open issue of %s was given the label %q by someone with write access", s.forge.Repo(), work.Label)
	}
	return in, in.unreadable
}

// withLeftOutMarked marks the tasks that are not to be worked. Landed has the fingerprints of those that main holds.
func (s *steps) withLeftOutMarked(tasks []event.Task, landed map[string]string) []event.Task {
	marked := slices.Clone(tasks)
	for i, task := range marked {
		marked[i].Done = task.Done || landed[board.Fingerprint(task)] != ""
		marked[i].Cuttable = task.Cuttable && !s.options.Settings.Loop.Cuttable
	}
	return marked
}

// CheckLanding says why a change that is made in the work's folder could not be landed. It stores nothing.
func CheckLanding(ctx context.Context, runtime run.Runtime, work Work, options run.Options) error {
	s, _, err := prepare(ctx, runtime, work, options, newLedger(runtime.Store, store.LoopPrefix+"none"))
	if err != nil {
		return err
	}
	return errors.Join(s.repo.CheckCommitting(ctx), s.checkPushing(ctx), s.checkMainsCI(ctx, s.started.Base))
}

// defaultCeilingUSD is the most that a loop spends unless the user gives it a budget, or a larger one to each run.
const defaultCeilingUSD = 100

// Ceiling returns the most that a new loop with these settings may spend, whatever its tasks.
func Ceiling(s config.Settings) float64 {
	if s.Overrides["max_cost"] != "" {
		return s.MaxCost
	}
	return max(defaultCeilingUSD, s.MaxCost)
}

// setupOf returns the setup of a loop's stretch. lowerCeiling is 0, or a ceiling that holds unless the options have a budget for the whole loop.
func setupOf(options run.Options, lowerCeiling float64, watches bool) event.LoopSetup {
	s := options.Settings
	setup := event.LoopSetup{
		Lanes: s.Loop.Lanes, MaxCostUSD: s.MaxCost, PerTask: s.Overrides["max_cost"] == "",
		RepoFile: s.Repo.Path, RepoText: s.Repo.Text, Flags: s.Overrides, Traceparent: options.Traceparent,
	}
	if watches {
		setup.PerTask = false
		setup.DailyUSD = s.Loop.DailyCost
		setup.MaxCostUSD = s.Loop.DailyCost
	}
	if setup.PerTask {
		setup.CeilingUSD = min(Ceiling(s), cmp.Or(lowerCeiling, Ceiling(s)))
	}
	return setup
}

// resumedSetup is setupOf for a loop that goes on. It stays in its trace, and under the ceiling that it showed.
func resumedSetup(b *board.Board, options run.Options) event.LoopSetup {
	setup := setupOf(options, b.Setup.CeilingUSD, b.Started.Watches)
	setup.Traceparent = cmp.Or(b.Setup.Traceparent, setup.Traceparent)
	setup.BudgetUSD = board.Budget(setup, b.Tasks())
	return setup
}

// Foresee says what a loop would do first. It stores nothing and asks no model.
func Foresee(ctx context.Context, runtime run.Runtime, work Work, options run.Options) (board.Forecast, error) {
	led := newLedger(runtime.Store, store.LoopPrefix+"none")
	_, opening, err := prepare(ctx, runtime, work, options, led)
	if err != nil {
		return board.Forecast{}, err
	}
	for _, body := range opening {
		led.board.Apply(event.Event{Body: body})
	}
	return led.board.Forecast(), nil
}

// Resume takes up a loop that no process is driving. The answers are its next events.
func Resume(ctx context.Context, runtime run.Runtime, id string, options run.Options, answers ...event.ItemAnswered) (*Loop, error) {
	led, err := claimLedger(runtime.Store, id)
	if err != nil {
		return nil, err
	}
	s, err := openSteps(ctx, runtime, options, led, led.board.Started)
	if err != nil {
		led.close()
		return nil, err
	}
	l := &Loop{steps: s}
	if err := errors.Join(l.checkAndLock(ctx), l.countSpending()); err != nil {
		l.Abandon()
		return nil, err
	}
	for _, answer := range answers {
		l.opening = append(l.opening, led.board.Answered(answer)...)
	}
	l.opening = append(l.opening, led.board.Resumed(resumedSetup(led.board, options)))
	return l, nil
}

// countSpending tells the purse what the runs of earlier stretches have spent. A cluster's journal keeps that account itself.
func (l *Loop) countSpending() error {
	if l.started.Portable {
		return nil
	}
	for _, id := range look(l.ledger, (*board.Board).Runs) {
		if err := l.countRun(id); err != nil {
			return err
		}
	}
	return nil
}

func (l *Loop) countRun(id string) error {
	spent, err := stored.Spent(l.runtime.Store, id)
	l.purse.Settle(id, spent)
	return err
}

// checkAndLock finds all that would fail every lane, and takes the repository for this loop.
func (l *Loop) checkAndLock(ctx context.Context) (err error) {
	switch {
	case l.started.Portable:
		// The keys, the sandbox and the hooks that count are the workers'.
		return errors.Join(l.checkRelease(ctx), l.checkUntaken(), l.runtime.Store.Refill(l.ID()))
	case l.started.PlanOnly:
		return run.Check(ctx, l.runtime, l.planner(), l.options)
	}
	if needsModel := l.started.LandsRun == "" || l.follows(); needsModel {
		err = run.Check(ctx, l.runtime, l.blueprint, l.options)
	}
	if err := errors.Join(err, l.repo.CheckCommitting(ctx)); err != nil {
		return err
	}
	if err := errors.Join(l.checkPushing(ctx), l.checkRelease(ctx)); err != nil {
		return err
	}
	// A loop of one change takes no task of another's, and moves a branch only from the commit that it has seen there.
	if l.started.LandsRun != "" || l.started.Pull != 0 {
		l.unlock, err = lockChange(ctx, l.repo.CommonDir(), l.started.Tasks[0].ID)
		return err
	}
	l.unlock, err = lockRepository(ctx, l.repo.CommonDir())
	return err
}

// checkUntaken stands in for the repository's lock on a cluster: it refuses tasks that another of its loops is working.
func (l *Loop) checkUntaken() error {
	const newest = 200
	mine := map[string]bool{}
	for _, task := range l.started.Tasks {
		mine[board.Fingerprint(task)] = !task.Done
	}
	s := l.runtime.Store
	ids, err := s.List(store.Query{Loops: true, Limit: newest})
	for _, id := range ids {
		if last, _ := s.Last(id); id == l.ID() || !journal.IsDue(last.Event) {
			continue
		}
		other, unreadable := Read(s, id)
		if unreadable != nil || other.Ended() || !other.Started.Portable {
			continue
		}
		for _, task := range other.Tasks() {
			if mine[board.Fingerprint(task)] {
				return fmt.Errorf("%w: %s has the task %s too", ErrBusy, id, task.ID)
			}
		}
	}
	return err
}

// ID is the loop's.
func (l *Loop) ID() string { return l.ledger.journal.ID() }

// Portable reports whether the loop is a cluster's, whose workers drive it.
func (l *Loop) Portable() bool { return l.started.Portable }

// Plan returns the tasks as they are planned so far.
func (l *Loop) Plan() []event.Task { return look(l.ledger, (*board.Board).Tasks) }

// Unpushed reports whether this clone's main has commits that a cluster's new loop starts without. Ask before Save.
func (l *Loop) Unpushed(ctx context.Context) (main string, ahead bool) {
	if !l.isNew() {
		return "", false
	}
	tip, _ := l.repo.Tip(ctx, l.started.Main) // it is only for a warning
	has, err := l.repo.Has(ctx, l.started.Base, tip)
	return l.started.Main, err == nil && !has
}

// Save stores the events of a start or a resume ahead of Drive.
func (l *Loop) Save() error {
	opening := l.opening
	l.opening = nil
	return l.ledger.amend(opening...)
}

// Abandon lets the loop go without driving it.
func (l *Loop) Abandon() {
	if l.unlock != nil {
		l.unlock()
	}
	l.ledger.close()
}
