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

	"github.com/tenon/tenon/internal/files/pause"
	"github.com/tenon/tenon/internal/lab/bench/actor"
	"github.com/tenon/tenon/internal/lab/bench/script"
)

const (
	// maxFailures is how many times in a row a step or a park may fail before the session replaces its actor.
	maxFailures = 3
	// maxActors is the most actors that one lap may use, so that a lasting fault does not go on for ever.
	maxActors = 3
)

// fatalError is an error that ends the session, since starting over with a new actor would only hide it.
type fatalError struct{ error }

func isFatal(err error) bool { return errors.As(err, new(fatalError)) }

func worthRetrying(ctx context.Context, err error) bool {
	return err != nil && ctx.Err() == nil && !errors.Is(err, actor.ErrGone) && !isFatal(err)
}

// session plays the script against one actor at a time.
type session struct {
	*driver
	index  int
	jitter *rand.Rand
	actor  *sandboxedActor
	// digests are those of the actor's state when it was last parked.
	digests map[string]string
}

func newSession(d *driver, index int) *session {
	return &session{driver: d, index: index, jitter: rand.New(rand.NewPCG(uint64(d.Seed), uint64(index)))}
}

func (s *session) play(ctx context.Context) (err error) {
	defer func() { err = errors.Join(err, s.removeActor()) }()
	lap := 0
	actors := 1
	for lap < s.Laps {
		switch err := s.lap(ctx, lap); {
		case err == nil:
			lap++
			actors = 1
		case ctx.Err() != nil:
			return ctx.Err()
		case isFatal(err):
			return fmt.Errorf("session %d: %w", s.index+1, err)
		case actors == maxActors:
			return fmt.Errorf("session %d gave up, as %d actors in a row failed: %w", s.index+1, actors, err)
		default:
			actors++
			s.recorder.recordRestart(s.index, err)
			if err := s.removeActor(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *session) removeActor() error {
	g := s.actor
	s.actor = nil
	if g == nil {
		return nil
	}
	defer s.recorder.recordMemory(s.index, Memory{}, false)
	return g.remove()
}

func (s *session) lap(ctx context.Context, lap int) error {
	if s.actor == nil {
		if err := s.create(ctx); err != nil {
			return fmt.Errorf("create an actor: %w", err)
		}
	}
	for i, step := range s.Script.Steps {
		s.recorder.recordProgress(s.index, lap, i)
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
		s.recorder.recordLatency(s.index, row, began, time.Since(began), err)
	}
	return err
}

func (s *session) create(ctx context.Context) error {
	err := s.timed(ctx, rowCreate, func() (err error) {
		s.actor, err = s.newActor(ctx)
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

// step plays one step: it thinks, wakes the actor, performs the ops and parks the actor. It parks after ops
// that failed too, so that the next try begins like any other.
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
	think := s.thinkTime(scripted)
	began := time.Now()
	cpu := s.actor.cpuTime()
	if err := pause.For(ctx, think); err != nil {
		return err
	}
	s.recorder.recordThink(s.index, began, scripted, think, s.actor.parked, max(s.actor.cpuTime()-cpu, 0))
	return s.sample()
}

func (s *session) wake(ctx context.Context) error {
	if !s.actor.parked {
		return s.actor.ping()
	}
	if s.Wake == Explicit {
		if err := s.timed(ctx, rowResume, s.actor.ping); err != nil {
			return err
		}
	}
	if err := s.timed(ctx, rowWake, s.actor.ping); err != nil {
		return err
	}
	return s.timed(ctx, rowDigestAfter, s.checkState)
}

// checkState checks that a woken actor's state has the digests that it had when it was parked.
func (s *session) checkState() error {
	reply, err := s.actor.do(actor.Op{Kind: actor.Digest})
	if errors.Is(err, actor.ErrGone) {
		return err
	}
	if err != nil {
		return fatalError{fmt.Errorf("the actor's state could not be read after a wake: %w", err)}
	}
	if changed := differing(s.digests, reply.Digests); len(changed) > 0 {
		return fatalError{fmt.Errorf("the actor's state changed while it was parked: %s", strings.Join(changed, ", "))}
	}
	if err := s.sample(); err != nil || s.Mode != Suspend {
		return err
	}
	// The check has read every page back in. Drop them again, so that the step's own time includes reading them.
	if _, err := s.actor.do(actor.Op{Kind: actor.Release}); err != nil {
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

// work performs a step's ops. It records their time alone, without that of measuring between them.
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
			s.recorder.recordOp(op, reply)
			err = s.sample()
		}
		if err != nil {
			err = fmt.Errorf("op %d (%s): %w", i+1, op.Kind, err)
		}
	}
	if ctx.Err() == nil {
		s.recorder.recordLatency(s.index, stepRow+step.Name, began, spent, err)
	}
	return err
}

func (s *session) perform(ctx context.Context, op actor.Op) (actor.Reply, error) {
	switch op.Kind {
	case actor.Dwell:
		return actor.Reply{}, pause.For(ctx, op.Duration())
	case actor.Ping:
		op.Message = pingMessage
	}
	return s.actor.do(op)
}

// park parks the actor. After a failure it tries again at once, so that no wake is ever timed on an actor that is half parked.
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
		reply, err := s.actor.do(actor.Op{Kind: actor.Digest})
		s.digests = reply.Digests
		return err
	})
	if err == nil {
		err = s.sample()
	}
	if err != nil {
		return err
	}
	return s.timed(ctx, parkRow(s.Mode), s.actor.park)
}

// sample measures the actor's memory, and fails if that is above its limit.
func (s *session) sample() error {
	m, err := s.actor.memory()
	if err != nil {
		return fmt.Errorf("%w, as its memory cannot be measured: %w", actor.ErrGone, err)
	}
	s.recorder.recordMemory(s.index, m, s.actor.parked)
	if s.ActorMemory != 0 && m.Total > int64(s.ActorMemory) {
		return fatalError{fmt.Errorf("the actor and its sandbox held %s, more than --actor-memory %v; raise that", mebibytes(m.Total), s.ActorMemory)}
	}
	return nil
}
