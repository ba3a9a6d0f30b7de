//go:build unix

package e2e

import (
	"bytes"
	"encoding/json"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tenon/tenon/event"
	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

func TestEveryProtocolFixesAFailingTest(t *testing.T) {
	for _, protocol := range []mt.Protocol{mt.Anthropic, mt.Responses, mt.Chat, mt.Gemini, mt.Ollama} {
		t.Run(string(protocol), func(t *testing.T) {
			t.Parallel()
			r := newRepo(t, cart)
			server := r.serve(protocol, mt.Options{AlwaysReason: true, Pulled: []string{"devstral:24b"}},
				mt.Sequence(bash("go test"), fixCart, bash("go test"), mt.Say("Total now adds.")))

			events := parseEvents(t, r.tenon(0, "run", "--task", "Fix Total.", "--json").stdout.String())

			contains(t, resultIn(server, 1), "got -1")
			contains(t, resultIn(server, 3), "PASS")
			for i, e := range events {
				equal(t, "seq", e.Seq, int64(i+1))
			}
			equal(t, "first event", events[0].Body.Type(), "run.started")
			receipt := events[len(events)-1].Body.(*event.RunEnded).Receipt
			equal(t, "show", r.receipt(), receipt)
			equal(t, "ls", r.runs(), []event.Receipt{receipt})
			equal(t, "status", receipt.Status, event.Succeeded)
			equal(t, "summary", receipt.Summary, "Total now adds.")
			equal(t, "files", receipt.Files, []string{"cart.go"})
			equal(t, "stages", receipt.Stages, []string{"work", "review"})
			equal(t, "proof", receipt.Proof.Verdict, event.Proven)
			equal(t, "review", receipt.Review.Verdict, event.Approve)
			equal(t, "usage", receipt.Usage, server.Usage())
		})
	}
}

func TestReceiptHasTheFieldsThatScriptsRead(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	r.model(write("a.txt", "a\n"), mt.Say("Done."))
	r.tenon(0, "run", "Write a.txt.")
	var receipt map[string]json.RawMessage
	r.decode(&receipt, "show", "last")
	for _, key := range []string{"run", "status", "reason", "summary", "stages", "files", "proof", "review", "usage", "cost_usd"} {
		if receipt[key] == nil {
			t.Errorf("the receipt has no %s", key)
		}
	}
	contains(t, string(receipt["usage"]), `"input"`, `"cache_read"`, `"cache_write"`, `"output"`)
}

func TestProgressIsPlainOnStderrAndTheReceiptIsOnStdout(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	r.model(write("a\x1b[2J.txt", "a\n"), mt.Say("Done.\x1b]0;title\x07"))
	p := r.tenon(0, "run", "Write a file.", "--max-cost", "3")
	contains(t, p.stderr.String(), "limit $3.00", "stage work", "write_file")
	contains(t, p.stdout.String(), "succeeded, unverified", `Done.\x1b`, "sandbox", "tenon diff")
	lacks(t, p.all()+r.tenon(0, "logs", "last", "--full").all()+r.tenon(0, "ls").all(), "\x1b", "\x07")
}

func TestDemoNeedsNoKey(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	r.tenon(0, "demo").says("is a script", "All tests pass.", "expectation-changed", "changes requested", "hollow", "untested",
		"succeeded, proven", "strength tests notice")
	r.tenon(0, "diff", "last").says("+\t\tsum=$((sum + price * quantity))", "-ge 5000")
	equal(t, "files", r.receipt().Files, []string{"cart.sh", "cart_test.sh"})
}

func TestChangesComeFromTreesWhateverMadeThem(t *testing.T) {
	t.Parallel()
	r := newRepo(t, map[string]string{".gitignore": "build/\n", "keep.txt": "1\n", "old.txt": "old\n", "same.txt": "same\n"})
	r.write("mine.txt", "uncommitted\n")
	status := r.git("diff", "--cached") + r.git("rev-parse", "HEAD")
	r.model(bash("echo 2 >> keep.txt; mv old.txt 'größe 数据.txt'; mkdir build; touch build/out; echo x > same.txt"), bash("echo same > same.txt"), mt.Say("Done."))

	r.tenon(0, "run", "Shuffle files.")

	equal(t, "files", r.receipt().Files, []string{"größe 数据.txt", "keep.txt", "old.txt"})
	equal(t, "the user's index and HEAD", r.git("diff", "--cached")+r.git("rev-parse", "HEAD"), status)
	r.git("apply", "--reverse", r.outside("change.patch", r.tenon(0, "diff", "last").stdout.String()))
	equal(t, "status after reversing the patch", r.git("status", "--short"), "?? mine.txt\n")
}

func TestAnEmptyFolderWorksAndGainsNothingOfTenons(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	r.model(write("src/a.txt", "a\n"), mt.Say("Done."))
	p := r.command("run", "-C", r.dir, "Start a project.")
	p.Dir = r.home
	p.start().exits(0)
	entries, err := os.ReadDir(r.dir)
	r.must(err)
	equal(t, "entries", len(entries), 1)
	r.tenon(0, "diff", "last").says("+++ b/src/a.txt")
}

func TestRulesReachTheModel(t *testing.T) {
	for name, c := range map[string]struct {
		files      map[string]string
		dir        string
		want, omit []string
	}{
		"nested": {
			files: map[string]string{"AGENTS.md": "top rule", "api/AGENTS.md": "api rule", "CLAUDE.md": "claude rule", ".gitignore": "vendor/\n", "vendor/AGENTS.md": "vendor rule"},
			want:  []string{"top rule", "--- api/AGENTS.md ---\napi rule"}, omit: []string{"claude rule", "vendor rule"},
		},
		"above a subfolder": {
			files: map[string]string{"AGENTS.md": "top rule", "api/AGENTS.md": "api rule", "web/AGENTS.md": "web rule"}, dir: "api",
			want: []string{"top rule", "api rule"}, omit: []string{"web rule"},
		},
		"fallback order": {
			files: map[string]string{"CLAUDE.md": "claude rule", "GUIDELINES.md": "guideline"},
			want:  []string{"claude rule"}, omit: []string{"guideline"},
		},
		"fallback above a subfolder": {
			files: map[string]string{"CLAUDE.md": "claude rule", "api/main.go": ""}, dir: "api", want: []string{"claude rule"},
		},
		"nested beside a fallback": {
			files: map[string]string{"CLAUDE.md": "claude rule", "lib/AGENTS.md": "lib rule"}, want: []string{"claude rule", "lib rule"},
		},
		"last fallback":    {files: map[string]string{".github/copilot-instructions.md": "copilot rule"}, want: []string{"copilot rule"}},
		"saved on Windows": {files: map[string]string{"agents.md": "\ufeffone\r\ntwo\r\n"}, want: []string{"---\none\ntwo\n"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRepo(t, c.files)
			server := r.model(mt.Say("An answer."))
			r.tenon(0, "ask", "-C", filepath.Join(r.dir, c.dir), "What are the rules?")
			contains(t, server.Requests()[0].Text(), c.want...)
			lacks(t, server.Requests()[0].Text(), c.omit...)
		})
	}
}

func TestAskPrintsOnlyTheAnswerAndCannotWrite(t *testing.T) {
	t.Parallel()
	r := newRepo(t, cart)
	server := r.model(mt.Use("search", "pattern", "func Total"), bash("touch made"), mt.Say("It is in cart.go:4."))
	equal(t, "stdout", r.tenon(0, "ask", "Where is Total?").stdout.String(), "It is in cart.go:4.\n")
	contains(t, resultIn(server, 1), "cart.go", "func Total")
	contains(t, resultIn(server, 2), "Not run", "read_file")
	equal(t, "a file was made", r.exists("made"), false)
}

func TestTasksAndAttachmentsAsPeopleSaveThem(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	var picture bytes.Buffer
	r.must(png.Encode(&picture, image.NewGray(image.Rect(0, 0, 8, 8))))
	server := r.model(repeat(2, mt.Say("Seen."))...)

	r.tenon(0, "ask", "--task-file", r.outside("task.md", "\ufeffFirst line\r\nSecond line\r\n"),
		"--attach", r.outside("shot.dat", picture.String()), "--attach", r.outside("trace.log", "panic: boom\n"))
	piped := r.command("ask", "--task-file", "-")
	piped.Stdin = strings.NewReader("From a pipe")
	piped.start().exits(0)

	first := server.Requests()[0]
	contains(t, first.Text(), "<task>\nFirst line\nSecond line\n", "panic: boom")
	equal(t, "image", first.Messages[0].Blocks[1].Image.Data, picture.Bytes())
	contains(t, server.Requests()[1].Text(), "From a pipe")
}

func TestRefusalsChangeNothingAndCallNoModel(t *testing.T) {
	t.Parallel()
	r := newRepo(t, cart)
	r.tenon(2, "run", "Fix it.").says("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "OLLAMA_HOST")
	server := r.model()
	asking := r.outside("asking.toml", "[agent]\nextends = 'default'\n[tool_permissions]\nbash = 'ask'\n")
	seeded := r.outside("seeded.toml", "[agent]\nextends = 'default'\n[context.regions]\nspec = { kind = 'pinned', required = true, required_message = 'Write {region}.md first.', seed = { files = ['spec.md'] } }\n")
	for _, c := range []struct {
		says string
		args []string
	}{
		{"the task is empty", []string{"run", "  "}},
		{"more than once", []string{"run", "a", "--task", "b"}},
		{"put quotes", []string{"run", "fix", "it"}},
		{"nowhere.md", []string{"run", "--task-file", "nowhere.md"}},
		{"no folder", []string{"run", "a", "-C", "nowhere"}},
		{"--max-cost", []string{"run", "a", "--max-cost", "-1"}},
		{"--help", []string{"run", "a", "--frobnicate"}},
		{"PROVIDER/MODEL", []string{"run", "a", "--model", "claude-sonnet-5"}},
		{"OPENAI_API_KEY", []string{"run", "a", "--model", "openai/gpt-5.5"}},
		{"no built-in blueprint", []string{"run", "a", "--blueprint", "codr"}},
		{"--yes", []string{"run", "a", "--blueprint", asking}},
		{"Write spec.md first.", []string{"run", "a", "--blueprint", seeded}},
		{"worker_query", []string{"run", "a", "--blueprint", r.outside("fan.toml", "[agent]\n[stages.a]\nmode = 'fan_out'\nworker_query = 'default'\n")}},
		{"PNG", []string{"run", "a", "--attach", r.outside("a.zip", "PK\x03\x04\x00\x00\x01\x02")}},
		{"the task is empty", []string{"run", "--detach"}},
		{"name the shell", []string{"completion", "foo"}},
		{"unknown command", []string{"help", "foo"}},
		{"no runs yet", []string{"show", "last"}},
		{"there is no run", []string{"resume", "zzz"}},
	} {
		p := r.tenon(2, c.args...).says(c.says)
		equal(t, "stdout", p.stdout.String(), "")
	}
	equal(t, "requests", len(server.Requests()), 0)
	equal(t, "runs", len(r.runs()), 0)
	equal(t, "status", r.git("status", "--short"), "")
}

func TestTheDefaultBlueprintDoesNotClaimWhatItHasNot(t *testing.T) {
	capped := "[agent]\nextends = 'default'\n[stages.work]\nmax_iterations = 2\n"
	for name, c := range map[string]struct {
		turns     []mt.Turn
		blueprint string
		cause     event.Cause
		says      string
	}{
		"only talk":    {turns: repeat(4, mt.Say("All done!")), cause: event.CauseUnchanged, says: "no file was changed"},
		"only reading": {turns: []mt.Turn{bash("ls"), mt.Say("Next I will fix it."), mt.Say("Done.")}, cause: event.CauseUnchanged, says: "no file was changed"},
		"giving up":    {turns: []mt.Turn{write("a", "a"), mt.Use("give_up", "reason", "the tests contradict the task")}, cause: event.CauseGaveUp, says: "the tests contradict the task"},
		"out of turns": {turns: []mt.Turn{write("a", "a"), write("b", "b")}, blueprint: capped, cause: event.CauseCap, says: "all its 2 turns"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, nil)
			r.model(c.turns...)
			args := []string{"run", "Do it."}
			if c.blueprint != "" {
				args = append(args, "--blueprint", r.outside("b.toml", c.blueprint))
			}
			r.tenon(1, args...).says(c.says)
			equal(t, "cause", r.receipt().Cause, c.cause)
		})
	}
}

