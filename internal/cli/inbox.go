package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/loop"
	"github.com/tenon/tenon/internal/loop/board"
	"github.com/tenon/tenon/internal/report/prose"
)

func (a *app) inboxCommand() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:   "inbox [LOOP]",
		Short: "List what a loop needs from you; answer with respond",
		Args:  argumentCount(0, 1),
		RunE:  func(_ *cobra.Command, args []string) error { return a.inbox(args, all) },
	}
	cmd.Flags().BoolVar(&all, "all", false, "list the items that are closed too, with their answers")
	return cmd
}

func (a *app) inbox(args []string, includeClosed bool) error {
	b, err := a.findLoop(args)
	if err != nil {
		return err
	}
	items := loop.Report(a.store(), b).Inbox
	if !includeClosed {
		items = slices.DeleteFunc(items, func(item event.InboxItem) bool { return item.Closed })
	}
	if a.json {
		return a.printJSON(items)
	}
	if len(items) == 0 {
		a.tell("Nothing of %s waits for you.", b.ID)
	}
	prose.Inbox(a.stdout, a.style(a.stdout), b.ID, a.terminal.Out.Inbox(items))
	return nil
}

// findItem returns the open item that a name stands for: ITEM or LANE in the folder's newest loop, LOOP/ITEM, or a lane's run.
func (a *app) findItem(name string) (b *board.Board, item event.InboxItem, found bool) {
	if loopName, itemName, qualified := strings.Cut(name, "/"); qualified {
		return a.findItemIn([]string{loopName}, itemName)
	}
	if b, item, found := a.findItemIn(nil, name); found {
		return b, item, true
	}
	s, err := a.host.Store()
	if err != nil {
		return nil, item, false
	}
	dir, _ := a.host.WorkDir() // with no working folder, the run is looked for in every folder
	runID, _, err := s.Resolve(name, dir)
	if err != nil {
		return nil, item, false
	}
	return a.findItemIn([]string{runID}, runID)
}

// findItemIn looks for an open item in the loop that findLoop picks for loopArgs.
func (a *app) findItemIn(loopArgs []string, name string) (b *board.Board, item event.InboxItem, found bool) {
	b, err := a.findLoop(loopArgs)
	if err != nil {
		return nil, item, false
	}
	item, found = b.ItemFor(name)
	return b, item, found
}

// answerItem gives a loop an answer, through its process if it has one and otherwise by resuming it.
func (a *app) answerItem(ctx context.Context, b *board.Board, item event.InboxItem, text string, background bool) error {
	text = strings.TrimSpace(text)
	if text == "" {
		return errors.New("the answer is empty; tenon inbox shows what each item takes")
	}
	if err := board.CheckAnswer(item, text); err != nil {
		return err
	}
	if item.Decided {
		a.tell("That choice was made already, and your answer is only kept with it. To change the work, add a task.")
	}
	resume := func(answer event.ItemAnswered) error { return a.resumeLoop(ctx, b, background, answer) }
	taken, err := loop.Answer(ctx, a.store(), b.ID, item, text, resume)
	if taken {
		a.tell("%s has the answer to %s.", b.ID, cmp.Or(item.ID, item.Lane))
	}
	if flags := a.givenSettingFlags(); taken && len(flags) > 0 {
		a.tellIdle(flags, "a loop keeps its settings while it is going; stop it, and give them to tenon resume")
	}
	return err
}
