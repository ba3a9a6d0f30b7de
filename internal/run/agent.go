package run

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/agentcli"
	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine"
	"github.com/tenon/tenon/internal/engine/window"
	"github.com/tenon/tenon/internal/model"
	"github.com/tenon/tenon/internal/run/ownership"
	"github.com/tenon/tenon/internal/run/setup"
	"github.com/tenon/tenon/internal/site"
)

// keptResultBytes bounds what the journal keeps of one result. The CLI's model has seen what the CLI chose to show it.
const keptResultBytes = 24_000

// runAgent has a coding CLI do a stage, and stores its events as they come.
func (r *Run) runAgent(ctx context.Context, e engine.RunAgent) error {
	if !e.Stage.Fresh {
		r.beginWriting(ctx, ownership.Process)
		defer r.endWriting(ctx)
	}
	r.beginBaseline(ctx)
	w, failure := r.workplaceFor(ctx, e.Briefing)
	if failure != nil {
		return r.recordUnstarted(ctx, e, fmt.Errorf("a copy for the review could not be made: %w", failure))
	}
	request, failure := r.agentRequest(ctx, e, w)
	if failure != nil {
		return r.recordUnstarted(ctx, e, failure)
	}
	err := r.await(func() {
		var running *agentcli.Run
		if running, failure = r.agents.Start(ctx, w, request); failure != nil {
			return
		}
		for next := range running.Events() {
			r.updates <- func() error { return r.takeAgentEvent(ctx, running, w, next.Body) }
		}
	})
	if err != nil || failure == nil {
		return err
	}
	return r.recordUnstarted(ctx, e, failure)
}

// recordUnstarted ends the request to a CLI that could not be started, like one that crashed having used nothing.
func (r *Run) recordUnstarted(ctx context.Context, e engine.RunAgent, failure error) error {
	ended := &event.AgentEnded{
		Agent: e.Agent, Outcome: event.AgentFailed, Cause: event.AgentCrash, Detail: r.mask(failure.Error()),
		Usage: &event.Usage{}, CostUSD: new(float64),
	}
	switch {
	case ctx.Err() != nil:
		ended.Outcome = event.AgentStopped
		ended.Cause = stopCause(ctx)
	case errors.Is(failure, agentcli.ErrConversation):
		ended.Cause = event.AgentConversation
	}
	return r.record(ended)
}

// stopCause says why the run's halt has stopped a CLI.
func stopCause(ctx context.Context) event.AgentCause {
	if haltOutcome(ctx).Cause == event.CauseTimeout {
		return event.StopTime
	}
	return event.StopByUser
}

func (r *Run) agentRequest(ctx context.Context, e engine.RunAgent, w *site.Workplace) (q agentcli.Request, err error) {
	s := r.options.Settings
	q = r.agents.Request(agentcli.Agent(e.Agent))
	q.Prompt = e.Prompt
	q.Dir = w.Dir
	q.Model = e.Model
	q.Resume = e.Conversation
	q.Effort = nearestEffort(s.Effort, q.Agent.Capabilities(e.Model).Efforts)
	q.Limits = agentcli.Limits{
		Turns: e.MaxTurns, CostUSD: e.MaxCostUSD, UnpricedTokens: e.MaxTokens,
		StopWhenHung: true, Silence: s.IdleTimeout, ToolSilence: 2 * s.CommandTimeout,
	}
	q.NoWeb = s.Sandbox.Network != "on" && !s.Sandbox.Off
	q.NoInstructions = e.Stage.Fresh
	q.Hidden = func(path string) bool {
		_, hidden := w.Sandbox.Hides(path)
		return hidden
	}
	if e.Stage.Fresh && q.Agent == agentcli.Gemini {
		if err := r.removeGeminiInstructions(ctx, w); err != nil {
			return q, err
		}
	}
	if q.Permission, err = setup.AgentPermission(r.state.Blueprint, e.Stage, r.state.Setup); err != nil {
		return q, err
	}
	if q.Home, err = r.agents.Home(q.Agent, w, filepath.Join(r.workplaces.runDir, "agents", e.Agent)); err != nil {
		return q, err
	}
	if q.Resume == "" {
		q.Attachments, err = r.writeImages()
	}
	return q, err
}