func TestTheShippedCoderWalksItsStages(t *testing.T) {
	t.Parallel()
	r := newRepo(t, cart)
	note := func(region, content string) mt.Turn {
		return mt.Use("context_write", "region", region, "content", content)
	}
	server := r.model(
		note("discovery", "A Go module."), note("workflow", "WELL TESTED\nBASELINE: go test\nVERIFY: go test\nDONE WHEN: it passes"), mt.Say("Mapped."),
		mt.Say("Make Total add."), mt.Say("prototype"),
		bash("go vet"), mt.Say("It holds."), mt.Say("implement"),
		fixCart, mt.Say("Fixed."))

	r.tenon(0, "run", "Fix Total.", "--blueprint", "coder")

	equal(t, "stages", r.receipt().Stages, []string{"discover", "analyze", "prototype", "implement", "review"})
	contains(t, server.Requests()[8].Text(), "Make Total add.", "VERIFY: go test")
	lacks(t, server.Reviews()[0].Text(), "Make Total add.", "VERIFY: go test")
}

func TestSeedCommandsRunOnceUnlessRefused(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	b := r.outside("b.toml", "[agent]\nextends = 'ask'\n[context.regions]\nfacts = { kind = 'pinned', seed = { command = 'echo $((6*7))-$ANTHROPIC_API_KEY-' } }\n")
	server := r.model(repeat(3, mt.Say("Yes."))...)
	r.tenon(0, "run", "Well?", "--blueprint", b)
	r.tenon(0, "run", "Well?", "--blueprint", b, "--no-seed-commands").says("skipped")
	r.configure("[tool_permissions]\nshell = 'deny'\n")
	r.tenon(0, "run", "Well?", "--blueprint", b).says("skipped")
	contains(t, server.Requests()[0].Text(), "<facts>\n42--\n")
	lacks(t, server.Requests()[1].Text()+server.Requests()[2].Text(), "<facts>")
}

