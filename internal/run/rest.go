package run

import (
	"context"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/git/workspace"
	"github.com/tenon/tenon/internal/journal"
	"github.com/tenon/tenon/internal/journal/store"
)

// This file holds what can be done to a run without driving it: no sandbox is opened, and no model is needed.

// Stop stops a run, whether a process drives it or it is parked or interrupted. A run that has ended stays as it is.
func Stop(ctx context.Context, s *store.Store, id string) error {
	end := func() error { return endAtRest(ctx, s, id, event.Outcome(errStopped)) }
	taken, err := journal.Deliver(ctx, s, id, store.Mail{Kind: store.Stop}, end)
	if err != nil || !taken {
		return err
	}
	return journal.AwaitRelease(ctx, s, id)
}

// Fail ends a run that no process drives and that cannot be taken up. A resume may try again.
func Fail(ctx context.Context, s *store.Store, id string, why error) error {
	return endAtRest(ctx, s, id, event.Outcome{Status: event.Failed, Cause: event.CauseError, Reason: why.Error()})
}

func endAtRest(ctx context.Context, s *store.Store, id string, outcome event.Outcome) error {
	h, err := claimHistory(s, id)
	if err != nil {
		return err
	}
	defer h.journal.Close()
	if status := h.receipt().Status; status != event.Running && status != event.Waiting {
		return nil
	}
	if err := recordFilesAtRest(ctx, s, h); err != nil {
		return err
	}
	return h.recordNow(&event.RunEnded{Outcome: outcome})
}

// recordFilesAtRest brings the checkpoints up to date, if the run's files are on this machine.
func recordFilesAtRest(ctx context.Context, s *store.Store, h *history) error {
	if h.state.Started.Portable {
		return nil
	}
	files, err := workspace.Open(ctx, h.state.Started.Dir, s.Dir)
	if err != nil {
		return nil //nolint:nilerr // a run whose folder is gone can still be ended
	}
	defer files.Close()
	c := newCheckpoints(h, files, noSafekeeping{}, s.RunDir(h.ID()))
	return c.catchUp(ctx, h.state.AtRest())
}

// Requeue makes a run that no process drives due, without opening its files. Its next writer is given the flags and the mail.
func Requeue(s *store.Store, id string, flags map[string]string, mail ...store.Mail) error {
	h, err := claimHistory(s, id)
	if err != nil {
		return err
	}
	defer h.journal.Close()
	for _, m := range mail {
		if _, err := s.Post(id, m.Kind, m.Text); err != nil {
			return err
		}
	}
	return h.recordNow(&event.RunQueued{Flags: flags})
}

// StopJob cancels the job that a run has open on a peer, if any. It is for a run that was stopped with no process driving it.
func StopJob(ctx context.Context, runtime Runtime, id string) error {
	if stored, err := runtime.Store.Has(id); err != nil || !stored || len(runtime.Team.Peers) == 0 {
		return err
	}
	h := newHistory(runtime.Store, id)
	if err := h.replay(); err != nil {
		return err
	}
	if peer := runtime.Team.Peers[h.state.Peer()]; peer != nil && h.state.AtRest() {
		return peer.Stop(ctx, h.job.Call)
	}
	return nil
}
