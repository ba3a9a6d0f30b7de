package loop

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/engine/blueprint"
	"github.com/tenon/tenon/internal/files/disk"
	"github.com/tenon/tenon/internal/git/worktree"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/run"
)

// claim names the run and the base of a lane that is about to start.
func (l *Loop) claim(ctx context.Context, lane lane, tip string) (started *event.LaneStarted, err error) {
	started = &event.LaneStarted{Lane: lane.ID, LaneRun: lane.run, Base: lane.base}
	if stored, err := l.host.Store.Has(lane.run); err != nil || stored {
		return started, err
	}
	if err := errors.Join(l.checkBranch(ctx, lane), l.gather(ctx, lane)); err != nil {
		return nil, err
	}
	if started.LaneRun == "" {
		if started.LaneRun, err = l.host.Store.NewID(); err != nil {
			return nil, err
		}
		started.Work = l.editedWork(ctx, lane)
	}
	if started.Base, err = l.baseOf(ctx, lane, tip); err == nil && started.Base != tip {
		err = l.share(ctx, started.Base)
	}
	return started, err
}

// editedWork returns the work that a lane has handed over, if a person has changed it in the worktree while the lane waited.
func (l *Loop) editedWork(ctx context.Context, lane lane) *event.Patch {
	tree := receiptOf(l.host.Store, lane.lastRun()).Worktree
	if l.portable() || lane.handover == nil || tree == nil || tree.Base != lane.handover.Work.From {
		return nil
	}
	work, err := worktree.Save(ctx, *tree)
	if err != nil {
		return nil // the worktree is gone, and what was handed over stands
	}
	if edits, _ := l.repo.Changed(ctx, event.Patch{From: lane.handover.Work.To, To: work.To}); len(edits) == 0 || l.keep(ctx, lane.lastRun(), work.To) != nil {
		return nil
	}
	return &work
}

// checkBranch says why a new run may not replace the lane's branch: that holds something which the lane did not put there.
func (l *Loop) checkBranch(ctx context.Context, lane lane) error {
	tip, err := l.tip(ctx, lane.branch())
	if err != nil || tip == "" || tip == lane.base || lane.handover != nil && tip == lane.handover.Tip {
		return err
	}
	return fmt.Errorf(`the branch %[1]s is there already. Merge it, or move it aside with "git branch -m %[1]s NEW"`, lane.branch())
}

// baseOf stacks a lane on the branches that it needs and that are not merged.
func (l *Loop) baseOf(ctx context.Context, lane lane, tip string) (base string, err error) {
	if lane.judgedOnly() {
		return lane.handover.Work.From, nil
	}
	for _, need := range l.readyNeeds(lane) {
		if base == "" {
			base = need.commit
		} else if base, err = l.repo.Join(ctx, base, need.commit, fmt.Sprintf("Merge %s for %s", need.branch(), lane.ID)); err != nil {
			return "", fmt.Errorf("the branches that it needs could not be joined: %w", err)
		}
	}
	return cmp.Or(base, tip), nil
}

func (l *Loop) readyNeeds(of lane) (ready []lane) {
	for _, id := range of.Needs {
		if need := l.lane(id); need.status == event.LaneReady {
			ready = append(ready, need)
		}
	}
	return ready
}

// work takes a lane as far as it can go. One that is stopped, or held up by a red main, stays as it is.
func (l *Loop) work(ctx context.Context, id string) {
	if err := l.stretch(ctx, id); errors.Is(err, disk.ErrFull) {
		l.halt(journalError{err})
	} else if err != nil && ctx.Err() == nil && !errors.Is(err, errRedMain) {
		_ = l.record(blocked(l.lane(id), event.CauseError, err)) // a failure halts the loop
	}
}

func (l *Loop) stretch(ctx context.Context, id string) error {
	release, err := holdLocks(ctx, l.lane(id).Locks)
	if err != nil {
		return err
	}
	defer release()
	next, err := l.advance(ctx, id)
	if err == nil {
		err = l.record(next)
	}
	if err == nil {
		l.tidy(ctx, l.lane(id))
	}
	return err
}

// blocked parks a lane for a reason that may pass.
func blocked(lane lane, cause event.Cause, err error) *event.LaneEnded {
	return &event.LaneEnded{Lane: lane.ID, Status: event.LaneBlocked, Cause: cause, Reason: err.Error(), Commit: lane.commit, Passing: true}
}

