package run

import (
	"cmp"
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
	"github.com/tenon/tenon/internal/sandbox"
)

// keptResultBytes bounds what the journal keeps of one result. The CLI's model has seen what the CLI chose to show it.
const keptResultBytes = 24_000

// agents is what a run needs to drive agent CLIs.
type agents struct {
	runner *agentcli.Runner
	// bench is where the next CLI works, and box its sandbox once it has started.
	bench *bench
	box   *sandbox.Box
}

func (r *Run) agentRequest(agent agentcli.Agent) agentcli.Request {
	return agentcli.Request{Agent: agent, PassEnv: r.Settings.AgentEnv, CloudCredentials: r.Settings.CloudCredentials}
}

// spawnAgent gives each process a sandbox of its own: the bench's, with a way through to its service and its home.
func (r *Run) spawnAgent(l agentcli.Launch) (*agentcli.Process, error) {
	area := r.agents.bench.area
	area.Environ = l.Env
	area.Hosts = l.Needs.Hosts
	area.Keychain = l.Needs.Keychain
	area.ReadOnly = l.Needs.ReadOnly
	area.Readable = slices.Concat(area.Readable, l.Needs.Readable)
	area.Writable = slices.Concat(area.Writable, l.Needs.Writable)
	box, err := r.guard.Confiner.Open(area)
	if err != nil {
		return nil, err
	}
	p, err := box.Shell.Start(append([]string{l.Path}, l.Args...), l.Dir)
	if err != nil {
		return nil, errors.Join(err, box.Close())
	}
	r.agents.box = box
	return &agentcli.Process{Stdin: p.Stdin, Stdout: p.Stdout, Stderr: p.Stderr, Wait: p.Wait, Terminate: p.Terminate, Kill: box.Close}, nil
}

// runAgent stores a CLI's events as they come. One that cannot be started ends like one that crashed, having used nothing.
func (r *Run) runAgent(ctx context.Context, e engine.RunAgent) error {
	request, failure := r.prepareAgent(ctx, e)
	r.still = r.still && e.Stage.Fresh
	r.beginBaseline(ctx)
	err := r.outside(func() {
		var started *agentcli.Run
		if failure == nil {
			started, failure = r.agents.runner.Start(ctx, request)
		}
		if failure != nil {
			return
		}
		for next := range started.Events() {
			r.errands <- func() error { return r.takeAgentEvent(ctx, started, next.Body) }
		}
	})
	if err != nil || failure == nil {
		return err
	}
	ended := &event.AgentEnded{Agent: e.Agent, Outcome: event.AgentFailed, Cause: event.AgentCrash, Detail: r.guard.Mask(failure.Error()), Usage: &event.Usage{}, CostUSD: new(float64)}
	switch {
	case ctx.Err() != nil:
		ended.Outcome, ended.Cause = event.AgentStopped, stopReason(ctx)
	case errors.Is(failure, agentcli.ErrConversation):
		ended.Cause = event.AgentConversation
	}
	return r.record(ended)
}

func (r *Run) prepareAgent(ctx context.Context, e engine.RunAgent) (q agentcli.Request, err error) {
	q = r.agentRequest(agentcli.Agent(e.Agent))
	if r.agents.bench, err = r.benchFor(ctx, e.Briefing); err != nil {
		return q, fmt.Errorf("a copy for the review could not be made: %w", err)
	}
	s := r.Settings
	q.Prompt, q.Dir, q.Model, q.Resume, q.Effort = e.Prompt, r.agents.bench.dir, e.Model, e.Conversation, nearestEffort(s.Effort, q.Agent.Capabilities(e.Model).Efforts)
	q.Limits = agentcli.Limits{Turns: e.MaxTurns, CostUSD: e.MaxCostUSD, UnpricedTokens: e.MaxTokens, StopWhenHung: true, Silence: s.IdleTimeout, ToolSilence: 2 * s.CommandTimeout}
	q.NoWeb = s.Sandbox.Network != "on" && !s.Sandbox.Off
	q.NoInstructions = e.Stage.Fresh
	if e.Stage.Fresh && q.Agent == agentcli.Gemini {
		if err := r.removeGeminiInstructions(ctx); err != nil {
			return q, err
		}
	}
	if q.Permission, err = agentPermission(r.state.Blueprint, e.Stage, r.state.Setup); err != nil {
		return q, err
	}
	if q.Home, err = r.agentHome(q.Agent); err == nil && q.Resume == "" {
		q.Attachments, err = r.writeImages()
	}
	return q, err
}

