package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/internal/loop"
	"github.com/tenon/tenon/internal/loop/board"
	"github.com/tenon/tenon/internal/report/prose"
)

func (a *app) boardCommand() *cobra.Command {
	var handoff, retro bool
	cmd := &cobra.Command{
		Use:   "board [LOOP]",
		Short: "Show a loop's lanes; by default, those of this folder's newest",
		Args:  argumentCount(0, 1),
		RunE:  func(cmd *cobra.Command, args []string) error { return a.board(cmd.Context(), args, handoff, retro) },
	}
	cmd.Flags().BoolVar(&handoff, "handoff", false, "print a hand-off for whoever comes next, in Markdown")
	cmd.Flags().BoolVar(&retro, "retro", false, "print a retrospective, in Markdown")
	return cmd
}

func (a *app) board(ctx context.Context, args []string, handoff, retro bool) error {
	b, err := a.findLoop(args)
	if err != nil {
		return err
	}
	if handoff || retro {
		return a.printHandoffAndRetro(ctx, b, handoff, retro)
	}
	return a.showBoard(b)
}

func (a *app) showBoard(b *board.Board) error {
	if a.json {
		return a.printJSON(loop.Report(a.store(), b))
	}
	prose.Board(a.stdout, a.style(a.stdout), loop.Report(a.store(), b))
	return nil
}

func (a *app) printHandoffAndRetro(ctx context.Context, b *board.Board, handoff, retro bool) (err error) {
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