// advance returns the event that ends this stretch of the lane.
func (l *Loop) advance(ctx context.Context, id string) (event.Body, error) {
	lane := l.lane(id)
	if lane.status == event.LaneLanding {
		receipt, leave, err := run.Visit(ctx, l.host, l.Run, lane.run)
		if err != nil {
			return nil, err
		}
		defer leave()
		return l.land(ctx, lane, receipt)
	}
	if stored, _ := l.host.Store.Has(lane.run); stored && lane.answer != "" && lane.needsNewAuthor() {
		return l.handOver(ctx, lane, event.Answered, "The owner says, of the work that is in your files:\n"+lane.answer)
	}
	receipt, err := l.author(ctx, lane)
	if err := cmp.Or(err, l.unlessStopping(), ctx.Err(), l.logDecisions(lane, receipt)); err != nil {
		return nil, err
	}
	switch {
	case receipt.Status == event.Succeeded && receipt.Worktree.Commit == "":
		return &event.LaneEnded{Lane: id, Status: event.LaneBlocked, Cause: event.CauseUnchanged, Reason: "no file was changed"}, nil
	case receipt.Status == event.Succeeded && receipt.Review == nil:
		return l.handOver(ctx, lane, event.Unreviewed, "")
	case receipt.Status == event.Succeeded:
		approved := &event.LaneApproved{Lane: id, Commit: receipt.Worktree.Commit}
		if l.stepping {
			return approved, nil // landing is a step of its own
		}
		if err := l.record(approved); err != nil {
			return nil, err
		}
		return l.land(ctx, l.lane(id), receipt)
	case !lane.judgedOnly() && l.salvageable(receipt, l.optionsFor(lane).Settings.Require):
		return l.handOver(ctx, lane, event.Salvage, "")
	}
	ended := &event.LaneEnded{Lane: id, Status: event.LaneBlocked, Cause: cmp.Or(receipt.Cause, event.CauseStopped), Reason: receipt.Reason}
	ended.Passing = mayPass(receipt)
	if receipt.Cause == event.CauseDecision {
		ended.Decision = &receipt.Decisions[len(receipt.Decisions)-1]
	}
	return ended, nil
}

// mayPass reports whether what stopped a run could be gone when the loop is resumed, as when its tests lacked a setting.
func mayPass(r event.Receipt) bool {
	if r.Cause == event.CauseProof {
		return r.Proof != nil && r.Proof.Verdict != event.ProofFailed && slices.ContainsFunc(r.Proof.Findings, event.Finding.LeavesUnchecked)
	}
	return r.Resumable() && r.Cause != event.CauseQuestion
}

// judgedOnly reports whether the lane's run is the critic's, which has no author.
func (l *lane) judgedOnly() bool {
	return l.handover != nil && (l.handover.Why == event.Salvage || l.handover.Why == event.Unreviewed)
}

// needsNewAuthor reports whether an answer cannot simply go to the lane's run: that has no author, or its base is what is wrong.
func (l *lane) needsNewAuthor() bool { return l.judgedOnly() || l.conflicted && l.pull == nil }

// salvageable reports whether an author died, and left work against which only a judgment could stand.
func (l *Loop) salvageable(r event.Receipt, required event.Verdict) bool {
	reviewed := slices.ContainsFunc(l.blueprint.Stages, func(s *blueprint.Stage) bool { return s.Reviews() && slices.Contains(r.Stages, s.Name) })
	died := slices.Contains([]event.Cause{event.CauseError, event.CauseCap, event.CauseStuck}, r.Cause)
	if !died || r.Proof == nil || r.Proof.Tree != r.Tree || r.Review != nil || reviewed {
		return false
	}
	return engine.MeetsOnceAccepted(r.Proof, required)
}

// handOver saves the work of a lane's run for its next.
func (l *Loop) handOver(ctx context.Context, lane lane, why event.Handover, note string) (event.Body, error) {
	receipt, leave, err := run.Visit(ctx, l.host, l.Run, lane.run)
	if err != nil {
		return nil, err
	}
	defer leave()
	work, err := worktree.Save(ctx, *receipt.Worktree)
	if err != nil {
		return nil, err
	}
	tip, err := l.tip(ctx, lane.branch())
	return &event.LaneHandedOver{Lane: lane.ID, Why: why, Work: work, Tip: tip, Note: note}, errors.Join(err, l.keep(ctx, lane.run, work.To))
}

// author brings the lane's run to its end, whether it is new, was cut off, or has a person's answer to hear.
func (l *Loop) author(ctx context.Context, lane lane) (event.Receipt, error) {
	options := l.optionsFor(lane)
	inputs, err := l.inputsFor(lane)
	if err != nil {
		return event.Receipt{}, err
	}
	return l.finishRun(ctx, lane.run, options, inputs, func() (run.Task, error) {
		task := run.Task{Text: taskText(lane), Dir: l.dir, Blueprint: l.blueprintFor(lane), Lane: &run.Lane{
			Run: lane.run, Rules: l.rulesFor(lane), Branch: lane.branch(), Base: lane.base,
		}}
		if lane.handover != nil {
			task.Lane.Work = &lane.handover.Work
		}
		// The work of the earlier runs is in the handover. This one's worktree is there only if its start was cut off.
		err := l.checkBranch(ctx, lane)
		if err != nil || l.portable() {
			return task, err
		}
		for _, id := range lane.runs {
			err = errors.Join(err, l.repo.Discard(ctx, l.host.Store.Dir, id, lane.branch()))
		}
		return task, err
	})
}