func TestSupportCommands(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	r.tenon(0, "version").says("tenon ")
	r.tenon(0, "completion", "bash").says("__start_tenon")
	r.tenon(1, "doctor").says("git version", "format 2", "FAIL", "ANTHROPIC_API_KEY")
	r.model(mt.Say("ok"), mt.Fail(mt.BadKey), mt.Turn{Fault: &mt.Fault{Kind: mt.RateLimited, RetryAfter: 5 * time.Hour}}, mt.Say("Yes."))
	lacks(t, r.tenon(0, "doctor", "--probe").says("ANTHROPIC_API_KEY", "answers").all(), mt.Key)
	r.tenon(1, "doctor", "--probe").says("rejected")
	r.tenon(1, "doctor", "--probe").says("quota", "resets in 5h0m0s")
	r.tenon(0, "ask", "Well?")
	r.tenon(0, "__complete", "show", "").says(r.receipt().Run)

	for _, name := range []string{"default", "ask", "coder"} {
		r.tenon(0, "validate", name, "--deny-warnings").says("0 errors, 0 warnings", "anthropic/")
	}
	contains(t, r.tenon(0, "validate", "coder", "--mermaid").stdout.String(), "flowchart", "-->")
	broken := r.outside("broken.toml", "[agent]\nentry_stage = 'wrok'\n[stages.work]\nmax_iterations = -1\n")
	r.tenon(2, "validate", broken).says("broken.toml:2", `"work"`, "broken.toml:4")
}
