package run

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/files/disk"
	"github.com/tenon/tenon/internal/journal/store"
)

// Keeper goes on with stored runs that nobody sits at, for a server or a worker.
type Keeper struct {
	Host Host
	// Load returns the operator's settings with a run's own flags on top. With a repo, that is its tenon.toml.
	Load  func(flags map[string]string, repo *config.RepoSource) (Options, error)
	Watch func(store.Record)
	// Flags replace those that a run has kept.
	Flags map[string]string
	// Patient leaves a run that cannot be taken up as it is, for another try. Otherwise that ends it.
	Patient bool
}

// Options takes what a run may reach from the operator's settings, whatever the run had before.
func (k Keeper) Options(kept map[string]string, repo *config.RepoSource) (Options, error) {
	flags := map[string]string{}
	maps.Copy(flags, kept)
	maps.Copy(flags, k.Flags)
	for _, o := range config.Options() {
		if o.Group == config.SandboxGroup || slices.Contains([]string{"yes", "agent_env", "cloud_credentials", "no_seed_commands", "wait_for_quota"}, o.Key) {
			delete(flags, o.Key)
		}
	}
	options, err := k.Load(flags, repo)
	if _, given := options.Flags["wait_for_quota"]; !given {
		options.Settings.WaitForQuota = true
	}
	options.Watch = k.Watch
	return options, err
}

// Reopen resumes a run, which parks when it has to wait.
func (k Keeper) Reopen(ctx context.Context, id string, inputs ...event.Body) (*Run, error) {
	setup, err := LastSetup(k.Host.Store, id)
	if err != nil {
		return nil, err
	}
	options, err := k.Options(setup.Flags, &config.RepoSource{Path: setup.RepoFile, Text: setup.RepoText})
	options.Parks = true
	if err != nil {
		return nil, err
	}
	return Resume(ctx, k.Host, id, options, inputs...)
}

// GoOn drives a run whose turn has come, unless something else has happened to it meanwhile.
func (k Keeper) GoOn(ctx context.Context, id string) error {
	s := k.Host.Store
	last, err := s.Last(id)
	if errors.Is(err, store.ErrMissing) || err == nil && !IsDue(last.Event) {
		return nil
	} else if err != nil {
		return err
	}
	if err := k.Host.Room(); err != nil {
		return err
	}
	var inputs []event.Body
	if waiting, ok := last.Event.Body.(*event.RunWaiting); ok && waiting.Receipt.Question != nil {
		inputs = append(inputs, &event.QuestionAnswered{Unanswered: true})
	}
	r, err := k.Reopen(ctx, id, inputs...)
	if errors.Is(err, store.ErrOwned) || errors.Is(err, disk.ErrFull) || err != nil && (k.Patient || ctx.Err() != nil) {
		return err
	} else if err != nil {
		if full := k.Host.Room(); full != nil {
			return full
		}
		return Fail(ctx, s, id, err)
	}
	if now, err := s.Last(id); err != nil || now.Event.Seq != last.Event.Seq {
		r.Abandon()
		return err
	}
	_, err = r.Drive(ctx)
	return err
}

// IsDue reports whether a run or a loop that no process holds, and whose newest event this is, should go on now.
func IsDue(last event.Event) bool {
	switch b := last.Body.(type) {
	case *event.RunEnded, *event.LoopEnded:
		return false
	case *event.RunWaiting:
		answered := b.Cause == event.CauseQuestion && b.Receipt.Question == nil
		return answered || !b.Due.IsZero() && !b.Due.After(time.Now())
	}
	return true
}

// Requeue makes a run that no process drives due, without opening its files. Its next writer is given the mail.
func Requeue(s *store.Store, id string, mail ...store.Mail) error {
	return atRest(s, id, func(*Run) (event.Body, error) {
		for _, m := range mail {
			if _, err := s.Post(id, m.Kind, m.Text); err != nil {
				return nil, err
			}
		}
		return &event.RunQueued{}, nil
	})
}
