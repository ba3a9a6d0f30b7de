//go:build unix

package e2e

import (
	"encoding/base64"
	"os"
	"strings"
	"testing"

	"github.com/tenon/tenon/event"
	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

var fixShop = edit("shop.sh", "$1 - $2", "$1 + $2")

func brokenShop(t *testing.T, asks string) *rig {
	t.Helper()
	t.Parallel()
	r := newShop(t, map[string]string{"shop.sh": shopBug})
	if asks != "" {
		r.configure("[tool_permissions]\n" + asks + " = 'ask'\n")
	}
	return r
}

func TestEditorCompletesATaskAndLoadsItInANewProcess(t *testing.T) {
	r := brokenShop(t, "edit_file")
	const summary = "The total now adds its two prices, where it took one from the other."
	server := r.model(read("shop.sh"), fixShop, mt.Say(summary), bash("echo Adds. > NOTES"), mt.Say("Noted."))
	first := r.editor(r.newConversation(), prompting("Mend the total", "Allow"))
	id, turn := first[0].Result.SessionID, first[1]
	equal(t, "stop reason", turn.Result.StopReason+turn.Error, "end_turn")
	equal(t, "calls", turn.callLines(), []string{
		"read completed: Read shop.sh", "edit completed: Edit shop.sh", "execute completed: Prove the change", "think completed: verdict",
	})
	asked, made := turn.Requests[0].ToolCall, turn.calls()[1]
	equal(t, "the call that was asked about", asked.ToolCallID, made.ToolCallID)
	equal(t, "proposal", asked.Content, []shownContent{{Path: r.path("shop.sh"), OldText: "$1 - $2", NewText: "$1 + $2"}})
	equal(t, "diff", made.Content, []shownContent{{Path: r.path("shop.sh"), OldText: shopBug, NewText: shopCode}})
	equal(t, "locations", made.Locations, []shownPlace{{r.path("shop.sh"), 1}})
	equal(t, "plans", turn.plans(), []string{"work in_progress, review pending", "work completed, review in_progress", "work completed, review completed"})
	contains(t, turn.text(), summary, "succeeded, proven", "run "+id, "approve", "cost ")
	equal(t, "times the summary is shown", strings.Count(turn.text(), summary), 1)
	lacks(t, turn.chunks("agent_message")[0], summary)
	equal(t, "echoes", len(turn.chunks("user_message")), 0)

	second := r.editor(editorStep{Method: "session/list", Params: map[string]any{"cwd": r.dir}}, r.loadConversation(id), prompting("Add a note"))
	equal(t, "listed", second[0].Result.Sessions, []struct{ SessionID, Title string }{{id, "Mend the total"}})
	loaded, next := second[1], second[2]
	equal(t, "loaded prompts", loaded.chunks("user_message"), []string{"Mend the total"})
	equal(t, "loaded text", loaded.text(), turn.text())
	equal(t, "loaded calls", loaded.calls(), turn.calls())
	equal(t, "stop reason", next.Result.StopReason+next.Error, "end_turn")
	equal(t, "a command's diff", next.calls()[0].Content[1], shownContent{Path: r.path("NOTES"), NewText: "Adds.\n"})
	contains(t, server.Requests()[3].Text(), summary, "Add a note")
	equal(t, "runs", len(r.runs()), 1)
	equal(t, "files", r.receipt().Files, []string{"NOTES", "shop.sh"})
}

func TestEditorDeniesACallAndCancelsAtAnother(t *testing.T) {
	r := brokenShop(t, "bash")
	server := r.model(bash("touch one"), bash("touch two"), fixShop, mt.Say("Done."))
	got := r.editor(r.newConversation(), prompting("Mend the total", "Deny", "cancel"), prompting("ok"))
	equal(t, "stop reasons", []string{got[1].Result.StopReason, got[2].Result.StopReason}, []string{"cancelled", "end_turn"})
	equal(t, "calls", got[1].callLines(), []string{"execute failed: touch one", "execute failed: touch two"})
	contains(t, resultIn(server, 1), "the user declined")
	equal(t, "requests after the cancel", len(got[2].Requests), 0)
	equal(t, "a command ran", r.exists("one") || r.exists("two"), false)
	equal(t, "status", r.receipt().Status, event.Succeeded)
}

func TestEditorCancelsOrHangsUpAndNoProcessIsLeft(t *testing.T) {
	for _, how := range []string{"cancel", "hang up"} {
		t.Run(how, func(t *testing.T) {
			r := brokenShop(t, "")
			hang, alive := sleeper(t)
			r.model(hang)
			step := prompting("Mend the total")
			step.HangUpAt = r.path("begun")
			if how == "cancel" {
				step.CancelAt, step.HangUpAt = step.HangUpAt, ""
			}
			turn := r.editor(r.newConversation(), step)[1]
			if how == "cancel" {
				equal(t, "stop reason", turn.Result.StopReason, "cancelled")
				equal(t, "the call", turn.calls()[0].Status, "failed")
			}
			equal(t, "status", r.receipt().Status, event.Stopped)
			equal(t, "a process is left", alive(), false)
		})
	}
}

func TestEditorAsksAQuestionAndThenChangesMode(t *testing.T) {
	r := brokenShop(t, "")
	server := r.model(mt.Say("It subtracts."), fixShop, mt.Say("Done."))
	png := base64.StdEncoding.EncodeToString([]byte("\x89PNG\r\n\x1a\n-"))
	got := r.editor(r.newConversation(), setMode("ask"), prompting("What is wrong in").with(
		map[string]any{"type": "resource_link", "name": "shop.sh", "uri": "file://" + r.path("shop.sh")},
		map[string]any{"type": "resource", "resource": map[string]any{"uri": "file://" + r.path("my%20notes.txt#L1:2"), "text": "unsaved words"}},
		map[string]any{"type": "image", "mimeType": "image/png", "data": png},
	), setMode("default"), prompting("Mend that"))
	id := got[0].Result.SessionID
	equal(t, "modes", got[0].Result.Modes.AvailableModes, []struct{ ID string }{{"default"}, {"coder"}, {"ask"}})
	contains(t, got[2].text(), "It subtracts.\n\n_No file was changed. Run "+id)
	question := server.Requests()[0]
	contains(t, question.Text(), "What is wrong in shop.sh my notes.txt#L1:2", "unsaved words")
	contains(t, string(question.Body), png)
	equal(t, "can write", question.Offers("edit_file"), false)
	contains(t, server.Requests()[1].Text(), "Mend that", "User: What is wrong", "Assistant: It subtracts.")
	contains(t, got[4].text(), "succeeded, proven  run "+id+"-2")
	r.tenon(0, "show", id).says("It subtracts.")

	loaded := r.editor(r.loadConversation(id))[0]
	equal(t, "mode", loaded.Result.Modes.CurrentModeID, "default")
	equal(t, "prompts after the first", loaded.chunks("user_message")[1:], []string{"", "Mend that"})
}

func TestEditorIsNotToldThatAnAnswerFailed(t *testing.T) {
	r := brokenShop(t, "")
	r.model(mt.Say("It subtracts."), fixShop, mt.Say("Done."))
	got := r.editor(r.newConversation(), prompting("What does total do?"), prompting("Mend that"))
	turn := got[1]
	equal(t, "stop reason", turn.Result.StopReason+turn.Error, "end_turn")
	contains(t, turn.text(), "It subtracts.", "No file was changed.")
	lacks(t, turn.text(), "fail")
	contains(t, got[2].text(), "succeeded, proven")
}

func TestEditorAnswersByButtonAndInWords(t *testing.T) {
	r := brokenShop(t, "")
	r.env = append(r.env, "TENON_BLUEPRINT="+r.outside("curious.toml", "[agent]\nname = 'curious'\nversion = '1.0.0'\n[stages.work]\nmode = 'autonomous'\n"+
		"model = { allow_user_default = true }\navailable_tools = ['ask_user_choice', 'ask_user_text']\nsystem_prompt = 'Ask.'\n"))
	choice := mt.Use("ask_user_choice", "prompt", "Which currency?", "options", []string{"Euro", "Yen"})
	server := r.model(choice, choice, mt.Use("ask_user_text", "prompt", "Which shop?"), mt.Say("Thanks."))
	got := r.editor(r.newConversation(), prompting("Ask me", "Yen", "Answer in a message"), prompting("Pounds"))
	contains(t, got[1].text(), "Which currency?", "Your next message is the answer.")
	contains(t, got[2].text(), "Which shop?")
	equal(t, "status", r.receipt().Status, event.Waiting)
	got = r.editor(r.loadConversation(got[0].Result.SessionID), prompting("The corner one"))
	equal(t, "prompts", got[0].chunks("user_message"), []string{"Ask me", "Pounds"})
	contains(t, resultIn(server, 1), "The user chose: Yen")
	contains(t, resultIn(server, 2), "and said: Pounds")
	contains(t, resultIn(server, 3), "The user said: The corner one")
	contains(t, got[1].text(), "Thanks.")
}

func TestEditorIsShownNoSecret(t *testing.T) {
	r := brokenShop(t, "")
	const password = "correct-horse-battery-staple-0042"
	r.env = append(r.env, "TENON_ENV_FILE="+r.outside("test.env", "DB_PASSWORD="+password+"\n"))
	leak := bash("echo " + password + " > leaked")
	leak.Text, leak.Reasoning = "Use "+mt.Key+" and "+password+", not modeltest", "It is "+password+", so: correct"
	r.env = append(r.env, "ANTHROPIC_API_KEY="+mt.Key)
	r.serve(mt.Chat, mt.Options{AlwaysReason: true, Chat: mt.ChatQuirks{Vendor: mt.DeepSeek}}, mt.Sequence(leak, fixShop, mt.Say("Done.")))
	got := r.editor(r.newConversation(), prompting("Mend the total"))
	contains(t, got[1].text(), "Use [secret] and [secret], not modeltest")
	contains(t, strings.Join(got[1].chunks("agent_thought"), ""), "It is [secret], so: correct")
	for _, o := range []editorOutcome{got[1], r.editor(r.loadConversation(got[0].Result.SessionID))[0]} {
		equal(t, "the file", o.calls()[0].Content[1].NewText, "[secret]\n")
		lacks(t, o.all()+o.text(), "horse", "0123456789")
	}
}

func TestEditorIsToldWhatIsWrong(t *testing.T) {
	r := brokenShop(t, "")
	contains(t, r.editor(r.newConversation())[0].Error, "ANTHROPIC_API_KEY")
	r.configure("max_cost = 'lots'\n")
	contains(t, r.editor(r.newConversation())[0].Error, "config.toml", "max_cost")
	r.configure("")
	r.model(mt.Fail(mt.BadKey))
	lost := r.newConversation()
	lost.Params["cwd"] = "project"
	image := func(data string) any { return map[string]any{"type": "image", "mimeType": "image/png", "data": data} }
	got := r.editor(lost, r.loadConversation("nosuch"), prompting("Go"), r.newConversation(), setMode("fast"), prompting(" "),
		prompting("See").with(image("?")), prompting("See").with(image(strings.Repeat("A", 11<<20))), prompting("Go"))
	for i, want := range []string{"absolute path", "no conversation", "is not open", "", "default, coder, ask", "no text", "base64", "10 MiB", "ANTHROPIC_API_KEY"} {
		contains(t, got[i].Error, want)
	}
}

func TestEditorIsToldThatTheBudgetRanOut(t *testing.T) {
	r := brokenShop(t, "")
	r.env = append(r.env, "TENON_MAX_COST=0.000001")
	r.model()
	turn := r.editor(r.newConversation(), prompting("Mend the total"))[1]
	equal(t, "stop reason", turn.Result.StopReason+turn.Error, "max_tokens")
	contains(t, turn.text(), "--max-cost")
}

func TestEditorLendsItsMCPServers(t *testing.T) {
	r := brokenShop(t, "")
	server := r.model(mt.Use("every-thing__echo", "message", "hello"), mt.Say("It answered."))
	begin := r.newConversation()
	begin.Params["mcpServers"] = []any{map[string]any{
		"name": "Every Thing", "command": os.Getenv("TENON_TEST_NODE_MODULES") + "/.bin/mcp-server-everything", "args": []string{"stdio"}, "env": []any{},
	}}
	turn := r.editor(begin, prompting("Call echo", "Allow"))[1]
	equal(t, "calls", turn.callLines(), []string{`other completed: every-thing__echo {"message":"hello"}`})
	contains(t, resultIn(server, 1), "Echo: hello")
}
