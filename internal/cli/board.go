package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/loop"
	"github.com/tenon/tenon/internal/loop/board"
	"github.com/tenon/tenon/internal/report/prose"
)

// folderLoops lists the loops of the working folder, newest first.
func (a *app) folderLoops() (ids []string, err error) {
	s, err := a.host.Store()
	if err != nil {
		return nil, err
	}
	dir, err := a.host.WorkDir()
	if err != nil {
		return nil, err
	}
	return s.Loops(dir)
}

// findLoop reads the loop that the argument names, or that the run which it names belongs to. With none it is the folder's newest.
func (a *app) findLoop(args []string) (*board.Board, error) {
	if len(args) == 0 || strings.EqualFold(args[0], "last") {
		ids, err := a.folderLoops()
		if err != nil || len(ids) == 0 {
			return nil, errors.Join(err, errors.New("this folder has had no loop; start one with tenon loop --backlog FILE"))
		}
		return loop.Read(a.store(), ids[0])
	}
	s, id, err := a.find(args)
	if err != nil {
		return nil, err
	}
	return loop.Read(s, loopOf(s, id))
}

// loopOf returns the loop that a run belongs to, or else the id as it is.
func loopOf(s *store.Store, id string) string {
	if receipt, err := s.Receipt(id); err == nil && receipt.Loop != "" {
		if kept, _ := s.Has(receipt.Loop); kept {
			return receipt.Loop
		}
	}
	return id
}

func (a *app) boardCommand() *cobra.Command {
	var handoff, retro bool
	cmd := &cobra.Command{
		Use:   "board [LOOP]",
		Short: "Show a loop's lanes; by default, those of this folder's newest",
		Args:  arguments(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			b, err := a.findLoop(args)
			if err != nil {
				return err
			}
			if !handoff && !retro {
				return a.showBoard(b)
			}
			return a.printPages(cmd.Context(), b, handoff, retro)
		},
	}
	cmd.Flags().BoolVar(&handoff, "handoff", false, "print a hand-off for whoever comes next, in Markdown")
	cmd.Flags().BoolVar(&retro, "retro", false, "print a retrospective, in Markdown")
	return cmd
}

func (a *app) showBoard(b *board.Board) error {
	if a.json {
		return a.printJSON(loop.Report(a.store(), b))
	}
	prose.Board(a.stdout, a.style(a.stdout), loop.Report(a.store(), b))
	return nil
}

func (a *app) printPages(ctx context.Context, b *board.Board, handoff, retro bool) (err error) {
	var pages struct {
		Handoff string `json:"handoff,omitempty"`
		Retro   string `json:"retro,omitempty"`
	}
	if handoff {
		pages.Handoff = loop.Handoff(ctx, a.store(), b)
	}
	if retro {
		if pages.Retro, err = loop.Retrospective(a.store(), b); err != nil {
			return err
		}
	}
	if a.json {
		return a.printJSON(pages)
	}
	fmt.Fprintln(a.stdout, prose.Plain(strings.TrimSpace(pages.Handoff+"\n"+pages.Retro)))
	return nil
}

func (a *app) inboxCommand() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:   "inbox [LOOP]",
		Short: "List what a loop needs from you; answer with respond",
		Args:  arguments(0, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			b, err := a.findLoop(args)
			if err != nil {
				return err
			}
			items := slices.DeleteFunc(loop.Report(a.store(), b).Inbox, func(item event.InboxItem) bool { return item.Closed && !all })
			switch {
			case a.json:
				return a.printJSON(items)
			case len(items) == 0:
				a.tell("Nothing of %s waits for you.", b.ID)
			}
			prose.Inbox(a.stdout, a.style(a.stdout), b.ID, items)
			return nil
		},
	}
	cmd.Flags().BoolVar(&all, "all", false, "list the items that are closed too, with their answers")
	return cmd
}

// findItem returns the open item that a name stands for: ITEM or LANE in the folder's newest loop, LOOP/ITEM, or a lane's run.
func (a *app) findItem(name string) (b *board.Board, item event.InboxItem, found bool) {
	var args []string
	if id, rest, qualified := strings.Cut(name, "/"); qualified {
		args, name = []string{id}, rest
	} else if b, err := a.findLoop(nil); err == nil {
		if item, found = b.OpenItem(name); found {
			return b, item, true
		}
	}
	if s, err := a.host.Store(); err == nil && args == nil {
		dir, _ := a.host.WorkDir() // the run is then looked for among all
		if name, _, err = s.Resolve(name, dir); err != nil {
			return nil, item, false
		}
		args = []string{name}
	}
	b, err := a.findLoop(args)
	if err != nil {
		return nil, item, false
	}
	item, found = b.OpenItem(name)
	return b, item, found
}

// answerItem gives a loop an answer, through its process if it has one and otherwise by resuming it.
func (a *app) answerItem(ctx context.Context, b *board.Board, item event.InboxItem, text string, background bool) error {
	text = strings.TrimSpace(text)
	if text == "" {
		return errors.New("the answer is empty; tenon inbox shows what each item takes")
	}
	if item.Decided {
		a.tell("That choice was made already, and your answer is only kept with it. To change the work, add a task.")
	}
	resume := func(answer event.ItemAnswered) error { return a.resumeLoop(ctx, b, background, answer) }
	taken, err := loop.Answer(ctx, a.store(), b.ID, item, text, resume)
	if taken {
		a.tell("%s has the answer to %s.", b.ID, item.ID)
	}
	return err
}
