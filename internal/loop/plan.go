package loop

import (
	"context"
	"fmt"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/loop/board"
	"github.com/tenon/tenon/internal/run"
)

// plan has the planner turn a goal and requirements into tasks, and propose the paths of tasks that have none.
func (s *steps) plan(ctx context.Context) error {
	for {
		question := look(s.ledger, (*board.Board).Unplanned)
		if question == nil {
			return nil
		}
		id, err := s.plannerRun(question)
		if err != nil {
			return err
		}
		plan, err := s.askPlanner(ctx, id, question)
		if err != nil {
			return fmt.Errorf("there is no plan: %w", err)
		}
		planned := func(b *board.Board) []event.Body {
			return []event.Body{&event.LoopPlanned{Tasks: question.Merge(b.Tasks(), plan)}}
		}
		if err := s.ledger.decide(planned); err != nil {
			return err
		}
	}
}

// plannerRun returns the id of the planner's run that is under way. If there is none, or it has failed for good, it names a new one.
func (s *steps) plannerRun(question *board.Question) (string, error) {
	if planning := look(s.ledger, func(b *board.Board) *event.PlannerStarted { return b.Planning }); planning != nil {
		receipt := storedReceipts(s.runtime.Store)(planning.PlannerRun)
		if receipt.Status != event.Failed || receipt.Resumable() {
			return planning.PlannerRun, nil
		}
	}
	id, err := s.runtime.Store.NewID()
	if err != nil {
		return "", err
	}
	return id, s.ledger.record(&event.PlannerStarted{PlannerRun: id, For: question.IDs})
}

func (s *steps) askPlanner(ctx context.Context, id string, question *board.Question) ([]event.Task, error) {
	options := s.options
	options.Settings.Require = "" // a plan changes no file
	rules := question.Rules
	rules.Loop = s.id()
	receipt, err := s.finishRun(ctx, id, options, nil, func() (run.Task, error) {
		return run.Task{ID: id, Text: question.Text, Dir: s.dir, Blueprint: s.planner(), Lane: run.Lane{Rules: &rules, Base: s.started.Base}}, nil
	})
	if err == nil && receipt.Status != event.Succeeded {
		return nil, fmt.Errorf("run %s: %s", receipt.Run, receipt.Reason)
	}
	return receipt.Plan, err
}
