//go:build unix

package e2e

import (
	"strconv"
	"testing"
	"time"

	"github.com/tenon/tenon/event"
	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

func (r *rig) blueprintOf(source string) string { return r.outside("format.toml", "[agent]\n"+source) }

func (r *rig) awaitQuestion(kind event.QuestionKind) {
	r.Helper()
	r.eventually("the question is of kind "+string(kind), func() bool {
		q := r.receipt().Question
		return q != nil && q.Kind == kind
	})
}

func TestFormatSeedsAndReadingTools(t *testing.T) {
	t.Parallel()
	r := newRig(t, map[string]string{"a.txt": "alpha\n", "b.txt": "beta\n"})
	r.env = append(r.env, "LANG=nl_NL.UTF-8")
	server := r.model(mt.Use("read_files", "paths", []string{"a.txt", "b.txt"}), mt.Use("context_read", "region", "topic"), mt.Use("current_time"),
		write("b.txt", "new\n"), mt.Say("Done."))
	file := r.blueprintOf(`[context.regions]
host.seed.tools = ["current_time", "locale_info"]
topic = { seed = "input", required = true }
[stages.work]
available_tools = ["read_files", "context_read", "current_time", "write_file"]`)

	r.tenon(2, "run", "Look.", "--blueprint", file, "--yes").says("topic")
	r.tenon(2, "run", "Look.", "--blueprint", file, "--yes", "--input", "topik=x").says(`no input "topik"`, "topic")
	r.tenon(0, "run", "Look.", "--blueprint", file, "--yes", "--input", "topic=a=b")

	year := strconv.Itoa(time.Now().Year())
	contains(t, server.Requests()[0].Text(), "current_time:\n"+year, "nl_NL.UTF-8", "a=b")
	contains(t, resultIn(server, 1), "==> a.txt <==", "alpha", "beta")
	equal(t, "region", resultIn(server, 2), "a=b")
	contains(t, resultIn(server, 3), year)
	equal(t, "the file that read_files showed", r.read("b.txt"), "new\n")
}

const askingStage = "[stages.work]\navailable_tools = ['ask_user_text', 'ask_user_choice', 'edit_document']\n"

func (r *rig) askingModel() served {
	return r.model(mt.Use("ask_user_text", "prompt", "Which port?"), mt.Use("ask_user_choice", "prompt", "Which colour?", "options", []string{"Red", "Blue"}),
		mt.Use("edit_document", "content", "A rough draft"), mt.Say("Done."))
}

func TestFormatQuestionsAreAnsweredByRespondEvenUnderYes(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	server := r.askingModel()
	r.tenon(0, "run", "Ask.", "--detach", "--yes", "--blueprint", r.blueprintOf(askingStage+"required_tools = ['ask_user_text', 'ask_user_choice', 'edit_document']"))
	t.Cleanup(func() { r.tenon(0, "stop", "last") })

	r.awaitQuestion(event.AskText)
	r.tenon(0, "respond", "last", "8080")
	r.awaitQuestion(event.AskChoice)
	r.tenon(0, "show", "last").says("Which colour?", "2. Blue")
	r.tenon(0, "respond", "last", "2")
	r.awaitQuestion(event.AskEdit)
	r.tenon(0, "show", "last").says("A rough draft")
	r.tenon(0, "respond", "last", "Two\nlines")
	r.awaitStatus(event.Succeeded)

	contains(t, server.Requests()[3].Text(), "The user said: 8080", "The user chose: Blue", "Two\nlines")
}

func TestFormatQuestionsAreAnsweredOnATerminal(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	server := r.askingModel()
	r.env = append(r.env, "VISUAL=sh "+r.outside("editor.sh", `echo ", polished" >>"$1"`))
	term := r.onTerminal("run -C " + r.dir + " --blueprint " + r.blueprintOf(askingStage) + " Ask.")

	contains(t, term.await("Your answer"), "Which port?")
	term.tmux("send-keys", "8080", "Enter")
	contains(t, term.await("its number"), "1. Red")
	term.tmux("send-keys", "red", "Enter")
	contains(t, term.await("your editor"), "A rough draft")
	term.tmux("send-keys", "e", "Enter")
	term.await("exit 0")

	contains(t, server.Requests()[3].Text(), "8080", "The user chose: Red", "A rough draft, polished")
}

func TestFormatQuestionsReturnAtOnceWithNobodyThere(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	server := r.askingModel()
	r.tenon(0, "run", "Ask.", "--blueprint", r.blueprintOf(askingStage))
	for n := 1; n <= 3; n++ {
		contains(t, resultIn(server, n), "Nobody is available")
	}
	r.tenon(2, "run", "Ask.", "--blueprint", r.blueprintOf(askingStage), "--agent", "claude").says("ask_user_text", "only tenon's own engine")
	r.tenon(2, "run", "Ask.", "--yes", "--blueprint", r.blueprintOf("[stages.a]\navailable_tools = ['bash']\nrequired_tools = ['bash']")).says("required_tools", "--detach")
}

func TestFormatOutputReachesTheUserAndTheReceipt(t *testing.T) {
	t.Parallel()
	r := newRig(t, map[string]string{"table.csv": "4\n"})
	server := r.model(mt.Say("It is four."), mt.Use("submit_output", "content", "The total is 4.", "artifacts", []string{"table.csv"}), mt.Say("Submitted."))
	file := r.blueprintOf("[stages.report]\nmode = 'output'\noutput = { format = 'markdown', instructions = 'Be brief.' }")

	contains(t, r.tenon(0, "run", "Add up.", "--blueprint", file).stdout.String(), "The total is 4.", "table.csv")

	contains(t, server.Requests()[0].Text(), "markdown", "Be brief.")
	contains(t, server.Requests()[1].LastText(), "Call submit_output")
	equal(t, "output", r.receipt().Output, &event.Output{Content: "The total is 4.", Artifacts: []string{"table.csv"}})
	r.tenon(2, "run", "Add up.", "--blueprint", file, "--agent", "codex").says("submit_output", "codex")
}

func TestFormatPointsParkRedirectAndCancel(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	server := r.model(mt.Say("A long plan"), mt.Say("A short plan"), mt.Say("Built."), mt.Say("Another plan"))
	file := r.blueprintOf(`[stages.draft]
mode = "interactive_points"
[[stages.draft.interaction_points]]
name = "plan"
style = "multiple_choice"
options = ["Approve", "Shorter", "Edit", "Abort"]
directives.Shorter = "Halve it."
edit_options = ["Edit"]
abort_options = ["Abort"]
unattended = "ask"
[stages.build]`)

	r.tenon(3, "run", "Plan.", "--blueprint", file, "--yes").says("A long plan", "4. Abort", "tenon respond")
	r.tenon(3, "respond", "last", "shorter").says("A short plan")
	r.tenon(3, "respond", "last", "3")
	r.tenon(3, "respond", "last", "My own plan").says("My own plan")
	r.tenon(0, "respond", "last", "Approve")
	contains(t, server.Requests()[1].LastText(), "Halve it.")
	contains(t, server.Requests()[2].LastText(), "My own plan", "Stage: build")

	r.tenon(3, "run", "Plan.", "--blueprint", file)
	r.tenon(1, "respond", "last", "abort").says("cancelled at plan")
	equal(t, "cause", r.receipt().Cause, event.CauseCancelled)
}
