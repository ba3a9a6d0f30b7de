package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/cli/screen"
	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/model/provider"
	"github.com/tenon/tenon/internal/run"
	"github.com/tenon/tenon/internal/sandbox"
)

// session is this process's stretch of a run, with its display.
type session struct {
	*app
	options run.Options
	live    *screen.Live
	// display keeps a slow reader of the output from holding up the run, its time limit or a stop.
	display *backlog
	// typed is a read from the terminal that an answer from elsewhere left unfinished, or nil.
	typed chan typedLine
	// announced is set once a detached run has told its parent that it is stored.
	announced bool
}

// newSession gathers the settings for work in dir. A resumed run passes its last setup, whose
// flags it keeps, and whose copy of tenon.toml counts in place of one that the model may have written.
func (a *app) newSession(cmd *cobra.Command, dir string, last *event.Setup) (*session, error) {
	var kept map[string]string
	var repo *config.RepoSource
	parent := a.traceparent()
	if last != nil {
		kept, repo = last.Flags, &config.RepoSource{Path: last.RepoFile, Text: last.RepoText}
		parent = "" // it stays in the trace that it began in
	}
	flags, all := a.givenSettings(cmd, kept)
	settings, err := a.loadPinnedSettings(dir, flags, repo)
	if err != nil {
		return nil, err
	}
	return &session{app: a, options: run.Options{Settings: settings, Providers: provider.New(settings, a.getenv), Flags: all, Traceparent: parent}}, nil
}

func (a *app) host() (run.Host, error) {
	journal, err := a.store()
	if err != nil {
		return run.Host{}, err
	}
	paths, err := config.Locate(a.getenv)
	return run.Host{Store: journal, Paths: paths, Environ: environ(), Version: version(), Trace: a.traceEvents(journal)}, err
}

// drive takes a run from open, shows it to its end, and returns the exit code for how it ended.
func (s *session) drive(ctx context.Context, before *event.Receipt, open func(run.Host, run.Options) (*run.Run, error)) error {
	host, err := s.host()
	if err != nil {
		return err
	}
	s.display = newBacklog()
	s.options.Detached = s.detached()
	s.options.Watch = func(r store.Record) { s.display.add(func() { s.watch(r) }) }
	s.live = screen.NewLive(s.stderr, s.style(s.stderr) && screen.Style(!s.json), before)
	s.options.Progress = s.live.Progress
	s.options.Checking = s.live.Checking
	if screen.IsTerminal(s.stdin) && screen.IsTerminal(s.stderr) {
		s.options.Ask = s.ask
	}
	r, err := open(host, s.options)
	if errors.Is(err, sandbox.ErrUnavailable) && runtime.GOOS == "windows" && s.options.Ask != nil && optOut(s.stdin, s.stderr, host.Paths.ConfigFile) {
		s.options.Settings.Sandbox.Off = true
		r, err = open(host, s.options)
	}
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
	case s.options.Detached && s.announced:
	case s.options.Detached, s.json:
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
	case s.options.Detached, s.json:
	case receipt.Blueprint != askBlueprint:
		fmt.Fprintln(s.stderr)
		screen.Receipt(s.stdout, s.style(s.stdout), receipt)
	case receipt.Status == event.Succeeded:
		fmt.Fprintf(s.stderr, "%s\n\n", screen.Headline(s.style(s.stderr), receipt))
		fmt.Fprintln(s.stdout, screen.Plain(receipt.Summary))
	default:
		screen.Receipt(s.stderr, s.style(s.stderr), receipt)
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
