package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tenon/tenon/internal/loop"
	"github.com/tenon/tenon/internal/loop/board"
	"github.com/tenon/tenon/internal/report/prose"
)

// boardView is what tenon board is asked to print in place of the board.
type boardView struct {
	handoff, retro, notes bool
	lesson                lessonRequest
}

func (a *app) boardCommand() *cobra.Command {
	var view boardView
	cmd := &cobra.Command{
		Use:   "board [LOOP]",
		Short: "Show a loop's lanes; by default, those of this folder's newest",
		Args:  argumentCount(0, 1),
		RunE:  func(cmd *cobra.Command, args []string) error { return a.board(cmd.Context(), args, view) },
	}
	cmd.Flags().BoolVar(&view.notes, "notes", false, "print the authors' caveats and the reviewers' minor findings in full")
	cmd.Flags().BoolVar(&view.handoff, "handoff", false, "print a hand-off for whoever comes next, in Markdown")
	cmd.Flags().BoolVar(&view.retro, "retro", false, "print a retrospective, in Markdown")
	cmd.Flags().StringVar(&view.lesson.id, "lesson", "", "print the retrospective's lesson of that `id` as a line for AGENTS.md")
	cmd.Flags().StringVar(&view.lesson.wording, "as", "", "with --lesson, your own `text` for the line")
	cmd.Flags().BoolVar(&view.lesson.write, "write", false, "with --lesson, add the line to the file")
	return cmd
}

func (a *app) board(ctx context.Context, args []string, view boardView) error {
	if view.lesson.id == "" && view.lesson != (lessonRequest{}) {
		return errors.New("--as and --write need --lesson ID; tenon board --retro lists the lessons")
	}
	b, err := a.findLoop(args)
	switch {
	case err != nil:
		return err
	case view.lesson.id != "":
		return a.offerLesson(b, view.lesson)
	case view.handoff || view.retro:
		return a.printHandoffAndRetro(ctx, b, view.handoff, view.retro)
	case view.notes && !a.json:
		prose.Notes(a.stdout, a.style(a.stdout), a.terminal.Out.LoopReport(loop.Report(a.store(), b)))
		return nil
	}
	return a.showBoard(b)
}

func (a *app) showBoard(b *board.Board) error {
	if a.json {
		return a.printJSON(loop.Report(a.store(), b))
	}
	writeBoard(a.terminal.Out, loop.Report(a.store(), b))
	return nil
}

func (a *app) printHandoffAndRetro(ctx context.Context, b *board.Board, handoff, retro bool) (err error) {
	var pages struct {
		Handoff string        `json:"handoff,omitempty"`
		Retro   string        `json:"retro,omitempty"`
		Lessons []loop.Lesson `json:"lessons,omitempty"`
	}
	if handoff {
		pages.Handoff = loop.Handoff(ctx, a.store(), b)
	}
	if retro {
		if pages.Retro, pages.Lessons, err = loop.Retrospective(a.store(), b); err != nil {
			return err
		}
	}
	if a.json {
		return a.printJSON(pages)
	}
	fmt.Fprintln(a.stdout, a.terminal.Out.Markdown(strings.TrimSpace(pages.Handoff+"\n"+pages.Retro)))
	return nil
}
