package loop

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/blueprint"
	"github.com/tenon/tenon/internal/git/worktree"
	"github.com/tenon/tenon/internal/journal"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/loop/board"
	"github.com/tenon/tenon/internal/run"
)

// takeLaneSteps takes, in order, each of the steps that a lane is then due for. It has the lane's named locks meanwhile.
func (s *steps) takeLaneSteps(ctx context.Context, id string, wanted ...board.LaneStep) error {
	unlock, err := lockNamed(ctx, s.ledger.lane(id).Locks)
	if err != nil {
		return err
	}
	defer unlock()
	for _, step := range wanted {
		lane := s.ledger.lane(id)
		if !lane.IsDueFor(step) {
			continue
		}
		take := s.author
		if step == board.Land {
			take = s.land
		}
		outcome, err := take(ctx, lane)
		if err != nil {
			return err
		}
		if err := s.ledger.record(outcome); err != nil {
			return err
		}
		s.tellOfBlock(ctx, s.ledger.lane(id))
	}
	s.tidy(ctx, s.ledger.lane(id))
	return nil
}

// author brings the lane's run to its end, whether it is new, was cut off, or has a person's answer to hear.
// It returns the event that says what becomes of the lane.
func (s *steps) author(ctx context.Context, lane board.Lane) (event.Body, error) {
	if stored, _ := s.runtime.Store.Has(lane.Run); stored && lane.NeedsNewAuthor() {
		return s.carryOut(ctx, lane, board.Verdict{Handover: event.Answered, Note: "The owner says, of the work that is in your files:\n" + lane.Answer})
	}
	options, err := s.optionsFor(lane)
	if err != nil {
		return nil, err
	}
	inputs, err := s.unheardAnswer(lane)
	if err != nil {
		return nil, err
	}
	receipt, err := s.finishRun(ctx, lane.Run, options, inputs, func() (run.Task, error) { return s.newTask(ctx, lane) })
	stopping := s.ledger.checkNotStopping()
	unfiled := s.ledger.decide(func(b *board.Board) []event.Body { return b.NewDecisions(lane.ID, receipt) })
	if err := cmp.Or(err, stopping, ctx.Err(), unfiled); err != nil {
		return nil, err
	}
	return s.carryOut(ctx, lane, lane.AfterRun(receipt, s.blueprint, s.options.Settings.Require))
}

// carryOut returns a verdict's event. For a handover, it first saves the work of the lane's run for the next.
func (s *steps) carryOut(ctx context.Context, lane board.Lane, verdict board.Verdict) (event.Body, error) {
	if verdict.Event != nil {
		return verdict.Event, nil
	}
	if verdict.Handover == event.Feedback {
		return s.beginRound(ctx, lane, &event.LaneHandedOver{Why: verdict.Handover, Subject: verdict.Subject, Note: verdict.Note})
	}
	receipt, leave, err := s.visit(ctx, lane.Run)
	if err != nil {
		return nil, err
	}
	defer leave()
	work, err := worktree.Save(ctx, *receipt.Worktree)
	if err != nil {
		return nil, err
	}
	tip, err := s.branches.tip(ctx, lane.Branch())
	handedOver := &event.LaneHandedOver{Lane: lane.ID, Why: verdict.Handover, Work: work, Tip: tip, Note: verdict.Note}
	return handedOver, errors.Join(err, s.branches.keep(ctx, lane.Run, work.To))
}

// newTask describes the lane's new run, and clears its branch for it.
func (s *steps) newTask(ctx context.Context, lane board.Lane) (run.Task, error) {
	settings := s.options.Settings.Loop
	rules := look(s.ledger, func(b *board.Board) *event.LaneRules { return b.Rules(lane, settings.TDD, settings.CommitSubject) })
	task := run.Task{
		ID:        lane.Run,
		Text:      lane.Prompt(),
		Dir:       s.dir,
		Blueprint: s.blueprint.WithDecisions(),
		Lane:      run.Lane{Rules: rules, Branch: lane.Branch(), Base: lane.Base},
	}
	if lane.JudgedOnly() {
		task.Blueprint = blueprint.Builtin("critic")
	}
	if lane.Handover != nil {
		task.Lane.Work = &lane.Handover.Work
	}
	err := s.checkBranch(ctx, lane)
	if err == nil && lane.Issue != 0 && s.started.Label != "" {
		var comments string
		comments, err = issueComments(ctx, s.forge, lane.Issue)
		task.Text += comments
	}
	if err != nil {
		return task, err
	}
	// The work of the earlier runs is in the handover. This one has a worktree only if its start was cut off.
	for _, id := range lane.Runs {
		err = errors.Join(err, s.branches.discardWorktree(ctx, id, lane.Branch()))
	}
	return task, err
}

