package cli

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/cli/screen"
	"github.com/tenon/tenon/internal/host"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/report/prose"
	"github.com/tenon/tenon/internal/run"
)

// session is this process's stretch of a run or a loop, with its display.
type session struct {
	*app
	live *screen.Live
	// display keeps a slow reader of the output from holding up the run, its time limit or a stop.
	display *jobQueue
	// typed is a read from the terminal that an answer from elsewhere left unfinished, or nil.
	typed chan typedLine
	// announced is set once a detached run has told its parent that it is stored.
	announced bool
}

func (a *app) newSession() *session { return &session{app: a, display: newJobQueue()} }

// connector ties the options of a run or a loop to a session's display.
type connector = func(*run.Options) error

// liveStyle is whether progress may be redrawn in place.
func (s *session) liveStyle() prose.Style { return s.style(s.stderr) && prose.Style(!s.json) }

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

// connect is the connector of a run.
func (s *session) connect(options *run.Options) error {
	options.Detached = s.detached()
	options.Watch = func(r store.Record) { s.display.add(func() { s.watch(r) }) }
	options.Progress = s.live.Progress
	options.Checking = s.live.Checking
	if screen.IsTerminal(s.stdin) && screen.IsTerminal(s.stderr) {
		options.Ask = s.ask
	}
	return nil
}

// drive takes a run from open, shows it to its end, and returns the exit code for how it ended.
func (s *session) drive(ctx context.Context, before *event.Receipt, open func() (*run.Run, error)) error {
	s.live = screen.NewLive(s.stderr, s.liveStyle(), before)
	r, err := open()
	if err != nil {
		s.live.Close()
		return err
	}
	receipt, err := r.Drive(ctx)
	s.display.wait()
	s.live.Close()
	if err != nil {
		return exitError{exitFailed, fmt.Errorf("%w. The run is interrupted; once that is mended, go on with: tenon resume %s", err, receipt.Run)}
	}
	s.report(receipt)
	return exitFor(receipt.Status)
}

func (s *session) watch(record store.Record) {
	switch {
	case s.detached() && s.announced:
	case s.detached(), s.json:
		s.announced = true
		fmt.Fprintf(s.stdout, "%s\n", record.JSON)
	default:
		// A question is shown when it is put, which may be long after it was stored.
		if _, asked := record.Event.Body.(*event.QuestionAsked); !asked {
			s.live.Event(record.Event)
		}
	}
}

func (s *session) report(receipt event.Receipt) {
	switch {
	case s.detached(), s.json:
	case receipt.Blueprint != askBlueprint:
		fmt.Fprintln(s.stderr)
		prose.Receipt(s.stdout, s.style(s.stdout), receipt)
	case receipt.Status == event.Succeeded:
		fmt.Fprintf(s.stderr, "%s\n\n", prose.Headline(s.style(s.stderr), receipt))
		fmt.Fprintln(s.stdout, prose.Plain(receipt.Summary))
	default:
		prose.Receipt(s.stderr, s.style(s.stderr), receipt)
	}
}

type typedLine struct {
	text string
	err  error
}

// askLine reads one answer from the terminal.
func (s *session) askLine(ctx context.Context, q event.QuestionAsked) (string, error) {
	s.display.wait()
	if s.typed == nil || len(s.typed) > 0 {
		discardTypeAhead(os.Stdin)
		typed := make(chan typedLine, 1)
		s.typed = typed
		go func() {
			text, err := bufio.NewReader(s.stdin).ReadString('\n')
			typed <- typedLine{strings.TrimSpace(text), err}
		}()
	}
	s.live.Event(event.Event{Body: &q})
	s.live.Prompt(map[event.QuestionKind]string{
		event.AskPermission: "  [y]es, [n]o, [a]lways, or say what to do instead: ",
		event.AskConfirm:    "  [y]es or [n]o: ",
		event.AskText:       "  Your answer: ",
		event.AskChoice:     "  An option or its number: ",
		event.AskEdit:       "  Press Enter to keep it, or [e] to open it in your editor: ",
		event.AskAccept:     "  [y]es, [n]o, or say what to do instead: ",
		event.AskReview:     "  Press Enter to go on, or type feedback: ",
	}[q.Kind])
	select {
	case line := <-s.typed:
		s.typed = nil
		if line.err != nil {
			s.live.Prompt("\n")
		}
		return line.text, line.err
	case <-ctx.Done():
		s.live.Prompt("\n")
		return "", ctx.Err()
	}
}
