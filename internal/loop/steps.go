package loop

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/engine/schedule"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/run"
)

// ErrEnded is a step's answer when the loop is over.
var ErrEnded = errors.New("the loop has ended")

// Steps are the parts of Drive, for a coordinator that has them taken on any machine. Each may be cut off and
// taken again, and one that is taken again shuts the earlier out. An error means that it should be.
type Steps struct {
	Keeper run.Keeper
	Getenv func(string) string
	ID     string
	// Patient has a step fail on trouble that may pass, or that another machine may not have, instead of recording it.
	Patient bool
}

// coordinator is the post of all steps but the lanes' own. No lane has its name.
const coordinator = "/"

// take runs a step under a post.
func (s Steps) take(ctx context.Context, post string, step func(context.Context, *Loop) error) (err error) {
	l := newLoop(s.Keeper.Host, Options{Getenv: s.Getenv}, s.ID)
	defer l.close()
	if l.board, err = s.read(); err != nil {
		return err
	}
	if post == "" {
		l.writer, err = l.host.Store.Claim(s.ID)
	} else {
		l.writer, err = l.host.Store.Join(s.ID, post)
	}
	if err != nil {
		return err
	}
	l.onClose(func() { l.writer.Close() })
	l.stepping, l.purse = true, l.newSharedPurse()
	ctx, l.halt = context.WithCancelCause(ctx)
	defer l.halt(nil)
	err = step(ctx, l)
	return cmp.Or(context.Cause(ctx), err)
}

func (s Steps) read() (*Board, error) {
	b, err := Read(s.Keeper.Host.Store, s.ID)
	if err == nil && b.ended != nil {
		return nil, ErrEnded
	}
	return b, err
}

// furnish readies a step that needs the repository.
func (s Steps) furnish(ctx context.Context, l *Loop) (err error) {
	if err := l.unlessStopping(); err != nil {
		return err
	}
	setup := l.board.Setup
	if l.Run, err = s.Keeper.Options(setup.Flags, &config.RepoSource{Path: setup.RepoFile, Text: setup.RepoText}); err != nil {
		return err
	}
	l.Run.Settings.Loop.Push = l.board.Started.Merge == event.MergeLocal
	l.Run.Settings.Loop.Remote = l.host.Store.Shared.Remote
	if err := l.connect(ctx, l.board.Started, false); err != nil {
		return err
	}
	return errors.Join(l.readBlueprint(l.board.Started), l.depot.Get(ctx, l.board.Started.Base))
}

// hold keeps in the journal what stands in the loop's way, or that nothing does any more.
func (s Steps) hold(ctx context.Context, l *Loop, obstacle error) error {
	reason := ""
	if obstacle != nil {
		reason = obstacle.Error()
	}
	if ctx.Err() != nil || errors.Is(obstacle, store.ErrReplaced) || errors.Is(obstacle, store.ErrOwned) {
		return cmp.Or(obstacle, ctx.Err())
	}
	return l.decide(nil, func(b *Board) []event.Body {
		if b.obstacle == reason {
			return nil
		}
		return []event.Body{&event.LoopHeld{Reason: reason}}
	})
}

// Plan reports whether every task now has its paths.
func (s Steps) Plan(ctx context.Context) (planned bool, err error) {
	err = s.take(ctx, coordinator, func(ctx context.Context, l *Loop) error {
		planned = l.board.unplanned() == nil
		if planned {
			return nil
		}
		obstacle := s.furnish(ctx, l)
		if obstacle == nil {
			obstacle = run.Check(ctx, l.host, l.planner(), l.plannerOptions())
		}
		if obstacle != nil && s.Patient {
			return obstacle
		} else if obstacle == nil {
			obstacle = l.plan(ctx)
		}
		planned = obstacle == nil
		return s.hold(ctx, l, obstacle)
	})
	return planned, err
}

// View is what a coordinator needs to know of a loop.
type View struct {
	Tasks []schedule.Task
	Slots int
	// Serial is set when lanes must land one at a time.
	Serial bool
}

// Survey changes nothing.
func (s Steps) Survey() (View, error) {
	b, err := s.read()
	if err != nil {
		return View{}, err
	}
	if b.stopping {
		return View{}, nil
	}
	return View{b.scheduled(), b.Setup.Lanes, b.Started.Merge == event.MergeLocal || b.Started.Merge == event.MergePRAuto}, nil
}

// Admit checks main, starts those of the picked lanes that may start, and returns those of the landing ones that may land.
// It reports whether it has changed the board.
func (s Steps) Admit(ctx context.Context, picked, landing []string) (mayLand []string, changed bool, err error) {
	err = s.take(ctx, coordinator, func(ctx context.Context, l *Loop) error {
		obstacle := s.furnish(ctx, l)
		l.picked = picked
		if obstacle == nil {
			mayLand, _, obstacle = l.admit(ctx, landing)
		}
		changed = l.wrote
		if obstacle != nil && s.Patient && !errors.Is(obstacle, errRedMain) && !l.purse.spentAll() {
			return obstacle
		}
		return s.hold(ctx, l, obstacle)
	})
	return mayLand, changed, err
}

