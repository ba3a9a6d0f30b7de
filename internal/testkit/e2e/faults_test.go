//go:build unix

package e2e

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tenon/tenon/event"
	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

var finish = []mt.Turn{write("a.txt", "a\n"), mt.Say("Done.")}

func then(turns ...mt.Turn) []mt.Turn { return slices.Concat(turns, finish) }

func spoiled(kind mt.FaultKind, turn mt.Turn) mt.Turn {
	turn.Fault = &mt.Fault{Kind: kind}
	return turn
}

func TestARateLimitIsWaitedOut(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	server := r.model(then(mt.Turn{Fault: &mt.Fault{Kind: mt.RateLimited, RetryAfter: 2 * time.Second}})...)
	r.tenon(0, "run", "Write.").says("Retrying in 2.0s")
	if requests := server.Requests(); requests[1].Received.Sub(requests[0].Received) < 2*time.Second {
		t.Error("the second request came before the time that the server asked for")
	}
}

func TestAPassingFaultIsRetriedWhileThereIsNoOtherModel(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	r.model(then(repeat(8, mt.Turn{Fault: &mt.Fault{Kind: mt.Overloaded, RetryAfter: 10 * time.Millisecond}})...)...)
	r.tenon(0, "run", "Write.").says("attempt 9")
}

func TestBrokenStreamsAreDiscardedAndRetriesAreBounded(t *testing.T) {
	for _, kind := range []mt.FaultKind{mt.Stall, mt.KeepAlives, mt.CutStream, mt.StreamError} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			r := newRig(t, nil)
			server := r.model(then(repeat(4, spoiled(kind, bash("touch partial")))...)...)
			r.tenon(1, "run", "Write.", "--idle-timeout", "300ms", "--retry-for", "1ms").says("Retrying", "4 attempts", "tenon resume")
			r.tenon(0, "resume", "last", "--idle-timeout", "1m")
			lacks(t, server.Requests()[4].Text(), "touch partial")
			equal(t, "files", r.receipt().Files, []string{"a.txt"})
		})
	}
}

func TestExhaustedQuotaParksTheRun(t *testing.T) {
	for says, fault := range map[string]mt.Fault{"resets at": {Kind: mt.RateLimited, RetryAfter: 5 * time.Hour}, "credit": {Kind: mt.NoCredit}} {
		t.Run(says, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, nil)
			server := r.model(then(mt.Turn{Fault: &fault})...)
			r.tenon(3, "run", "Write.").says(says, "tenon resume")
			equal(t, "requests", len(server.Requests()), 1)
			equal(t, "status", r.receipt().Status, event.Waiting)
			r.tenon(0, "resume", "last")
		})
	}
}

func TestWaitForQuotaWaits(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	r.model(then(mt.Turn{Fault: &mt.Fault{Kind: mt.RateLimited, RetryAfter: 5 * time.Hour}})...)
	p := r.command("run", "Write.", "--wait-for-quota").start()
	r.eventually("it says that it waits", func() bool { return strings.Contains(p.all(), "trying again in 5h0m") })
	equal(t, "status", r.receipt().Status, event.Waiting)
	r.tenon(0, "stop", "last")
	p.exits(130)
	r.tenon(0, "resume", "last")
}

func TestARejectedKeyIsNamedAtOnce(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	server := r.model(mt.Fail(mt.BadKey))
	r.tenon(1, "run", "Write.").says("ANTHROPIC_API_KEY", "401")
	equal(t, "requests", len(server.Requests()), 1)
}

func TestFailoverCarriesTheConversationToAnotherProvider(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	r.model(bash("echo from-the-first"), mt.Fail(mt.NoCredit))
	second := r.serve(mt.Responses, mt.Options{AlwaysReason: true}, mt.Sequence(bash("echo from-the-second"), mt.Fail(mt.BadKey)))
	third := r.serve(mt.Gemini, mt.Options{AlwaysReason: true}, mt.Sequence(finish...))
	r.tenon(0, "run", "Write.").says("Switching from anthropic/", "Switching from openai/")
	contains(t, resultIn(second, 0), "from-the-first")
	contains(t, third.Requests()[0].Text(), "from-the-first", "from-the-second")
	equal(t, "models on the receipt", len(r.receipt().Spending), 3)
}

func TestACutOffCallIsNeverRun(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	cut := write("a.go", "package main // and much more")
	cut.Stop = event.CutOff
	server := r.model(repeat(4, cut)...)
	r.tenon(1, "run", "Write.").says("hit the output limit")
	contains(t, server.Requests()[1].LastText(), "smaller parts")
	equal(t, "a.go exists", r.exists("a.go"), false)
}

