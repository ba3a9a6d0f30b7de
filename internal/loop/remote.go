package loop

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/loop/board"
	"github.com/tenon/tenon/internal/run"
)

// Remote takes single steps of a cluster's loop, for a driver that has them taken on any machine. Each may be cut off
// and taken again, and one that is taken again shuts the earlier out. An error means that it should be taken again.
//
// Any process may die between steps, so what stands in the loop's way is kept in its journal.
type Remote struct {
	ID      string
	Runtime run.Runtime
	// Options returns this machine's, with the loop's own overrides on top.
	Options func(event.LoopSetup) (run.Options, error)
	// Retry has a step fail on trouble that may pass, or that another machine may not have, instead of recording it.
	Retry bool
	// Shelf is this worker's.
	Shelf *Shelf
}

// coordinatorPost is the post in the journal of all steps but the lanes' own. No lane has that name.
const coordinatorPost = "/"

// withLedger lends the loop's ledger to a function. It returns ErrEnded for a loop that is over.
func (r Remote) withLedger(use func(*ledger) error) error {
	led, err := r.Shelf.take(r.Runtime.Store, r.ID)
	if err != nil {
		return err
	}
	defer r.Shelf.putBack(led)
	if led.board.Ended() {
		return ErrEnded
	}
	return use(led)
}

// take runs a step as the writer of a post, or with none as the loop's own writer.
func (r Remote) take(ctx context.Context, post string, step func(context.Context, *ledger) error) error {
	return r.withLedger(func(led *ledger) error { return r.takeOn(ctx, led, post, step) })
}

func (r Remote) takeOn(ctx context.Context, led *ledger, post string, step func(context.Context, *ledger) error) (err error) {
	if post == "" {
		err = led.journal.Claim()
	} else {
		err = led.journal.Join(post)
	}
	if err != nil {
		return err
	}
	defer led.close()
	ctx, halt := context.WithCancelCause(ctx)
	defer halt(nil)
	led.halt = halt
	led.show(r.Runtime.Trace, nil)
	err = step(ctx, led)
	return cmp.Or(context.Cause(ctx), err)
}

// open readies a step that needs the repository.
func (r Remote) open(ctx context.Context, led *ledger) (*steps, error) {
	if err := led.checkNotStopping(); err != nil {
		return nil, err
	}
	started := led.board.Started
	options, err := r.Options(led.board.Setup)
	if err != nil {
		return nil, err
	}
	options.Settings.Loop.Push = started.Merge == event.MergeLocal
	options.Settings.Loop.Remote = r.Runtime.Store.Shared.Remote
	s, err := openSteps(ctx, r.Runtime, options, led, started)
	if err != nil {
		return nil, err
	}
	return s, s.branches.fetch(ctx, started.Base)
}

// lostPost reports whether a step has failed only because it was cut off, or another has taken its place.
func lostPost(ctx context.Context, err error) bool {
	return ctx.Err() != nil || errors.Is(err, store.ErrReplaced) || errors.Is(err, store.ErrOwned)
}

// recordObstacle stores what stands in the loop's way, or that nothing does any more.
func recordObstacle(ctx context.Context, led *ledger, obstacle error) error {
	if lostPost(ctx, obstacle) {
		return cmp.Or(obstacle, ctx.Err())
	}
	reason := ""
	if obstacle != nil {
		reason = obstacle.Error()
	}
	return led.decide(func(b *board.Board) []event.Body {
		if b.Obstacle == reason {
			return nil
		}
		return []event.Body{&event.LoopHeld{Reason: reason}}
	})
}

// Plan takes board.Plan, and reports whether every task now has its paths.
func (r Remote) Plan(ctx context.Context) (planned bool, err error) {
	err = r.take(ctx, coordinatorPost, func(ctx context.Context, led *ledger) error {
		planned = led.board.Unplanned() == nil
		if planned {
			return nil
		}
		s, obstacle := r.open(ctx, led)
		if obstacle == nil {
			obstacle = run.Check(ctx, s.runtime, s.planner(), s.options)
		}
		if obstacle != nil && r.Retry {
			return obstacle
		}
		if obstacle == nil {
			obstacle = s.plan(ctx)
		}
		planned = obstacle == nil
		return recordObstacle(ctx, led, obstacle)
	})
	return planned, err
}

// Survey takes board.Survey. It changes nothing.
func (r Remote) Survey() (view board.View, err error) {
	err = r.withLedger(func(led *ledger) error {
		view = led.board.View()
		return nil
	})
	return view, err
}

