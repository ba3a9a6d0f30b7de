package loop

import (
	"context"
	"errors"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/files/pause"
	"github.com/tenon/tenon/internal/loop/backlog"
	"github.com/tenon/tenon/internal/loop/board"
)

// standBy keeps a loop's tasks in line with their source, and its budget with the day, until ctx ends.
func (s *steps) standBy(ctx context.Context) {
	complaint := ""
	for ctx.Err() == nil {
		err := errors.Join(s.beginDay(false), s.takeTasks(ctx))
		s.planNewTasks(ctx)
		switch {
		case err == nil:
			complaint = ""
		case err.Error() != complaint && ctx.Err() == nil:
			complaint = err.Error()
			_ = s.ledger.record(&event.Notice{Text: complaint}) // a failure halts the loop
		}
		s.ledger.wake() // what kept a lane from starting may have passed
		_ = pause.For(ctx, s.options.Settings.Loop.WatchEvery)
	}
}

// beginDay renews the budget once the date has changed in UTC, or at once.
func (s *steps) beginDay(atOnce bool) error {
	today := time.Now().UTC().Format(time.DateOnly)
	if !atOnce && look(s.ledger, func(b *board.Board) string { return b.Day.Day }) == today {
		return nil
	}
	purse := s.purse.(*localPurse)
	before := purse.total()
	for _, id := range look(s.ledger, (*board.Board).Runs) {
		for _, spend := range storedReceipts(s.runtime.Store)(id).Spending {
			if spend.Day == today {
				before -= spend.Counted()
			}
		}
	}
	err := s.ledger.record(&event.DayBegan{Day: today, SpentBeforeUSD: max(before, 0)})
	purse.refill()
	return err
}

// takeTasks reads the source again. It asks no model, and an unchanged source costs no event.
func (s *steps) takeTasks(ctx context.Context) error {
	in, err := s.readSource(ctx)
	if err != nil {
		return err
	}
	hasNewTask := look(s.ledger, func(b *board.Board) bool { return b.Take(s.withLeftOutMarked(in.tasks, nil)) != nil })
	if !hasNewTask {
		return in.unreadable
	}
	tip, err := s.mainTip(ctx)
	if err != nil {
		return err
	}
	history, err := s.repo.History(ctx, tip, board.TaskTrailer)
	if err != nil {
		return err
	}
	in.tasks = s.withLeftOutMarked(in.tasks, history.Standing)
	return errors.Join(in.unreadable, s.ledger.decide(func(b *board.Board) []event.Body {
		// A person who lets a held task through has seen its text as it then was.
		isNewText := func(id string) bool { return b.WouldTake(in.tasks, id) }
		return append(b.Take(in.tasks), in.holds(isNewText)...)
	}))
}

func (s *steps) readSource(ctx context.Context) (intake, error) {
	if s.started.Label != "" {
		return s.readIssues(ctx)
	}
	read, err := backlog.Reader{Repository: backlog.RepositoryOf(s.dir), Hidden: s.options.Settings.Sandbox.Hide}.Read(s.started.Backlog)
	if err != nil {
		return intake{}, err
	}
	return intake{tasks: read.Tasks}, nil
}

// planNewTasks has the planner give them their paths. If it fails for any reason but the budget, they are worked one at a time.
func (s *steps) planNewTasks(ctx context.Context) {
	if s.purse.isEmpty() {
		return
	}
	if err := s.plan(ctx); err != nil && ctx.Err() == nil && !s.purse.isEmpty() {
		_ = s.ledger.decide(func(b *board.Board) []event.Body { // a failure halts the loop
			return append(b.WithoutPlan(), &event.Notice{Text: err.Error()})
		})
	}
}
