package host

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/files/disk"
	"github.com/tenon/tenon/internal/journal"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/loop"
	"github.com/tenon/tenon/internal/loop/board"
	"github.com/tenon/tenon/internal/model/provider"
	"github.com/tenon/tenon/internal/run"
)

// Service describes a process that does other people's work with nobody sitting at it: a server or a worker.
type Service struct {
	// Dir is the folder that all its work starts from, and Settings are the operator's for that.
	Dir      string
	Settings config.Settings
	// CapsBudget keeps each run and loop within the operator's ceiling, whatever it was started with.
	CapsBudget bool
	// Watch is given every event that this process stores.
	Watch func(store.Record)
}

type service struct {
	Service
	operators overrides
	// providers are shared by all runs, and with them the connections.
	providers *provider.Set
}

// BecomeService makes the host a service's. From then on it reads the settings anew for each piece of work, and what
// that work may reach is the operator's to say, whatever it had before.
func (h *Host) BecomeService(s Service) {
	h.service = &service{Service: s, operators: h.overrides(nil), providers: NewOptions(s.Settings, h.Getenv).Providers}
}

func (s *service) connect(options *run.Options) {
	options.Providers = s.providers
	options.Watch = s.Watch
}

// operatorsKeys are the settings beside the sandbox's that a service never takes from the work.
var operatorsKeys = []string{"yes", "agent_env", "cloud_credentials", "no_seed_commands", "wait_for_quota"}

func (h *Host) serviceSettings(scope Scope) (config.Settings, error) {
	s := h.service
	own := maps.Clone(scope.Overrides)
	for _, option := range config.Options() {
		if option.Group == config.SandboxGroup || slices.Contains(operatorsKeys, option.Key) {
			delete(own, option.Key)
		}
	}
	o := overrides{maps.Clone(s.operators.flags), maps.Clone(s.operators.all)}
	o.replace(own)
	scope.Dir = s.Dir
	settings, _, err := h.load(scope, o) // the operator was told of the warnings at the start
	if most := loop.Ceiling(s.Settings); err == nil && s.CapsBudget && settings.MaxCost > most {
		settings, err = settings.With(map[string]string{"max_cost": strconv.FormatFloat(most, 'f', -1, 64)})
	}
	return settings.Unattended(), err
}

// GoOn drives a stored run or loop whose turn has come, unless something else has happened to it meanwhile.
// One that cannot be taken up is ended with the reason. With retry it is left as it is instead, and that is the error.
func (h *Host) GoOn(ctx context.Context, id string, retry bool) error {
	if store.IsLoop(id) {
		return h.goOnWithLoop(ctx, id, retry)
	}
	s := h.Runtime.Store
	last, err := s.Last(id)
	if errors.Is(err, store.ErrMissing) || err == nil && !journal.IsDue(last.Event) {
		return nil
	}
	if err != nil {
		return err
	}
	if err := h.Runtime.CheckSpace(); err != nil {
		return err
	}
	var resumption Resumption
	if waiting, ok := last.Event.Body.(*event.RunWaiting); ok && waiting.Receipt.Question != nil {
		resumption.Inputs = []event.Body{&event.QuestionAnswered{Unanswered: true}}
	}
	r, err := h.Resume(ctx, id, resumption)
	if err != nil {
		return h.giveUp(ctx, err, retry, func() error { return run.Fail(ctx, s, id, err) })
	}
	if now, err := s.Last(id); err != nil || now.Event.Seq != last.Event.Seq {
		r.Abandon()
		return err
	}
	_, err = r.Drive(ctx)
	return err
}

func (h *Host) goOnWithLoop(ctx context.Context, id string, retry bool) error {
	if err := h.Runtime.CheckSpace(); err != nil {
		return err
	}
	l, err := h.ResumeLoop(context.WithoutCancel(ctx), id, Resumption{})
	if errors.Is(err, loop.ErrBusy) {
		return store.ErrOwned
	}
	if err != nil {
		return h.giveUp(ctx, err, retry, func() error { return loop.End(ctx, h.Runtime.Store, id, board.Ending{Obstacle: err}) })
	}
	_, err = l.Drive(ctx)
	return err
}

// giveUp ends work that could not be taken up, unless the reason is not the work's or another try is wanted.
func (h *Host) giveUp(ctx context.Context, why error, retry bool, end func() error) error {
	if retry || ctx.Err() != nil || errors.Is(why, store.ErrOwned) || errors.Is(why, disk.ErrFull) {
		return why
	}
	if full := h.Runtime.CheckSpace(); full != nil {
		return full
	}
	return end()
}

// RemoteLoop returns the steps of a cluster's loop, for this worker to take.
func (h *Host) RemoteLoop(id string, retry bool) loop.Remote {
	options := func(setup event.LoopSetup) (run.Options, error) { return h.Options(loopScope(setup)) }
	return loop.Remote{ID: id, Runtime: h.Runtime, Options: options, Retry: retry}
}
