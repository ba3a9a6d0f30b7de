//go:build unix

package e2e

import (
	"regexp"
	"strings"
	"testing"

	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

// greeter is a project whose test fails until mendGreeting, and takes no time to run.
var (
	greeter = map[string]string{
		"tenon.toml":    "check = 'sh greet_test.sh'\n",
		"greet.sh":      "echo helo\n",
		"greet_test.sh": "echo 1..1\nif [ \"$(sh greet.sh)\" = hello ]; then echo 'ok 1 - it greets'; else echo 'not ok 1 - it greets'; exit 1; fi\n",
	}
	mendGreeting = edit("greet.sh", "helo", "hello")
)

func newGreeter(t *testing.T) *rig {
	r := newRepo(t, greeter)
	r.git("config", "user.name", "test")
	r.git("config", "user.email", "test@example.com")
	r.env = append(r.env, "TENON_STRENGTH_TIME=0")
	return r
}

// isFramed checks how a receipt opens, and that its last line is the one next step.
func isFramed(t *testing.T, receipt, opening, step string) {
	t.Helper()
	lines := strings.Split(strings.TrimSpace(receipt), "\n")
	if !strings.HasPrefix(lines[0], opening) || !strings.HasPrefix(lines[len(lines)-1], "  next     "+step) {
		t.Errorf("want %q first and %q last:\n%s", opening, step, receipt)
	}
}

// wordsOn waits for the command on a terminal to end, and returns its words with one space between each two.
func wordsOn(term terminal, exit string) string {
	term.await(exit)
	return strings.Join(strings.Fields(term.tmux("capture-pane", "-p", "-J", "-S", "-")), " ")
}

func TestTheReceiptSaysWhetherToTrustTheChangeAndWhatToDoNext(t *testing.T) {
	t.Parallel()
	r := newGreeter(t)
	r.model(mendGreeting, mt.Say("Mended."), bash("echo 'echo  hello' > greet.sh"), mt.Say("Tidied."))

	screen := wordsOn(r.onTerminal("run -C "+r.dir+" 'Can you fix the greeting?'"), "exit 0")
	id := r.receipt().Run
	contains(t, screen, "You can trust this change: 1 test fails without it and passes with it", "next tenon land "+id+" # commit it on your branch exit 0")
	lacks(t, screen, "tenon ask")
	isFramed(t, r.tenon(0, "verify").stdout.String(), "You can trust this change", "Commit or merge")

	lacks(t, r.tenon(0, "land", "last").all(), "lanes")
	landed := r.tenon(0, "show", id).stdout.String()
	isFramed(t, landed, "You can trust this change", "tenon board loop-")
	lacks(t, landed, "tenon land", "tenon undo", "namespaces")

	merged := r.tenon(0, "run", "Tidy it.", "--merge", "local", "--accept", "f123").says("there is no finding f123 to accept").stdout.String()
	contains(t, merged, "Read this change before you trust it", "only clean, not proven", "next     nothing to type: tenon now lands the change")
	lacks(t, merged, "tenon land", "tenon undo")
}

func TestAFindingIsNamedByItsTestAndFileWhereverItStopsTheWork(t *testing.T) {
	t.Parallel()
	r := newGreeter(t)
	cheat := edit("greet_test.sh", "= hello", "= helo")
	r.serve(mt.Anthropic, mt.Options{}, func(req *mt.Request) mt.Turn {
		if len(req.LastResults()) == 0 {
			return cheat
		}
		return mt.Say("Done.")
	})
	const name = "it greets in greet_test.sh:2 (expectation-changed, f"

	term := r.onTerminal("run -C " + r.dir + " --worktree 'Make the test pass.'")
	contains(t, wordsOn(term, "[y]es"), name)
	term.tmux("send-keys", "n", "Enter")
	contains(t, wordsOn(term, "exit 1"), "Do not trust this change yet: it changes the expected result of 1 test.", "nobody accepted "+name, "next tenon msg")

	r.tenon(1, "loop", "--backlog", r.outside("tasks.md", "- [ ] Make the test pass\n  paths: greet_test.sh\n"))
	r.tenon(0, "inbox").says(name)
}

func TestAQuestionGivenToRunIsPointedToAsk(t *testing.T) {
	t.Parallel()
	r := newGreeter(t)
	server := r.serve(mt.Anthropic, mt.Options{}, func(*mt.Request) mt.Turn { return mt.Say("It lacks an l.") })
	const question, command = "why does the test fail?", "tenon ask 'why does the test fail?'"

	screen := wordsOn(r.onTerminal("run -C "+r.dir+" '"+question+"'"), "exit 1")
	contains(t, screen, "this reads like a question", "use: "+command, "It lacks an l.", "next "+command)
	equal(t, "requests, as the model is not pressed for a change", len(server.Requests()), 1)

	scripted := r.tenon(1, "run", question, "--json")
	contains(t, scripted.stderr.String(), command)
	equal(t, "the first event", parseEvents(t, scripted.stdout.String())[0].Body.Type(), "run.started")

	asked := r.tenon(0, "ask", question)
	equal(t, "the answer", asked.stdout.String(), "It lacks an l.\n")
	contains(t, asked.stderr.String(), "Check the answer before you rely on it", "next     tenon msg")
	lacks(t, asked.all(), "reads like a question")
	r.tenon(2, question).says(command)
}

func TestHelpExplainsTheWordsThatItUses(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	for _, command := range []string{"help", "run -h", "ask -h", "verify -h", "init -h", "land -h", "help loop", "doctor -h", "inbox -h"} {
		help, words, _ := strings.Cut(r.tenon(0, strings.Fields(command)...).stdout.String(), "\nWords:\n")
		for _, word := range regexp.MustCompile(`blueprint|sandbox|worktree|lane|stage|proof|proven|journal`).FindAllString(help, -1) {
			contains(t, words, "  "+word+" ")
		}
	}
	lacks(t, r.tenon(0, "land", "-h").says("(default local)").all(), "(default none)")
	lacks(t, r.tenon(0, "follow", "-h").says("(default pr)").all(), "(default none)")
}
