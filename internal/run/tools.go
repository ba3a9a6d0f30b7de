package run

import (
	"cmp"
	"context"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/run/ownership"
	"github.com/tenon/tenon/internal/tool"
	"github.com/tenon/tenon/internal/tool/toolbox"
)

func (r *Run) runTool(ctx context.Context, t engine.RunTool) error {
	w, failure := r.workplaceFor(ctx, t.Briefing)
	if failure != nil {
		r.halt(haltError{event.Failed, event.CauseWorkspace, "a copy for the review could not be made: " + failure.Error()})
		return r.recordResult(tool.Outcome{Text: "Not run: " + failure.Error(), Failed: true}, false)
	}
	byAuthor := w == r.workplaces.author
	writer := writerOf(t)
	if writer != ownership.Nothing {
		if err := r.beginCall(ctx, writer); err != nil {
			return err
		}
	}
	call := r.caller(w.Tools, t)
	var outcome tool.Outcome
	if err := r.await(func() { outcome = call(ctx) }); err != nil {
		return err
	}
	touched := byAuthor && t.Changes() && r.site.Files.Touched()
	if err := r.recordResult(outcome, touched); err != nil {
		return err
	}
	if writer != ownership.Nothing {
		r.endWriting(ctx)
	}
	return r.afterCall(ctx, outcome)
}

// caller returns the function that runs a call, which may be used on another goroutine.
func (r *Run) caller(tools *toolbox.Box, t engine.RunTool) func(context.Context) tool.Outcome {
	if t.MCP == nil {
		return func(ctx context.Context) tool.Outcome { return tools.Run(ctx, t.Call, t.Limit) }
	}
	servers := r.mcpServers()
	return func(ctx context.Context) tool.Outcome {
		return tools.Present(servers.Call(ctx, *t.MCP, t.Call.Args), t.Limit)
	}
}

func (r *Run) recordResult(outcome tool.Outcome, touched bool) error {
	finished := r.state.Finished(outcome, touched)
	for path, digest := range finished.Digests {
		r.workplaces.author.Tools.Remember(path, digest)
	}
	return r.record(finished)
}

// afterCall begins a checkpoint if the call has touched a file that none holds yet, and reports what it ran into.
func (r *Run) afterCall(ctx context.Context, outcome tool.Outcome) error {
	touched := r.state.Touched()
	if touched {
		r.checkpoints.begin(ctx)
	}
	if touched && r.site.Portable() {
		// Stored together, the call and its checkpoint are both there for the next machine, or neither is.
		r.haltOn(r.checkpoints.record(<-r.checkpoints.pending))
	}
	if outcome.Failed {
		if err := r.checkSpaceAfterFailedCall(); err != nil {
			return err
		}
	}
	return r.noticeDenial(outcome.Denial)
}

// noticeDenial tells the user what the sandbox refused a call, if anything.
func (r *Run) noticeDenial(denial string) error {
	if denial == "" {
		return nil
	}
	return r.notice("%s", denial)
}

// checkSpaceAfterFailedCall interrupts a run on a full disk, if a server or a loop will take it up again.
// Otherwise its model would be paid to try again and again.
func (r *Run) checkSpaceAfterFailedCall() error {
	if !r.options.Parks && r.state.Started.Lane == nil {
		return nil
	}
	if full := r.site.CheckSpace(); full != nil {
		return cmp.Or(r.flush(), full)
	}
	return nil
}
