package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/ecosystem"
	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/git/worktree"
	"github.com/tenon/tenon/internal/journal"
	"github.com/tenon/tenon/internal/journal/store"
	"github.com/tenon/tenon/internal/proof"
	"github.com/tenon/tenon/internal/run/ownership"
	"github.com/tenon/tenon/internal/site"
)

// runAttempts works the attempts side by side, until each has come to rest.
func (r *Run) runAttempts(ctx context.Context, e engine.RunAttempts) error {
	r.lendPurse()
	defer r.takePurseBack()
	attempts := make([]*attempt, len(e.Allowances))
	for i, allowance := range e.Allowances {
		attempts[i] = r.newAttempt(e.Tree, allowance)
	}
	inTime, release := r.limitAttempts(ctx, attempts)
	defer release()
	var working sync.WaitGroup
	r.onMessage = func(text string) {
		for _, a := range attempts {
			go a.tell(ctx, text)
		}
	}
	defer func() { r.onMessage = nil }()
	failures := make([]error, len(attempts))
	err := r.awaitIdle(func() {
		for i, a := range attempts {
			working.Go(func() { failures[i] = a.work(ctx, inTime) })
		}
		working.Wait()
	})
	return errors.Join(err, errors.Join(failures...))
}

// lendPurse moves what the attempts have spent from this run's account in a shared budget to their own, which they keep themselves.
func (r *Run) lendPurse() {
	if purse := r.options.Purse; purse != nil {
		for _, a := range r.receipt().Attempts {
			purse.Settle(a.Run, a.CountedUSD)
		}
		purse.Settle(r.ID(), 0)
	}
}

func (r *Run) takePurseBack() {
	if purse := r.options.Purse; purse != nil {
		purse.Settle(r.ID(), r.state.Spent())
		for _, a := range r.receipt().Attempts {
			purse.Settle(a.Run, 0)
		}
	}
}

// attempt is all that is needed to work one attempt on a goroutine of its own.
type attempt struct {
	runtime Runtime
	options Options
	task    Task
	// messages are those that the user has sent so far.
	messages []string
	// last is the newest report.
	last   event.Attempt
	report func(event.Attempt)
}

func (r *Run) newAttempt(tree string, allowance engine.Allowance) *attempt {
	started := r.state.Started
	task := Task{
		ID: allowance.Run, Text: started.Task, Images: started.Images, Inputs: started.Inputs,
		Dir: started.Folder(), Blueprint: r.state.Blueprint, Lane: Lane{Rules: started.Lane},
		attemptOf: r.ID(), startTree: tree,
	}
	if r.site.Worktree != nil {
		task.Lane.Base = r.site.Worktree.Base
	}
	settings := r.options.Settings
	settings.MaxCost = allowance.USD
	settings.MaxTokens = allowance.Tokens
	settings.Scope = event.Affected
	settings.Timeout = 0
	settings.Attempts = 1
	settings.Escalate = ""
	reports := r.receipt().Attempts
	return &attempt{
		runtime:  r.runtime,
		options:  Options{Settings: settings, Providers: r.options.Providers, Traceparent: r.job.Traceparent, Purse: r.options.Purse, Claim: r.options.Claim},
		task:     task,
		messages: slices.Clone(r.messages),
		last:     reports[slices.IndexFunc(reports, func(a event.Attempt) bool { return a.Run == allowance.Run })],
		report: func(a event.Attempt) {
			r.updates <- func() error { return r.recordNow(&event.AttemptReported{Attempt: a}) }
		},
	}
}

// work returns an error only if a journal has failed. An attempt that cannot be opened has broken off.
// The attempt is opened within ctx, and driven within inTime, so that it is reported however early inTime ends.
func (a *attempt) work(ctx, inTime context.Context) error {
	if over, err := a.reportIfOver(); over || err != nil {
		return err
	}
	var r *Run
	a.options.Watch = func(record store.Record) {
		switch record.Event.Body.(type) {
		case *event.ModelReplied, *event.UsageReported, *event.WorkerEnded:
			if !r.state.AtRest() {
				a.report(r.state.AsAttempt(r.receipt()))
			}
		}
	}
	r, failure := a.open(ctx)
	if failure != nil {
		a.last.Outcome = event.Outcome{Status: event.Failed, Cause: event.CauseError, Reason: failure.Error()}
		if ctx.Err() == nil {
			a.report(a.last)
		}
		return nil //nolint:nilerr // it has been reported, or the run is halted
	}
	var unheard []event.Body
	for _, text := range a.messages[min(len(r.messages), len(a.messages)):] {
		unheard = append(unheard, &event.MessageReceived{Text: text})
	}
	if err := r.receive(unheard...); err != nil {
		r.Abandon()
		return err
	}
	receipt, err := r.Drive(inTime)
	if err == nil {
		a.report(r.state.AsAttempt(receipt))
	}
	return err
}

// reportIfOver reports an attempt whose end a crash has kept from the contest.
func (a *attempt) reportIfOver() (over bool, err error) {
	receipt, err := a.runtime.Store.Receipt(a.task.ID)
	if errors.Is(err, store.ErrMissing) {
		return false, nil
	}
	wasReported := a.last.Status != event.Running
	over = err == nil && !wasReported && (receipt.Status == event.Succeeded || receipt.Status == event.Failed && receipt.Cause != event.CauseTimeout)
	if !over {
		return false, err
	}
	h := newHistory(a.runtime.Store, a.task.ID)
	if err := h.replay(); err != nil {
		return false, err
	}
	a.report(h.state.AsAttempt(h.receipt()))
	return true, nil
}

