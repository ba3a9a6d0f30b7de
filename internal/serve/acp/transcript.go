package acp

import (
	"encoding/base64"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/engine/window"
	"github.com/tenon/tenon/internal/report"
	"github.com/tenon/tenon/internal/report/prose"
	"github.com/tenon/tenon/internal/sandbox/secret"
)

// The task of a conversation's later run ends with recapHeading and a recap of the earlier runs, within these limits.
const (
	recapHeading         = "\n\n--- earlier in this conversation, for context ---\n"
	maxRecapBytes        = 24_000
	maxRecapMessageBytes = 6000
)

// transcript turns a conversation's events, given in order, into updates.
type transcript struct {
	stateDir string
	send     func(sdk.SessionUpdate)
	secrets  secret.Masker
	// skipUserText is set when the user's next words come from a prompt. The editor shows those itself, so they are not sent back.
	skipUserText bool
	// messages lists the user's prompts and the runs' summaries, for the recap.
	messages []string
	// inMessage is set while the newest update is the agent's text. The editor would join more text to it with no break.
	inMessage bool

	runState
}

// runState is what a transcript knows of the newest run.
type runState struct {
	run     string
	seq     int64
	started *event.RunStarted
	plan    plan
	reply   reply
	calls   calls
	// question is the open one, or nil.
	question *question
}

func (t *transcript) add(e event.Event) {
	if started, ok := e.Body.(*event.RunStarted); ok {
		t.runState = runState{run: e.Run, started: started, plan: newPlan(started)}
	}
	t.seq = e.Seq
	items, body := event.Unwrap(e.Body)
	t.addCall(strings.Join(items, "/"), body)
	if t.plan.add(e.Body) {
		t.send(sdk.UpdatePlan(t.plan.entries()...))
	}
	switch b := e.Body.(type) {
	case *event.RunStarted:
		task, _, _ := strings.Cut(b.Task, recapHeading)
		t.addUserMessage(task, b.Images...)
	case *event.MessageReceived:
		t.addUserMessage(b.Text)
	case *event.ModelRequested:
		t.reply = reply{streams: b.Purpose == event.ForWork}
	case *event.ModelReplied:
		t.addReply(b)
	case *event.QuestionAsked:
		t.addQuestion(b)
	case *event.QuestionAnswered:
		t.addAnswer(b)
	case *event.RunEnded:
		t.messages = append(t.messages, "Assistant: "+window.CutMiddle(b.Receipt.Summary, maxRecapMessageBytes))
		t.paragraph(describeReceipt(b.Receipt))
	case *event.RunWaiting:
		t.addWait(b)
	case *event.ModelFailed:
		t.reply = reply{}
		t.warn(e)
	case *event.Notice, *event.ModelSwitched, *event.WaitStarted:
		t.warn(e)
	}
}

func (t *transcript) addUserMessage(text string, images ...event.Image) {
	t.messages = append(t.messages, "User: "+window.CutMiddle(text, maxRecapMessageBytes))
	t.inMessage = false
	if t.skipUserText {
		t.skipUserText = false
		return
	}
	t.send(sdk.UpdateUserMessageText(text))
	for _, image := range images {
		t.send(sdk.UpdateUserMessage(sdk.ImageBlock(base64.StdEncoding.EncodeToString(image.Data), image.MediaType)))
	}
}

// recap returns about maxRecapBytes from the end of the conversation so far, under recapHeading. It is empty at the start.
func (t *transcript) recap() string {
	if len(t.messages) == 0 {
		return ""
	}
	from := len(t.messages)
	size := 0
	for from > 0 && size < maxRecapBytes {
		from--
		size += len(t.messages[from])
	}
	return recapHeading + strings.Join(t.messages[from:], "\n\n")
}

// paragraph sends Markdown that does not run on from what came before.
func (t *transcript) paragraph(markdown string) {
	if t.inMessage {
		markdown = "\n\n" + markdown
	}
	t.inMessage = true
	t.send(sdk.UpdateAgentMessageText(markdown))
}

// warn shows an event in the words that the command line has for it.
func (t *transcript) warn(e event.Event) {
	t.paragraph(report.CodeBlock(strings.TrimSpace(new(prose.Log).Lines(e))))
}

// describeReceipt returns a receipt as Markdown, without what the conversation shows already.
func describeReceipt(r event.Receipt) string {
	endedWell := r.Status == event.Succeeded || r.Cause == event.CauseUnchanged
	if endedWell && len(r.Files) == 0 && r.Output == nil {
		cost := prose.Cost(r.CostUSD)
		if r.CostUSD == nil {
			cost = "cost unknown"
		}
		return "_No file was changed. Run " + r.Run + ", " + cost + "._"
	}
	r.Task = ""
	r.Dir = ""
	if !r.Contradicted {
		r.Summary = ""
	}
	var text strings.Builder
	prose.Receipt(&text, false, r)
	return report.CodeBlock(strings.TrimSpace(text.String()))
}