func TestRejectedReasoningIsDroppedAndTheRequestRetried(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	server := r.model(then(bash("true"), mt.Fail(mt.BadSignature))...)
	r.tenon(0, "run", "Write.")
	contains(t, string(server.Requests()[1].Body), `"signature"`)
	lacks(t, string(server.Requests()[2].Body), `"signature"`)
}

func TestGoingInCirclesIsWarnedOfAndStopped(t *testing.T) {
	t.Parallel()
	r := newRepo(t, cart)
	warned := false
	server := r.serve(mt.Anthropic, mt.Options{}, func(req *mt.Request) mt.Turn {
		warned = warned || strings.Contains(req.LastText(), "repeated earlier calls")
		switch {
		case strings.LastIndex(req.Text(), "Stage: reassess") > strings.LastIndex(req.Text(), "Stage: work"):
			return mt.Say("Try again.")
		case len(req.Calls())%2 == 0:
			return read("cart.go")
		}
		return edit("cart.go", "not there", "x")
	})
	r.tenon(1, "run", "Fix Total.").says("stuck")
	equal(t, "warned", warned, true)
	equal(t, "stages", r.receipt().Stages, []string{"work", "reassess", "work", "reassess", "work"})
	if n := len(server.Requests()); n > 45 {
		t.Errorf("it took %d requests to stop", n)
	}
}

func TestTheSameEditAcrossManyFilesIsProgress(t *testing.T) {
	t.Parallel()
	files := map[string]string{}
	for _, c := range "abcdefghijklmnopqrstuvwxyz0123456789_-+=" {
		files["f"+string(c)] = "oldName\n"
	}
	r := newRepo(t, files)
	same := bash(`f=$(grep -l oldName f* | head -1); echo newName > "$f"`)
	r.model(append(repeat(40, same), mt.Say("Renamed."))...)
	lacks(t, r.tenon(0, "run", "Rename.").all(), "repeated", "reassess")
	equal(t, "files", len(r.receipt().Files), 40)
}

func TestACallPrintedAsTextIsRun(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	server := r.serve(mt.Ollama, mt.Options{}, mt.Sequence(
		mt.Say(`{"name":"read","arguments":{"path":"a.txt"}}`),
		mt.Say(`<tool_call>{"name":"write_file","arguments":{"path":"a.txt","content":"a"}}</tool_call>`),
		mt.Say("Done.")))
	r.tenon(0, "run", "Write.", "--model", "ollama/qwen3.5:9b")
	contains(t, resultIn(server, 1)+server.Requests()[1].LastText(), "read_file")
	equal(t, "a.txt", r.read("a.txt"), "a")
}

func TestAServerThatSilentlyShortensThePromptIsFoundOut(t *testing.T) {
	t.Parallel()
	r := newRig(t, nil)
	r.serve(mt.Ollama, mt.Options{OldOllama: true}, func(*mt.Request) mt.Turn { return write("a.txt", "guesswork") })
	r.tenon(1, "run", strings.Repeat("A long task. ", 3700), "--model", "ollama/qwen3.5:9b").says("4096", "OLLAMA_CONTEXT_LENGTH")
	equal(t, "a.txt exists", r.exists("a.txt"), false)
}

func TestTheKeyReachesNoCommandAndNoRecord(t *testing.T) {
	t.Parallel()
	r := newRig(t, map[string]string{"notes.txt": "key: " + mt.Key + "\n"})
	server := r.model(
		bash("env; cat notes.txt"),
		mt.Turn{Text: "I saw " + mt.Key, Calls: mt.Use("search", "pattern", "key|"+mt.Key).Calls},
		mt.Turn{Fault: &mt.Fault{Kind: mt.BadRequest, Message: "bad request for key " + mt.Key}})

	p := r.tenon(1, "run", "Look around; the key is "+mt.Key)

	contains(t, resultIn(server, 1), "PATH=", "key: [secret]")
	lacks(t, resultIn(server, 1), "ANTHROPIC_API_KEY")
	lacks(t, p.all()+server.Requests()[2].Text(), mt.Key)
	r.must(filepath.WalkDir(r.state(), func(path string, d fs.DirEntry, err error) error {
		if d.Name() == "trees" {
			return filepath.SkipDir // copies of the user's own files
		}
		if data, _ := os.ReadFile(path); err == nil && !d.IsDir() && strings.Contains(string(data), mt.Key) {
			t.Errorf("%s holds the key", path)
		}
		return err
	}))
}