// inputsFor returns the answer that the lane's run has not been given yet.
func (l *Loop) inputsFor(lane lane) (inputs []event.Body, err error) {
	if lane.answer == "" {
		return nil, nil
	}
	kind, given := store.Message, false
	err = l.host.Store.Each(lane.run, 0, func(r store.Record) error {
		switch r.Event.Body.(type) {
		case *event.QuestionAsked:
			kind = store.Answer
		case *event.MessageReceived, *event.QuestionAnswered:
			kind, given = store.Message, !r.Event.Time.Before(lane.answeredAt)
		}
		return nil
	})
	if given {
		return nil, err
	}
	return []event.Body{run.Input(kind, lane.answer)}, err
}

// finishRun starts a run or takes it up again, unless it has ended for good and there is nothing new to tell it.
func (l *Loop) finishRun(ctx context.Context, id string, options run.Options, inputs []event.Body, prepare func() (run.Task, error)) (receipt event.Receipt, err error) {
	stored, err := l.host.Store.Has(id)
	if err != nil {
		return receipt, err
	}
	var r *run.Run
	options.Traceparent = look(l, func(b *Board) string { return b.span })
	options.Purse = l.purse
	options.Watch = l.watchRun
	if stored {
		if receipt, err = l.host.Store.Receipt(id); err != nil || inputs == nil && !receipt.Resumable() && receipt.Status != event.Running {
			return receipt, err
		}
		r, err = run.Resume(ctx, l.host, id, options, inputs...)
	} else if task, failure := prepare(); failure != nil {
		err = failure
	} else {
		r, err = run.Start(ctx, l.host, task, options)
	}
	if err != nil {
		return receipt, err
	}
	receipt, err = r.Drive(ctx)
	if receipt.Cause == event.CauseBudget {
		l.purse.ranOut(id)
	}
	return receipt, err
}

func (l *Loop) optionsFor(lane lane) run.Options {
	o := l.Run
	o.Flags = maps.Clone(o.Flags)
	switch s := &o.Settings; {
	case s.Require == event.RequireNone: // the user's word lifts the rule of every kind
	case lane.kind() == event.CodeTask:
		s.Require = event.Proven
	case lane.kind() == event.RefactorTask:
		s.Require = event.Clean
	case s.Require == event.Proven:
		s.Require = ""
	}
	o.Flags["require"] = string(o.Settings.Require)
	if len(lane.Checks) > 0 {
		o.Settings.Check = strings.Join(lane.Checks, " && ")
		o.Flags["check"] = o.Settings.Check
	}
	o.Claim = func(files []string) (free []string) {
		err := l.decide(nil, func(b *Board) []event.Body {
			if free = b.claimable(lane.ID, files); len(free) == 0 {
				return nil
			}
			return []event.Body{&event.LaneClaimed{Lane: lane.ID, Paths: free}}
		})
		if err != nil {
			return []string{}
		}
		return free
	}
	return o
}

func (l *lane) kind() event.TaskKind { return cmp.Or(l.Kind, event.CodeTask) }

func (l *Loop) rulesFor(lane lane) event.LaneRules {
	settings := l.Run.Settings.Loop
	return event.LaneRules{
		Loop: l.board.ID, Task: lane.ID, Paths: lane.paths(), Kind: lane.kind(), Decides: l.board.Started.Merge == event.MergeLocal,
		// Work that is handed over has kept the order, or else it was not its author's last word.
		TDD:     settings.TDD && lane.kind() == event.CodeTask && lane.handover == nil,
		Subject: subject(settings.CommitSubject, lane), Trailer: taskTrailer + ": " + fingerprint(lane.Task),
	}
}

// blueprintFor gives the stages that can change files a way to file a decision.
func (l *Loop) blueprintFor(lane lane) *blueprint.Blueprint {
	if lane.judgedOnly() {
		return blueprint.Builtin("critic")
	}
	return l.blueprint.WithDecisions()
}

func (l *Loop) logDecisions(lane lane, receipt event.Receipt) error {
	var logged []event.Body
	for _, d := range receipt.Decisions[min(lane.decided, len(receipt.Decisions)):] {
		logged = append(logged, &event.LaneDecided{Lane: lane.ID, Decision: d})
	}
	if logged == nil || l.board.Started.Merge != event.MergeLocal {
		return nil
	}
	return l.record(logged...)
}

// tidy frees a ready lane's branch, and removes what a merged lane leaves, unless that holds more than was merged.
// Whatever it cannot do is left to tenon gc.
func (l *Loop) tidy(ctx context.Context, lane lane) {
	if lane.status != event.LaneReady && lane.status != event.LaneMerged || lane.runs == nil || l.portable() {
		return
	}
	for _, id := range lane.runs[:len(lane.runs)-1] {
		_ = l.repo.Keep(ctx, l.board.ID+"/"+id, "")
	}
	receipt, err := l.host.Store.Receipt(lane.run)
	if err != nil {
		return
	}
	if lane.status == event.LaneReady {
		_ = worktree.Release(ctx, *receipt.Worktree)
	} else if tip, _ := l.repo.Tip(ctx, lane.branch()); tip == lane.commit && worktree.IsAt(ctx, *receipt.Worktree, tip) {
		_ = worktree.Remove(ctx, *receipt.Worktree)
	}
}
