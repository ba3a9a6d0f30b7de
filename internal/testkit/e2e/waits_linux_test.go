package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"sync/atomic"
	"testing"
)

// BenchmarkWaits times what a user waits for at each way in, in a small project and in a large one with a long history.
func BenchmarkWaits(b *testing.B) {
	for _, size := range sceneSizes {
		b.Run(size.name, func(b *testing.B) {
			s := newScene(b, size)
			b.Run("read", s.timeReading)
			b.Run("http", s.timeServer)
			b.Run("page", s.timePage)
			b.Run("editor", s.timeEditor)
			b.Run("mcp", s.timeMCP)
			b.Run("work", s.timeWork)
		})
	}
	b.Run("cluster", timeCluster)
}

func (s *scene) timeReading(b *testing.B) {
	examples, err := filepath.Abs("../../../examples")
	s.must(err)
	s.time(b,
		s.succeeds("version", "version"),
		s.succeeds("help", "run", "--help"),
		s.succeeds("complete", "__complete", "show", ""),
		s.succeeds("doctor", "doctor"),
		s.succeeds("validate", "validate", "default"),
		s.succeeds("package", "package", examples+"/application/application.toml", "--stats"),
		s.succeeds("ls", "ls"),
		s.succeeds("ls-all", "ls", "--all"),
		s.succeeds("show", "show", s.run),
		s.succeeds("show-html", "show", s.run, "--html"),
		s.succeeds("logs", "logs", s.run),
		s.succeeds("diff", "diff", s.run),
		s.succeeds("diff-stat", "diff", s.run, "--stat"),
		s.succeeds("cost", "cost"),
		s.succeeds("board", "board"),
		s.succeeds("board-retro", "board", "--retro"),
		s.succeeds("inbox", "inbox"),
		s.succeeds("gc-dry-run", "gc", "--dry-run"),
	)
}

func (s *scene) timeWork(b *testing.B) {
	run := func(flags ...string) func() {
		return func() { s.tenon(0, append(flags, s.note())...) }
	}
	commit := func() {
		s.write("notes.md", s.note())
		s.commit()
	}
	var running *process
	var answers atomic.Bool
	think := func() {
		answers.Store(false)
		running = s.thinking(&answers)
	}
	stop := func() {
		s.tenon(0, "stop", "last")
		_ = running.Wait() // its exit code says that it was stopped
		answers.Store(true)
	}
	thinkAndStop := func() {
		think()
		stop()
	}
	s.time(b,
		s.succeeds("demo", "demo"),
		s.succeeds("init", "init"),
		wait{name: "run", act: run("run")},
		wait{name: "ask", act: run("ask")},
		wait{name: "msg", prepare: run("run"), act: func() { s.tenon(0, "msg", "last", "Once more.") }},
		wait{name: "undo", prepare: run("run"), act: func() { s.tenon(0, "undo", "last") }},
		wait{name: "stop", prepare: think, act: stop},
		wait{name: "resume", prepare: thinkAndStop, act: func() { s.tenon(0, "resume", "last") }},
		wait{name: "verify", prepare: func() { s.write("notes.md", s.note()) }, act: func() { s.tenon(0, "verify") }},
		wait{name: "verify-commits", prepare: commit, act: func() { s.tenon(0, "verify", "--commits", "HEAD^..") }},
		wait{name: "run-worktree", act: run("run", "--worktree")},
		wait{name: "land", prepare: run("run", "--worktree"), act: func() { s.tenon(0, "land", "last") }},
		wait{name: "loop-of-6", act: func() { s.tenon(0, "loop", "--merge", "local", "--backlog", s.backlogOfNotes(6)) }},
		wait{name: "gc-a-run", prepare: run("run"), act: func() { s.tenon(0, "gc", "last") }},
	)
}

