//go:build unix

package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// play runs a script of testdata/clients as a client of tenon, and decodes what it prints.
func (r *rig) play(script string, steps, into any, args ...string) {
	r.Helper()
	modules := os.Getenv("TENON_TEST_NODE_MODULES")
	need(r, "node")
	need(r, filepath.Join(modules, ".bin", "mcp-server-everything"))
	source, err := os.ReadFile(filepath.Join("testdata", "clients", script))
	r.must(err)
	plan, err := json.Marshal(steps)
	r.must(err)
	dir := r.TempDir()
	r.must(os.Symlink(modules, filepath.Join(dir, "node_modules")))
	r.write(filepath.Join(dir, script), string(source))
	r.write(filepath.Join(dir, "steps.json"), string(plan))
	p := r.command(slices.Concat([]string{filepath.Join(dir, script), filepath.Join(dir, "steps.json"), binary}, args)...)
	p.Path, err = exec.LookPath("node")
	r.must(err)
	r.must(json.Unmarshal([]byte(p.start().exits(0).stdout.String()), into))
}

// editorStep is a Step of editor.mjs.
type editorStep struct {
	Method   string         `json:"method"`
	Params   map[string]any `json:"params"`
	Choose   []string       `json:"choose,omitempty"`
	CancelAt string         `json:"cancelAt,omitempty"`
	HangUpAt string         `json:"hangUpAt,omitempty"`
}

func (r *rig) newConversation() editorStep {
	return editorStep{Method: "session/new", Params: map[string]any{"cwd": r.dir, "mcpServers": []any{}}}
}

func (r *rig) loadConversation(id string) editorStep {
	step := r.newConversation()
	step.Method, step.Params["sessionId"] = "session/load", id
	return step
}

func setMode(mode string) editorStep {
	return editorStep{Method: "session/set_mode", Params: map[string]any{"modeId": mode}}
}

func prompting(text string, choose ...string) editorStep {
	return editorStep{Method: "session/prompt", Params: map[string]any{"prompt": []any{map[string]any{"type": "text", "text": text}}}, Choose: choose}
}

func (s editorStep) with(blocks ...any) editorStep {
	s.Params["prompt"] = append(s.Params["prompt"].([]any), blocks...)
	return s
}

// editorOutcome is an Outcome of editor.mjs.
type editorOutcome struct {
	Result struct {
		SessionID, StopReason string
		Modes                 struct {
			CurrentModeID  string
			AvailableModes []struct{ ID string }
		}
		Sessions []struct{ SessionID, Title string }
	}
	Error    string
	Updates  []json.RawMessage
	Requests []struct{ ToolCall shownCall }
}

type shownCall struct {
	ToolCallID, Title, Kind, Status string
	Locations                       []shownPlace
	Content                         []shownContent
}

type shownPlace struct {
	Path string
	Line int
}

type shownContent struct {
	Path, OldText, NewText string
	Content                struct{ Text string }
}

func (r *rig) editor(steps ...editorStep) (outcomes []editorOutcome) {
	r.Helper()
	r.play("editor.mjs", steps, &outcomes, "acp")
	return outcomes
}

// updatesOf decodes the updates of one kind.
func updatesOf[T any](o editorOutcome, kind string) (all []T) {
	for _, raw := range o.Updates {
		var head struct{ SessionUpdate string }
		var update T
		if json.Unmarshal(raw, &head) == nil && strings.HasPrefix(head.SessionUpdate, kind) && json.Unmarshal(raw, &update) == nil {
			all = append(all, update)
		}
	}
	return all
}

func (o editorOutcome) chunks(kind string) (texts []string) {
	for _, chunk := range updatesOf[shownContent](o, kind) {
		texts = append(texts, chunk.Content.Text)
	}
	return texts
}

func (o editorOutcome) text() string { return strings.Join(o.chunks("agent_message"), "") }

// calls are the tool calls as an editor shows them after all their updates.
func (o editorOutcome) calls() (calls []shownCall) {
	for _, raw := range updatesOf[json.RawMessage](o, "tool_call") {
		var update shownCall
		_ = json.Unmarshal(raw, &update)
		i := slices.IndexFunc(calls, func(c shownCall) bool { return c.ToolCallID == update.ToolCallID })
		if i < 0 {
			calls = append(calls, update)
			continue
		}
		if update.Content != nil {
			calls[i].Content = nil
		}
		_ = json.Unmarshal(raw, &calls[i])
	}
	return calls
}

func (o editorOutcome) callLines() (lines []string) {
	for _, c := range o.calls() {
		lines = append(lines, c.Kind+" "+c.Status+": "+c.Title)
	}
	return lines
}

func (o editorOutcome) plans() (plans []string) {
	for _, plan := range updatesOf[struct {
		Entries []struct{ Content, Status string }
	}](o, "plan") {
		var entries []string
		for _, e := range plan.Entries {
			entries = append(entries, e.Content+" "+e.Status)
		}
		plans = append(plans, strings.Join(entries, ", "))
	}
	return plans
}

func (o editorOutcome) all() string {
	data, _ := json.Marshal(o)
	return string(data)
}
