package acp

import (
	"context"
	"errors"
	"fmt"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/host"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/model"
	"github.com/tenon/tenon/internal/run"
)

// maxQueued is how far a run may get ahead of an editor that reads slowly.
const maxQueued = 4096

// turn is the work on one prompt.
type turn struct {
	*session
	ctx  context.Context
	stop context.CancelFunc
	// queue holds what is to be shown. One goroutine takes from it, and has the transcript to itself meanwhile.
	queue chan func()
}

func (a *agent) Prompt(ctx context.Context, req sdk.PromptRequest) (sdk.PromptResponse, error) {
	s, err := a.find(req.SessionId)
	if err != nil {
		return sdk.PromptResponse{}, err
	}
	task, err := readPrompt(req.Prompt, s.dir)
	if err != nil {
		return sdk.PromptResponse{}, refuse(codeParams, "%v", err)
	}
	receipt, err := s.answerPrompt(ctx, task)
	switch {
	case ctx.Err() != nil:
		return sdk.PromptResponse{StopReason: sdk.StopReasonCancelled}, nil //nolint:nilerr // the protocol wants no error for a cancel
	case errors.Is(err, store.ErrOwned):
		return sdk.PromptResponse{}, refuse(codeInternal, "%v; wait for it, or stop it with tenon stop", err)
	case err != nil:
		return sdk.PromptResponse{}, asRequestError(err)
	case receipt.Cause == event.CauseError, receipt.Cause == event.CauseWorkspace:
		return sdk.PromptResponse{}, refuse(codeInternal, "%s", receipt.Reason)
	}
	return sdk.PromptResponse{StopReason: stopReason(receipt)}, nil
}

// stopReason returns the protocol's word for how a run ended. It never returns a refusal, on
// which editors drop the turn and its receipt with it.
func stopReason(r event.Receipt) sdk.StopReason {
	switch {
	case r.Status == event.Stopped:
		return sdk.StopReasonCancelled
	case r.Cause == event.CauseBudget, r.Cause == event.CauseTokens:
		return sdk.StopReasonMaxTokens
	case r.Cause == event.CauseCap:
		return sdk.StopReasonMaxTurnRequests
	}
	return sdk.StopReasonEndTurn
}

// answerPrompt works on a prompt, and returns once the editor has been shown all of that.
func (s *session) answerPrompt(ctx context.Context, task run.Task) (receipt event.Receipt, err error) {
	// The SDK cancels a prompt that another follows, so the wait is short.
	s.busy <- struct{}{}
	defer func() { <-s.busy }()
	if err := errors.Join(ctx.Err(), s.catchUp(ctx)); err != nil {
		return receipt, err
	}
	t := &turn{session: s, queue: make(chan func(), maxQueued)}
	t.ctx, t.stop = context.WithCancel(ctx)
	defer t.stop()
	displaying := false
	shown := make(chan struct{})
	err = s.track(func() error {
		r, err := t.open(task)
		if err != nil {
			return err
		}
		s.transcript.secrets = r.Secrets()
		s.transcript.skipUserText = true
		displaying = true
		go t.display(shown)
		receipt, err = r.Drive(t.ctx)
		if err != nil {
			return fmt.Errorf("%w. The run is interrupted; once that is mended, send another prompt", err)
		}
		return nil
	})
	if displaying {
		t.queue <- nil
		<-shown
	}
	return receipt, err
}

// display calls the functions in the queue until it meets a nil, and then closes done.
func (t *turn) display(done chan<- struct{}) {
	defer close(done)
	for job := <-t.queue; job != nil; job = <-t.queue {
		job()
	}
}

// enqueue queues a change to the transcript. If the queue is full, it waits only until the turn is
// stopped, so an editor that no longer reads cannot delay a stop.
func (t *turn) enqueue(job func()) {
	select {
	case t.queue <- job:
	default:
		select {
		case t.queue <- job:
		case <-t.ctx.Done():
		}
	}
}

// open goes on with the conversation's run, or starts one.
func (t *turn) open(task run.Task) (*run.Run, error) {
	t.mu.Lock()
	mode := t.mode
	t.mu.Unlock()
	if t.runs > 0 && t.transcript.started.Blueprint == mode && len(task.Images) == 0 {
		connect := func(options *run.Options) error {
			t.addServers(options)
			t.connect(options)
			return nil
		}
		return t.Host.Resume(t.ctx, t.runID(t.runs), host.Resumption{Dir: t.dir, Connect: connect, Inputs: t.transcript.resumeInputs(task.Text)})
	}
	task.Blueprint = t.blueprint(mode)
	if task.Blueprint == nil {
		return nil, t.refuseMode(mode)
	}
	options, err := t.options()
	if err != nil {
		return nil, err
	}
	task.ID = t.runID(t.runs + 1)
	task.Dir = t.dir
	task.Text += t.transcript.recap()
	t.connect(&options)
	r, err := t.Host.Start(t.ctx, task, options)
	if err == nil {
		t.runs++
	}
	return r, err
}

// connect ties a run to the editor.
func (t *turn) connect(options *run.Options) {
	options.Ask = t.ask
	options.Conversation = true
	options.Watch = func(r store.Record) { t.enqueue(func() { t.transcript.add(r.Event) }) }
	options.Progress = func(p model.Progress) { t.enqueue(func() { t.transcript.stream(p) }) }
	options.Checking = func(step string) { t.enqueue(func() { t.transcript.showProofStep(step) }) }
}
