package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/engine/window"
	"github.com/tenon/tenon/internal/site"
	"github.com/tenon/tenon/internal/tool"
)

// Resume takes up a run that no process is driving. The inputs, a message or an answer, are its next events.
func Resume(ctx context.Context, runtime Runtime, id string, options Options, inputs ...event.Body) (*Run, error) {
	if whole, isAttempt := event.WholeOf(id); isAttempt {
		return nil, fmt.Errorf("%s is an attempt of run %s, and goes on only as part of that; name %[2]s instead", id, whole)
	}
	return resumeAny(ctx, runtime, id, options, inputs...)
}

// resumeAny is Resume, for an attempt too.
func resumeAny(ctx context.Context, runtime Runtime, id string, options Options, inputs ...event.Body) (*Run, error) {
	h, err := claimHistory(runtime.Store, id)
	if err != nil {
		return nil, err
	}
	r, setup, err := reopen(ctx, runtime, options, h)
	if err != nil {
		h.journal.Close()
		return nil, err
	}
	if err := r.resume(ctx, setup, inputs); err != nil {
		r.close()
		return nil, err
	}
	return r, nil
}

// reopen builds a stored run on the site that it had, or for a cluster's run on a new one with the same files.
func reopen(ctx context.Context, runtime Runtime, options Options, h *history) (*Run, event.Setup, error) {
	plan, err := makePlan(ctx, runtime, options, h.state.Blueprint, &h.state.Setup)
	if err != nil {
		return nil, event.Setup{}, err
	}
	started := h.state.Started
	if started.Portable {
		r, err := open(ctx, runtime, options, h, plan, site.PlaceOfPortable(runtime.Store, h.ID(), h.receipt()))
		return r, plan.Setup, err
	}
	r, err := open(ctx, runtime, options, h, plan, site.Place{Dir: started.Dir, Worktree: started.Worktree})
	if err != nil {
		return nil, event.Setup{}, fmt.Errorf("%w; the run needs its folder back", err)
	}
	return r, plan.Setup, nil
}

func (r *Run) resume(ctx context.Context, setup event.Setup, inputs []event.Body) (err error) {
	if err := r.lockFolder(ctx, r.state.Blueprint); err != nil {
		return err
	}
	var moved []event.Body
	if r.site.Portable() {
		moved, err = r.moveHere(ctx)
	} else if first := r.outset.get(); first.Ignored != "" {
		err = r.site.HideSecretFilesOf(ctx, first.Ignored, first.Unsaved)
	}
	if err != nil {
		return err
	}
	if err := r.openAuthor(); err != nil {
		return err
	}
	r.site.RecoverProtected()
	r.tidyCutOffWrites()
	// After a clean rest, what has changed since is someone else's work. After a crash it may be that of the call that was cut off.
	atRest := r.state.AtRest() || moved != nil
	if err := r.record(append([]event.Body{&event.RunResumed{Setup: setup}}, moved...)...); err != nil {
		return err
	}
	if err := r.checkpoints.catchUp(ctx, atRest); err != nil {
		return err
	}
	if r.checkpoints.shared() {
		r.checkpoints.stopWriting()
	}
	return r.receive(inputs...)
}

// tidyCutOffWrites removes the temporary files of the writes that a crash cut off, the workers' too.
func (r *Run) tidyCutOffWrites() {
	calls := []event.Call{r.reads.open}
	for _, job := range r.state.UnderWay() {
		if e, ok := job.Effect.(engine.RunTool); ok {
			calls = append(calls, e.Call)
		}
	}
	for _, call := range calls {
		if tool.Writes(call.Name) {
			for _, file := range tool.Files(call) {
				r.workplaces.author.Tools.Tidy(file)
			}
		}
	}
}

// moveHere readies the new worktree of a cluster's run, and returns the events that tell of the move.
// A setup command that fails ends only a run that has not begun.
func (r *Run) moveHere(ctx context.Context) ([]event.Body, error) {
	setupFailure := r.site.SetUp(ctx)
	if ctx.Err() != nil || setupFailure != nil && !r.state.Begun() {
		return nil, cmp.Or(ctx.Err(), setupFailure)
	}
	files := r.site.Files
	events := []event.Body{&event.RunMoved{Dir: files.Dir, Root: files.Root, Worktree: *r.site.Worktree, Objects: files.Store(), Lost: r.calls.names()}}
	if setupFailure != nil {
		events = append(events, &event.Notice{Text: setupFailure.Error()})
	}
	return events, nil
}

// unsavedCalls are the calls that may have changed files which no checkpoint holds. A move loses their work.
type unsavedCalls []unsavedCall

type unsavedCall struct {
	call event.Call
	// ended is the seq of its result, or 0 while it runs.
	ended int64
}

func (u *unsavedCalls) fold(e event.Event) {
	_, body := event.Unwrap(e.Body)
	switch b := body.(type) {
	case *event.ToolStarted:
		*u = append(*u, unsavedCall{call: b.Call})
	case *event.ToolFinished:
		running := slices.IndexFunc(*u, func(c unsavedCall) bool { return c.ended == 0 })
		switch {
		case running < 0:
		case b.Touched:
			(*u)[running].ended = e.Seq
		default:
			*u = slices.Delete(*u, running, running+1)
		}
	case *event.Checkpoint:
		*u = slices.DeleteFunc(*u, func(c unsavedCall) bool { return c.ended != 0 && c.ended <= b.Covers })
	case *event.RunMoved:
		*u = nil
	}
}

func (u *unsavedCalls) names() (names []string) {
	const longestSubject = 200
	for _, c := range *u {
		names = append(names, c.call.Name+" "+window.CutMiddle(tool.Subject(c.call), longestSubject))
	}
	return names
}
