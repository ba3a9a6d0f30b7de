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

// A later run of a conversation is told the earlier ones below this line of its task.
const (
	recapHeading  = "\n\n--- earlier in this conversation, for context ---\n"
	maxRecapBytes = 24_000
	maxSaidBytes  = 6000
)

// transcript turns a conversation's events, given in order, into updates.
type transcript struct {
	stateDir string
	send     func(sdk.SessionUpdate)
	secrets  secret.Masker
	// echoed is set when the user's next words are a prompt, which the editor shows by itself.
	echoed bool
	// said holds the prompts and the final texts.
	said []string
	// inMessage is set while the newest update is the agent's text, which the next would run on from.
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
		t.userSaid(task, b.Images...)
	case *event.MessageReceived:
		t.userSaid(b.Text)
	case *event.ModelRequested:
		t.reply = reply{streams: b.Purpose == event.ForWork}
	case *event.ModelReplied:
		t.replied(b)
	case *event.QuestionAsked:
		t.asked(b)
	case *event.QuestionAnswered:
		t.answered(b)
	case *event.RunEnded:
		t.said = append(t.said, "Assistant: "+window.CutMiddle(b.Receipt.Summary, maxSaidBytes))
		t.paragraph(describeReceipt(b.Receipt))
	case *event.RunWaiting:
		t.waiting(b)
	case *event.ModelFailed:
		t.reply = reply{}
		t.warn(e)
	case *event.Notice, *event.ModelSwitched, *event.WaitStarted:
		t.warn(e)
	}
}

func (t *transcript) userSaid(text string, images ...event.Image) {
	t.said = append(t.said, "User: "+window.CutMiddle(text, maxSaidBytes))
	t.inMessage = false
	if t.echoed {
		t.echoed = false
		return
	}
	t.send(sdk.UpdateUserMessageText(text))
	for _, image := range images {
		t.send(sdk.UpdateUserMessage(sdk.ImageBlock(base64.StdEncoding.EncodeToString(image.Data), image.MediaType)))
	}
}

// recap is the end of the conversation so far, or empty.
func (t *transcript) recap() string {
	from := len(t.said)
	for size := 0; from > 0 && size < maxRecapBytes; size += len(t.said[from]) {
		from--
	}
	if from == len(t.said) {
		return ""
	}
	return recapHeading + strings.Join(t.said[from:], "\n\n")
}

// paragraph sends Markdown that does not run on from what came before.
func (t *transcript) paragraph(markdown string) {
	if t.inMessage {
		markdown = "\n\n" + markdown
	}
	t.inMessage = true
	t.send(sdk.UpdateAgentMessageText(markdown))
}

// warn says what the command line would.
func (t *transcript) warn(e event.Event) {
	t.paragraph(report.CodeBlock(strings.TrimSpace(new(prose.Log).Lines(e))))
}

// describeReceipt leaves out what the conversation shows already.
func describeReceipt(r event.Receipt) string {
	if len(r.Files) == 0 && r.Output == nil && (r.Status == event.Succeeded || r.Cause == event.CauseUnchanged) {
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