// unheardAnswer returns a person's answer as an input for the lane's run, unless that has been given it already.
func (s *steps) unheardAnswer(lane board.Lane) ([]event.Body, error) {
	if lane.Answer == "" {
		return nil, nil
	}
	mail := store.Mail{Kind: store.Message, Text: lane.Answer}
	heard := false
	err := s.runtime.Store.Each(lane.Run, 0, func(r store.Record) error {
		switch r.Event.Body.(type) {
		case *event.QuestionAsked:
			mail.Kind = store.Answer
		case *event.MessageReceived, *event.QuestionAnswered:
			mail.Kind = store.Message
			heard = !r.Event.Time.Before(lane.AnsweredAt)
		}
		return nil
	})
	if heard {
		return nil, err
	}
	return []event.Body{journal.Input(mail)}, err
}

// optionsFor returns the options of a lane's run.
func (s *steps) optionsFor(lane board.Lane) (options run.Options, err error) {
	options = s.options
	options.Settings, err = options.Settings.With(lane.Overrides(options.Settings.Require))
	options.Settings.Accept = slices.Concat(options.Settings.Accept, lane.Accepted)
	options.Claim = func(files []string) []string { return s.claim(lane.ID, files) }
	return options, err
}

// claim gives a lane those of the files that no other owns.
func (s *steps) claim(id string, files []string) (granted []string) {
	err := s.ledger.decide(func(b *board.Board) []event.Body {
		granted = b.Claimable(id, files)
		if len(granted) == 0 {
			return nil
		}
		return []event.Body{&event.LaneClaimed{Lane: id, Paths: granted}}
	})
	if err != nil {
		return []string{}
	}
	return granted
}

// finishRun starts a run or takes it up again, and drives it to its end. One that has ended for good, with nothing new
// to hear, is left as it is.
func (s *steps) finishRun(ctx context.Context, id string, options run.Options, inputs []event.Body, newTask func() (run.Task, error)) (event.Receipt, error) {
	options.Traceparent = look(s.ledger, func(b *board.Board) string { return b.Span })
	options.Purse = s.purse
	options.Watch = s.watchRun
	var r *run.Run
	receipt, err := s.runtime.Store.Receipt(id)
	switch {
	case errors.Is(err, store.ErrMissing):
		var task run.Task
		if task, err = newTask(); err == nil {
			r, err = run.Start(ctx, s.runtime, task, options)
		}
	case err != nil:
	case inputs == nil && !receipt.Resumable() && receipt.Status != event.Running:
		return receipt, nil
	default:
		r, err = run.Resume(ctx, s.runtime, id, options, inputs...)
	}
	if err != nil {
		return receipt, err
	}
	receipt, err = r.Drive(ctx)
	if receipt.Cause == event.CauseBudget {
		s.purse.ranOut(id)
	}
	return receipt, err
}

func (s *steps) watchRun(r store.Record) {
	s.progress.add(r.Event)
	if s.options.Watch != nil {
		s.options.Watch(r)
	}
}

// tidy frees a ready lane's branch, and removes what a merged lane leaves, unless that holds more than was merged.
// Whatever it cannot do is left to tenon gc.
func (s *steps) tidy(ctx context.Context, lane board.Lane) {
	if !lane.Landed() {
		return
	}
	tree := s.branches.worktreeOf(lane.Run)
	if tree == nil {
		return
	}
	for _, earlier := range lane.Runs[:len(lane.Runs)-1] {
		_ = s.branches.keep(ctx, earlier, "")
	}
	if lane.Status == event.LaneReady {
		_ = worktree.Release(ctx, *tree)
		return
	}
	if tip, _ := s.repo.Tip(ctx, lane.Branch()); tip == lane.OwnCommit && !lane.Unpushed() && worktree.IsAt(ctx, *tree, tip) {
		_ = worktree.Remove(ctx, *tree)
	}
}