func (s *scene) timeServer(b *testing.B) {
	s.time(b, wait{name: "start", act: func() { s.serving().kill() }})
	a := s.serving("--max-rate", "100000", "--merge", "local")
	s.server = a.process
	defer func() {
		s.server = nil
		a.kill()
	}()
	get := func(name, path string) wait {
		return wait{name: name, act: func() {
			response, err := a.client.Do(a.request("GET", path, ""))
			s.must(err)
			defer response.Body.Close()
			_, err = io.Copy(io.Discard, response.Body)
			s.must(err)
			equal(s, "status", response.StatusCode, http.StatusOK)
		}}
	}
	var id string
	run := func() {
		id = a.submit(s.note())
		a.succeeded(id)
	}
	s.time(b,
		get("metrics", "/metrics"),
		get("info", "/v1/info"),
		get("runs", "/v1/runs"),
		get("runs-search", "/v1/runs?q=absent"),
		get("runs-waiting", "/v1/runs?status=waiting"),
		get("run", "/v1/runs/"+s.run),
		get("events", "/v1/runs/"+s.run+"/events"),
		get("diff", "/v1/runs/"+s.run+"/diff"),
		get("outline", "/v1/runs/"+s.run+"/outline"),
		get("loops", "/v1/loops"),
		get("loop", "/v1/loops/"+s.loop),
		wait{name: "submit", prepare: func() {
			if id != "" {
				a.succeeded(id)
			}
		}, act: func() { id = a.submit(s.note()) }},
		wait{name: "submit-to-end", act: run},
		wait{name: "message-to-end", prepare: run, act: func() {
			a.call(http.StatusAccepted, "POST", "/v1/runs/"+id+"/messages", object("text", "Once more."))
			a.succeeded(id)
		}},
	)
}

// timePage times each view in a new tab, from the navigation until the view's last part is painted.
func (s *scene) timePage(b *testing.B) {
	a := s.serving("--max-rate", "100000")
	defer a.kill()
	for _, view := range []struct{ name, address, part string }{
		{"runs", "runs", ".list tbody tr"},
		{"run", "runs/" + s.run, ".graph"},
		{"diff", "runs/" + s.run + "/changes", ".diff tr"},
		{"board", "loops/" + s.loop, ".lane"},
		{"inbox", "inbox", "main .card"},
	} {
		b.Run(view.name, func(b *testing.B) {
			var wall, cpu []float64
			for b.Loop() {
				var painted, used float64
				_, err := fmt.Sscan(a.browse(a.url, "painted.mjs", view.address, view.part), &painted, &used)
				a.must(err)
				wall = append(wall, painted)
				cpu = append(cpu, used)
			}
			reportMedians(b, wall, cpu)
		})
	}
}

func (s *scene) timeEditor(b *testing.B) {
	var editor *peer
	var session struct{ SessionID string }
	open := func() {
		editor = s.connect("acp")
		editor.call("initialize", `{"protocolVersion":1}`)
		s.must(json.Unmarshal(editor.call("session/new", object("cwd", s.dir, "mcpServers", []any{})), &session))
	}
	// Each wait includes the editor's start of tenon.
	opened := func(name string, act func()) wait {
		return wait{name: name, act: func() {
			open()
			act()
			editor.hangUp()
		}}
	}
	prompt := func(text string) {
		result := editor.call("session/prompt", object("sessionId", session.SessionID, "prompt", []any{map[string]string{"type": "text", "text": text}}))
		contains(s, string(result), "end_turn")
	}
	s.time(b,
		opened("new", func() {}),
		opened("list", func() { editor.call("session/list", object("cwd", s.dir)) }),
		opened("prompt", func() { prompt(s.note()) }),
	)
	open()
	prompt(s.rewrite())
	editor.hangUp()
	long := session.SessionID
	s.time(b, opened("load", func() { editor.call("session/load", object("sessionId", long, "cwd", s.dir, "mcpServers", []any{})) }))
	s.git("checkout", "-q", ".")
}

func (s *scene) timeMCP(b *testing.B) {
	calls := func(name, method, params, want string) wait {
		return wait{name: name, prepare: func() { s.write("notes.md", s.note()) }, act: func() {
			caller := s.connect("mcp")
			caller.call("initialize", `{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}`)
			contains(s, string(caller.call(method, params)), want)
			caller.hangUp()
		}}
	}
	s.time(b,
		calls("list", "tools/list", "{}", "verify"),
		calls("verify", "tools/call", `{"name":"verify","arguments":{}}`, `"passes":true`),
	)
}

// timeCluster has one worker, and a project of one file. The processor time of work is the worker's.
func timeCluster(b *testing.B) {
	f := newFleet(b, map[string]string{"README.md": "Notes.\n"})
	f.env = append(f.env, "TENON_CHECK=true")
	a := f.serving("--max-rate", "100000")
	s := &scene{crew: f.crew, server: f.addWorker()}
	s.time(b,
		wait{name: "run", act: func() { a.succeeded(a.submit(s.note())) }},
		wait{name: "loop-of-6", act: func() { s.tenon(0, "loop", "--merge", "local", "--push", "--backlog", s.backlogOfNotes(6)) }},
	)
	s.server = nil
	s.time(b, s.succeeds("ls", "ls"), s.succeeds("logs", "logs", "last"))
}
