package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/tenon/tenon/event"
	"github.com/tenon/tenon/internal/journal/store"
	mt "github.com/tenon/tenon/internal/testkit/modeltest"
)

// sceneSize says how much a user has: the project is a folder of Go's own source, and the rest is counted.
type sceneSize struct {
	name, folder                 string
	turns, changed, runs, queued int
}

var sceneSizes = []sceneSize{
	{name: "small", folder: "container", turns: 5, changed: 1, runs: 10, queued: 3},
	{name: "large", folder: ".", turns: 250, changed: 300, runs: 5000, queued: 1000},
}

// scene is a project with a history. Its check is `true`, so that each wait is tenon's own.
type scene struct {
	*crew
	sceneSize
	// run has the size's turns and changed files. loop has its tasks, of which it worked the first.
	run, loop string
	// server is the process that does the work, if that is no command of the wait's own.
	server *process
	notes  int
}

func newScene(b *testing.B, size sceneSize) *scene {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	r := newRig(b, nil)
	r.must(err)
	r.must(os.CopyFS(r.dir, os.DirFS(filepath.Join(strings.TrimSpace(string(root)), "src", size.folder))))
	r.git("init", "-q", "-b", "main")
	r.commit()
	r.git("gc", "-q")
	r.env = append(r.env, "TENON_CHECK=true", "TENON_BUILD=true", "TENON_LINT=true", "TENON_MAX_COST=1000")
	s := &scene{crew: newCrew(r), sceneSize: size}
	s.storeHistory()
	return s
}

func (s *scene) storeHistory() {
	s.tenon(0, "run", "--worktree", s.note())
	usual := s.events()
	journal, err := store.Open(s.state())
	s.must(err)
	for i := range s.runs {
		s.storeRunIn(journal, fmt.Sprint("Earlier task ", i), usual)
	}
	s.must(journal.Close())
	s.cast(s.authors, "first", func(*mt.Request) mt.Turn { return mt.Use("give_up", "reason", "It is unclear.") })
	tasks := []string{"first"}
	for i := range s.queued - 1 {
		tasks = append(tasks, fmt.Sprint("later", i, "|needs: first"))
	}
	_ = s.command("loop", "--backlog", s.backlog(tasks...)).start().Wait() // its exit code says that tasks are left
	s.loop = s.board().Loop
	s.tenon(0, "run", "--worktree", s.rewrite())
	s.run = s.receipt().Run
}

// note is a new task that adds one file.
func (s *scene) note() string {
	s.notes++
	return noteTask(s.crew, s.newestNote())
}

func (s *scene) newestNote() string { return fmt.Sprint("n", s.notes) }

// backlogOfNotes writes a backlog of that many new tasks, and returns its path.
func (s *scene) backlogOfNotes(count int) string {
	var tasks []string
	for range count {
		s.notes++
		tasks = append(tasks, note(s.crew, s.newestNote()))
	}
	return s.backlog(tasks...)
}

// rewrite is a task that reads a file in each turn, and then rewords the comments of some.
func (s *scene) rewrite() string {
	files := strings.Fields(s.git("grep", "-l", "// .* the ", "--", "*.go", ":!*_test.go", ":!*testdata*"))
	turn := 0
	s.cast(s.authors, "rewrite", func(*mt.Request) mt.Turn {
		turn++
		switch {
		case turn < s.turns:
			return bash("head -c 1000 " + files[turn%len(files)])
		case turn == s.turns:
			return bash(`sed -i '\#^\s*// #s/ the / THE /' ` + strings.Join(files[:s.changed], " "))
		}
		return mt.Say("Done.")
	})
	return "rewrite: Stress the articles"
}

// wait is one thing that a user waits for. Only act is timed.
type wait struct {
	name         string
	prepare, act func()
}

// time gives the medians of the wall time, and of the processor time of tenon and all that it starts.
func (s *scene) time(b *testing.B, waits ...wait) {
	for _, w := range waits {
		b.Run(w.name, func(b *testing.B) {
			defer func(outer testing.TB) { s.TB = outer }(s.TB)
			s.TB = b
			var wall, cpu []float64
			for b.Loop() {
				if w.prepare != nil {
					w.prepare()
				}
				used, began := s.cpuMS(), time.Now()
				w.act()
				wall = append(wall, time.Since(began).Seconds()*1000)
				cpu = append(cpu, s.cpuMS()-used)
			}
			reportMedians(b, wall, cpu)
		})
	}
}

func reportMedians(b *testing.B, wall, cpu []float64) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(wall), "ms")
	b.ReportMetric(median(cpu), "cpu-ms")
}

func (s *scene) cpuMS() float64 {
	if s.server != nil {
		return usageOf(s.server).cpuMS
	}
	var ended syscall.Rusage
	s.must(syscall.Getrusage(syscall.RUSAGE_CHILDREN, &ended))
	return float64(ended.Utime.Nano()+ended.Stime.Nano()) / 1e6
}

// succeeds is the wait for a command that exits 0.
func (s *scene) succeeds(name string, args ...string) wait {
	return wait{name: name, act: func() { s.tenon(0, args...) }}
}

// thinking starts a run, and returns once it waits for the model's last word. That comes when answers is set.
func (s *scene) thinking(answers *atomic.Bool) *process {
	task := s.note()
	var isAsked atomic.Bool
	s.cast(s.authors, s.newestNote(), after(func() bool {
		isAsked.Store(true)
		return answers.Load()
	}, does("echo lane >> notes.md")))
	p := s.command("run", task).start()
	s.eventually("the model is asked", isAsked.Load)
	return p
}

// peer is a tenon that speaks JSON-RPC on its standard streams, as it does to editors and to other agents.
type peer struct {
	*process
	in    io.WriteCloser
	out   *bufio.Reader
	calls int
}

func (r *rig) connect(args ...string) *peer {
	p := &peer{process: r.command(args...)}
	p.Stdout = nil
	out, err := p.StdoutPipe()
	r.must(err)
	p.out = bufio.NewReader(out)
	p.in, err = p.StdinPipe()
	r.must(err)
	p.startFor(time.Hour)
	return p
}

// call passes over notifications, and returns the result.
func (p *peer) call(method, params string) json.RawMessage {
	p.calls++
	_, err := fmt.Fprintf(p.in, `{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", p.calls, method, params)
	p.rig.must(err)
	for {
		line, err := p.out.ReadBytes('\n')
		p.rig.must(err)
		var message struct{ Result, Error json.RawMessage }
		p.rig.must(json.Unmarshal(line, &message))
		if message.Error != nil {
			p.rig.Fatalf("%s: %s", method, message.Error)
		}
		if message.Result != nil {
			return message.Result
		}
	}
}

func (p *peer) hangUp() {
	p.rig.must(p.in.Close())
	p.exits(0)
}

func (a *api) succeeded(id string) {
	equal(a, "status", a.outcome(id).Status, event.Succeeded)
}
