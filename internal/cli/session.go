package cli

import (
	"context"
	"fmt"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/cli/screen"
	"github.com/tenon/tenon/internal/host"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/report/prose"
	"github.com/tenon/tenon/internal/run"
)

// session shows a run or a loop for as long as this process drives or follows it.
type session struct {
	*app
	live *screen.Live
	// display prints on a goroutine of its own, so that a slow reader of the output cannot delay the run, its time limit or a stop.
	display *callQueue
	// toldParent is set once a detached run has told its parent that it is stored.
	toldParent bool
}

func (a *app) newSession() *session { return &session{app: a, display: newCallQueue()} }

// connector ties the options of a run or a loop to a session's display.
type connector = func(*run.Options) error

// start begins a run, and drives it.
func (s *session) start(ctx context.Context, task run.Task, options run.Options) error {
	return s.drive(ctx, nil, func() (*run.Run, error) {
		_ = s.connect(&options) // it never fails
		return s.host.Start(ctx, task, options)
	})
}

// resume takes a run up again, and drives it.
func (s *session) resume(ctx context.Context, before event.Receipt, inputs ...event.Body) error {
	return s.drive(ctx, &before, func() (*run.Run, error) {
		return s.host.Resume(ctx, before.Run, host.Resumption{Connect: s.connect, Inputs: inputs})
	})
}

// connect ties a run's options to this session's display and terminal.
func (s *session) connect(options *run.Options) error {
	options.Detached = s.isDetached()
	options.Watch = func(r store.Record) { s.display.add(func() { s.watch(r) }) }
	options.Progress = s.live.Progress
	options.Checking = s.live.Checking
	if s.terminal.CanListen() {
		options.Ask = s.ask
	}
	return nil
}

// drive opens a run, shows it to its end, and returns the exit code for how it ended. A resumed run gives its receipt so far as before.
func (s *session) drive(ctx context.Context, before *event.Receipt, open func() (*run.Run, error)) error {
	transcript := screen.NewTranscript(s.terminal.Err, false)
	s.live = screen.NewLive(transcript, before)
	r, err := open()
	if err != nil {
		s.live.Close()
		return err
	}
	content := s.contentOf(context.WithoutCancel(ctx), r.ID(), r.Secrets())
	s.display.add(func() { transcript.Content = content })
	s.listen(ctx, r.ID())
	receipt, err := r.Drive(ctx)
	s.display.wait()
	s.live.Close()
	if err != nil {
		return exitError{exitFailed, fmt.Errorf("%w. The run is interrupted; once that is mended, go on with: tenon resume %s", err, receipt.Run)}
	}
	s.warnOfUnaccepted(receipt)
	s.printReceipt(receipt)
	if s.landsAtOnce(receipt) {
		return s.land(ctx, receipt.Run)
	}
	return exitFor(receipt.Status)
}

func (s *session) watch(record store.Record) {
	switch {
	case s.isDetached() && s.toldParent:
		// The parent process reads only the first event.
	case s.isDetached(), s.json:
		s.toldParent = true
		fmt.Fprintf(s.verbatim(), "%s\n", record.JSON)
	default:
		// askLine shows a question when it asks it, which may be long after it was stored.
		if _, asked := record.Event.Body.(*event.QuestionAsked); !asked {
			s.live.Event(record.Event)
		}
	}
}

func (s *session) printReceipt(receipt event.Receipt) {
	switch {
	case s.isDetached(), s.json:
	// The events have been printed.
	case receipt.Blueprint != askBlueprint:
		fmt.Fprintln(s.stderr)
		writeReceipt(s.terminal.Out, receipt, s.stepsAfterDriving(receipt))
	case receipt.Status == event.Succeeded:
		fmt.Fprintf(s.stderr, "\n%s\n\n", prose.Opening(s.style(s.stderr), receipt))
		fmt.Fprintln(s.stdout, s.terminal.Out.Markdown(receipt.Summary))
		prose.WriteSteps(s.stderr, s.style(s.stderr), s.nextSteps(receipt))
	default:
		writeReceipt(s.terminal.Err, receipt, s.nextSteps(receipt))
	}
}
