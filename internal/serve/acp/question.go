package acp

import (
	"context"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/report"
	"github.com/tenon/tenon/internal/report/prose"
	"github.com/tenon/tenon/internal/run"
)

// questionCall is the key, among the open calls, of a question that is not about a tool call.
const questionCall = "the question"

// question is a question of the run's that has no answer yet.
type question struct {
	*event.QuestionAsked
	// call is how the editor shows it, or nil for one that can only be answered in words.
	call *sdk.SessionUpdateToolCall
	// answeredByPrompt is set once the run has stopped to wait for the answer, which is then the next prompt.
	answeredByPrompt bool
}

// button is one way to answer. The one with the id answerInMessage leaves the answer to the next prompt.
type button struct {
	id, label, answer string
	kind              sdk.PermissionOptionKind
}

const answerInMessage = "reply"

func buttonsFor(q *event.QuestionAsked) (buttons []button) {
	allow, reject := sdk.PermissionOptionKindAllowOnce, sdk.PermissionOptionKindRejectOnce
	for i, option := range q.Options {
		buttons = append(buttons, button{fmt.Sprint("option-", i+1), prose.Line(option, titleWidth), option, allow})
	}
	switch {
	case len(buttons) > 0:
		// The question's own options are the buttons.
	case q.Kind == event.AskPermission:
		return []button{{"yes", "Allow", "yes", allow}, {"always", "Allow this tool for the rest of the run", "always", sdk.PermissionOptionKindAllowAlways}, {"no", "Deny", "no", reject}}
	case q.Kind == event.AskConfirm, q.Kind == event.AskAccept:
		buttons = []button{{"yes", "Yes", "yes", allow}, {"no", "No", "no", reject}}
	case q.Kind == event.AskReview, q.Kind == event.AskEdit:
		buttons = []button{{"yes", "Go on with it as it is", "", allow}}
	default:
		return nil
	}
	return append(buttons, button{answerInMessage, "Answer in a message", "", reject})
}

func (t *transcript) addQuestion(q *event.QuestionAsked) {
	t.question = &question{QuestionAsked: q}
	switch {
	case q.Kind == event.AskPermission && q.Item == "" && len(t.calls.pending) > 0:
		call := t.calls.pending[0]
		t.question.call = t.beginToolCall("", &event.ToolStarted{Call: call}, sdk.ToolCallStatusPending, t.proposal(call, q.Prompt)...)
	case buttonsFor(q) != nil:
		title, _, _ := strings.Cut(q.Prompt, "\n")
		t.question.call = t.beginCall("", questionCall, title, sdk.WithStartKind(sdk.ToolKindOther), sdk.WithStartStatus(sdk.ToolCallStatusPending),
			sdk.WithStartContent(t.verbatim(questionText(q))))
	}
}

func questionText(q *event.QuestionAsked) string {
	return strings.TrimSpace(q.Document + "\n\n" + q.Prompt)
}

func (t *transcript) addAnswer(b *event.QuestionAnswered) {
	q := t.question
	t.question = nil
	if q == nil {
		return
	}
	if q.answeredByPrompt && !b.Unanswered {
		t.addUserMessage(b.Answer)
	}
	t.endCall("", questionCall, b.Unanswered, t.verbatim(questionText(q.QuestionAsked)+"\n\n> "+b.Answer))
}

func (t *transcript) addWait(b *event.RunWaiting) {
	q := t.question
	if b.Cause != event.CauseQuestion || q == nil {
		t.paragraph(describeReceipt(b.Receipt))
		return
	}
	q.answeredByPrompt = true
	t.endCall("", questionCall, false, t.verbatim(questionText(q.QuestionAsked)))
	text := new(prose.Log).Lines(event.Event{Body: q.QuestionAsked})
	t.paragraph(report.CodeBlock(t.secrets.Mask(text)) + "\n\n_Your next message is the answer._")
}

// resumeInputs returns the events that a prompt becomes when it resumes the newest run.
func (t *transcript) resumeInputs(text string) []event.Body {
	if t.question != nil && t.question.answeredByPrompt {
		return []event.Body{&event.QuestionAnswered{Answer: text}}
	}
	return []event.Body{&event.MessageReceived{Text: text}}
}

// ask puts the run's question to the editor as a request for permission, which is how the protocol shows buttons.
func (t *turn) ask(ctx context.Context, q event.QuestionAsked) (string, error) {
	buttons := buttonsFor(&q)
	if buttons == nil {
		return "", run.ErrAnswerLater
	}
	chosen := make(chan sdk.RequestPermissionOutcome, 1)
	failed := make(chan error, 1)
	t.enqueue(func() {
		request := t.transcript.permissionRequest(t.id, buttons)
		go func() {
			if response, err := t.editor.RequestPermission(ctx, request); err != nil {
				failed <- err
			} else {
				chosen <- response.Outcome
			}
		}()
	})
	select {
	case outcome := <-chosen:
		return t.answerOf(outcome, buttons)
	case err := <-failed:
		return "", err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func (t *turn) answerOf(outcome sdk.RequestPermissionOutcome, buttons []button) (string, error) {
	if outcome.Selected == nil {
		t.stop()
		return "", context.Canceled
	}
	i := slices.IndexFunc(buttons, func(b button) bool { return b.id == string(outcome.Selected.OptionId) })
	switch {
	case i < 0:
		return "", fmt.Errorf("the editor chose %q, which was not offered", outcome.Selected.OptionId)
	case buttons[i].id == answerInMessage:
		return "", run.ErrAnswerLater
	default:
		return buttons[i].answer, nil
	}
}

func (t *transcript) permissionRequest(session sdk.SessionId, buttons []button) sdk.RequestPermissionRequest {
	request := sdk.RequestPermissionRequest{SessionId: session, ToolCall: sdk.ToolCallUpdate{ToolCallId: t.newID()}}
	for _, b := range buttons {
		request.Options = append(request.Options, sdk.PermissionOption{OptionId: sdk.PermissionOptionId(b.id), Name: t.secrets.Mask(b.label), Kind: b.kind})
	}
	if t.question == nil {
		return request
	}
	isQuestionCall := func(c openCall) bool { return c.id == t.question.call.ToolCallId }
	if t.question.call == nil || !slices.ContainsFunc(t.calls.open, isQuestionCall) {
		// The call that showed the question was closed when the run was cut off, so show it again.
		t.addQuestion(t.question.QuestionAsked)
	}
	if c := t.question.call; c != nil {
		request.ToolCall = sdk.ToolCallUpdate{
			ToolCallId: c.ToolCallId, Title: sdk.PatchSet(c.Title), Kind: sdk.PatchSet(c.Kind), Status: sdk.PatchSet(c.Status), Content: sdk.PatchSet(c.Content),
		}
	}
	return request
}
