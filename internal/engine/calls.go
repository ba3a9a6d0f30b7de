package engine

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/blueprint"
	"github.com/tenon/tenon/internal/engine/window"
	"github.com/tenon/tenon/internal/tool"
)

// A result's size follows the window, so that no turn can flood it.
const (
	leastResultBytes = 1000
	// The output of most tools takes at most this share of the window, and this many bytes.
	outputPercent   = 2
	mostOutputBytes = 24_000
	// A tool with the trait tool.LongResults has these limits instead.
	readPercent   = 8
	mostReadBytes = 48_000
	// turnPercent bounds all the results of one reply together.
	turnPercent = 30
)

// callState is how far the next call has got.
type callState struct {
	answer  *event.QuestionAnswered
	started bool
	// cutOff is set when the process that started the call is gone.
	cutOff bool
}

// nextCall takes the first unanswered call one step further.
func (s *State) nextCall() Effect {
	v := s.visit
	call := v.calls[0]
	name := tool.Canonical(call.Name)
	switch {
	case v.call.cutOff:
		finished := s.result(call, interruptedResult, true)
		finished.Touched = s.changes(name) && !v.stage.Fresh
		return Record{finished}
	case v.call.started:
		return RunTool{call, s.resultLimit(name), v.briefedAt, s.mcpTool(name)}
	}
	if refusal := s.refusal(call, name); refusal != "" {
		return s.answer(call, refusal, true)
	}
	if effect := s.checkLaneWrite(call); effect != nil {
		return effect
	}
	if effect := s.permit(call, name); effect != nil {
		return effect
	}
	if effect := s.answerOwnTool(call, name); effect != nil {
		return effect
	}
	if s.changes(name) && (s.files.tree == "" || s.Touched()) {
		return Snapshot{}
	}
	return Record{&event.ToolStarted{Call: call}}
}

// answerOwnTool answers a call of a tool whose definition has no Run. It is nil for any other tool.
func (s *State) answerOwnTool(call event.Call, name string) Effect {
	switch name {
	case tool.ContextWrite, tool.ContextAppend:
		return s.writeRegion(call, name == tool.ContextWrite)
	case tool.AskUserConfirm:
		return s.confirm(call)
	case tool.AskUserText, tool.AskUserChoice, tool.EditDocument:
		return s.askUser(call, name)
	case tool.FanOut:
		return s.splitByCall(call)
	case tool.ContextRead:
		return s.readRegion(call)
	case tool.Verdict:
		return s.verdict(call)
	case tool.Plan:
		return s.takePlan(call)
	case tool.FileDecision:
		return s.fileDecision(call)
	case tool.RunProof:
		return s.runProof(call)
	case tool.GiveUp:
		return s.answer(call, "The run ends here.", false)
	}
	return nil
}

// refusal says why a call cannot run whatever the permissions, or is empty.
func (s *State) refusal(call event.Call, name string) string {
	v := s.visit
	pastLastAttempt := v.notes[event.NoteHypothesis] > 0 && s.testOutOfAttempts() != ""
	switch {
	case v.gaveUp.Reason != "":
		return "Not run: you gave up."
	case v.planned, v.undecided != "", pastLastAttempt:
		return "Not run: the work of this stage is over."
	case v.callsFor == event.ForRouting:
		return "Not run: answer the question with one name, as text."
	case v.hasVerdict():
		return "Not run: you have given your verdict."
	case v.callsFor == event.ForClosing && !tool.Has(name, tool.RunsWhenClosing):
		return "Not run: this stage has no turns left, and runs only the call that it was asked for."
	case !s.grants(name):
		return fmt.Sprintf("Not run: stage %s has no tool %q. Its tools: %s.", v.stage.Name, call.Name, s.toolList())
	case call.Malformed != "":
		return "Not run: the arguments are not a JSON object. You sent: " + window.CutMiddle(call.Malformed, 400)
	}
	return s.patchRefusal(call, name)
}

