package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/config"
	"github.com/tenon/tenon/internal/journal"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/loop"
)

// steeringCommand completes the declaration of a command that may resume a run, and gives it the flags of a resume.
func (a *app) steeringCommand(cmd *cobra.Command, do steerFunc) *cobra.Command {
	var detach bool
	cmd.ValidArgsFunction = a.completeRun
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return a.steer(cmd.Context(), cmd.Name(), args, detach, do)
	}
	detachFlag(cmd, &detach)
	settingFlags(cmd, "blueprint", "no_seed_commands", "worktree")
	groupFlags(cmd, config.LoopGroup, "merge", "cuttable", "max_weight")
	groupFlags(cmd, config.ClusterGroup, config.StoreKey)
	return cmd
}

// steerFunc is what a steering command does when its argument names a run, and not a loop or an inbox item.
type steerFunc func(ctx context.Context, t steeredRun, args []string) error

// steer finds what the arguments name. An inbox item is answered and a loop is resumed; a run is handed to do.
func (a *app) steer(ctx context.Context, command string, args []string, background bool, do steerFunc) error {
	hasText := len(args) == 2
	if hasText {
		b, item, found := a.findItem(args[0])
		// A message goes to the run if the item is a choice that was already made, or if the run is no lane's own.
		if found && (command == "respond" || !item.Decided && b.Started.LandsRun != item.Lane) {
			return a.answerItem(ctx, b, item, args[1], background)
		}
	}
	find := a.findRun
	if command == "msg" {
		find = a.findChange
	}
	s, id, err := find(args)
	if err != nil && hasText {
		return fmt.Errorf("%w, and tenon inbox lists a loop's open items", err)
	}
	if err != nil {
		return err
	}
	if owner := loopOf(s, id); store.IsLoop(owner) && !hasText {
		b, err := loop.Read(s, owner)
		if err != nil {
			return err
		}
		return a.resumeLoop(ctx, b, background)
	}
	receipt, err := s.Receipt(id)
	if err != nil {
		return err
	}
	if receipt.Loop != "" && !s.Alive(id) {
		return fmt.Errorf("run %s belongs to %s, where it is neither at work nor blocked; see tenon board %[2]s", id, receipt.Loop)
	}
	return do(ctx, steeredRun{a, receipt, background}, args)
}

// steeredRun is the run that a steering command is aimed at.
type steeredRun struct {
	*app
	receipt    event.Receipt
	background bool
}

func (a *app) resumeCommand() *cobra.Command {
	return a.steeringCommand(&cobra.Command{
		Use:   "resume RUN",
		Short: "Go on with a run or a loop that was stopped or cut off, or that ran out of budget or quota",
		Args:  argumentCount(0, 1),
	}, resumeRun)
}

func resumeRun(ctx context.Context, t steeredRun, _ []string) error {
	r := t.receipt
	escalates := t.host.Flags["escalate"] != "" && r.Escalation == nil && r.Cause.BlamesAuthor()
	failedForGood := r.Status == event.Failed && !r.Resumable() && !escalates
	if r.Status == event.Succeeded || failedForGood {
		t.tell("Run %s has ended, and there is nothing to resume.", r.Run)
		if flags := t.givenSettingFlags(); len(flags) > 0 {
			t.tellIdle(flags, "the run does not go on; tenon msg makes it, and takes the same flags")
		}
		if failedForGood && t.host.Flags["escalate"] != "" && r.Escalation != nil {
			t.tell("A run has only one takeover, and %s has made it. To go on with another model: tenon msg %s TEXT --escalate MODEL", r.Escalation.To, r.Run)
		}
		return errors.Join(t.printEnding(), exitFor(r.Status))
	}
	return t.resume(ctx)
}

// printEnding prints an ended run's receipt, or with --json its last event. A script then gets the
// same output whether or not its resume had anything to do.
func (t steeredRun) printEnding() error {
	if !t.json {
		t.showReceipt(t.receipt)
		return nil
	}
	var last []byte
	err := t.store().Each(t.receipt.Run, 0, func(r store.Record) error {
		last = r.JSON
		return nil
	})
	fmt.Fprintf(t.verbatim(), "%s\n", last)
	return err
}

