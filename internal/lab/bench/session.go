package bench

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/tenon/tenon/internal/lab/bench/actor"
	"github.com/tenon/tenon/internal/lab/bench/script"
)

const (
	// maxFailures in a row of a step or a park cost the session its actor.
	maxFailures = 3
	// maxActors for one lap keep a lasting fault from going round for ever.
	maxActors = 3
)

// verdict is an error that a new actor would only hide.
type verdict struct{ error }

func isVerdict(err error) bool { return errors.As(err, new(verdict)) }

func worthRetrying(ctx context.Context, err error) bool {
	return err != nil && ctx.Err() == nil && !errors.Is(err, actor.ErrGone) && !isVerdict(err)
}

// session plays the script against one actor at a time.
type session struct {
	*driver
	index  int
	jitter *rand.Rand
	guest  *guest
	// digests are those of the actor's state when it was last parked.
	digests map[string]string
}

func newSession(d *driver, index int) *session {
	return &session{driver: d, index: index, jitter: rand.New(rand.NewPCG(uint64(d.Seed), uint64(index)))}
}

func (s *session) play(ctx context.Context) (err error) {
	defer func() { err = errors.Join(err, s.dismiss()) }()
	for lap, actors := 0, 1; lap < s.Laps; {
		switch err := s.lap(ctx, lap); {
		case err == nil:
			lap, actors = lap+1, 1
		case ctx.Err() != nil:
			return ctx.Err()
		case isVerdict(err):
			return fmt.Errorf("session %d: %w", s.index+1, err)
		case actors == maxActors:
			return fmt.Errorf("session %d gave up, as %d actors in a row failed: %w", s.index+1, actors, err)
		default:
			actors++
			s.recorder.restarted(s.index, err)
			if err := s.dismiss(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *session) dismiss() error {
	g := s.guest
	s.guest = nil
	if g == nil {
		return nil
	}
	defer s.recorder.sampled(s.index, Memory{}, false)
	return g.remove()
}

func (s *session) lap(ctx context.Context, lap int) error {
	if s.guest == nil {
		if err := s.create(ctx); err != nil {
			return fmt.Errorf("create an actor: %w", err)
		}
	}
	for i, step := range s.Script.Steps {
		s.recorder.reached(s.index, lap, i)
		err := s.step(ctx, i)
		for failures := 1; failures < maxFailures && worthRetrying(ctx, err); failures++ {
			s.recorder.warn("session %d tries step %d (%q) again: %v", s.index+1, i+1, step.Name, err)
			err = s.step(ctx, i)
		}
		if err != nil {
			return fmt.Errorf("step %d (%q): %w", i+1, step.Name, err)
		}
	}
	return nil
}

// timed records a call in a row of the report.
func (s *session) timed(ctx context.Context, row string, call func() error) error {
	began := time.Now()
	err := call()
	if ctx.Err() == nil {
		s.recorder.timed(s.index, row, began, time.Since(began), err)
	}
	return err
}

func (s *session) create(ctx context.Context) error {
	err := s.timed(ctx, rowCreate, func() (err error) {
		s.guest, err = s.newGuest(ctx)
		return err
	})
	if err == nil {
		err = s.sample()
	}
	if err == nil && s.Mode != None {
		err = s.park(ctx)
	}
	return err
}

// step parks after ops that failed too, so that the next try begins like any other.
func (s *session) step(ctx context.Context, index int) error {
	step := s.Script.Steps[index]
	if err := s.think(ctx, step.Think); err != nil {
		return err
	}
	if err := s.wake(ctx); err != nil {
		return err
	}
	err := s.work(ctx, step)
	if s.parksAfter(index+1) && (err == nil || worthRetrying(ctx, err)) {
		err = errors.Join(err, s.park(ctx))
	}
	return err
}

func (s *session) thinkTime(scripted time.Duration) time.Duration {
	return time.Duration(float64(scripted) * s.ThinkScale * (0.8 + 0.4*s.jitter.Float64()))
}

func (s *session) think(ctx context.Context, scripted time.Duration) error {
	pause := s.thinkTime(scripted)
	began := time.Now()
	cpu := s.guest.cpuTime()
	if err := sleep(ctx, pause); err != nil {
		return err
	}
	s.recorder.thought(s.index, began, scripted, pause, s.guest.parked, max(s.guest.cpuTime()-cpu, 0))
	return s.sample()
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *session) wake(ctx context.Context) error {
	if !s.guest.parked {
		return s.guest.ping()
	}
	if s.Wake == Explicit {
		if err := s.timed(ctx, rowResume, s.guest.ping); err != nil {
			return err
		}
	}
	if err := s.timed(ctx, rowWake, s.guest.ping); err != nil {
		return err
	}
	return s.timed(ctx, rowDigestAfter, s.checkState)
}

func (s *session) checkState() error {
	reply, err := s.guest.do(actor.Op{Kind: actor.Digest})
	if errors.Is(err, actor.ErrGone) {
		return err
	} else if err != nil {
		return verdict{fmt.Errorf("the actor's state could not be read after a wake: %w", err)}
	}
	if changed := differing(s.digests, reply.Digests); len(changed) > 0 {
		return verdict{fmt.Errorf("the actor's state changed while it was parked: %s", strings.Join(changed, ", "))}
	}
	if err := s.sample(); err != nil || s.Mode != Suspend {
		return err
	}
	// The check has read every page back in, which is a cost that the step must bear itself.
	if _, err := s.guest.do(actor.Op{Kind: actor.Release}); err != nil {
		return err
	}
	return s.sample()
}

func differing(before, after map[string]string) []string {
	all := map[string]string{}
	maps.Copy(all, before)
	maps.Copy(all, after)
	maps.DeleteFunc(all, func(name, _ string) bool { return before[name] == after[name] })
	return slices.Sorted(maps.Keys(all))
}

// work records the time of the ops alone, without the measuring between them.
func (s *session) work(ctx context.Context, step script.Step) (err error) {
	began := time.Now()
	spent := time.Duration(0)
	for i := 0; err == nil && i < len(step.Ops); i++ {
		op := step.Ops[i]
		opBegan := time.Now()
		var reply actor.Reply
		reply, err = s.perform(ctx, op)
		spent += time.Since(opBegan)
		if err == nil {
			s.recorder.performed(op, reply)
			err = s.sample()
		}
		if err != nil {
			err = fmt.Errorf("op %d (%s): %w", i+1, op.Kind, err)
		}
	}
	if ctx.Err() == nil {
		s.recorder.timed(s.index, stepRow+step.Name, began, spent, err)
	}
	return err
}

func (s *session) perform(ctx context.Context, op actor.Op) (actor.Reply, error) {
	switch op.Kind {
	case actor.Dwell:
		return actor.Reply{}, sleep(ctx, op.Duration())
	case actor.Ping:
		op.Message = greeting
	}
	return s.guest.do(op)
}

// park tries again at once, so that no wake is ever timed on an actor that is half parked.
func (s *session) park(ctx context.Context) error {
	err := s.tryParking(ctx)
	for failures := 1; worthRetrying(ctx, err); failures++ {
		if failures == maxFailures {
			return fmt.Errorf("%w, as it could not be parked: %w", actor.ErrGone, err)
		}
		err = s.tryParking(ctx)
	}
	if err != nil {
		return err
	}
	return s.sample()
}

func (s *session) tryParking(ctx context.Context) error {
	err := s.timed(ctx, rowDigestBefore, func() error {
		reply, err := s.guest.do(actor.Op{Kind: actor.Digest})
		s.digests = reply.Digests
		return err
	})
	if err == nil {
		err = s.sample()
	}
	if err != nil {
		return err
	}
	return s.timed(ctx, parkRow(s.Mode), s.guest.park)
}

// sample measures the actor's memory, and holds it to its limit.
func (s *session) sample() error {
	m, err := s.guest.memory()
	if err != nil {
		return fmt.Errorf("%w, as its memory cannot be measured: %w", actor.ErrGone, err)
	}
	s.recorder.sampled(s.index, m, s.guest.parked)
	if s.ActorMemory != 0 && m.Total > int64(s.ActorMemory) {
		return verdict{fmt.Errorf("the actor and its sandbox held %s, more than --actor-memory %v; raise that", mebibytes(m.Total), s.ActorMemory)}
	}
	return nil
}
