package cli

import (
	"context"
	"fmt"
	"path/filepath"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/cli/screen"
	"github.com/tenon/tenon/internal/journal"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/loop"
	"github.com/tenon/tenon/internal/report/prose"
	"github.com/tenon/tenon/internal/run/stored"
	"github.com/tenon/tenon/internal/sandbox/secret"
)

// followInterval is how often the journal is read while a run or a loop is followed.
const followInterval = 100 * time.Millisecond

// listReceipts returns the newest runs first, at most limit of them unless that is 0. With -C, only that folder's.
func (a *app) listReceipts(limit int) (receipts []event.Receipt, total int, err error) {
	ids, err := a.listRunIDs(store.Query{})
	if err != nil {
		return nil, 0, err
	}
	total = len(ids)
	if limit > 0 {
		ids = ids[:min(total, limit)]
	}
	receipts = []event.Receipt{}
	for _, id := range ids {
		receipt, err := a.store().Receipt(id)
		if err != nil {
			a.tell("tenon: warning: %v", err)
			continue
		}
		receipts = append(receipts, receipt)
	}
	return receipts, total, nil
}

// listedRuns is how many runs ls prints without --all.
const listedRuns = 20

func (a *app) lsCommand() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:   "ls",
		Short: "List runs, newest first; with -C, only that folder's",
		Args:  argumentCount(0, 0),
		RunE:  func(*cobra.Command, []string) error { return a.ls(all) },
	}
	cmd.Flags().BoolVar(&all, "all", false, fmt.Sprintf("list more than the newest %d", listedRuns))
	return cmd
}

func (a *app) ls(all bool) error {
	limit := listedRuns
	if all || a.json {
		limit = 0
	}
	receipts, total, err := a.listReceipts(limit)
	switch {
	case err != nil:
		return err
	case a.json:
		return a.printJSON(receipts)
	case total == 0:
		a.tell(`No runs yet. Try tenon demo, or tenon run --task "...".`)
		return nil
	}
	err = a.printRuns(receipts)
	if limit > 0 && total > limit {
		a.tell("%d older runs; --all lists them.", total-limit)
	}
	return err
}

func (a *app) printRuns(receipts []event.Receipt) error {
	table := tabwriter.NewWriter(a.stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "RUN\tSTATUS\tSTARTED\tCOST\tFILES\tFOLDER\tTASK")
	for _, r := range receipts {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%d\t%s\t%s\n", r.Run, r.Status, r.Started.Local().Format("2006-01-02 15:04"),
			prose.Cost(r.CostUSD), len(r.Files), prose.Line(filepath.Base(r.Dir), 24), prose.Line(r.Task, 50))
	}
	return table.Flush()
}

// readingCommand declares a command whose only argument names a run. It calls do with that run's id.
func (a *app) readingCommand(use, short string, do func(ctx context.Context, s *store.Store, id string) error) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Args: argumentCount(0, 1), ValidArgsFunction: a.completeRun,
		RunE: func(cmd *cobra.Command, args []string) error {
			s, id, err := a.findRun(args)
			if err != nil {
				return err
			}
			return do(cmd.Context(), s, id)
		},
	}
}

func (a *app) showCommand() *cobra.Command {
	var html bool
	cmd := a.readingCommand("show RUN", "Print a run's receipt", func(ctx context.Context, s *store.Store, id string) error {
		if html {
			return a.showHTML(ctx, s, id)
		}
		return a.show(s, id)
	})
	cmd.Flags().BoolVar(&html, "html", false, "print the whole run as one web page, to save and share")
	return cmd
}

func (a *app) show(s *store.Store, id string) error {
	if store.IsLoop(id) {
		b, err := loop.Read(s, id)
		if err != nil {
			return err
		}
		return a.showBoard(b)
	}
	receipt, err := s.Receipt(id)
	if err != nil {
		return err
	}
	if a.json {
		return a.printJSON(receipt)
	}
	a.showReceipt(receipt)
	return nil
}

func (a *app) logsCommand() *cobra.Command {
	var follow, full bool
	cmd := a.readingCommand("logs RUN", "Print what a run did, step by step", func(ctx context.Context, s *store.Store, id string) error {
		if full && !a.json && store.IsLoop(id) {
			a.tellIdle([]string{"full"}, "a loop has no messages of its own; give it one of the loop's runs")
		}
		transcript := screen.NewTranscript(a.terminal.Out, full)
		transcript.Content = a.contentOf(ctx, id, secret.NewMasker(secret.Distinctive(environ())...))
		return a.logs(ctx, s, id, follow, transcript)
	})
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "go on until the run ends or waits")
	cmd.Flags().BoolVar(&full, "full", false, "show whole messages and results")
	return cmd
}

func (a *app) logs(ctx context.Context, s *store.Store, id string, follow bool, transcript *screen.Transcript) error {
	var last event.Event
	waiting := false
	for {
		// Ask this before reading, so that the read includes all that a process stored before it exited.
		alive := s.Alive(id)
		err := s.Each(id, last.Seq, func(r store.Record) error {
			last = r.Event
			switch last.Body.(type) {
			case *event.RunWaiting:
				waiting = true
			case *event.QuestionAnswered, *event.RunResumed:
				waiting = false
			}
			return a.printEvent(r, transcript)
		})
		if err != nil {
			return err
		}
		if !alive && journal.IsDue(last) {
			alive = journal.IsPortable(s, id) // a cluster's worker will take it up
		}
		if !follow || !alive || waiting {
			break
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(followInterval):
		}
	}
	if a.json {
		return nil
	}
	fmt.Fprintln(a.stdout)
	return a.show(s, id)
}

func (a *app) printEvent(r store.Record, transcript *screen.Transcript) (err error) {
	switch {
	case a.json:
		_, err = fmt.Fprintf(a.verbatim(), "%s\n", r.JSON)
	case store.IsLoop(r.Event.Run):
		err = a.terminal.Out.WriteLoopLine(r.Event)
	default:
		err = transcript.Write(r.Event)
	}
	return err
}

// contentOf returns the function with which a transcript reads a run's files, with secrets masked.
func (a *app) contentOf(ctx context.Context, run string, secrets secret.Masker) func(side string) (string, error) {
	return func(side string) (string, error) {
		text, err := stored.Text(ctx, a.store(), run, side)
		return secrets.Mask(text), err
	}
}