// Work brings a lane that is at work to its approval or its end, and one that is landing to its end.
// It does nothing if an earlier attempt has taken the lane on from that status.
func (s Steps) Work(ctx context.Context, id string, status event.LaneStatus) error {
	return s.take(ctx, id, func(ctx context.Context, l *Loop) error {
		if l.lane(id).status != status {
			return nil
		}
		err := s.furnish(ctx, l)
		if err == nil {
			err = l.gather(ctx, l.lane(id))
		}
		if err == nil {
			err = l.stretch(ctx, id)
		}
		switch {
		case err == nil, errors.Is(err, errRedMain):
			return nil
		case s.Patient, ctx.Err() != nil, errors.Is(err, store.ErrReplaced), errors.Is(err, store.ErrOwned):
			return err
		}
		return l.record(blocked(l.lane(id), event.CauseError, err))
	})
}

// Finish watches main's CI and tags the release, if nothing stands in the way.
func (s Steps) Finish(ctx context.Context) error {
	return s.take(ctx, coordinator, func(ctx context.Context, l *Loop) error {
		if l.board.obstacle != "" {
			return nil
		}
		obstacle := s.furnish(ctx, l)
		if obstacle != nil && s.Patient {
			return obstacle
		} else if obstacle == nil {
			obstacle = l.finish(ctx)
		}
		return s.hold(ctx, l, obstacle)
	})
}

// End returns ErrEnded once it has ended the loop, and nil if an answer has come that must be acted on first.
func (s Steps) End(ctx context.Context, stopped bool) error {
	return s.take(ctx, coordinator, func(ctx context.Context, l *Loop) error {
		stopped = stopped || l.board.stopping
		if stopped {
			if err := l.stopRuns(ctx); err != nil {
				return err
			}
		}
		if err := l.decide(nil, func(b *Board) []event.Body { return l.lastEvents(b, stopped) }); err != nil || l.board.ended == nil {
			return err
		}
		return ErrEnded
	})
}

func (l *Loop) lastEvents(b *Board, stopped bool) []event.Body {
	var obstacle error
	switch fresh, _ := b.next(); {
	case stopped:
		obstacle = errStopped
	case b.obstacle != "":
		obstacle = errors.New(b.obstacle)
	case len(fresh) > 0:
		return nil
	}
	return []event.Body{&event.LoopEnded{LoopReport: b.conclude(b.Report(l.host.Store), stopped, obstacle)}}
}

// stopRuns ends the runs that have been put aside.
func (l *Loop) stopRuns(ctx context.Context) error {
	for _, id := range look(l, (*Board).Runs) {
		if status := receiptOf(l.host.Store, id).Status; status == event.Running || status == event.Interrupted {
			if err := run.Stop(ctx, l.host.Store, id); err != nil {
				return err
			}
		}
	}
	return nil
}

// Listen stands for the loop's process until the loop ends: it takes its mail, and tells of each stop and each answer.
func (s Steps) Listen(ctx context.Context, tell func(stop bool) error) error {
	return s.take(ctx, "", func(ctx context.Context, l *Loop) error {
		for due := l.writer.MailDue(); look(l, (*Board).EndedAt) == 0; {
			select {
			case <-ctx.Done():
				return ctx.Err()
			case <-due:
				if err := l.passMailOn(tell); err != nil {
					return err
				}
			case <-time.After(time.Second):
			}
		}
		return ErrEnded
	})
}

// passMailOn tells of a stop before it takes the mail, as that leaves no event by which to know of it later.
func (l *Loop) passMailOn(tell func(stop bool) error) error {
	mail, err := l.writer.Mail()
	if err == nil && slices.ContainsFunc(mail, func(m store.Mail) bool { return m.Kind == store.Stop }) {
		if err = tell(true); err == nil {
			err = l.beginStop()
		}
	}
	for _, m := range mail {
		if err == nil {
			err = l.takeMail(m)
		}
	}
	if err != nil || len(mail) == 0 {
		return err
	}
	return tell(false)
}

// beginStop is quicker than the coordinator, whose cancellations come with heartbeats.
func (l *Loop) beginStop() error {
	err := l.record(&event.LoopHeld{Reason: errStopped.Error(), Stopping: true})
	for _, id := range look(l, (*Board).Runs) {
		if err == nil && l.host.Store.Alive(id) {
			_, err = l.host.Store.Post(id, store.Stop, "")
		}
	}
	return err
}

// unlessStopping ends a step that would spend, merge or hold a stop against a lane.
func (l *Loop) unlessStopping() error {
	if look(l, func(b *Board) bool { return b.stopping }) {
		l.halt(ErrEnded)
		return ErrEnded
	}
	return nil
}