// Admit takes board.Admit.
func (r Remote) Admit(ctx context.Context, step board.Admit) (admitted board.Admitted, err error) {
	err = r.take(ctx, coordinatorPost, func(ctx context.Context, led *ledger) error {
		s, obstacle := r.open(ctx, led)
		if obstacle == nil {
			admitted, obstacle = s.admit(ctx, step)
		}
		sameEverywhere := errors.Is(obstacle, board.ErrRedMain) || errors.Is(obstacle, board.ErrMainsCI) || errors.Is(obstacle, errBudgetSpent)
		if obstacle != nil && r.Retry && !sameEverywhere {
			return obstacle
		}
		return recordObstacle(ctx, led, obstacle)
	})
	return admitted, err
}

// Lane takes one step of a lane. It does nothing if an earlier attempt has taken the lane past that step.
func (r Remote) Lane(ctx context.Context, id string, step board.LaneStep) error {
	return r.take(ctx, id, func(ctx context.Context, led *ledger) error {
		if !led.lane(id).IsDueFor(step) {
			return nil
		}
		s, err := r.open(ctx, led)
		if err == nil {
			err = s.fetchCommitsOf(ctx, led.lane(id))
		}
		if err == nil {
			err = s.takeLaneSteps(ctx, id, step)
		}
		switch {
		case err == nil, errors.Is(err, board.ErrRedMain):
			return nil
		case r.Retry, lostPost(ctx, err):
			return err
		}
		return led.record(led.lane(id).Blocked(event.CauseError, err))
	})
}

// Finish takes board.Finish, if nothing stands in the way.
func (r Remote) Finish(ctx context.Context) error {
	return r.take(ctx, coordinatorPost, func(ctx context.Context, led *ledger) error {
		if led.board.Obstacle != "" {
			return nil
		}
		s, obstacle := r.open(ctx, led)
		if obstacle != nil && r.Retry {
			return obstacle
		}
		if obstacle == nil {
			obstacle = s.finish(ctx)
		}
		return recordObstacle(ctx, led, obstacle)
	})
}

// End takes board.End. It returns ErrEnded once it has ended the loop, and nil if an answer must be acted on first.
func (r Remote) End(ctx context.Context, stopped bool) error {
	return r.take(ctx, coordinatorPost, func(ctx context.Context, led *ledger) error {
		stopped := stopped || led.board.Stopping
		if stopped {
			if err := stopRuns(ctx, r.Runtime.Store, led); err != nil {
				return err
			}
		}
		ended, err := led.end(r.Runtime.Store, func(b *board.Board) board.Ending {
			ending := board.Ending{Stopped: stopped}
			if b.Obstacle != "" {
				ending.Obstacle = errors.New(b.Obstacle)
			}
			return ending
		})
		if ended {
			return ErrEnded
		}
		return err
	})
}

// Listen stands for the loop's process until the loop ends: it takes the loop's mail, and tells of each stop and each answer.
func (r Remote) Listen(ctx context.Context, tell func(stop bool) error) error {
	return r.take(ctx, "", func(ctx context.Context, led *ledger) error {
		due := led.journal.MailDue()
		for !look(led, (*board.Board).Ended) {
			select {
			case <-ctx.Done():
				return ctx.Err()
			case <-due:
				if err := r.passMailOn(led, tell); err != nil {
					return err
				}
			case <-time.After(time.Second):
			}
		}
		return ErrEnded
	})
}

func (r Remote) passMailOn(led *ledger, tell func(stop bool) error) error {
	mail, err := led.journal.Mail()
	if err != nil || len(mail) == 0 {
		return err
	}
	// A stop is told of before its mail is taken. After a crash in between, it is then still there to be found.
	if slices.ContainsFunc(mail, func(m store.Mail) bool { return m.Kind == store.Stop }) {
		if err := tell(true); err != nil {
			return err
		}
		if err := r.beginStop(led); err != nil {
			return err
		}
	}
	for _, m := range mail {
		if err := led.takeMail(m); err != nil {
			return err
		}
	}
	return tell(false)
}

// beginStop tells the loop's runs itself. That is quicker than the driver, whose cancellations arrive with heartbeats.
func (r Remote) beginStop(led *ledger) error {
	if err := led.record(&event.LoopHeld{Reason: board.ErrStopped.Error(), Stopping: true}); err != nil {
		return err
	}
	s := r.Runtime.Store
	for _, id := range look(led, (*board.Board).Runs) {
		if !s.Alive(id) {
			continue
		}
		if _, err := s.Post(id, store.Stop, ""); err != nil {
			return err
		}
	}
	return nil
}