// removeGeminiInstructions takes from the reviewer's copy the files that Gemini CLI cannot be kept from obeying.
// The author may have written them, and the prompt has the project's rules as they were at the start.
func (r *Run) removeGeminiInstructions(ctx context.Context) error {
	files, err := r.workspace.TreeFiles(ctx, r.state.Tree())
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(r.agents.bench.copy.Folder)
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

// agentHome keeps an author's home with the run, for a resume. A reviewer's lasts as long as its bench, and no author ever sees it.
func (r *Run) agentHome(agent agentcli.Agent) (home *agentcli.Home, err error) {
	b := r.agents.bench
	if b.copy == nil {
		return r.agents.runner.Lease(agent, filepath.Join(r.Store.RunDir(r.journal.run), "agents", string(agent)))
	}
	if b.home == nil {
		b.home, err = r.agents.runner.Lease(agent, "")
	}
	return b.home, err
}

func (r *Run) writeImages() (files []agentcli.Attachment, err error) {
	folder := filepath.Join(r.Store.RunDir(r.journal.run), "images")
	for i, image := range r.state.Started.Images {
		path := filepath.Join(folder, fmt.Sprint(i+1, ".", strings.TrimPrefix(image.MediaType, "image/")))
		if err := errors.Join(os.MkdirAll(folder, 0o700), os.WriteFile(path, image.Data, 0o600)); err != nil {
			return nil, err
		}
		files = append(files, agentcli.Attachment{Ref: path, Label: image.Name, MediaType: image.MediaType})
	}
	return files, nil
}

func (r *Run) takeAgentEvent(ctx context.Context, running *agentcli.Run, body event.Body) error {
	var err error
	switch b := body.(type) {
	case *event.Heartbeat:
		return nil
	case *event.TextDelta:
		if r.Progress != nil {
			r.Progress(model.Progress{Kind: event.TextBlock, Text: b.Text})
		}
		return nil
	case *event.ToolFinished:
		err = r.agentCallEnded(ctx, b)
		if reason := r.state.Pause(); reason != "" {
			running.Stop(reason)
		}
	case *event.AgentEnded:
		r.explainEnd(ctx, b)
		r.moves, err = 0, r.record(b)
	default:
		err = r.record(body)
	}
	return errors.Join(err, r.flush())
}

// agentCallEnded takes a checkpoint while the CLI goes on, so a step may hold the start of the next call too.
func (r *Run) agentCallEnded(ctx context.Context, b *event.ToolFinished) error {
	box := r.agents.box
	exitCode := *cmp.Or(b.ExitCode, new(int))
	denial := box.Explain(b.Text, exitCode)
	b.Text = window.CutMiddle(box.Mask(b.Text), keptResultBytes)
	b.Touched = r.agents.bench == r.author && r.state.Tree() != "" && r.workspace.Touched()
	if err := r.record(b); err != nil {
		return err
	}
	r.beginBaseline(ctx)
	if r.state.Touched() {
		r.beginSnapshot(ctx)
	}
	if denial != "" {
		return r.notice("%s", denial)
	}
	return nil
}

// explainEnd adds what tenon knows: why it stopped the CLI, what its sandbox refused, and how to sign in.
func (r *Run) explainEnd(ctx context.Context, b *event.AgentEnded) {
	if b.Cause == event.StopCancelled {
		b.Cause = stopReason(ctx)
	}
	if b.Outcome != event.AgentFailed {
		return
	}
	if denial := r.agents.box.Explain(b.Detail, 1); denial != "" {
		b.Detail += "\n" + denial
	} else if b.Cause == event.AgentSignIn {
		b.Detail += "\n" + r.signInAdvice(b.Agent)
	}
}

func (r *Run) signInAdvice(agent string) string {
	setup := agentcli.Agent(agent).Setup()
	used := ""
	for _, info := range r.state.Setup.Agents {
		if info.Agent == agent {
			used = info.Credential
		}
	}
	switch used {
	case agentcli.StoredSignIn:
		return fmt.Sprintf("Its credential: %s. Run %s.", used, setup.SignIn)
	case agentcli.NoCredential:
		return fmt.Sprintf("Its credential: %s. Run %s, or %s.", used, setup.SignIn, setup.Headless)
	}
	return fmt.Sprintf("Its credential: %s. Check that it is right and has not expired.", used)
}

func stopReason(ctx context.Context) event.AgentCause {
	if halt, ok := errors.AsType[haltError](context.Cause(ctx)); ok && halt.Cause == event.CauseTimeout {
		return event.StopTime
	}
	return event.StopByUser
}