// permit returns nil when the call may run, and otherwise the question or the refusal.
func (s *State) permit(call event.Call, name string) Effect {
	v := s.visit
	refusal := ""
	region := blueprint.ConversationRegion
	switch permission := s.permission(name); {
	case permission == event.Deny:
		refusal = name + " is denied in this run. Do without it."
	case permission == event.Allow, s.Setup.Yes && !s.insists(name), s.approved[name], tool.Asks(name):
		return nil
	case v.call.answer == nil && s.canAskFor(name):
		return Record{&event.QuestionAsked{Kind: event.AskPermission, Prompt: permissionPrompt(call), Insists: s.insists(name)}}
	case v.call.answer == nil, v.call.answer.Unanswered:
		refusal = withoutAnswer(v.call.answer, name+" needs the user's approval, and nobody gave it.")
	case consentOf(v.call.answer) != no:
		return nil
	default:
		refusal = "the user declined: " + cmp.Or(strings.TrimSpace(v.call.answer.Answer), "no")
		region = blueprint.TaskRegion
	}
	finished := s.result(call, "Not run: "+refusal, true)
	finished.Denied = true
	finished.Region = region
	return Record{&event.ToolStarted{Call: call}, finished}
}

// consent is what a person's answer to a question of yes or no comes to.
type consent int

const (
	no consent = iota
	yes
	always
)

func consentOf(a *event.QuestionAnswered) consent {
	switch strings.ToLower(strings.Trim(a.Answer, " \t\r\n.!")) {
	case "y", "yes", "ok", "allow", "approve":
		return yes
	case "a", "always":
		return always
	}
	return no
}

// answer records a call that the engine answers itself.
func (s *State) answer(call event.Call, text string, failed bool) Effect {
	return Record{&event.ToolStarted{Call: call}, s.result(call, text, failed)}
}

func (s *State) result(call event.Call, text string, failed bool) *event.ToolFinished {
	return &event.ToolFinished{
		Result: event.Result{CallID: call.ID, Tool: call.Name, Text: text, Failed: failed},
		Region: blueprint.ConversationRegion,
	}
}

func (s *State) resultRegion(name string) *blueprint.Region {
	stage := s.visit.stage
	return s.Blueprint.Region(cmp.Or(stage.ResultRegions[s.ruleName(name)], stage.ResultRegion))
}

func (s *State) resultLimit(name string) int {
	size := s.limits().Window
	share := func(percent int) int { return window.Bytes(size * percent / 100) }
	limit := min(max(share(outputPercent), 4*leastResultBytes), mostOutputBytes)
	if tool.Has(name, tool.LongResults) {
		limit = min(max(share(readPercent), 4*leastResultBytes), mostReadBytes)
	}
	limit = min(limit, window.Bytes(s.resultRegion(name).Budget(size)), share(turnPercent)-s.visit.turnBytes)
	return max(limit, leastResultBytes)
}

// Finished turns the outcome of the running call into its event. Touched says that files may have changed.
func (s *State) Finished(out tool.Outcome, touched bool) *event.ToolFinished {
	call := s.visit.calls[0]
	name := tool.Canonical(call.Name)
	if r := s.Blueprint.Region(out.Path); out.Missing && r != nil {
		out.Text += fmt.Sprintf("\n%s is a region, not a file. Its content, if any, is already in this conversation.", r.Name)
	}
	images, unshown := s.showable(out.Images)
	finished := s.result(call, cmp.Or(out.Text, "(no output)")+unshown, out.Failed)
	finished.Path = out.Path
	finished.Digest = out.Digest
	finished.ExitCode = out.ExitCode
	finished.Touched = touched
	finished.Digests = out.Digests
	finished.Output = out.Output
	finished.Images = images

	if s.visit.stage.Fresh {
		// What was read or changed in a copy says nothing of the workspace.
		finished.Digest = ""
		finished.Digests = nil
		finished.Touched = false
	}

	size := s.limits().Window
	r := s.resultRegion(name)
	full := r.Kind == blueprint.Pinned && s.window.RegionTokens(r.Name)+window.Tokens(finished.Text) > r.Budget(size)
	refused := out.Failed && out.ExitCode == nil
	if refused || full {
		r = s.Blueprint.Region(blueprint.ConversationRegion)
	}
	finished.Region = r.Name
	finished.Text = window.CutMiddle(finished.Text, window.Bytes(r.Budget(size)))
	return finished
}