// removeGeminiInstructions takes from the reviewer's copy the files that Gemini CLI cannot be kept from obeying.
// The author may have written them, and the prompt has the project's rules as they were at the start.
func (r *Run) removeGeminiInstructions(ctx context.Context, w *site.Workplace) error {
	files, err := r.site.Files.TreeFiles(ctx, r.state.Tree())
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(w.Copy.Folder)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, f := range files {
		if strings.EqualFold(filepath.Base(f.Path), "GEMINI.md") {
			err = errors.Join(err, root.RemoveAll(f.Path))
		}
	}
	return err
}

// nearestEffort is the highest level that a CLI has, when it lacks the one asked for.
func nearestEffort(wanted string, levels []string) string {
	switch {
	case wanted == "" || len(levels) == 0:
		return ""
	case slices.Contains(levels, wanted):
		return wanted
	}
	return levels[len(levels)-1]
}

// writeImages puts the task's images in files, as a CLI takes them only so.
func (r *Run) writeImages() (files []agentcli.Attachment, err error) {
	folder := filepath.Join(r.workplaces.runDir, "images")
	for i, image := range r.state.Started.Images {
		path := filepath.Join(folder, fmt.Sprint(i+1, ".", strings.TrimPrefix(image.MediaType, "image/")))
		if err := errors.Join(os.MkdirAll(folder, 0o700), os.WriteFile(path, image.Data, 0o600)); err != nil {
			return nil, err
		}
		files = append(files, agentcli.Attachment{Ref: path, Label: image.Name, MediaType: image.MediaType})
	}
	return files, nil
}

func (r *Run) takeAgentEvent(ctx context.Context, running *agentcli.Run, w *site.Workplace, body event.Body) error {
	switch b := body.(type) {
	case *event.Heartbeat:
		return nil
	case *event.TextDelta:
		if r.options.Progress != nil {
			r.options.Progress(model.Progress{Kind: event.TextBlock, Text: b.Text})
		}
		return nil
	case *event.ToolFinished:
		err := r.recordAgentCall(ctx, w, b)
		if reason := r.state.Pause(); reason != "" {
			running.Stop(reason)
		}
		return errors.Join(err, r.flush())
	case *event.AgentEnded:
		r.explainEnd(ctx, b)
	}
	return r.recordNow(body)
}

// recordAgentCall records a CLI's call, and takes a checkpoint while the CLI goes on. So a step may hold the start of the next call too.
func (r *Run) recordAgentCall(ctx context.Context, w *site.Workplace, b *event.ToolFinished) error {
	box := r.agents.Sandbox()
	exitCode := 0
	if b.ExitCode != nil {
		exitCode = *b.ExitCode
	}
	denial := box.Explain(b.Text, exitCode)
	b.Text = window.CutMiddle(box.Mask(b.Text), keptResultBytes)
	b.Touched = w == r.workplaces.author && r.state.Tree() != "" && r.site.Files.Touched()
	if err := r.record(b); err != nil {
		return err
	}
	r.beginBaseline(ctx)
	if r.state.Touched() {
		r.checkpoints.begin(ctx)
	}
	return r.noticeDenial(denial)
}

// explainEnd adds what tenon knows: why it stopped the CLI, what its sandbox refused, and how to sign in.
func (r *Run) explainEnd(ctx context.Context, b *event.AgentEnded) {
	if b.Cause == event.StopCancelled {
		b.Cause = stopCause(ctx)
	}
	if b.Outcome != event.AgentFailed {
		return
	}
	if denial := r.agents.Sandbox().Explain(b.Detail, 1); denial != "" {
		b.Detail += "\n" + denial
	} else if b.Cause == event.AgentSignIn {
		b.Detail += "\n" + r.signInAdvice(b.Agent)
	}
}

func (r *Run) signInAdvice(agent string) string {
	cli := agentcli.Agent(agent).Setup()
	used := ""
	for _, info := range r.state.Setup.Agents {
		if info.Agent == agent {
			used = info.Credential
		}
	}
	switch used {
	case agentcli.StoredSignIn:
		return fmt.Sprintf("Its credential: %s. Run %s.", used, cli.SignIn)
	case agentcli.NoCredential:
		return fmt.Sprintf("Its credential: %s. Run %s, or %s.", used, cli.SignIn, cli.Headless)
	}
	return fmt.Sprintf("Its credential: %s. Check that it is right and has not expired.", used)
}