func (a *attempt) open(ctx context.Context) (*Run, error) {
	stored, err := a.runtime.Store.Has(a.task.ID)
	if err != nil {
		return nil, err
	}
	if stored {
		return resumeAny(ctx, a.runtime, a.task.ID, a.options)
	}
	// A start that was cut off may have left a worktree.
	if err := discardWorktree(ctx, a.runtime, a.task.Dir, a.task.ID); err != nil {
		return nil, err
	}
	return Start(ctx, a.runtime, a.task, a.options)
}

// tell passes a message on. An attempt that is at rest hears it when it is resumed, and the reviewer hears it in any case.
func (a *attempt) tell(ctx context.Context, text string) {
	_, _ = journal.Send(ctx, a.runtime.Store, a.task.ID, store.Mail{Kind: store.Message, Text: text})
}

func discardWorktree(ctx context.Context, runtime Runtime, dir, run string) error {
	repo, err := worktree.OpenRepository(ctx, dir, runtime.Store.Dir)
	if err != nil {
		return err
	}
	return repo.Discard(ctx, runtime.Store.Dir, run, worktree.BranchOf(run))
}

// rankAttempts gathers the evidence by which the attempts are compared.
func (r *Run) rankAttempts(ctx context.Context, e engine.RankAttempts) error {
	var failure error
	if err := r.awaitIdle(func() { failure = r.measureAttempts(ctx, e.Attempts) }); err != nil || ctx.Err() != nil {
		return err
	}
	if failure != nil {
		r.haltOn(fmt.Errorf("the attempts could not be compared: %w", failure))
		return nil //nolint:nilerr // the run is halted, and ends at the driver's next step
	}
	return r.recordNow(engine.Ranked(e.Attempts))
}

// measureAttempts fills in the attempts' Lines and Rivals.
func (r *Run) measureAttempts(ctx context.Context, attempts []event.Attempt) error {
	var rivals []proof.Rival
	for i, a := range attempts {
		if a.Tree == a.BaseTree {
			continue
		}
		receipt, err := r.attemptsReceipt(ctx, a.Run)
		if err != nil {
			return err
		}
		if attempts[i].Lines, err = r.changedLinesOfCode(ctx, a); err != nil {
			return err
		}
		if a.Status == event.Succeeded {
			rivals = append(rivals, proof.Rival{Name: a.Run, Base: a.BaseTree, Tree: a.Tree, Proving: receipt.Proof.Proving})
		}
	}
	results, err := r.site.Prover.Exchange(ctx, rivals)
	for i, a := range attempts {
		attempts[i].Rivals = results[a.Run]
	}
	return err
}

// attemptsReceipt also makes sure that this machine has the attempt's trees.
func (r *Run) attemptsReceipt(ctx context.Context, run string) (event.Receipt, error) {
	receipt, err := r.runtime.Store.Receipt(run)
	if err == nil && r.site.Portable() {
		_, err = site.FetchTrees(ctx, r.runtime.Store, receipt)
	}
	return receipt, err
}

// changedLinesOfCode leaves out tests and documents, lest an author lose by writing more of those.
func (r *Run) changedLinesOfCode(ctx context.Context, a event.Attempt) (lines int, err error) {
	changes, err := r.site.Files.RootChanges(ctx, a.BaseTree, a.Tree)
	var code []string
	for _, c := range changes {
		if ecosystem.IsCode(c.Path) {
			code = append(code, c.Path)
		}
	}
	if err != nil || code == nil {
		return 0, err
	}
	patch, err := r.site.Files.Patch(ctx, a.BaseTree, a.Tree, code)
	for line := range strings.Lines(patch) {
		isHeader := strings.HasPrefix(line, "+++ ") || strings.HasPrefix(line, "--- ")
		if (line[0] == '+' || line[0] == '-') && !isHeader {
			lines++
		}
	}
	return lines, err
}

// adopt makes the best attempt's change the run's own. It can be repeated after a crash.
func (r *Run) adopt(ctx context.Context, best event.Attempt) error {
	// Once begun it is not cut short, so that a stop leaves no half of a change.
	ctx = context.WithoutCancel(ctx)
	var legacy []event.Body
	if best.Tree != "" {
		h := newHistory(r.runtime.Store, best.Run)
		if err := h.replay(); err != nil {
			return err
		}
		legacy = h.state.Legacy(h.receipt())
		if err := r.bringChange(ctx, best); err != nil {
			r.haltOn(fmt.Errorf("the change of %s could not be brought in: %w. `tenon diff %[1]s` shows it", best.Run, err))
			return nil
		}
		if err := r.noteIgnoredEdits(ctx, h); err != nil {
			return err
		}
	}
	for _, a := range r.receipt().Attempts {
		_ = discardWorktree(ctx, r.runtime, r.state.Started.Folder(), a.Run) // tenon gc names what is left
	}
	return r.recordNow(append(legacy, &event.AttemptAdopted{Attempt: best.Run})...)
}

func (r *Run) bringChange(ctx context.Context, a event.Attempt) error {
	if _, err := r.attemptsReceipt(ctx, a.Run); err != nil {
		return err
	}
	if err := r.checkpoints.beginWriting(ctx, ownership.FileTool); err != nil {
		return err
	}
	left, err := r.site.Bring(ctx, a.BaseTree, a.Tree)
	r.checkpoints.calls--
	if err := errors.Join(err, r.finishWriting(ctx)); err != nil {
		return err
	}
	for _, file := range left {
		if err := r.notice("The change to %s was not brought in: %s. `tenon diff %s` shows it.", file.Path, file.Why, a.Run); err != nil {
			return err
		}
	}
	return nil
}