func (a *app) msgCommand() *cobra.Command {
	return a.steeringCommand(&cobra.Command{
		Use:   "msg RUN TEXT",
		Short: "Tell a run something; one that has ended goes on",
		Args:  argumentCount(2, 2),
	}, messageRun)
}

func messageRun(ctx context.Context, t steeredRun, args []string) error {
	text := strings.TrimSpace(args[1])
	if text == "" {
		return errors.New("the message is empty")
	}
	return t.send(ctx, store.Mail{Kind: store.Message, Text: text}, "Run %s has the message. The model sees it before its next turn, or a coding CLI at its next pause.")
}

func (a *app) respondCommand() *cobra.Command {
	return a.steeringCommand(&cobra.Command{
		Use:   "respond RUN ANSWER",
		Short: "Answer the question that a run is waiting on, or an item of a loop's inbox",
		Long: "Answer the question that a run is waiting on. For a loop, RUN is an item of tenon inbox or its lane.\n\n" +
			"A permission takes yes, no, always, or what to do instead. A confirmation takes yes or no.\n" +
			"A choice takes an option or its number. A document takes its whole new text, or an empty answer to keep it.\n" +
			"After an interactive stage, an empty answer goes on and any other goes to the model.",
		Args: argumentCount(2, 2),
	}, answerRun)
}

func answerRun(ctx context.Context, t steeredRun, args []string) error {
	if t.receipt.Question == nil {
		return fmt.Errorf("run %[1]s has no open question, as its status is %[2]s; to tell it something, use: tenon msg %[1]s TEXT", t.receipt.Run, t.receipt.Status)
	}
	return t.send(ctx, store.Mail{Kind: store.Answer, Text: args[1]}, "Run %s has the answer.")
}

// send gives a run a person's words, through its process if it has one and otherwise by resuming it.
func (t steeredRun) send(ctx context.Context, mail store.Mail, done string) error {
	if flags := t.givenSettingFlags(); len(flags) > 0 && t.store().Alive(t.receipt.Run) {
		return fmt.Errorf("--%s cannot change run %[2]s while it is going, and nothing was sent. Leave the flag out, or first: tenon stop %[2]s", flags[0], t.receipt.Run)
	}
	resume := func() error { return t.resume(ctx, journal.Input(mail)) }
	taken, err := journal.Deliver(ctx, t.store(), t.receipt.Run, mail, resume)
	if err != nil || !taken {
		return err
	}
	t.tell(done, t.receipt.Run)
	return t.printReceiptJSON()
}

func (t steeredRun) printReceiptJSON() error {
	if !t.json || t.isDetached() {
		return nil
	}
	receipt, err := t.store().Receipt(t.receipt.Run)
	if err != nil {
		return err
	}
	return t.printJSON(receipt)
}

func (t steeredRun) resume(ctx context.Context, inputs ...event.Body) error {
	id := t.receipt.Run
	if t.background && !t.isDetached() {
		return t.detach(ctx, nil)
	}
	t.checkResumedRun(ctx, t.receipt)
	err := t.newSession().resume(ctx, t.receipt, inputs...)
	if errors.Is(err, store.ErrOwned) {
		return fmt.Errorf("%w; follow it with tenon logs %[2]s -f, or stop it first with tenon stop %[2]s", err, id)
	}
	return err
}

func (a *app) stopCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "stop RUN",
		Short:             "Stop a run; resume goes on with it",
		Args:              argumentCount(1, 1),
		ValidArgsFunction: a.completeRun,
		RunE:              func(cmd *cobra.Command, args []string) error { return a.stop(cmd.Context(), args) },
	}
}

func (a *app) stop(ctx context.Context, args []string) error {
	s, id, err := a.findRun(args)
	if err != nil {
		return err
	}
	// The last run may belong to a loop, and "stop last" then means the whole loop.
	if strings.EqualFold(args[0], "last") {
		id = loopOf(s, id)
	}
	if err := a.host.Stop(ctx, id); err != nil {
		return exitError{exitFailed, err}
	}
	return a.show(s, id)
}
