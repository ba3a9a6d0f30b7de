package acp

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/report"
	"github.com/tenon/tenon/internal/report/prose"
	"github.com/tenon/tenon/internal/tool"
)

const titleWidth = 160

// calls are what the editor shows as tool calls: a model's, the proofs and the questions.
type calls struct {
	// pending are the calls of the model's newest reply that have no result yet.
	pending []event.Call
	// open are the calls that the editor has been shown and that have no result yet.
	open []openCall
	// lastWriter is the newest call that may have changed files since the last checkpoint, and lastWriterOutput is the content
	// that it shows. The next checkpoint adds its diffs to that call.
	lastWriter       sdk.ToolCallId
	lastWriterOutput []sdk.ToolCallContent
}

// openCall ties the editor's id to a model's, which is unique only within a worker's conversation.
type openCall struct {
	worker, call string
	id           sdk.ToolCallId
}

// proofCall is the key of the proof among the open calls. No model's id for a call has a space, so it cannot clash.
const proofCall = "the proof"

func (t *transcript) addCall(worker string, body event.Body) {
	switch b := body.(type) {
	case *event.ModelReplied:
		if worker == "" {
			t.calls.pending = b.Message.Calls()
		}
	case *event.ToolStarted:
		if id := t.openID(worker, b.Call.ID); id != "" {
			t.send(sdk.UpdateToolCall(id, sdk.WithUpdateStatus(sdk.ToolCallStatusInProgress)))
		} else {
			t.beginToolCall(worker, b, sdk.ToolCallStatusInProgress)
		}
	case *event.ToolFinished:
		t.addResult(worker, b)
	case *event.Checkpoint:
		t.addCheckpoint(b)
	case *event.ProofStarted:
		t.beginCall(worker, proofCall, "Prove the change", sdk.WithStartKind(sdk.ToolKindExecute), sdk.WithStartStatus(sdk.ToolCallStatusInProgress))
	case *event.ProofFinished:
		text := new(prose.Log).Lines(event.Event{Body: b})
		failed := b.Proof.Verdict == event.ProofFailed || b.Proof.Verdict == event.Suspect
		t.endCall(worker, proofCall, failed, t.verbatim(text))
	case *event.RunEnded, *event.RunResumed:
		for _, c := range slices.Clone(t.calls.open) {
			if c.worker == worker || worker == "" {
				t.endCall(c.worker, c.call, true, t.verbatim("Cut off."))
			}
		}
	}
}

func (t *transcript) newID() sdk.ToolCallId { return sdk.ToolCallId(fmt.Sprint(t.run, ":", t.seq)) }

func (t *transcript) openID(worker, call string) sdk.ToolCallId {
	for _, c := range t.calls.open {
		if c.worker == worker && c.call == call {
			return c.id
		}
	}
	return ""
}

func (t *transcript) beginCall(worker, call, title string, options ...sdk.ToolCallStartOpt) *sdk.SessionUpdateToolCall {
	if worker != "" {
		title = worker + ": " + title
	}
	update := sdk.StartToolCall(t.newID(), prose.Line(t.secrets.Mask(title), titleWidth), options...)
	t.calls.open = append(t.calls.open, openCall{worker, call, t.newID()})
	t.inMessage = false
	t.send(update)
	return update.ToolCall
}

// endCall shows a call as finished, and returns the editor's id for it. If the call is not open, it returns "".
func (t *transcript) endCall(worker, call string, failed bool, content []sdk.ToolCallContent) sdk.ToolCallId {
	id := t.openID(worker, call)
	status := sdk.ToolCallStatusCompleted
	if failed {
		status = sdk.ToolCallStatusFailed
	}
	if id != "" {
		t.calls.open = slices.DeleteFunc(t.calls.open, func(c openCall) bool { return c.id == id })
		t.send(sdk.UpdateToolCall(id, sdk.WithUpdateStatus(status), sdk.WithUpdateContent(content)))
	}
	return id
}

