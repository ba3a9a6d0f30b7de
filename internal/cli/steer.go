package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/cli/screen"
	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/loop"
	"github.com/tenon/tenon/internal/run"
)

// steering makes a command that may take a run up again, and so has the flags of a resume.
func (a *app) steering(cmd *cobra.Command, do func(t target, args []string) error) *cobra.Command {
	var detach bool
	cmd.ValidArgsFunction = a.completeRun
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 2 {
			if b, item, found := a.findItem(args[0]); found && (!item.Decided || cmd.Name() == "respond") {
				return a.answerItem(cmd, b, item, args[1], detach)
			}
		}
		s, id, err := a.find(args)
		if err != nil && len(args) == 2 {
			return fmt.Errorf("%w, and tenon inbox lists a loop's open items", err)
		} else if err != nil {
			return err
		}
		if owner := loopOf(s, id); store.IsLoop(owner) && len(args) < 2 {
			b, err := loop.Read(s, owner)
			if err != nil {
				return err
			}
			return a.resumeLoop(cmd, b, detach)
		}
		receipt, err := s.Receipt(id)
		if err != nil {
			return err
		}
		if receipt.Loop != "" && !s.Alive(id) {
			return fmt.Errorf("run %s belongs to %s, where it is neither at work nor blocked; see tenon board %[2]s", id, receipt.Loop)
		}
		return do(target{a, cmd, receipt, detach}, args)
	}
	detachFlag(cmd, &detach)
	settingFlags(cmd, "blueprint", "no_seed_commands", "worktree")
	groupFlags(cmd, config.LoopGroup, "merge", "cuttable", "max_weight")
	groupFlags(cmd, config.ClusterGroup, config.StoreKey)
	return cmd
}

// target is the run that a steering command is aimed at.
type target struct {
	*app
	cmd        *cobra.Command
	receipt    event.Receipt
	background bool
}

func (a *app) resumeCommand() *cobra.Command {
	return a.steering(&cobra.Command{
		Use:   "resume RUN",
		Short: "Go on with a run or a loop that was stopped, interrupted or parked, or that ran out of budget",
		Args:  arguments(0, 1),
	}, func(t target, _ []string) error {
		if r := t.receipt; r.Status == event.Succeeded || r.Status == event.Failed && !r.Resumable() {
			t.tell("Run %s has ended, and there is nothing to resume.", r.Run)
			return errors.Join(t.printEnding(), exitFor(r.Status))
		}
		return t.resume()
	})
}

// printEnding prints what the run printed last, so that a resume that comes too late reads like one that did not.
func (t target) printEnding() error {
	if !t.json {
		screen.Receipt(t.stdout, t.style(t.stdout), t.receipt)
		return nil
	}
	var last []byte
	err := t.journal.Each(t.receipt.Run, 0, func(r store.Record) error {
		last = r.JSON
		return nil
	})
	fmt.Fprintf(t.stdout, "%s\n", last)
	return err
}

func (a *app) msgCommand() *cobra.Command {
	return a.steering(&cobra.Command{
		Use:   "msg RUN TEXT",
		Short: "Tell a run something; one that has ended goes on",
		Args:  arguments(2, 2),
	}, func(t target, args []string) error {
		text := strings.TrimSpace(args[1])
		if text == "" {
			return errors.New("the message is empty")
		}
		return t.send(store.Message, text, "Run %s has the message. The model sees it before its next turn, or a coding CLI at its next pause.")
	})
}

func (a *app) respondCommand() *cobra.Command {
	return a.steering(&cobra.Command{
		Use:   "respond RUN ANSWER",
		Short: "Answer the question that a run is waiting on, or an item of a loop's inbox",
		Long: "Answer the question that a run is waiting on. For a loop, RUN is an item of tenon inbox or its lane.\n\n" +
			"A permission takes yes, no, always, or what to do instead. A confirmation takes yes or no.\n" +
			"A choice takes an option or its number. A document takes its whole new text, or an empty answer to keep it.\n" +
			"After an interactive stage, an empty answer goes on and any other goes to the model.",
		Args: arguments(2, 2),
	}, func(t target, args []string) error {
		if t.receipt.Question == nil {
			return fmt.Errorf("run %[1]s has no open question, as its status is %[2]s; to tell it something, use: tenon msg %[1]s TEXT", t.receipt.Run, t.receipt.Status)
		}
		return t.send(store.Answer, args[1], "Run %s has the answer.")
	})
}

// send gives a run a person's words, through its process if it has one and otherwise by resuming it.
func (t target) send(kind store.MailKind, text, done string) error {
	if flag := t.settingGiven(); flag != "" && t.journal.Alive(t.receipt.Run) {
		return fmt.Errorf("--%s cannot change run %[2]s while it is going, and nothing was sent. Leave the flag out, or first: tenon stop %[2]s", flag, t.receipt.Run)
	}
	for {
		taken, err := run.Send(t.cmd.Context(), t.journal, t.receipt.Run, kind, text)
		if err != nil {
			return err
		}
		if taken {
			t.tell(done, t.receipt.Run)
			return t.printReceiptJSON()
		}
		// Another process may take the run up in between, and then it gets the mail after all.
		if err := t.resume(run.Input(kind, text)); !errors.Is(err, store.ErrOwned) {
			return err
		}
	}
}

// settingGiven names a setting's flag on this command line, or is empty.
func (t target) settingGiven() string {
	for _, o := range config.Options() {
		if t.cmd.Flags().Changed(o.Flag()) {
			return o.Flag()
		}
	}
	return ""
}

func (t target) printReceiptJSON() error {
	if !t.json || t.detached() {
		return nil
	}
	receipt, err := t.journal.Receipt(t.receipt.Run)
	if err != nil {
		return err
	}
	return t.printJSON(receipt)
}

func (t target) resume(inputs ...event.Body) error {
	ctx := t.cmd.Context()
	id := t.receipt.Run
	if t.background && !t.detached() {
		return t.detach(ctx, nil)
	}
	setup, err := run.LastSetup(t.journal, id)
	if err != nil {
		return err
	}
	session, err := t.newSession(t.cmd, t.receipt.Dir, &setup)
	if err != nil {
		return err
	}
	err = session.drive(ctx, &t.receipt, func(host run.Host, options run.Options) (*run.Run, error) {
		return run.Resume(ctx, host, id, options, inputs...)
	})
	if errors.Is(err, store.ErrOwned) {
		return fmt.Errorf("%w; follow it with tenon logs %[2]s -f, or stop it first with tenon stop %[2]s", err, id)
	}
	return err
}

func (a *app) stopCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "stop RUN",
		Short:             "Stop a run; resume goes on with it",
		Args:              arguments(1, 1),
		ValidArgsFunction: a.completeRun,
		RunE: func(cmd *cobra.Command, args []string) error {
			s, id, err := a.find(args)
			if err != nil {
				return err
			}
			// The last run may be a lane's, and whoever stops that means all the work.
			if owner := loopOf(s, id); store.IsLoop(id) || store.IsLoop(owner) && strings.EqualFold(args[0], "last") {
				return a.stopLoop(cmd.Context(), owner)
			}
			if err := run.Stop(cmd.Context(), s, id); err != nil {
				return exitError{exitFailed, err}
			}
			return a.show(s, id)
		},
	}
}
