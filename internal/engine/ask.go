package engine

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/config/naming"
	"github.com/tenon/tenon/internal/engine/blueprint"
	"github.com/tenon/tenon/internal/tool"
)

const nobodyThere = "Nobody is available to answer. Go on by your own judgment, and say in your final text what you assumed."

// SetAside returns the event that closes the open question because a message has come. A message never counts as consent, as it may
// have been written before the question. A worker hears no messages, so it is given the text here.
func (s *State) SetAside(message string) *event.QuestionAnswered {
	answer := &event.QuestionAnswered{Unanswered: true, SetAside: true}
	if s.question.Item != "" {
		answer.Answer = message
	}
	return answer
}

// withoutAnswer tells a model why its question has no answer. Nobody is the text for one that no person reacted to.
func withoutAnswer(answer *event.QuestionAnswered, nobody string) string {
	if answer == nil || !answer.SetAside {
		return nobody
	}
	return "The user sent this message instead of answering: " + cmp.Or(answer.Answer, "(it follows)")
}

// insists reports whether the stage wants a person for the tool even under --yes.
func (s *State) insists(name string) bool {
	required := s.visit.stage.RequiredTools
	if naming.IsMCPTool(name) {
		return slices.ContainsFunc(naming.MCPKeys(s.ruleName(name)), func(key string) bool { return slices.Contains(required, key) })
	}
	if name == tool.ApplyPatch {
		return slices.ContainsFunc(required, tool.Writes)
	}
	return slices.Contains(required, name) || name == tool.WebFetch && s.implies(name) && slices.Contains(required, tool.Bash)
}

// canAskFor reports whether a question about this tool would be put to a person.
func (s *State) canAskFor(name string) bool { return s.canAsk() || s.Setup.Attended && s.insists(name) }

// askUser answers ask_user_text, ask_user_choice and edit_document.
func (s *State) askUser(call event.Call, name string) Effect {
	question, problem := questionOf(call, name)
	switch answer := s.visit.call.answer; {
	case problem != "":
		return s.answer(call, problem, true)
	case answer == nil && s.canAskFor(name):
		question.Insists = s.insists(name)
		return Record{question}
	case answer == nil, answer.Unanswered:
		return s.answer(call, withoutAnswer(answer, nobodyThere), false)
	case name == tool.EditDocument:
		return s.answer(call, describeAnswer(question, answer.Answer), false)
	default:
		return s.answerForUser(call, describeAnswer(question, answer.Answer))
	}
}

// answerForUser answers a call with what a person said. The result joins the task, since no call can bring a person's words back.
func (s *State) answerForUser(call event.Call, text string) Effect {
	finished := s.result(call, text, false)
	finished.Region = blueprint.TaskRegion
	return Record{&event.ToolStarted{Call: call}, finished}
}

func questionOf(call event.Call, name string) (q *event.QuestionAsked, problem string) {
	var args struct {
		Prompt  string
		Options []string
		Content *string
	}
	bad := json.Unmarshal(call.Args, &args) != nil
	prompt := strings.TrimSpace(args.Prompt)
	options := slices.DeleteFunc(args.Options, func(option string) bool { return strings.TrimSpace(option) == "" })
	switch {
	case name == tool.EditDocument && (bad || args.Content == nil):
		return nil, "Give the document as the string `content`."
	case name == tool.EditDocument:
		return &event.QuestionAsked{Kind: event.AskEdit, Prompt: cmp.Or(prompt, "Edit this document."), Document: *args.Content}, ""
	case name == tool.AskUserChoice && (bad || prompt == "" || len(options) < 2):
		return nil, "Give the question as the string `prompt`, and `options` as a list of two or more strings."
	case name == tool.AskUserChoice:
		return &event.QuestionAsked{Kind: event.AskChoice, Prompt: prompt, Options: options}, ""
	case bad || prompt == "":
		return nil, "Give the question as the string `prompt`."
	}
	return &event.QuestionAsked{Kind: event.AskText, Prompt: prompt}, ""
}

func describeAnswer(q *event.QuestionAsked, answer string) string {
	said := strings.TrimSpace(answer)
	switch option := blueprint.MatchOption(said, q.Options); {
	case q.Kind == event.AskEdit && (said == "" || said == strings.TrimSpace(q.Document)):
		return "The user left the document as it is."
	case q.Kind == event.AskEdit:
		return "The document as the user edited it:\n" + answer
	case said == "":
		return "The user gave no answer."
	case option != "":
		return "The user chose: " + option
	case q.Kind == event.AskChoice:
		return "The user chose none of the options, and said: " + said
	}
	return "The user said: " + said
}

func (s *State) confirm(call event.Call) Effect {
	var args struct{ Prompt string }
	if json.Unmarshal(call.Args, &args) != nil || strings.TrimSpace(args.Prompt) == "" {
		return s.answer(call, "Give the question as the string `prompt`.", true)
	}
	switch answer := s.visit.call.answer; {
	case answer == nil && s.canAskFor(tool.AskUserConfirm):
		return Record{&event.QuestionAsked{Kind: event.AskConfirm, Prompt: args.Prompt, Insists: s.insists(tool.AskUserConfirm)}}
	case answer == nil, answer.Unanswered:
		return s.answer(call, withoutAnswer(answer, "No: nobody is available to answer."), false)
	case consentOf(answer) != no:
		return s.answer(call, "Yes.", false)
	default:
		return s.answerForUser(call, "No. The user said: "+cmp.Or(strings.TrimSpace(answer.Answer), "no"))
	}
}