// beginToolCall shows the start of a model's call, with the file that it is about.
func (t *transcript) beginToolCall(worker string, b *event.ToolStarted, status sdk.ToolCallStatus, content ...sdk.ToolCallContent) *sdk.SessionUpdateToolCall {
	subject := cmp.Or(b.Subject, tool.Subject(b.Call))
	kind, verb := kindOf(b.Call.Name)
	options := []sdk.ToolCallStartOpt{sdk.WithStartKind(kind), sdk.WithStartStatus(status), sdk.WithStartContent(content)}
	if args := json.RawMessage(t.secrets.Mask(string(b.Call.Args))); json.Valid(args) {
		options = append(options, sdk.WithStartRawInput(args))
	}
	if subject != "" && tool.Has(tenonToolName(b.Call.Name), tool.SubjectIsFile) {
		options = append(options, sdk.WithStartLocations([]sdk.ToolCallLocation{{Path: t.absolute(subject), Line: firstLine(b.Call)}}))
	}
	return t.beginCall(worker, b.Call.ID, cmp.Or(strings.TrimSpace(verb+" "+subject), b.Call.Name), options...)
}

// toolsOfCLIs gives, for the usual names in the coding CLIs, the tool of tenon's that an editor shows the call as.
var toolsOfCLIs = map[string]string{
	"read": tool.ReadFile, "view": tool.ReadFile,
	"grep": tool.Search, "glob": tool.Search,
	"write": tool.WriteFile, "create": tool.WriteFile,
	"edit": tool.EditFile, "replace": tool.EditFile,
	"run_shell_command": tool.Bash, "command_execution": tool.Bash,
}

// tenonToolName returns the name of tenon's tool that a call's name stands for.
func tenonToolName(name string) string {
	name = strings.ToLower(name)
	return cmp.Or(toolsOfCLIs[name], tool.Canonical(name))
}

// kindOf returns how an editor shows a tool, and the word that begins the title of its calls.
func kindOf(name string) (kind sdk.ToolKind, verb string) {
	d := tool.Lookup(tenonToolName(name))
	kind = cmp.Or(sdk.ToolKind(d.Kind), sdk.ToolKindOther)
	if kind == sdk.ToolKindExecute {
		return kind, "" // the command is the whole title
	}
	return kind, cmp.Or(d.Verb, name)
}

func firstLine(call event.Call) *int64 {
	var args struct{ Offset int32 }
	if json.Unmarshal(call.Args, &args) != nil || args.Offset < 1 {
		return nil
	}
	return new(int64(args.Offset))
}

func (t *transcript) absolute(path string) string {
	path = t.secrets.Mask(path)
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(t.started.Dir, path)
}

func (t *transcript) addResult(worker string, b *event.ToolFinished) {
	if worker == "" {
		t.calls.pending = slices.DeleteFunc(t.calls.pending, func(c event.Call) bool { return c.ID == b.CallID })
	}
	output := t.verbatim(b.Text)
	id := t.endCall(worker, b.CallID, b.Failed, output)
	if b.Touched {
		t.calls.lastWriter = id
		t.calls.lastWriterOutput = output
		if tool.Writes(b.Tool) && !b.Failed {
			t.calls.lastWriterOutput = nil
		}
	}
}

// showProofStep shows what the proof is running.
func (t *transcript) showProofStep(step string) {
	if id := t.openID("", proofCall); id != "" {
		t.send(sdk.UpdateToolCall(id, sdk.WithUpdateContent(t.verbatim(step))))
	}
}

// verbatim returns text as a code block, so that what a file or a command said is not read as Markdown.
func (t *transcript) verbatim(text string) []sdk.ToolCallContent {
	masked := t.secrets.Mask(strings.TrimRight(text, "\n"))
	block := report.CodeBlock(prose.Plain(masked))
	return []sdk.ToolCallContent{sdk.ToolContent(sdk.TextBlock(block))}
}
